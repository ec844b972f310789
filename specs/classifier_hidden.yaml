name: classifier_hidden
description: >
  Sorts four inputs into three one-hot classes, one of which needs a hidden layer. The
  classes say whether few (0 or 1), half (2) or most (3 or 4) of the inputs are on. `half`
  lies between the other two, where no single plane can cut it out, so two hidden units
  each draw one of its edges.
inputs: [x1, x2, x3, x4]
units:
  two_or_more:   {from: [x1, x2, x3, x4], weights: 1, threshold: 1.5}
  three_or_more: {from: [x1, x2, x3, x4], weights: 1, threshold: 2.5}
  few:  {weights: {two_or_more: -1}, bias: 0.5}
  half: {weights: {two_or_more: 1, three_or_more: -1}, bias: -0.5}
  most: {weights: {three_or_more: 1}, bias: -0.5}
outputs: [few, half, most]
truth_table: |
  x1 x2 x3 x4 | few half most
  0  0  0  0  | 1   0    0
  0  0  0  1  | 1   0    0
  0  0  1  0  | 1   0    0
  0  0  1  1  | 0   1    0
  0  1  0  0  | 1   0    0
  0  1  0  1  | 0   1    0
  0  1  1  0  | 0   1    0
  0  1  1  1  | 0   0    1
  1  0  0  0  | 1   0    0
  1  0  0  1  | 0   1    0
  1  0  1  0  | 0   1    0
  1  0  1  1  | 0   0    1
  1  1  0  0  | 0   1    0
  1  1  0  1  | 0   0    1
  1  1  1  0  | 0   0    1
  1  1  1  1  | 0   0    1
properties:
  - few + half + most == 1
