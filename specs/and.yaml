name: and
description: >
  AND: fires when both inputs do. One input alone brings 0.5, too little to overcome the
  bias of -0.7; the two together bring 1.
inputs: [x1, x2]
units:
  y: {weights: {x1: 0.5, x2: 0.5}, bias: -0.7}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 0
  1  0  | 0
  1  1  | 1
