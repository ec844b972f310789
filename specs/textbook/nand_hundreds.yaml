name: nand_hundreds
description: >
  NAND with weights of -100 and a bias of 199. The bias outlasts one input and falls just
  short of two: their sum is -1.
inputs: [x1, x2]
units:
  y: {weights: {x1: -100, x2: -100}, bias: 199}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 1
  0  1  | 1
  1  0  | 1
  1  1  | 0
