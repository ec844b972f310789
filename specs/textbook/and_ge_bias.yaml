name: and_ge_bias
description: >
  AND with weights of 1 and a bias of -1.5. The sum counts the inputs that are on, and the
  bias puts the boundary halfway between one and two, so no row is a tie.
activation: step_ge
inputs: [x1, x2]
units:
  y: {weights: {x1: 1, x2: 1}, bias: -1.5}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 0
  1  0  | 0
  1  1  | 1
