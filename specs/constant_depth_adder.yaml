name: constant_depth_adder
description: >
  Adds two n-bit numbers and a carry, in two layers whatever n is. No carry waits for
  another: one unit weighs all the lower bits by their place values and asks whether they
  overflow. It has as many units as `ripple_adder`, and pays with more weights and larger
  ones.
params: {n: 8}
inputs: a[n], b[n], cin
units:
  c[i]:  # the carry out of the lowest i columns
    for: i in range(1, n + 1)
    weights:
      a[:i]: 2**j for j in range(i)
      b[:i]: 2**j for j in range(i)
      cin: 1
    threshold: 2**i - 0.5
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
  depth: 2
