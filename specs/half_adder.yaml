name: half_adder
description: >
  Adds two bits, giving a sum bit and a carry. The carry is AND. The sum is XOR, yet costs
  only one more unit: it reads the inputs and takes away the 2 that the carry stands for.
inputs: [a, b]
units:
  carry: {weights: {a: 1, b: 1}, threshold: 1.5}
  sum:   {weights: {a: 1, b: 1, carry: -2}, threshold: 0.5}
outputs: [sum, carry]
truth_table: |
  a b | sum carry
  0 0 | 0   0
  0 1 | 1   0
  1 0 | 1   0
  1 1 | 0   1
