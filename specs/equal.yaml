name: equal
description: >
  Tells whether two n-bit numbers are equal, in three units. One unit cannot do it, since
  at n = 1 this is XNOR. But two numbers are equal when neither is the greater, which
  takes two comparators and a NOR.
params: {n: 8}
inputs: a[n], b[n]
units:
  above:   {use: comparator.yaml, params: {n: n}, connect: {a: a, b: b}}
  below:   {use: comparator.yaml, params: {n: n}, connect: {a: b, b: a}}
  neither: {use: nor.yaml, from: [above, below]}
outputs: {equal: neither}
expect:
  equal: a == b
budget: {units: 3, depth: 2}
