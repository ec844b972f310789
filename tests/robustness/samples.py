"""Small valid files that between them use every part of the format."""

import re

from perceptron_spec.base.files import LIBRARY

_PROSE = re.compile(r"^(description:.*\n( .*\n)*|\s*#.*\n)", re.MULTILINE)
_WIDTH = re.compile(r"^(params: \{\w+): \d\d+|^(params: \{\w+): [4-9]", re.MULTILINE)

EVERY_KEY = """\
version: 1
params: {n: 2, half: n / 4}
inputs: a[n], t, s
domain: {t: range(3), s: bipolar}
labels: {a: Bits, top: {text: Class, 0: low}}
units:
  z: {from: "a, t", weights_by_unit: [[1, 2, 0], [0, 0, 1]], bias: [0, half], activation: identity}
  top: {argmax: z}
  g: &gate {use: std/and, connect: {x1: "a[0]", x2: "a[1]"}}
  again: {<<: *gate}
  k[i]: {for: i in range(n), from: "a[i], s", weights: [1, 0], threshold: half}
outputs: {top: top, both: g, k: k}
let: {low: "a[0] + 2 * a[1]"}
assume: t != 1 or s > 0
expect:
  top: argmax([low, t + half])
  both: all(a)
  k: "[a[i] for i in range(n)]"
properties:
  - sum(k) <= n
  - (k ^ ~a) == 3
  - signed(k) // 2 % 3 != 1
budget: {units: 20, depth: 5}
"""
LISTED_ROWS = """\
inputs: [u, v]
domain: real
units:
  y: {weights: {u: 0.5, v: -1}, bias: 1/4, activation: relu}
outputs: [y]
min_accuracy: 0.6
tolerance: 0.01
truth_table:
  - {u: 1, v: 0, y: 0.75}
  - [0.5, 2, 0]
  - [2, 1e-1, 7]
"""

EXPRESSIONS = [
    "(a + b + x) % 2**n == 1",
    "~(a & b) ^ (a | b) >> 1 << x",
    "a[0] if x and not b[1] else 0 < t <= 1/2",
    "sum(a[i] * 2**i for i in range(n) if i != 1)",
    "max(abs(signed(a)), min(b), len(a[0:1])) // bit_length(5)",
    "all(v == 0 for v in a) or any([x, b[a[0]]])",
    "argmax([t, -.5, 1e-3, 0x1F]) - 3 / (t + 2)",
    "a[1], (b[j] for j in range(0, n, 1)), 0",
]

ADDER = """\
inputs: a[2], cin
units:
  add: {use: std/ripple_adder, params: {n: 2}, from: "a, 0, 0, cin"}
outputs: {sum: add.sum, cout: add.cout}
"""
_ROWS = [(a, cin, (a + cin) % 4, (a + cin) // 4) for a in range(4) for cin in range(2)]


def _lines(form):
    return "".join(form.format(*row) + "\n" for row in _ROWS)


TABLES = {
    "t.csv": "a:dec,cin,sum:dec,cout\n" + _lines("{},{},{},{}"),
    "quoted.csv": '\ufeffAdder\r\n"a:dec";cin;;"sum[2]";cout\r\n' + _lines('"{}";{},0;;0x{:x};{}\r'),
    "t.tsv": _lines("0b{:02b}\t{}\t0b{:02b}\t{}"),
    "t.md": "| a[2] | cin | sum | cout |\n|---|:-:|---|---|\n" + _lines("| {:02b} | {} | {:02b} | {} |"),
    "t.txt": "# cubes\na[1] a[0] cin | sum cout\n"
    "0 0 F | 00 -\n0 - T | -- 0\n0 1 F | 01 no\n1 * 0 | 1x 0\n1 x 1 | - -\n",
    "t.pla": ".i 3\n.o 3\n.ilb a<0> a<1> cin\n.ob sum<0> sum<1> cout\n.type fd\n.p 6\n"
    "1-0 100\n0-1 100\n101 010\n01- 010\n-10 010\n111 001\n.e\n",
}


def specs():
    """The library at small sizes and without its prose, which would draw most of the damage."""
    texts = (_PROSE.sub("", path.read_text(encoding="utf-8")) for path in sorted(LIBRARY.glob("*.yaml")))
    shrunk = (_WIDTH.sub(lambda match: f"{match[1] or match[2]}: 2", text) for text in texts)
    library = [re.sub(r"use: (\w+)\.yaml", r"use: std/\1", text) for text in shrunk]
    return library + [EVERY_KEY, LISTED_ROWS] * 6
