name: seven_segment
description: >
  Lights the seven segments of a display to show a hexadecimal digit. A decoder gives each
  digit a line, and a segment is lit unless the line of a digit that leaves it dark is on.
  Any table can be built in two layers like this.
#    aaa
#   f   b
#    ggg
#   e   c
#    ddd
inputs: digit[4]
units:
  is: {use: decoder.yaml, params: {n: 4}, from: digit}
  a:
    from: is.line[v] for v in [1, 4, 0xB, 0xD]
    weights: -1
    bias: 0.5
  b:
    from: is.line[v] for v in [5, 6, 0xB, 0xC, 0xE, 0xF]
    weights: -1
    bias: 0.5
  c:
    from: is.line[v] for v in [2, 0xC, 0xE, 0xF]
    weights: -1
    bias: 0.5
  d:
    from: is.line[v] for v in [1, 4, 7, 0xA, 0xF]
    weights: -1
    bias: 0.5
  e:
    from: is.line[v] for v in [1, 3, 4, 5, 7, 9]
    weights: -1
    bias: 0.5
  f:
    from: is.line[v] for v in [1, 2, 3, 7, 0xD]
    weights: -1
    bias: 0.5
  g:
    from: is.line[v] for v in [0, 1, 7, 0xC]
    weights: -1
    bias: 0.5
outputs: [a, b, c, d, e, f, g]
truth_table: |
  digit | a b c d e f g
  0x0   | 1 1 1 1 1 1 0
  0x1   | 0 1 1 0 0 0 0
  0x2   | 1 1 0 1 1 0 1
  0x3   | 1 1 1 1 0 0 1
  0x4   | 0 1 1 0 0 1 1
  0x5   | 1 0 1 1 0 1 1
  0x6   | 1 0 1 1 1 1 1
  0x7   | 1 1 1 0 0 0 0
  0x8   | 1 1 1 1 1 1 1
  0x9   | 1 1 1 1 0 1 1
  0xA   | 1 1 1 0 1 1 1
  0xB   | 0 0 1 1 1 1 1
  0xC   | 1 0 0 1 1 1 0
  0xD   | 0 1 1 1 1 0 1
  0xE   | 1 0 0 1 1 1 1
  0xF   | 1 0 0 0 1 1 1
