name: xor_relu
description: >
  Exclusive or with a hidden layer of two ReLU units, written as a matrix. Each hidden
  unit answers strongly to one input and is held back by the other. On input 1 1 their
  sums are 0.1 and -0.4, which leaves too little to fire the output.
inputs: [x1, x2]
units:
  hidden:
    from: [x1, x2]
    weights_by_input: [[0.7, -0.8], [-0.4, 0.7]]  # a row per input: x @ W
    bias: [-0.2, -0.3]
    activation: relu
  y: {from: hidden, weights: [0.5, 0.6], bias: -0.2}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 1
  1  0  | 1
  1  1  | 0
