"""Circuits and limits, judged on the written spec by plain Python, by lint and by ABC."""

import csv
import random
import statistics
import subprocess
from fractions import Fraction
from pathlib import Path

import pytest
import yaml

import perceptron_spec as ps
from perceptron_spec.synth import job
from tests.command import pspec
from tests.needs import shared, tool
from tests.synth.helpers import claims_of, computed, corners, units

MULTIPLIER = "inputs: a[3], b[3]\noutputs: p[6]\nexpect: {p: a * b}"
NAND_ADDER = """.model adder
.inputs a b c
.outputs sum carry
""" + "".join(
    f".names {nand}\n11 0\n"
    for nand in ("a b n", "a n p", "b n q", "p q x", "x c m", "x m r", "c m s", "r s sum", "n m carry")
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("adder.blif").write_text(NAND_ADDER)
    return tmp_path


def random_circuit(seed, inputs, gates, outputs):
    """BLIF text, and a function that gives its outputs on a row."""
    chance, nets, covers = random.Random(seed), [f"i{n}" for n in range(inputs)], []
    for gate in range(gates):
        sources = chance.sample(range(len(nets))[-2 * inputs :], chance.choice([2, 2, 3]))
        rows = corners(len(sources))
        covers.append((sources, chance.sample(rows, chance.randint(1, len(rows) - 1))))
        nets.append(f"g{gate}")
    lines = [".model random", f".inputs {' '.join(nets[:inputs])}", f".outputs {' '.join(nets[-outputs:])}"]
    for net, (sources, rows) in zip(nets[inputs:], covers, strict=True):
        lines += [f".names {' '.join(nets[s] for s in sources)} {net}", *("".join(map(str, r)) + " 1" for r in rows)]

    def function(row):
        values = list(row)
        for sources, rows in covers:
            values.append(int(tuple(values[source] for source in sources) in rows))
        return values[-outputs:]

    return "\n".join(lines) + "\n", function


def measures(spec):
    """The greatest fan-in, the greatest weight and the depth."""
    network = spec.definition.network
    levels, fan_in, weight = [0] * network.first_unit, 0, 0
    for unit in map(network.unit, network.unit_signals):
        levels.append(1 + max((levels[source] for source in unit.sources), default=0))
        fan_in, weight = max(fan_in, len(unit.weights)), max([weight, *map(abs, unit.weights)])
    return fan_in, weight, max(levels)


def assert_within(spec, fan_in=None, max_weight=None, depth=None):
    pairs = zip(measures(spec), (fan_in, max_weight, depth), strict=True)
    assert all(most is None or found <= most for found, most in pairs)


def size(source, **limits):
    return units(ps.synthesize(source, **limits).definition)


def test_a_netlist_gives_a_spec_that_proves_itself_alone(folder):
    result = pspec("synth", "adder.blif", "-o", "out.yaml")
    assert "2 units" in result.stdout and "Depth 2, greatest fan-in 4, greatest weight 2." in result.stdout
    Path("adder.blif").unlink()
    assert pspec("verify", "out.yaml").exit_code == 0
    data = yaml.safe_load(Path("out.yaml").read_text())
    data["units"]["carry"]["bias"] += 1
    Path("out.yaml").write_text(yaml.safe_dump(data))
    assert pspec("verify", "out.yaml").exit_code == 1


LIMITS = [
    {"fan_in": 2},
    {"fan_in": 3},
    {"fan_in": 5, "max_weight": 2},
    {"max_weight": 1},
    {"fan_in": 3, "max_weight": Fraction(1, 2)},
    {"depth": 2},
    {"fan_in": 6, "max_weight": 3, "depth": 4},
]


@pytest.mark.parametrize(("seed", "limits"), list(enumerate(LIMITS)), ids=str)
@pytest.mark.parametrize("has_rows", [True, False])
def test_a_circuit_is_mapped_within_the_limits(folder, seed, limits, has_rows, monkeypatch):
    if not has_rows:
        monkeypatch.setattr(job, "MOST_ROWS", 1)
    text, function = random_circuit(seed, inputs=5, gates=14, outputs=3)
    Path("random.blif").write_text(text)
    options = [word for key, most in limits.items() for word in (f"--{key.replace('_', '-')}", str(most))]
    assert pspec("synth", "random.blif", "-o", "out.yaml", *options).exit_code == 0
    spec = ps.load("out.yaml")
    assert_within(spec, **limits)
    assert len(spec.definition.claims.budgets) == len(limits)
    assert all(computed(spec.definition, row) == function(row) for row in corners(5))
    # These two are true of the circuit itself.
    assert {finding.code for finding in spec.lint()} <= {"constant-output", "input-no-effect"}


@pytest.mark.parametrize("limits", [{"fan_in": 2}, {"fan_in": 4, "max_weight": 2}, {"depth": 2}], ids=str)
@pytest.mark.parametrize("domain", [[0, 1], [-1, 1], [0, Fraction(1, 3), 2]], ids=str)
def test_a_table_is_built_within_the_limits(limits, domain):
    chance, rows = random.Random(3), corners(4 if len(domain) == 2 else 2, domain)
    columns = [[chance.choice([low, 1]) for _ in rows] for low in (0, -1)]
    spec = ps.synthesize(ps.Spec(claims_of(rows, *columns, domain=domain)), **limits)
    assert_within(spec, **limits)
    assert [computed(spec.definition, row) for row in rows] == list(map(list, zip(*columns, strict=True)))
    assert "tie" not in {finding.code for finding in spec.lint()}


@pytest.mark.parametrize(("limits", "fewest"), [({"fan_in": 4}, 2), ({"fan_in": 3}, 3), ({"max_weight": 1}, 3)])
def test_a_full_adder_takes_the_known_number_of_units(folder, limits, fewest, monkeypatch):
    monkeypatch.setattr(job, "MOST_ROWS", 1)
    assert size("adder.blif", **limits) == fewest


def test_a_wide_expression_is_built_within_a_fan_in():
    spec = ps.synthesize(ps.loads("inputs: a[12], b[12]\noutputs: s[13]\nexpect: {s: a + b}"), fan_in=4)
    assert units(spec.definition) <= 24 and measures(spec)[0] <= 4
    assert spec.compile().evaluate(a=4095, b=1234) == {"s": 5329}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "ladder"), [("depth", [2, 3, 4, None]), ("fan_in", [2, 3, 4, 6, None]), ("max_weight", [1, 2, 3, None])]
)
def test_a_looser_limit_never_takes_more_units(key, ladder):
    sizes = [size(ps.loads(MULTIPLIER), **{key: most}) for most in ladder]
    assert sizes == sorted(sizes, reverse=True) and sizes[-1] < sizes[0]
    assert key != "depth" or sizes[0] <= 16


def test_a_budget_limits_as_the_options_do_and_an_option_replaces_its_key():
    spec = ps.loads("inputs: x[5]\noutputs: y\nexpect: {y: sum(x) % 2}\nbudget: {fan_in: 3, weight: 1}")
    assert_within(ps.synthesize(spec), fan_in=3, max_weight=1)
    looser = ps.synthesize(spec, fan_in=8)
    assert sorted(map(str, looser.definition.claims.budgets)) == ["fan_in ≤ 8", "weight ≤ 1"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--fan-in", "1"], "has fan-in"),
        (["--depth", "1"], "depth 2"),
        (["--fan-in", "2", "--depth", "2"], "depth"),
        (["--outputs", "carry", "--single", "--fan-in", "2"], "has fan-in 3"),
    ],
)
def test_limits_that_cannot_be_met_are_named(folder, options, reason):
    result = pspec("synth", "adder.blif", "-o", "out.yaml", *options)
    assert result.exit_code == 3 and reason in result.stderr and not Path("out.yaml").exists()


@pytest.mark.parametrize("option", ["--fan-in=0", "--fan-in=2.5", "--depth=-1", "--max-weight=0", "--max-weight=x"])
def test_a_limit_must_be_a_positive_number(folder, option):
    result = pspec("synth", "adder.blif", option)
    assert result.exit_code == 2 and option.partition("=")[0] in result.stderr and "above 0" in result.stderr


def test_outputs_that_are_wires_take_no_unit(folder):
    lines = ".names a b y[0]", "11 1", ".names y[1]", ".names a y[2]", "1 1", ".names b a z", "11 1", ".names one", "1"
    Path("wires.blif").write_text("\n".join([".model w", ".inputs a b", ".outputs y[0] y[1] y[2] z one b", *lines]))
    found = ps.synthesize("wires.blif").definition
    assert units(found) == 1
    assert all(computed(found, (a, b)) == [a & b, 0, a, a & b, 1, b] for a, b in corners(2))


SOURCES = {
    "bipolar": "inputs: a, b, c\ndomain: bipolar\nactivation: sign\noutputs: y\n"
    "units: {g: {weights: {a: 1, b: 1}, bias: -1}, y: {weights: {g: 1, c: -1}, bias: 1}}",
    "levels": "inputs: a, b\ndomain: range(-2, 4)\noutputs: y\n"
    "units: {g: {weights: {a: 1, b: 2}}, h: {weights: {a: -1}}, y: {weights: {g: 3, h: 2, b: 1}, bias: -3}}",
    "relu": "inputs: a, b, c\noutputs: y\n"
    "units: {r: {weights: {a: 1, b: 2, c: -1}, bias: -1, activation: relu}, y: {weights: {r: -1, a: 1, c: 1}}}",
    "number": "inputs: a, b\ndomain: range(4)\noutputs: y\nunits: {y: {weights: {a: 1, b: -1}, activation: relu}}",
}


@pytest.mark.parametrize("name", SOURCES)
@pytest.mark.parametrize("limits", [{}, {"fan_in": 2}], ids=str)
@pytest.mark.parametrize("has_rows", [True, False])
def test_a_spec_with_no_claims_is_equalled_and_never_made_larger(name, limits, has_rows, monkeypatch):
    if not has_rows:
        monkeypatch.setattr(job, "MOST_ROWS", 1)
    source = ps.loads(SOURCES[name])
    spec = ps.synthesize(source, **limits)
    assert_within(spec, **limits)
    domains = source.definition.network.input_domains
    rows = corners(len(domains), [domains[0].value(position) for position in range(domains[0].size)])
    assert all(computed(spec.definition, row) == computed(source.definition, row) for row in rows)
    if measures(source)[0] <= limits.get("fan_in", 99):
        assert units(spec.definition) <= units(source.definition)


def test_the_claims_of_a_source_are_kept():
    source = ps.loads(SOURCES["relu"] + "\nproperties: [y <= a + c, r >= 0]")
    claims = ps.synthesize(source).definition.claims
    assert [each.text for each in claims.properties] == ["y <= a + c"] and claims.equal_to


def test_a_wide_network_that_breaks_its_claims_is_not_followed():
    wrong = "inputs: x[20]\nunits: {y: {from: x, weights: 1}}\noutputs: y\nexpect: {y: 'x[0] and not x[1]'}"
    assert computed(ps.synthesize(ps.loads(wrong)).definition, [1] * 20) == [0]


def test_the_same_circuit_gives_the_same_spec(folder):
    Path("random.blif").write_text(random_circuit(1, inputs=20, gates=40, outputs=6)[0])
    assert ps.synthesize("random.blif", fan_in=4).to_yaml() == ps.synthesize("random.blif", fan_in=4).to_yaml()


def assert_abc_agrees(spec, original):
    spec.export("mapped.blif", force=True)
    run = subprocess.run(
        [tool("berkeley-abc", "abc", "yosys-abc"), "-c", f"cec -n {original} mapped.blif"],
        capture_output=True,
        text=True,
    )
    assert "Networks are equivalent" in run.stdout


@pytest.mark.slow
def test_public_circuits_take_far_fewer_units_than_the_published_mapper(folder):
    ratios = []
    for row in csv.DictReader(shared("data/blif/mapper.csv").read_text().splitlines()):
        if row["circuit"] in ("C499", "ctrl", "C6288"):
            path, fan_in = shared(f"data/blif/{row['circuit']}.blif"), int(row["fan_in"])
            spec = ps.synthesize(path, fan_in=fan_in)
            assert_within(spec, fan_in)
            assert_abc_agrees(spec, path)
            ratios.append(units(spec.definition) / int(row["units"]))
    assert len(ratios) == 3 and statistics.geometric_mean(ratios) <= 0.65
