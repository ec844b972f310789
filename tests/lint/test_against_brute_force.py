"""Every finding on seeded random networks, against definitions worked out here row by row."""

import random
import re

import numpy as np
import pytest

from perceptron_spec.lint import sampling
from perceptron_spec.lint.linter import lint
from perceptron_spec.loader.load import load_text
from tests.networks import APPLY, DOMAINS, THRESHOLDS, WEIGHTS, all_rows, outputs_of, random_spec, signal_values

FIRST_UNIT_LINE = 5


def as_text(spec, assume):
    """One unit to a line, so that a finding's line names its unit."""
    domains = ", ".join(f"{name}: [{', '.join(map(str, values))}]" for name, values in spec["domain"].items())
    lines = [f"inputs: {', '.join(spec['inputs'])}", f"domain: {{{domains}}}", f"outputs: {', '.join(spec['outputs'])}"]
    lines.append("units:")
    for name, unit in spec["units"].items():
        weights = ", ".join(f"{source}: {weight}" for source, weight in unit["weights"].items())
        lines.append(f"  {name}: {{weights: {{{weights}}}, bias: {unit['bias']}, activation: {unit['activation']}}}")
    return "\n".join(lines + ["assume: x0 <= x1"] * assume)


def total(unit, values, without=None):
    return unit["bias"] + sum(w * values[source] for source, w in unit["weights"].items() if source != without)


def rounded(number, dtype):
    try:
        return dtype(float(number))
    except OverflowError:
        return dtype(np.inf if number > 0 else -np.inf)


def flipped(spec, values, dtype):
    floats = {name: rounded(value, dtype) for name, value in values.items()}
    for name, unit in spec["units"].items():
        result = dtype(0)
        for source, weight in unit["weights"].items():
            result = result + rounded(weight, dtype) * floats[source]
        result = APPLY[unit["activation"]](result + rounded(unit["bias"], dtype))
        if unit["activation"] not in THRESHOLDS:
            floats[name] = dtype(result)
        elif result != values[name]:
            yield name


def idle_inputs(spec):
    rows = all_rows(spec)
    return {
        name
        for index, (name, domain) in enumerate(spec["domain"].items())
        if len(domain) > 1
        and all(outputs_of(spec, row) == outputs_of(spec, [*row[:index], domain[0], *row[index + 1 :]]) for row in rows)
    }


@np.errstate(all="ignore")
def expected_findings(spec, rows):
    units, every = spec["units"], [signal_values(spec, row) for row in rows]
    live = set(spec["outputs"])
    for name in reversed(units):
        live |= {source for source, weight in units[name]["weights"].items() if weight and name in live}
    found = {("unread-unit", name) for name in units if name not in live}
    live = [name for name in units if name in live]
    column = {name: [values[name] for values in every] for name in every[0]}
    constant = {name for name in live if len(set(column[name])) == 1}
    found |= {("constant-output" if name in spec["outputs"] else "constant-unit", name) for name in constant}
    idle = set() if constant.issuperset(spec["outputs"]) else idle_inputs(spec)
    found |= {("input-no-effect", name) for name in idle}
    for name in live:
        unit = units[name]
        if unit["activation"] in THRESHOLDS and any(total(unit, values) == 0 for values in every):
            found.add(("tie", name))
        if name in constant:
            continue
        for source in unit["weights"].keys() - constant - idle:
            if [APPLY[unit["activation"]](total(unit, values, source)) for values in every] == column[name]:
                found.add(("weight-no-effect", name, source))
        equal = [other for other in live[: live.index(name)] if column[other] == column[name]]
        if equal and not (len(unit["weights"]) == 1 and next(iter(unit["weights"])) in equal):
            found.add(("duplicate-unit", name, equal[0]))
    for dtype in (np.float32, np.float64):
        found |= {(f"{dtype.__name__}-flip", n) for values in every for n in flipped(spec, values, dtype) if n in live}
    return found


def reported(diagnostics):
    found = set()
    for each in diagnostics:
        unit, names = f"u{each.line - FIRST_UNIT_LINE}", re.findall(r"'([ux]\d+)'", each.problem)
        if each.code == "input-no-effect":
            found |= {(each.code, name) for name in names}
        elif each.code in ("weight-no-effect", "duplicate-unit"):
            found |= {(each.code, unit, name) for name in names[1:]}
        elif each.code not in ("collapsible-layer", "unfinished-check"):
            found.add((each.code, unit))
    return found


def cases(weights, seeds):
    for seed in seeds:
        chance = random.Random(seed)
        spec = random_spec(seed, weights, domains=chance.choice([DOMAINS[:1], DOMAINS[:2], DOMAINS]), fan_in=4)
        assume = chance.random() < 0.3
        if rows := [row for row in all_rows(spec) if not assume or row[0] <= row[1]]:
            yield as_text(spec, assume), expected_findings(spec, rows)


@pytest.mark.parametrize("weights", WEIGHTS)
def test_findings_are_exactly_those_of_brute_force(weights):
    for text, expected in cases(weights, range(25)):
        diagnostics = lint(load_text(text), None)
        assert reported(diagnostics) == expected, text
        assert "unfinished-check" not in [each.code for each in diagnostics]


@pytest.mark.parametrize("weights", WEIGHTS)
def test_search_alone_agrees_or_says_what_it_left_open(weights, monkeypatch):
    """With one row simulated, every question goes to reasoning and to search, as on a large network."""
    monkeypatch.setattr(sampling, "_WORK", 0)
    monkeypatch.setattr(sampling.Sampler, "opening", lambda self: iter([self._random(1)]))
    monkeypatch.setattr(sampling.Sampler, "broad", lambda self: iter([]))
    for text, expected in cases(weights, range(100, 120)):
        diagnostics = lint(load_text(text), None)
        left_open = [each.problem for each in diagnostics if each.code == "unfinished-check"]
        assert all("arithmetic flips" in problem for problem in left_open)
        assert reported(diagnostics) <= expected, text
        for code, *_ in expected - reported(diagnostics):
            assert any(code.removesuffix("-flip") + " arithmetic" in problem for problem in left_open), text
