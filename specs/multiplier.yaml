name: multiplier
description: >
  Multiplies two n-bit numbers with an array of adders. It is long multiplication: row j
  adds a, if bit j of b is set, to the running sum. The lowest bit of each row is a
  finished bit of the product, and the rest move down one place into the next row.
params: {n: 4}
inputs: a[n], b[n]
units:
  partial[j][i]:  # a[i] AND b[j]
    for: j in range(n) for i in range(n)
    from: a[i], b[j]
    weights: 1
    threshold: 1.5
  row[j]:  # row 0 has nothing to add to, so it is partial[0] itself
    for: j in range(1, n)
    use: ripple_adder.yaml
    params: {n: n}
    connect:
      a:
        - partial[0][1:] if j == 1 else row[j-1].sum[1:]
        - 0 if j == 1 else row[j-1].cout
      b: partial[j]
      cin: 0
outputs:
  product:
    - partial[0][0]
    - (row[j].sum[0] for j in range(1, n - 1))
    - row[n-1] if n > 1 else 0  # the whole last row: its sum, then its carry
expect:
  product: a * b
budget:
  units: 3 * n**2 - 2 * n
