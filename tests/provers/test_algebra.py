import json
import random

import pytest

import perceptron_spec as ps
from perceptron_spec.circuit.patterns import random_patterns
from perceptron_spec.provers.algebra import expansion, rewriting
from perceptron_spec.provers.algebra.signatures import ONES
from perceptron_spec.provers.miter import Miter, MiterProver
from tests.needs import shared
from tests.provers import architectures as built
from tests.provers.alone import only, outcome_of
from tests.provers.architectures import ADDERS, TREES, Circuit

CELLS = ["threshold", "gates", "nand"]
KINDS = ["unsigned", "signed", "booth"]


@pytest.fixture(autouse=True)
def algebra_alone(monkeypatch):
    only(monkeypatch, "hashing", "algebra.prover")


def is_proved(spec):
    outcome = outcome_of(spec)
    return outcome.is_ruled_out and outcome.method == "algebra"


@pytest.mark.parametrize("index, tree", list(enumerate(TREES)))
@pytest.mark.parametrize("kind", KINDS)
def test_every_tree_of_adders_is_proved(kind, index, tree):
    assert is_proved(built.multiplier(14, kind, tree, cell=CELLS[(index + KINDS.index(kind)) % 3]))


@pytest.mark.parametrize("adder", ADDERS)
@pytest.mark.parametrize("cell, kind", list(zip(CELLS, KINDS, strict=True)))
def test_a_product_is_proved_through_any_final_adder(adder, cell, kind):
    assert is_proved(built.multiplier(14, kind, adder=adder, cell=cell))


@pytest.mark.parametrize("build", ["ripple", "kogge_stone", "look_ahead", "carry_select"])
def test_inner_adders_may_be_fast_and_drop_their_carries(build):
    assert is_proved(built.count_of_ones(60, build))
    assert is_proved(built.multiplier_by_halves(16, build))
    assert is_proved(built.multiply_add(12, "signed", build))


def test_a_wide_sum_is_one_counter():
    circuit = Circuit(a=12, b=12)
    columns = built.partial_products(circuit, *circuit.words, "unsigned")
    weighted = [(bit, 1 << place) for place, column in columns.items() for bit in column]
    digits = built.digit_counter(circuit, *map(list, zip(*weighted, strict=True)))
    assert is_proved(circuit.spec({"p": "a * b"}, p=digits))


def multiplier_claiming(n=24, **claims):
    spec = built.multiplier(n, adder="sklansky")
    del spec["expect"]
    return spec | claims


@pytest.mark.parametrize(
    "claim",
    [
        "p == a * b",
        "p % 2**20 == (a * b) & 0xFFFFF",
        "p >> 24 == (b * a) >> 24",
        "4 * p == (a + b) * (a + b) - (a - b) * (a - b)",
        "(p > 12345) == (a * b > 12345)",
        "p + a == a * (b + 1)",
    ],
)
def test_a_claim_may_take_many_forms(claim):
    assert is_proved(multiplier_claiming(properties=[claim]))


def test_two_rows_of_a_carry_save_form_add_up_to_the_product():
    circuit = Circuit(a=20, b=20)
    rows = built.compressed(circuit, built.partial_products(circuit, *circuit.words, "unsigned"), 40, "wallace")
    spec = circuit.spec(None, s=rows[0], c=rows[1])
    del spec["expect"]
    assert is_proved(spec | {"properties": ["(s + c) % 2**40 == a * b"]})


def test_the_high_half_of_a_product_is_proved_from_the_units_that_nothing_reads():
    spec = built.multiplier(20)
    assert is_proved(spec | {"outputs": {"p": spec["outputs"]["p"][20:]}, "expect": {"p": "(a * b) >> 20"}})


@pytest.mark.parametrize(
    "other", [built.multiplier(20, tree="counters", cell="nand"), built.multiplier(20, tree="array")]
)
def test_two_multipliers_are_proved_equal(other, tmp_path):
    (tmp_path / "reference.yaml").write_text(json.dumps(multiplier_claiming(20)))
    (tmp_path / "other.yaml").write_text(json.dumps(other))
    result = ps.load(tmp_path / "other.yaml").verify(against=tmp_path / "reference.yaml")
    assert (result.status, result.method) == ("verified", "algebra")


def wrong_on_one_row(a, b, bit=30):
    circuit = Circuit(a=24, b=24)
    word = built.product(circuit, *circuit.words, adder="brent_kung")
    bits = [(a | b << 24) >> place & 1 for place in range(48)]
    is_the_row = circuit.unit([*circuit.words[0], *circuit.words[1]], [2 * each - 1 for each in bits], sum(bits) - 0.5)
    word[bit] = circuit.xor(word[bit], is_the_row)
    return circuit.spec({"p": "a * b"}, p=word), tuple(bits)


def test_a_remainder_leads_to_the_one_wrong_row():
    spec, row = wrong_on_one_row(0xC0FFEE, 0x5EED01, bit=0)
    assert outcome_of(spec).rows == [row]


def test_simulation_finds_the_row_on_which_a_wide_gate_fires(monkeypatch):
    only(monkeypatch, "simulation")
    spec, row = wrong_on_one_row(0xC0FFEE, 0x5EED01)
    assert outcome_of(spec).rows == [row]


def test_a_wrong_row_that_is_assumed_away_is_left_to_sat(monkeypatch):
    spec, _ = wrong_on_one_row(0xC0FFEE, 0x5EED01)
    assert not outcome_of(spec | {"assume": "a != 0xC0FFEE"}).rows
    monkeypatch.undo()
    outcome = outcome_of(spec | {"assume": "a != 0xC0FFEE"})
    assert outcome.is_ruled_out
    assert outcome.method in ("algebra and sat", "algebra and bdd")


def test_a_polynomial_that_explodes_stays_small(monkeypatch):
    sizes, eliminate = [], rewriting.Rewriter._eliminate

    def measured(self, polynomial, *rest):
        sizes.append(len(polynomial))
        return eliminate(self, polynomial, *rest)

    monkeypatch.setattr(rewriting.Rewriter, "_eliminate", measured)
    monkeypatch.setattr(rewriting.FastAdders, "add_sums", lambda *_: ())
    assert not outcome_of(built.multiplier(16, adder="kogge_stone")).is_decided
    assert 500 < max(sizes) < 20_000


def test_many_large_products_are_not_all_multiplied_out(monkeypatch):
    sizes, multiply = [], expansion._product

    def measured(*arguments):
        product = multiply(*arguments)
        sizes.append(len(product))
        return product

    monkeypatch.setattr(expansion, "_product", measured)
    monkeypatch.setattr(expansion, "_MOST_HELD", 2000)
    circuit = Circuit(a=20, b=20)
    spec = circuit.spec(None, y=circuit.any(*circuit.words[0]))
    del spec["expect"]
    outcome_of(
        spec | {"properties": ["sum((sum(a) + i) * sum(b) for i in range(60)) == (60 * sum(a) + 1770) * sum(b)"]}
    )
    assert 0 < sum(sizes) < 5000


SMALL = [
    *(built.multiplier(4, kind, tree, cell=cell) for kind, cell in zip(KINDS, CELLS, strict=True) for tree in TREES),
    *(built.multiplier(4, "signed", adder=adder) for adder in ADDERS),
    *(built.adder(5, adder, cell) for adder in ADDERS for cell in ("threshold", "gates")),
    *(make(size, "kogge_stone") for make, size in ((built.count_of_ones, 9), (built.multiplier_by_halves, 4))),
    built.multiply_add(2, "signed"),
]


@pytest.mark.parametrize("number", range(len(SMALL)))
def test_a_changed_weight_or_wire_never_fools_it(number, monkeypatch):
    """It sees two rows, so that false conjectures pass for true, and nothing cross-checks its proofs."""
    verdicts = []
    for seed in range(8):
        spec = built.mutated(SMALL[number], 100 * number + seed) if seed else SMALL[number]
        only(monkeypatch, "enumeration.layered")
        is_right = outcome_of(spec).is_ruled_out
        with monkeypatch.context() as patch:
            only(patch, "algebra.prover")
            patch.setattr(MiterProver, "cross_check", lambda *_: None)
            if seed % 4:
                patch.setattr(Miter, "sample", two_rows_repeated(seed))
            outcome = outcome_of(spec)
        assert not outcome.is_decided or outcome.is_ruled_out == is_right
        verdicts.append(is_right)
    assert verdicts[0]
    assert not all(verdicts)


def two_rows_repeated(seed):
    def sample(miter, _):
        patterns = random_patterns(miter.lowering.graph.input_count, 4, random.Random(seed))
        return [(pattern >> 2) * (ONES // 3) for pattern in patterns]

    return sample


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, claim",
    [
        ("array_lookahead_16", "Out: IN1 * IN2"),
        ("dadda_koggestone_32", "Out: IN1 * IN2"),
        ("signed_dadda_ripple_32", "Out: signed(IN1) * signed(IN2)"),
        ("epfl_multiplier", "f: a * b"),
    ],
)
def test_public_multipliers(name, claim):
    text = ps.import_spec(shared(f"data/multipliers/{name}.blif")).to_yaml()
    assert ps.loads(f"{text}expect:\n  {claim}\n").verify().method == "algebra"
