name: multiplexer
description: >
  Passes on the one of n data bits that `select` names. Each bit has a gate that fires
  only if the bit is set and `select` spells its index, and an OR gathers the gates. A
  `select` past the last bit gives 0.
params:
  n: 4
  select_bits: max(1, bit_length(n - 1))
inputs: data[n], select[select_bits]
units:
  gate[v]:  # a line of `decoder`, with data[v] as one more condition
    for: v in range(n)
    from: data[v], select
    weights: 1, (1 if (v >> i) & 1 else -1 for i in range(select_bits))
    threshold: sum((v >> i) & 1 for i in range(select_bits)) + 0.5
  y: {from: gate, weights: 1, threshold: 0.5}
outputs: [y]
expect:
  y: data[select] if select < n else 0
budget:
  units: n + 1
  depth: 2
