name: nand_xor
description: >
  Exclusive or in four NAND gates, with the first gate's answer as a second output. That
  gate is NOT (x1 AND x2), the negated carry of a half adder, which `nand_adder` puts to
  use.
inputs: [x1, x2]
units:
  shared: {use: nand.yaml, from: [x1, x2]}
  left:   {use: nand.yaml, from: [x1, shared]}
  right:  {use: nand.yaml, from: [x2, shared]}
  joined: {use: nand.yaml, from: [left, right]}
outputs: {y: joined, not_both: shared}
truth_table: |
  x1 x2 | y not_both
  0  0  | 0 1
  0  1  | 1 1
  1  0  | 1 1
  1  1  | 0 0
budget: {units: 4}
