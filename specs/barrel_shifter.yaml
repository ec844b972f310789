name: barrel_shifter
description: >
  Shifts an n-bit word left or right by any amount, filling with zeros. Each bit of
  `amount` has a stage that shifts left by its place value or not at all. A right shift is
  a left shift seen in a mirror, so the word is reversed on the way in and out.
params:
  n: 8
  amount_bits: max(1, bit_length(n - 1))
inputs: x[n], amount[amount_bits], right
units:
  stage[0]:
    use: word_multiplexer.yaml
    params: {n: n}
    connect:
      a: x
      b: x[::-1]
      select: right
  stage[k+1]:
    for: k in range(amount_bits)
    use: word_multiplexer.yaml
    params: {n: n}
    connect:
      a: stage[k].y
      b: 0 if i < 2**k else stage[k].y[i - 2**k] for i in range(n)
      select: amount[k]
  mirror:
    use: word_multiplexer.yaml
    params: {n: n}
    connect:
      a: stage[amount_bits].y
      b: stage[amount_bits].y[::-1]
      select: right
outputs:
  y: mirror.y
expect:
  y: x >> amount if right else (x << amount) % 2**n
budget:
  units: 2 * n * (amount_bits + 2)
  depth: 2 * (amount_bits + 2)
