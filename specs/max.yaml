name: max
description: >
  Gives the greater of two whole numbers below 2**n, with one ReLU. The ReLU measures how
  far a exceeds b, which is 0 if it does not, and adding that to b gives the answer. Each
  input here is one wire that carries a number, not a bus of bits.
params: {n: 4}
inputs: [a, b]
domain: range(0, 2**n)
units:
  excess: {weights: {a: 1, b: -1}, activation: relu}
  y:      {weights: {b: 1, excess: 1}, activation: identity}
outputs: [y]
expect:
  y: max(a, b)
budget: {units: 2}
