name: kogge_stone_adder
description: >
  Adds two n-bit numbers and a carry, in about log2 n layers of small units. A span of
  columns generates a carry (g), or passes on any that comes in (p). Each layer joins every
  span to the one below it, so the spans double.
params:
  n: 8
  k: bit_length(n - 1)
inputs: a[n], b[n], cin
units:
  g[0][i]:  # column 0 takes in the carry
    for: i in range(n)
    from: a[i], b[i], cin if i == 0 else 0
    weights: 1
    threshold: 1.5
  p[0][i]:
    for: i in range(1, n)
    from: a[i], b[i]
    weights: 1
    threshold: 0.5
  # A span that already reaches column 0 is finished, and stays in the layer that finished it.
  g[l+1][i]:  # g of this span, or p of it and g of the one below
    for: l in range(k) for i in range(2**l, n)
    from: g[l][i], p[l][i], g[min(l, bit_length(i - 2**l))][i - 2**l]
    weights: [2, 1, 1]
    threshold: 1.5
  p[l+1][i]:
    for: l in range(k) for i in range(2**(l + 1), n)
    from: p[l][i], p[l][i - 2**l]
    weights: 1
    threshold: 1.5
  s[i]:
    for: i in range(n)
    from: a[i], b[i], g[bit_length(i - 1)][i - 1] if i > 0 else cin, g[bit_length(i)][i]
    weights: [1, 1, 1, -2]
    threshold: 0.5
outputs:
  sum: s
  cout: g[k][n - 1]
expect:
  sum: (a + b + cin) % 2**n
  cout: (a + b + cin) >> n
budget:
  depth: k + 2
