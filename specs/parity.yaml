name: parity
description: >
  Tells whether an odd number of n bits are set, in floor(log2 n) + 1 units. The answer is
  the lowest binary digit of their count, and `popcount` needs only one unit a digit. At n
  = 64 that is 7 units, where a tree of XORs has 63 gates.
params: {n: 8}
inputs: x[n]
units:
  ones: {use: popcount.yaml, params: {n: n}, from: x}
outputs:
  odd: ones.count[0]
expect:
  odd: sum(x) % 2
budget:
  units: bit_length(n)  # floor(log2 n) + 1
