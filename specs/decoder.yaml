name: decoder
description: >
  Turns an n-bit number into 2**n lines, of which only that one is on. The unit for line v
  has a weight of 1 where v has a one and -1 where it has a zero. Only v itself collects
  every reward and no penalty.
params: {n: 3}
inputs: x[n]
units:
  line[v]:
    for: v in range(2**n)
    from: x
    weights: 1 if (v >> i) & 1 else -1 for i in range(n)
    threshold: sum((v >> i) & 1 for i in range(n)) - 0.5
outputs: [line]
expect:
  line: x == v for v in range(2**n)
budget:
  units: 2**n
  depth: 1
