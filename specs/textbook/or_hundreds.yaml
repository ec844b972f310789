name: or_hundreds
description: >
  OR with weights of 100 and a bias of -99. `step` needs a sum above 0, so the bias stops
  one short of a weight; with -100 the unit would be AND.
inputs: [x1, x2]
units:
  y: {weights: {x1: 100, x2: 100}, bias: -99}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 1
  1  0  | 1
  1  1  | 1
