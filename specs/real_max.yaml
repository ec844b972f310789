name: real_max
description: >
  Gives the greatest of n real numbers, with n - 1 ReLUs. `best[i]` is the greatest up to
  x[i]. A ReLU measures how far the next number exceeds it, and that excess is added on.
params: {n: 4}
inputs: x[n]
domain: real
units:
  best[0]: {from: "x[0]", weights: 1, activation: identity}
  excess[i]:
    for: i in range(n - 1)
    from: x[i+1], best[i]
    weights: [1, -1]
    activation: relu
  best[i+1]:
    for: i in range(n - 1)
    from: best[i], excess[i]
    weights: 1
    activation: identity
outputs:
  y: best[n-1]
expect:
  y: max(x)
budget:
  units: 2*n - 1
