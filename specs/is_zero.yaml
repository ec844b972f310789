name: is_zero
description: >
  Tells whether an n-bit number is zero, in a single unit. It is a NOR of any width: the
  bias fires the unit, and any one bit stops it.
params: {n: 8}
inputs: x[n]
units:
  zero: {from: x, weights: -1, bias: 0.5}
outputs: [zero]
expect:
  zero: x == 0
budget: {units: 1}
