name: xor_ge_bias
description: >
  Exclusive or, made of the three gates with weights of 1 or -1. OR and NAND draw two
  parallel lines across the square of inputs, and AND keeps the strip between them.
inputs: [x1, x2]
units:
  nand: {use: nand_ge_bias.yaml, from: [x1, x2]}
  or:   {use: or_ge_bias.yaml, from: [x1, x2]}
  and:  {use: and_ge_bias.yaml, from: [nand, or]}
outputs: {y: and}
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 1
  1  0  | 1
  1  1  | 0
