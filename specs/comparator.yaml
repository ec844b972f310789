name: comparator
description: >
  Tells whether one n-bit number is greater than another, in a single unit. The weights
  are the place values, positive for a and negative for b, so the weighted sum is a - b.
params: {n: 8}
inputs: a[n], b[n]
units:
  greater:
    weights:
      a: 2**i for i in range(n)
      b: -(2**i) for i in range(n)
    threshold: 0.5
outputs: [greater]
expect:
  greater: a > b
budget: {units: 1}
