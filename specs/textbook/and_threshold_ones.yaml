name: and_threshold_ones
description: >
  AND with both weights and the threshold equal to 1. One input alone lands exactly on the
  threshold, and `step` needs more than that. Under `step_ge` the same numbers make OR.
inputs: [x1, x2]
units:
  y: {weights: {x1: 1, x2: 1}, threshold: 1}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 0
  1  0  | 0
  1  1  | 1
