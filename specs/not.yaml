name: not
description: >
  NOT: fires when its input does not. The positive bias fires the unit, and the negative
  weight lets the input stop it.
inputs: [x1]
units:
  y: {weights: {x1: -1}, bias: 0.5}
outputs: [y]
truth_table: |
  x1 | y
  0  | 1
  1  | 0
