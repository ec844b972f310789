name: or_ge_hundreds
description: >
  OR that fires on reaching a threshold of 100, with weights of 100. One input alone lands
  exactly on the threshold, so it needs `step_ge`; under `step` the same numbers make AND.
activation: step_ge
inputs: [x1, x2]
units:
  y: {weights: {x1: 100, x2: 100}, threshold: 100}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 1
  1  0  | 1
  1  1  | 1
