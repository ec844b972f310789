name: bipolar_memory
description: >
  Recalls a stored pattern of n values, each 1 or -1, from a damaged copy. The pattern is
  1, -1, 1, -1 and so on, and the weight between two places is the product of its values
  there (Hebb's rule). With fewer than half the values wrong, the pattern comes back
  whole; with more, its negative does.
params: {n: 7}
inputs: x[n]
domain: bipolar
activation: sign
units:
  y[i]:
    for: i in range(n)
    from: x
    weights: (-1)**i * (-1)**j for j in range(n)
outputs: [y]
let:
  wrong: sum(x[i] != (-1)**i for i in range(n))
  recalled: all(y[i] == (-1)**i for i in range(n))
  inverted: all(y[i] != (-1)**i for i in range(n))
properties:
  - recalled or (2 * wrong >= n)
  - inverted or (2 * wrong <= n)
  - (sum(y) == n) or (2 * wrong != n)  # with exactly half wrong every sum is 0, whose sign is 1
