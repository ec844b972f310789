name: xor_composed
description: >
  Exclusive or, assembled from the NAND, OR and AND specs. `use` places another file's
  network and `from` wires up its inputs in order, so no weight is written twice. The
  result is the same three units as in `xor`.
inputs: [x1, x2]
units:
  nand: {use: nand.yaml, from: [x1, x2]}
  or:   {use: or.yaml, from: [x1, x2]}
  and:  {use: and.yaml, from: [nand, or]}
outputs: {y: and}
truth_table: |
  x1 x2 | y
  0  0  | 0
  0  1  | 1
  1  0  | 1
  1  1  | 0
