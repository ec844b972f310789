name: alu
description: >
  An n-bit arithmetic and logic unit with zero and carry flags, built from other specs. It
  has no weight of its own. Every operation is computed all the time, and a multiplexer
  for each bit passes on the one that `op` names: 0 add, 1 subtract, 2 and, 3 or, 4 xor, 5
  nor, 6 shift left, 7 shift right. A shift moves a by the low bits of b. `carry` is the
  carry of an addition or the borrow of a subtraction, and otherwise 0.
params:
  n: 4
  amount_bits: max(1, bit_length(n - 1))
inputs: a[n], b[n], op[3]
units:
  add:      {use: ripple_adder.yaml, params: {n: n}, connect: {a: a, b: b, cin: 0}}
  subtract: {use: subtractor.yaml, params: {n: n}, connect: {a: a, b: b}}
  and[i]:
    for: i in range(n)
    use: and.yaml
    from: a[i], b[i]
  or[i]:
    for: i in range(n)
    use: or.yaml
    from: a[i], b[i]
  xor[i]:
    for: i in range(n)
    use: xor.yaml
    from: a[i], b[i]
  nor[i]:
    for: i in range(n)
    use: nor.yaml
    from: a[i], b[i]
  shift:
    use: barrel_shifter.yaml
    params: {n: n, amount_bits: amount_bits}
    connect:
      x: a
      amount: b[:amount_bits]
      right: op[0]
  chosen[i]:
    for: i in range(n)
    use: multiplexer.yaml
    params: {n: 8}
    connect:
      data: add.sum[i], subtract.difference[i], and[i], or[i], xor[i], nor[i], shift.y[i], shift.y[i]
      select: op
  carry_flag:
    use: multiplexer.yaml
    params: {n: 2, select_bits: 3}
    connect: {data: [add.cout, subtract.borrow], select: op}
  zero_flag: {use: is_zero.yaml, params: {n: n}, from: chosen.y}
outputs:
  result: chosen.y
  zero: zero_flag
  carry: carry_flag
let:
  amount: b[:amount_bits]
  answer: >
    [(a + b) % 2**n, (a - b) % 2**n, a & b, a | b, a ^ b, ~(a | b),
    (a << amount) % 2**n, a >> amount][op]
expect:
  result: answer
  zero: answer == 0
  carry: (op == 0 and a + b >= 2**n) or (op == 1 and a < b)
