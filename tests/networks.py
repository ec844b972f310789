"""Seeded random networks, and their meaning worked out here with no help from the package."""

import itertools
import random
from fractions import Fraction

THRESHOLDS = ("step", "step_ge", "sign")
ACTIVATIONS = (*THRESHOLDS, "relu", "identity")
DOMAINS = ([0, 1], [-1, 1], [0, 1, 2], [-1, 0, 2], [Fraction(-1, 2), Fraction(1, 3), 5], [3], list(range(-2, 4)))

APPLY = {
    "step": lambda total: int(total > 0),
    "step_ge": lambda total: int(total >= 0),
    "sign": lambda total: 1 if total >= 0 else -1,
    "relu": lambda total: max(total, 0),
    "identity": lambda total: total,
}

WEIGHTS = {
    "small": lambda chance: chance.randint(-3, 3),
    "decimal": lambda chance: Fraction(chance.randint(-9, 9), 10),
    "fraction": lambda chance: Fraction(chance.randint(-5, 5), chance.choice([1, 3, 7])),
    "past_float32": lambda chance: chance.choice([-1, 0, 1]) * 2**24 + chance.randint(-2, 2),
    "past_float64": lambda chance: chance.choice([-1, 0, 1]) * 2**53 + chance.randint(-2, 2),
    "past_int64": lambda chance: chance.choice([-1, 0, 1]) * 2**70 + chance.randint(-2, 2),
    "trained": lambda chance: Fraction(chance.gauss(0, 1)),
    "extreme": lambda chance: chance.randint(-3, 3) * Fraction(10) ** chance.choice([-330, -42, 0, 39, 310]),
}


def random_spec(seed, weights="small", activations=ACTIVATIONS, domains=DOMAINS[:1], inputs=4, units=6, fan_in=5):
    """A spec as a dict, with no claims. Most units have a sum of exactly 0 on some input."""
    chance = random.Random(seed)
    domain = {f"x{index}": list(chance.choice(domains)) for index in range(inputs)}
    spec = {"inputs": list(domain), "domain": domain, "units": {}}
    for index in range(units):
        signals = [*domain, *spec["units"]]
        sources = chance.sample(signals, chance.randint(1, min(fan_in, len(signals))))
        unit = {"weights": {source: WEIGHTS[weights](chance) for source in sources}}
        values = signal_values(spec, [chance.choice(choices) for choices in domain.values()])
        tie = -sum(weight * values[source] for source, weight in unit["weights"].items())
        unit["bias"] = tie if chance.random() < 0.8 else WEIGHTS[weights](chance)
        spec["units"][f"u{index}"] = unit | {"activation": chance.choice(activations)}
    return spec | {"outputs": list(spec["units"])[-3:]}


def signal_values(spec, row):
    values = dict(zip(spec["inputs"], row, strict=True))
    for name, unit in spec["units"].items():
        total = unit["bias"] + sum(weight * values[source] for source, weight in unit["weights"].items())
        values[name] = APPLY[unit["activation"]](total)
    return values


def outputs_of(spec, row):
    values = signal_values(spec, row)
    return [values[name] for name in spec["outputs"]]


def all_rows(spec):
    return [list(row) for row in itertools.product(*spec["domain"].values())]


def with_table(spec):
    """The spec with its true table as its claim."""
    return spec | {"truth_table": [row + outputs_of(spec, row) for row in all_rows(spec)]}
