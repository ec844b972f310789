name: and_threshold
description: >
  AND written with a threshold of 0.7 in place of a bias. The unit fires when the weighted
  sum is greater than the threshold, so a threshold of 0.7 and a bias of -0.7 are the same
  unit.
inputs: [x1, x2]
units:
  y: {weights: {x1: 0.5, x2: 0.5}, threshold: 0.7}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 0
  1  0  | 0
  1  1  | 1
