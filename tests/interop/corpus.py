"""The networks that every export is tried on, each with its rows and their outputs worked out independently."""

import itertools
import math
import random
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np

import perceptron_spec as ps
from perceptron_spec.interop.exporting import exported
from tests.networks import ACTIVATIONS, DOMAINS, THRESHOLDS, all_rows, outputs_of, random_spec
from tests.specs.oracles import FINITE

ODD_NAMES = """
name: 'module "x" \\ */ \"\"\" 名'
inputs: wire, wire_, 入力[2], größe, f, é, lambda, w[2][2], none[0], unread
units:
  and: {weights: {wire: 1, wire_: 1, größe: -1}, threshold: 1}
  and_sum: {from: "入力, f, é", weights: [1, 2, -1, -2]}
  c[i]: {for: "i in range(1, 3)", from: "w[i-1], lambda", weights: 1, threshold: i - 1}
  fa: {use: std/full_adder, from: [and, and_sum, "c[1]"]}
  出力: {from: fa, weights: [1, -1]}
outputs: and, c, fa.sum, 出力, wire, 入力, w[1][0]
"""
CONSTANTS_AND_COPIES = """
inputs: [a, b]
units:
  never: {from: 0, weights: 1}
  always: {from: [a], weights: [0], bias: 1}
  y: {weights: {a: 1, b: 1, never: 5, always: -1}}
  grid[i][j]: {for: i in range(2) for j in range(2), from: [a, b], weights: [i, -j]}
  unused: {from: y, weights: 1e400}
outputs: {zero: 0, one: 1, mixed: [y, 1, a, 0, y], again: y, never: never, grid: grid, lone: "[y]"}
"""
WORDS = """
inputs: v[2], t, s[2]
domain: {v: "range(-3, 3)", t: [0, 0.1, 0.2], s: bipolar}
units:
  h: {from: "v, t", weights_by_unit: [[1, -1, 3], [0.5, 0.25, 0]], bias: [-0.3, 0], activation: relu}
  label: {argmax: "h, t"}
  flip: {from: s, weights: [1, 1], activation: sign}
outputs: {h: h, label: label, v: v, mixed: [flip, t, "h[1]"], flip: flip}
"""
ONLY_A_WIRE = "{inputs: 'x[2]', units: {}, outputs: x}"
_WRITTEN = {"odd_names": ODD_NAMES, "constants": CONSTANTS_AND_COPIES, "words": WORDS, "wire": ONLY_A_WIRE}
_FAMILIES = {
    "gates": {"weights": "small", "activations": THRESHOLDS[:2]},
    "decimal": {"weights": "decimal", "activations": THRESHOLDS},
    "relu": {"weights": "fraction", "activations": ACTIVATIONS},
    "domains": {"weights": "decimal", "domains": DOMAINS, "inputs": 3, "units": 4},
    "float64": {"weights": "past_float32", "activations": THRESHOLDS},
}
_RANDOM = {f"{family}{seed}": (seed, options) for family, options in _FAMILIES.items() for seed in range(4)}
_RANDOM |= {f"huge{seed}": (seed, {"weights": "past_int64", "activations": THRESHOLDS}) for seed in range(2)}

NAMES = [*(f"std/{name}" for name in FINITE), *_WRITTEN, *_RANDOM]


class Case(NamedTuple):
    spec: ps.Spec
    rows: np.ndarray
    outputs: np.ndarray
    """Exact numbers, like the rows."""

    @property
    def network(self):
        return self.spec.definition.network

    def text(self, format, name=None):
        return exported(self.spec.definition._replace(name=name or self.spec.name), format).data.decode()


@cache
def spec_named(name):
    if name in _RANDOM:
        seed, options = _RANDOM[name]
        return ps.from_dict(random_spec(seed, **options))
    return ps.loads(_WRITTEN[name]) if name in _WRITTEN else ps.load(name)


@cache
def case(name, most_rows=2**12):
    """Every row, or that many at random if there are more."""
    spec = spec_named(name)
    if name in _RANDOM:
        seed, options = _RANDOM[name]
        data = random_spec(seed, **options)
        rows = all_rows(data)
        return Case(spec, np.array(rows, dtype=object), np.array([outputs_of(data, row) for row in rows], dtype=object))
    domains = [[domain.value(at) for at in range(domain.size)] for domain in spec.definition.network.input_domains]
    if math.prod(map(len, domains)) <= most_rows:
        rows = list(itertools.product(*domains))
    else:
        chance = random.Random(0)
        rows = list(zip(*(chance.choices(values, k=most_rows) for values in domains), strict=True))
    rows = np.array(rows, dtype=object)
    return Case(spec, rows, exact_outputs(spec, rows))


def exact_outputs(spec, rows):
    network = spec.definition.network
    values = [np.full(len(rows), constant, dtype=object) for constant in (0, 1)] + list(rows.T)
    for unit in map(network.unit, network.unit_signals):
        scale = math.lcm(*(Fraction(number).denominator for number in (unit.bias, *unit.weights)))
        scale = scale if unit.activation.is_threshold else 1
        numbers = [number * scale for number in (unit.bias, *unit.weights)]
        numbers = [int(number) if number.denominator == 1 else number for number in numbers]
        total = sum(number * values[source] for number, source in zip(numbers, (1, *unit.sources), strict=True))
        values.append(np.frompyfunc(unit.activation.apply, 1, 1)(total))
    return np.column_stack([values[signal] for signal in network.output_signals])
