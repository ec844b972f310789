name: abs
description: >
  Gives the absolute value of a real number, with two ReLUs. One passes x where it is
  positive and the other passes -x where it is negative, so at most one is above 0.
inputs: [x]
domain: real
units:
  above: {weights: {x: 1}, activation: relu}
  below: {weights: {x: -1}, activation: relu}
  y:     {weights: {above: 1, below: 1}, activation: identity}
outputs: [y]
expect:
  y: abs(x)
budget: {units: 3}
