"""Never a false "verified": every method against brute force, and the safeguards against planted bugs."""

import itertools
import random
from fractions import Fraction

import pytest

import perceptron_spec as ps
from perceptron_spec.circuit import threshold, words
from perceptron_spec.circuit.graph import Graph
from perceptron_spec.provers.sat.decide import decide
from perceptron_spec.provers.sat.sweeping import swept
from tests.command import pspec
from tests.networks import ACTIVATIONS, DOMAINS, all_rows, outputs_of, random_spec, with_table
from tests.provers.alone import only, without_solvers


@pytest.fixture
def only_the_graph(monkeypatch):
    """Small domains normally never reach the graph."""
    only(monkeypatch, "enumeration.bit_parallel")


@pytest.fixture
def solver_in_this_process(monkeypatch):
    class InThisProcess:
        has_ended = False

        def __init__(self, function, job):
            self.job, self.close = job, lambda: None

        def answers(self, seconds, pauses):
            yield from decide(*self.job)
            self.has_ended = True

    monkeypatch.setattr("perceptron_spec.provers.sat.prover.SolverProcess", InThisProcess)
    only(monkeypatch, "sat.prover")


def mutated(spec, chance):
    name = chance.choice(list(spec["units"]))
    unit = spec["units"][name]
    source = chance.choice(list(unit["weights"]))
    changed = unit | {"weights": unit["weights"] | {source: unit["weights"][source] + chance.choice([-1, 1])}}
    return spec | {"units": spec["units"] | {name: changed}}


def check_against_brute_force(weights, method, seeds):
    statuses = set()
    for seed in seeds:
        spec = with_table(random_spec(seed, weights, ACTIVATIONS, DOMAINS, inputs=3, units=5))
        # A default sends the table through the search rather than row by row.
        spec["unlisted_rows"] = 0
        changed = mutated(spec, random.Random(seed))
        wrong = [tuple(row) for row in all_rows(spec) if outputs_of(changed, row) != outputs_of(spec, row)]
        assert ps.from_dict(spec).verify(method=method).status == "verified", seed
        result = ps.from_dict(changed).verify(method=method)
        assert result.status == ("refuted" if wrong else "verified"), seed
        assert {example.row for example in result.counterexamples} <= set(wrong)
        if method != "sat":
            assert (result.rows_wrong, result.rows_checked) == (len(wrong), len(all_rows(spec)))
        statuses.add(result.status)
    assert statuses == {"verified", "refuted"}


@pytest.mark.parametrize("weights", ["small", "fraction", "past_int64"])
def test_layers_give_the_verdict_of_brute_force(weights):
    check_against_brute_force(weights, "enumerate", range(25))


@pytest.mark.parametrize("weights", ["small", "fraction", "past_float32"])
def test_bit_parallel_enumeration_gives_the_verdict_of_brute_force(weights, only_the_graph):
    check_against_brute_force(weights, "enumerate", range(25))


@pytest.mark.parametrize("weights", ["small", "fraction", "past_float32"])
def test_sat_gives_the_verdict_of_brute_force(weights, solver_in_this_process):
    check_against_brute_force(weights, "sat", range(25))


def truth_table(graph, literal):
    rows = 1 << graph.input_count
    inputs = [sum(1 << row for row in range(rows) if row >> place & 1) for place in range(graph.input_count)]
    return graph.simulate(inputs, (1 << rows) - 1, graph.cone([literal]))[literal]


@pytest.mark.parametrize("lowering", ["diagram", "adders", "chosen"])
def test_each_lowering_of_a_threshold_equals_its_sum(lowering):
    chance = random.Random(0)
    for _ in range(150):
        count = chance.randint(1, 8)
        weights = sorted((chance.choice([1, 1, 2, 3, 4, 7, 2**40, 2**40 + 1]) for _ in range(count)), reverse=True)
        needed = max(sum(chance.sample(weights, chance.randint(1, count))) - chance.randint(0, 1), 1)
        graph = Graph(count)
        terms = [(weight, Graph.input(place)) for place, weight in enumerate(weights)]
        literal = {
            "diagram": lambda g, t, n: threshold.through_diagram(g, t, n),
            "adders": lambda g, t, n: threshold.through_adders(words.Arithmetic(g), t, n),
            "chosen": lambda g, t, n: threshold.is_positive(
                words.Arithmetic(g), words.Linear({b: a for a, b in t}, 1 - n)
            ),
        }[lowering](graph, terms, needed)
        sums = (sum(weight for place, weight in enumerate(weights) if row >> place & 1) for row in range(1 << count))
        assert truth_table(graph, literal) == sum((total >= needed) << row for row, total in enumerate(sums))


def test_every_truth_table_of_three_inputs_is_built_right():
    graph = Graph(3)
    for table in range(256):
        assert truth_table(graph, threshold.from_table(graph, table, [2, 4, 6])) == table


def random_graph(chance, inputs, gates):
    graph = Graph(inputs)
    literals = [Graph.input(index) for index in range(inputs)]
    for _ in range(gates):
        left, right = (chance.choice(literals[-25:] + literals[:inputs]) ^ chance.getrandbits(1) for _ in range(2))
        literals.append(chance.choice([graph.and_, graph.and_, graph.and_, graph.xor])(left, right))
    return graph, literals


@pytest.mark.parametrize("seed", range(8))
def test_sweeping_keeps_every_function_and_merges_the_equal_ones(seed, monkeypatch):
    monkeypatch.setattr("perceptron_spec.provers.sat.sweeping._ROWS", 8)
    graph, roots = random_graph(random.Random(seed), 9, 150)
    solver, images = swept(graph, roots, 1000, random.Random(seed))
    tables = [truth_table(graph, root) for root in roots]
    assert [truth_table(solver.graph, image) for image in images] == tables
    assert len(set(images)) == len(set(tables))


NEEDLE = """
params: {n: 64}
inputs: a[n], b[n], cin
units:
  add:
    use: std/ripple_adder
    params: {n: n}
    from: a, b, cin
outputs: {total: add}
expect:
  total: a + b + cin + (a == 0xDEADBEEFCAFEF00D % 2**n and b == 0x0123456789ABCDEF % 2**n and cin == 1)
"""


@pytest.mark.parametrize(("bits", "method"), [(64, "auto"), (11, "enumerate"), (11, "sat")])
def test_the_one_wrong_row_is_found(bits, method):
    result = ps.loads(NEEDLE, params={"n": bits}).verify(method=method)
    (example,) = result.counterexamples
    a, b = 0xDEADBEEFCAFEF00D % 2**bits, 0x0123456789ABCDEF % 2**bits
    assert example.inputs == {"a": a, "b": b, "cin": 1}
    assert (example.actual, example.expected) == ({"total": a + b + 1}, {"total": a + b + 2})
    # A diagram counts too, if it has the time.
    assert result.rows_wrong in {"enumerate": [1], "sat": [None], "auto": [1, None]}[method]


def test_enumeration_counts_exactly_over_odd_domains_and_assume():
    result = ps.loads("""
        inputs: x[13], p
        domain: {x: [0, 1, 2], p: [-1, 0, 2]}
        units: {y: {from: [x, p], weights: 1, threshold: 20}}
        outputs: y
        assume: x[0] != 1
        expect: {y: sum(x) + p > 21}
    """).verify(method="enumerate")
    ways = {0: 1}
    for values in [(0, 2), *[(0, 1, 2)] * 12, (-1, 0, 2)]:
        ways = {total: sum(ways.get(total - value, 0) for value in values) for total in range(-1, 30)}
    assert (result.rows_total, result.rows_checked, result.rows_wrong) == (3**14, 2 * 3**13, ways[21])


def test_a_bug_that_cancels_itself_in_the_graph_is_exit_70(monkeypatch):
    honest = Graph.full_adder
    monkeypatch.setattr(Graph, "full_adder", lambda graph, *three: (honest(graph, *three)[0], graph.all_of(three)))
    outcome = pspec("verify", "std/comparator", "--param", "n=64")
    assert outcome.exit_code == 70
    assert "disagree" in outcome.stdout + outcome.stderr


def test_a_counterexample_that_does_not_replay_is_exit_70(monkeypatch, tmp_path):
    monkeypatch.setattr("perceptron_spec.provers.sat.prover.SolverProcess.answers", lambda *_: [(0, [0] * 129)])
    (tmp_path / "needle.yaml").write_text(NEEDLE)
    outcome = pspec("verify", tmp_path / "needle.yaml")
    assert outcome.exit_code == 70
    assert "replay" in outcome.stdout + outcome.stderr


def test_without_the_extra_a_wide_spec_is_undecided_and_says_what_to_install(monkeypatch):
    without_solvers(monkeypatch)
    assert ps.loads(NEEDLE).verify().status == "refuted"
    assert ps.load("std/tree_multiplier", params={"n": 24}).verify().method == "algebra"
    result = ps.load("std/sorting_network", params={"n": 64}).verify()
    assert (result.status, result.diagnostics[0].code) == ("undecided", "missing-extra")
    assert "[prove]" in result.diagnostics[0].remedy
    assert ps.load("std/ripple_adder", params={"n": 11}).verify().method == "enumerate"
    for name in ("std/ripple_adder", "std/comparator"):
        result = ps.load(name, params={"n": 64}).verify()
        assert (result.status, result.method) == ("verified", "hashing")
        assert result.summary.endswith("rows, by structural hashing")


def test_too_many_rows_to_enumerate_is_undecided():
    result = ps.load("std/ripple_adder", params={"n": 64}).verify(method="enumerate")
    assert (result.status, result.diagnostics[0].code, bool(result)) == ("undecided", "too-large", False)


def wide_table(rows):
    lines = "".join(f"  {cells} | {value}\n" for cells, value in rows)
    return f"inputs: x[80]\nunits: {{y: {{from: x, weights: 1}}}}\noutputs: y\ntruth_table: |\n  x | y\n{lines}"


def test_coverage_of_a_wide_table_is_proved_or_the_missing_row_named():
    rows = [("0" * zeros + "1" + "-" * (79 - zeros), 1) for zeros in range(80)] + [("0" * 80, 0)]
    result = ps.loads(wide_table(rows)).verify()
    assert (result.status, result.method, result.rows_checked) == ("verified", "sat", 2**80)
    (found,) = ps.loads(wide_table(rows[:79] + rows[80:])).verify().diagnostics
    assert found.code == "missing-row" and "x=1" in found.problem.split()


@pytest.mark.parametrize(
    ("assumption", "status"), [("a + b == 2**65 - 2", "verified"), ("a + b > 2**65 - 2", "invalid")]
)
def test_whether_a_wide_assumption_allows_anything_is_decided(assumption, status):
    spec = (
        "inputs: a[64], b[64]\nunits: {y: {from: a, weights: 1}}\noutputs: y\nexpect: {y: 1}\n"
        f"assume: {assumption}"
    )
    assert ps.loads(spec).verify().status == status


def test_fractional_domains_are_proved_like_any_other(solver_in_this_process):
    values = [Fraction(-1, 2), Fraction(1, 3), 5]
    spec = {
        "inputs": ["p", "q"],
        "domain": values,
        "units": {"y": {"weights": {"p": 1, "q": -1}, "activation": "relu"}},
        "outputs": ["y"],
    }
    assert ps.from_dict(spec | {"expect": {"y": "max(p, q) - q"}}).verify(method="sat")
    (example,) = ps.from_dict(spec | {"properties": ["y != 5/6"]}).verify(method="sat").counterexamples
    assert [example.row] == [(p, q) for p, q in itertools.product(values, values) if p - q == Fraction(5, 6)]


@pytest.mark.parametrize(
    ("extra", "status"), [({}, "verified"), ({"tolerance": 0.5}, "verified"), ({"expect": {"y": 0}}, "refuted")]
)
def test_a_table_with_a_different_value_on_every_row(extra, status):
    rows = [[p, q, Fraction(64 * p + q - 99, 10)] for p in range(64) for q in range(64)]
    unit = {"weights": {"p": 6.4, "q": 0.1}, "bias": -9.9, "activation": "identity"}
    spec = {"inputs": "p, q", "domain": "range(64)", "units": {"y": unit}, "outputs": "y", "unlisted_rows": 0} | extra
    assert ps.from_dict(spec | {"truth_table": rows}).verify().status == status
    rows[3000][2] += Fraction(3, 5)
    result = ps.from_dict(spec | {"truth_table": rows}).verify()
    assert result.rows_wrong == (1 if status == "verified" else 4095)


def test_a_plainly_false_claim_is_refuted_though_the_graph_would_be_too_large():
    text = (
        "inputs: a[3000]\nunits:\n  y:\n    from: a\n    weights: 1/(i+1) for i in range(3000)\noutputs: y\n"
        "expect: {y: 'a[0]'}"
    )
    example = ps.loads(text).verify().counterexamples[0]
    assert example.inputs["a"] % 2 == 0 and example.actual == {"y": 1}


@pytest.mark.parametrize(("claim", "status"), [("sum(x) % 2", "verified"), ("sum(x[1:]) % 2", "refuted")])
def test_parity_in_a_shuffled_order_is_proved(claim, status):
    queue = [f"x[{index}]" for index in random.Random(0).sample(range(96), 96)]
    units = {}
    while len(queue) > 1:
        name = f"u{len(units)}"
        units[name] = {"use": "std/nand_xor" if len(units) % 2 else "std/xor", "from": [queue.pop(0), queue.pop(0)]}
        queue.append(f"{name}.y")
    spec = {"inputs": "x[96]", "units": units, "outputs": {"y": queue[0]}, "expect": {"y": claim}}
    assert ps.from_dict(spec).verify().status == status
