name: and_ge_hundreds
description: >
  AND that fires on reaching a threshold of 200, with weights of 100. Both inputs together
  land exactly on the threshold, so it needs `step_ge`; under `step` it would never fire.
activation: step_ge
inputs: [x1, x2]
units:
  y: {weights: {x1: 100, x2: 100}, threshold: 200}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 0
  1  0  | 0
  1  1  | 1
