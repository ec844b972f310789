name: real_sort
description: >
  Sorts n real numbers, least first, with a ReLU for each pair. It is a bubble sort: each
  pass carries the greatest of the numbers that remain to their end. At each step a ReLU
  measures how far the carried number exceeds the next. Taking that gap from the one and
  adding it to the other exchanges them, and a gap of 0 leaves them as they are.
params: {n: 4}  # from 2
inputs: x[n]
domain: real
units:
  # Pass 0 reads x, and each later one reads what the pass before left behind in `lesser`.
  gap[p][i]:
    for: p in range(n - 1) for i in range(n - 1 - p)
    from:
      - greater[p][i-1] if i > 0 else lesser[p-1][0] if p > 0 else x[0]
      - lesser[p-1][i+1] if p > 0 else x[i+1]
    weights: [1, -1]
    activation: relu
  lesser[p][i]:
    for: p in range(n - 1) for i in range(n - 1 - p)
    from:
      - greater[p][i-1] if i > 0 else lesser[p-1][0] if p > 0 else x[0]
      - gap[p][i]
    weights: [1, -1]
    activation: identity
  greater[p][i]:
    for: p in range(n - 1) for i in range(n - 1 - p)
    from:
      - lesser[p-1][i+1] if p > 0 else x[i+1]
      - gap[p][i]
    weights: 1
    activation: identity
outputs:
  y: greater[n-1-i][i-1] if i > 0 else lesser[n-2][0] for i in range(n)
properties:
  - all(y[i] <= y[i+1] for i in range(n - 1))
  # Each input is among the outputs as often as it is among the inputs.
  - all(sum(y[j] == x[i] for j in range(n)) == sum(x[j] == x[i] for j in range(n)) for i in range(n))
budget:
  units: 3 * n * (n - 1) // 2
