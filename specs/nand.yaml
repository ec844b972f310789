name: nand
description: >
  NAND: fires unless both inputs do. It is AND with every number negated, which swaps the
  two sides of the same line. Every other gate can be built from it.
inputs: [x1, x2]
units:
  y: {weights: {x1: -0.5, x2: -0.5}, bias: 0.7}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 1
  0  1  | 1
  1  0  | 1
  1  1  | 0
