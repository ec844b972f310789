name: xor
description: >
  Exclusive or: fires when exactly one input does. No single unit can compute it,
  so NAND ("not both") and OR ("at least one") feed an AND.
inputs: [x1, x2]
units:
  nand: {weights: {x1: -0.5, x2: -0.5}, bias: 0.7}
  or:   {weights: {x1: 0.5, x2: 0.5}, bias: -0.2}
  y:    {weights: {nand: 0.5, or: 0.5}, bias: -0.7}
outputs: [y]
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 1
  1  0  | 1
  1  1  | 0
