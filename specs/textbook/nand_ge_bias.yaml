name: nand_ge_bias
description: >
  NAND with weights of -1 and a bias of 1.5. Negating every number of `and_ge_bias`
  negates its answer, because no row's sum is exactly 0.
activation: step_ge
inputs: [x1, x2]
units:
  y: {weights: {x1: -1, x2: -1}, bias: 1.5}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 1
  0  1  | 1
  1  0  | 1
  1  1  | 0
