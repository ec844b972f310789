name: and_ge_tenths
description: >
  AND that fires on reaching a threshold of 0.2, with weights of 0.1. It is
  `and_ge_hundreds` divided by 1000: scaling all of a unit's numbers by one positive
  factor never changes when it fires.
activation: step_ge
inputs: [x1, x2]
units:
  y: {weights: {x1: 0.1, x2: 0.1}, threshold: 0.2}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 0
  1  0  | 0
  1  1  | 1
