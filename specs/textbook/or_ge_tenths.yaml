name: or_ge_tenths
description: >
  OR that fires on reaching a threshold of 0.1, with weights of 0.1. It is
  `or_ge_hundreds` divided by 1000. The tie is exact, because 0.1 here means one tenth and
  not the nearest float.
activation: step_ge
inputs: [x1, x2]
units:
  y: {weights: {x1: 0.1, x2: 0.1}, threshold: 0.1}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 1
  1  0  | 1
  1  1  | 1
