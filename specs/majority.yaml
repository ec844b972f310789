name: majority
description: >
  Majority of three: fires when at least two inputs do. Equal weights make the sum a count
  of votes, and the threshold lies between one vote and two. `majority_n` takes any number
  of votes.
inputs: [x1, x2, x3]
units:
  y: {from: [x1, x2, x3], weights: 1, threshold: 1.5}
outputs: [y]
truth_table: |
  x1 x2 x3 | y
  0  0  0  | 0
  0  0  1  | 0
  0  1  0  | 0
  0  1  1  | 1
  1  0  0  | 0
  1  0  1  | 1
  1  1  0  | 1
  1  1  1  | 1
