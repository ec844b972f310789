name: popcount
description: >
  Counts the ones among n bits, with one unit for each binary digit of the count. The top
  digit asks whether the count reaches its place value. Each lower digit asks the same of
  what the digits above it have left.
params:
  n: 8
  digits: bit_length(n)
inputs: x[n]
units:
  count[i]:
    for: i in range(digits)
    weights:
      x: 1
      count[i+1:]: -(2**j) for j in range(i + 1, digits)
    threshold: 2**i - 0.5
outputs: [count]
expect:
  count: sum(x)
budget:
  units: bit_length(n)
