name: sorting_network
description: >
  Sorts n bits, zeros first, by Batcher's bitonic merge. A comparator of two bits is an AND
  for the lesser and an OR for the greater. A network that sorts every row of bits sorts
  any numbers too, so this proves the wiring of a sorter for all of them.
params:
  n: 8
  k: bit_length(n - 1)
inputs: x[n]
units:
  # Round r merges sorted runs of 2**r in steps s = 0 to r. Wire i meets its mirror image in
  # the first step, and then wires ever nearer. One whose partner is past the end goes on.
  v[t][i]:
    for: >
      r in range(k) for s in range(r + 1) for t in [r * (r + 1) // 2 + s]
      for i in range(n) for j in [i ^ (2**(r + 1) - 1 if s == 0 else 2**(r - s))]
    from: (x[w] if t == 0 else v[t-1][w] for w in [i, j] if w < n)
    weights: 1
    threshold: 1.5 if i < j < n else 0.5
outputs:
  y: v[k * (k + 1) // 2 - 1] if n > 1 else x
expect:
  y: sum(x) >= n - i for i in range(n)
budget:
  depth: k * (k + 1) // 2
