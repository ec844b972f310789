name: or
description: >
  OR: fires when at least one input does. It has the weights of AND; only the bias
  differs, and is now small enough for one input to overcome.
inputs: [x1, x2]
units:
  y: {weights: {x1: 0.5, x2: 0.5}, bias: -0.2}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 1
  1  0  | 1
  1  1  | 1
