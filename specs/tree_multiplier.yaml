name: tree_multiplier
description: >
  Multiplies two n-bit numbers with a tree of adders in each column. A column's bits wait in
  a queue. Each adder takes three from the front, puts its sum at the back, and sends its
  carry to the next column. It has as many units as `multiplier`, in fewer layers.
params: {n: 4}
inputs: a[n], b[n]
units:
  partial[c][i]:  # the products of two bits that are worth 2**c
    for: c in range(2*n - 1) for i in range(min(c + 1, 2*n - 1 - c))
    from: a[min(c, n - 1) - i], b[c - min(c, n - 1) + i]
    weights: 1
    threshold: 1.5
  # A queue holds a 0 if the column needs a half adder, the products, and any early carries.
  # From place adders + 2 on, the column's own sums take turns with the other carries.
  add[c][k]:
    for: >
      c in range(1, 2*n - 1) for adders in [min(c, 2*n - 1 - c)]
      for early in [(c >= n) + (c > n)] for k in range(adders)
    use: full_adder.yaml
    from: >
      (0 if c <= n and t == 0
      else partial[c][t - (c <= n)] if u < -early
      else add[c-1][early + u].cout if u < 0
      else add[c-1][early + u // 2].cout if u % 2 == 1
      else add[c][u // 2].sum
      for t in range(3*k, 3*k + 3) for u in [t - adders - 2])
outputs:
  product:
    - partial[0][0]
    - (add[c][min(c, 2*n - 1 - c) - 1].sum for c in range(1, 2*n - 1))
    - add[2*n - 2][0].cout if n > 1 else 0
expect:
  product: a * b
budget:
  units: 3 * n**2 - 2 * n
