name: ripple_adder
description: >
  Adds two n-bit numbers and a carry, in two units a bit. Each column's carry is the
  majority of its three bits, and its sum bit is what remains once the carry has taken 2
  away. A column waits for the one before, so the depth grows with n.
params: {n: 8}
inputs: a[n], b[n], cin
units:
  c[i+1]:  # the carry out of column i
    for: i in range(n)
    from: a[i], b[i], cin if i == 0 else c[i]
    weights: 1
    threshold: 1.5
  s[i]:
    for: i in range(n)
    from: a[i], b[i], cin if i == 0 else c[i], c[i+1]
    weights: [1, 1, 1, -2]
    threshold: 0.5
outputs:
  sum: s
  cout: c[n]
expect:
  sum: (a + b + cin) % 2**n
  cout: (a + b + cin) >> n
budget:
  units: 2 * n
  depth: n + 1
