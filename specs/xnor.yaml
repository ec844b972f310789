name: xnor
description: >
  XNOR: fires when the two inputs are equal. They can agree at opposite corners of the
  square, which no one line cuts off, so a unit detects each corner and an OR joins them.
inputs: [x1, x2]
units:
  both:    {weights: {x1: 0.5, x2: 0.5}, bias: -0.7}
  neither: {weights: {x1: -0.5, x2: -0.5}, bias: 0.2}
  y:       {weights: {both: 0.5, neither: 0.5}, bias: -0.2}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 1
  0  1  | 0
  1  0  | 0
  1  1  | 1
