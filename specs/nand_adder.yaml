name: nand_adder
description: >
  Adds two n-bit numbers and a carry with nothing but NAND gates, nine a bit. Two XORs of
  four gates give a column's sum bit, and a ninth gate joins their negated carries. Since
  one unit can be a NAND, units can compute whatever a logic circuit can, though
  `ripple_adder` shows that they often need far fewer.
params: {n: 4}
inputs: a[n], b[n], cin
units:
  first[i]:
    for: i in range(n)
    use: nand_xor.yaml
    from: a[i], b[i]
  second[i]:
    for: i in range(n)
    use: nand_xor.yaml
    from: first[i].y, cin if i == 0 else c[i]
  c[i+1]:  # the carry out of column i
    for: i in range(n)
    use: nand.yaml
    from: first[i].not_both, second[i].not_both
outputs:
  sum: second.y
  cout: c[n]
expect:
  sum: (a + b + cin) % 2**n
  cout: (a + b + cin) >> n
budget:
  units: 9 * n
