name: popcount_tree
description: >
  Counts the ones among n bits with a tree of adders. Node j adds the counts of nodes
  2j + 1 and 2j + 2, with bit j as its carry in. It has about 2n units of up to four
  weights, where `popcount` has log2 n that each read every bit.
params: {n: 7}
inputs: x[n]
units:
  node[j]:  # from n // 2 on, a node is just its bit; a shorter count is padded with zeros
    for: j in range(n // 2) for width in [bit_length(n // (j + 1)) - 1]
    use: ripple_adder.yaml
    params: {n: width}
    connect:
      a: node[2*j+1] if 2*j+1 < n // 2 else x[2*j+1]
      b:
        - node[2*j+2] if 2*j+2 < n // 2 else x[2*j+2] if 2*j+2 < n else []
        - (0 for _ in range(width - bit_length(n // (2*j+3))))
      cin: x[j]
outputs:
  count: node[0] if n > 1 else x
expect:
  count: sum(x)
budget:
  fan_in: 4
