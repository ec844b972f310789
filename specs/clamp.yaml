name: clamp
description: >
  Keeps a real number between low and high, with two ReLUs. The first starts to rise at
  low, and the second cancels that rise from high on. `low` must not exceed `high`.
params: {low: 0, high: 1}
inputs: [x]
domain: real
units:
  past_low:  {weights: {x: 1}, threshold: low, activation: relu}
  past_high: {weights: {x: 1}, threshold: high, activation: relu}
  y:         {weights: {past_low: 1, past_high: -1}, bias: low, activation: identity}
outputs: [y]
expect:
  y: min(max(x, low), high)
budget: {units: 3}
