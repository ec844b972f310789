name: classifier_linear
description: >
  Sorts four inputs into three one-hot classes, with one unit for each class. An animal
  with feathers is a bird; otherwise one with gills, or with fins and no fur, is a fish;
  the rest are mammals. One plane cuts each class off from the others, so no unit needs to
  read another.
inputs: [feathers, gills, fins, fur]
units:
  bird:   {weights: {feathers: 1}, bias: -0.5}
  fish:   {weights: {feathers: -3, gills: 2, fins: 1, fur: -1}, bias: -0.5}
  mammal: {weights: {feathers: -3, gills: -2, fins: -1, fur: 1}, bias: 0.5}
outputs: [bird, fish, mammal]
truth_table: |
  feathers gills fins fur | bird fish mammal
  1        -     -    -   | 1    0    0
  0        1     -    -   | 0    1    0
  0        0     1    0   | 0    1    0
  0        0     1    1   | 0    0    1
  0        0     0    -   | 0    0    1
properties:
  - bird + fish + mammal == 1
