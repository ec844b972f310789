name: word_multiplexer
description: >
  Chooses between two n-bit words: a if `select` is 0, b if it is 1. Gates would need two
  ANDs and an OR for each bit. Here the second AND and the OR are one unit, because a
  weight of 2 lets the first AND fire it alone.
params: {n: 4}
inputs: a[n], b[n], select
units:
  kept[i]:  # a[i] AND NOT select
    for: i in range(n)
    from: a[i], select
    weights: [1, -1]
    threshold: 0.5
  y[i]:  # kept[i] OR (b[i] AND select)
    for: i in range(n)
    from: kept[i], b[i], select
    weights: [2, 1, 1]
    threshold: 1.5
outputs: [y]
expect:
  y: b if select else a
budget:
  units: 2 * n
  depth: 2
