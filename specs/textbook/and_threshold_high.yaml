name: and_threshold_high
description: >
  AND with the threshold raised to 0.8. A gate has many sets of weights: with 0.5 on each
  input, any threshold from 0.5 up to but not including 1 will do.
inputs: [x1, x2]
units:
  y: {weights: {x1: 0.5, x2: 0.5}, threshold: 0.8}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 0
  1  0  | 0
  1  1  | 1
