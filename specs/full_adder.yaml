name: full_adder
description: >
  Adds two bits and a carry, in two units. The carry out is the majority of the three
  inputs, and the sum bit is what remains of their count once the carry has taken 2 away.
  The same job takes nine NAND gates.
inputs: [a, b, cin]
units:
  cout: {weights: {a: 1, b: 1, cin: 1}, threshold: 1.5}
  sum:  {weights: {a: 1, b: 1, cin: 1, cout: -2}, threshold: 0.5}
outputs: [sum, cout]
truth_table: |
  a b cin | sum cout
  0 0 0   | 0   0
  0 0 1   | 1   0
  0 1 0   | 1   0
  0 1 1   | 0   1
  1 0 0   | 1   0
  1 0 1   | 0   1
  1 1 0   | 0   1
  1 1 1   | 1   1
