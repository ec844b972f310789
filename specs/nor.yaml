name: nor
description: >
  NOR: fires when neither input does. It is OR with every number negated: the bias alone
  fires the unit, and either input is enough to stop it.
inputs: [x1, x2]
units:
  y: {weights: {x1: -0.5, x2: -0.5}, bias: 0.2}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 1
  0  1  | 0
  1  0  | 0
  1  1  | 0
