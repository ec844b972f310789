name: majority_n
description: >
  Tells whether more than half of n bits are set, in a single unit. Equal weights make the
  sum a count of votes. A tied vote is not a majority.
params: {n: 5}
inputs: x[n]
units:
  y:
    from: x
    weights: 1
    threshold: n // 2 + 0.5
outputs: [y]
expect:
  y: 2 * sum(x) > n
budget: {units: 1}
