name: subtractor
description: >
  Subtracts one n-bit number from another, in two units a bit. A column borrows when it
  must give more than it has, and the borrow is worth 2 to it. If b is the greater,
  `borrow` is 1 and the difference wraps round, which is two's complement.
params: {n: 8}
inputs: a[n], b[n]
units:
  owed[i+1]:  # what column i borrows from the next
    for: i in range(n)
    from: a[i], b[i], 0 if i == 0 else owed[i]
    weights: [-1, 1, 1]
    threshold: 0.5
  d[i]:
    for: i in range(n)
    from: a[i], b[i], 0 if i == 0 else owed[i], owed[i+1]
    weights: [1, -1, -1, 2]
    threshold: 0.5
outputs:
  difference: d
  borrow: owed[n]
expect:
  difference: (a - b) % 2**n
  borrow: a < b
budget:
  units: 2 * n
  depth: n + 1
