"""What the controls do to a spec, without a browser."""

import random
from fractions import Fraction
from itertools import product

import pytest

import perceptron_spec as ps
from perceptron_spec.base.files import library_names
from perceptron_spec.loader.dump import to_data, to_yaml
from perceptron_spec.loader.load import LoadOptions
from perceptron_spec.serve.editing import EditableSpec, is_small
from perceptron_spec.serve.page import spec_parts
from perceptron_spec.serve.session import RESET, Event, Session
from perceptron_spec.serve.watching import WatchedSpec

SMALL = [name for name in library_names() if is_small(ps.load(name).definition.network)]
NESTED = """
params: {k: 2}
inputs: x[3]
units:
  g[i]:
    for: i in range(k)
    params: {t: i + 1}
    connect: {a: "x[i]", b: "1 if i else x[2]"}
    use:
      params: {t: 0, half: t - 0.5}
      inputs: [a, b]
      units:
        inner: {use: std/nand, from: [a, b]}
        s: {weights: {a: 1, b: 1, inner: 0}, threshold: half, activation: step_ge}
      outputs: [s]
  scores: {from: [g.s, 1], weights_by_input: [[1, 0], [0, 2], [0, -0.5]], activation: identity}
  best: {argmax: scores}
outputs: {best: best, first: "g[0].s", score: "scores[1]"}
properties: ["g[1].s <= 1 - scores[0] + g[0].s"]
"""


def opened(tmp_path, text, *events):
    (tmp_path / "spec.yaml").write_text(text)
    return after(str(tmp_path / "spec.yaml"), *events)


def after(path, *events):
    session = Session(WatchedSpec(path, LoadOptions(), 60))
    for event in (RESET, *events):
        session.handle(Event(*event))
    return session


def downloaded(session):
    return ps.loads(to_yaml(to_data(session.current())))


@pytest.mark.parametrize("name", SMALL)
def test_a_moved_number_reaches_its_own_unit_and_no_other(name):
    spec, chance = ps.load(name), random.Random(name)
    editable = EditableSpec(spec.definition)
    written = {name: unit.numbers for name, unit in editable.units.items()}
    assert ps.loads(to_yaml(editable.data(written))).verify().summary == spec.verify().summary
    network = spec.definition.network
    for moved in chance.sample(sorted(written), min(len(written), 3)):
        numbers = tuple(Fraction(chance.randint(-9, 9), 3) for _ in written[moved])
        try:
            changed = ps.loads(to_yaml(editable.data({moved: numbers}))).definition
        except ps.SpecError as failure:  # A ReLU that gave only bits may now give more than its reader takes.
            assert {found.code for found in failure.diagnostics} == {"domain-mismatch"}
            continue
        assert {name: unit.numbers for name, unit in EditableSpec(changed).units.items()} == written | {moved: numbers}
        assert list(map(changed.network.name, network.unit_signals)) == list(map(network.name, network.unit_signals))


def test_one_copy_of_a_nested_use_changes_alone(tmp_path):
    moves = [("g[1].s 2", "3"), ("g[1].inner.y 0", "-1"), ("g[0].s 3", "2"), ("scores[1] 0", "1/3")]
    network = downloaded(opened(tmp_path, NESTED, *(("weight", *move) for move in moves))).compile()
    for x in product((0, 1), repeat=3):
        first = int(x[0] + x[2] >= 2)
        second = int(x[1] + 1 + 3 * (-x[1] - 0.5 + 0.7 > 0) >= 1.5)
        score = Fraction(first, 3) + 2 * second - Fraction(1, 2)
        assert network(list(x)).tolist() == pytest.approx([int(score > first), first, score])


def test_a_threshold_is_moved_and_saved_as_a_threshold():
    session = after("std/majority", ("weight", "y 3", "2.5"))
    assert "threshold: 2.5" in downloaded(session).to_yaml()
    assert downloaded(session).verify().rows_wrong == 3


def test_a_spec_to_be_learned_starts_from_zero_and_keeps_a_written_bias(tmp_path):
    text = "{inputs: [a, b], units: {y: {from: [a, b], weights: learn, bias: -1}}, outputs: [y], expect: {y: a or b}}"
    assert opened(tmp_path, text).numbers("y") == (0, 0, -1)
    session = opened(tmp_path, text, ("weight", "y 0", "0.75"), ("rate", "", "0.5"), *[("rule", "epoch")] * 5)
    assert session.numbers("y") == (1.25, 1.5, -1)
    assert session.run.is_over and downloaded(session).verify()


def test_the_rule_stops_at_the_cycle_on_xor(tmp_path):
    text = "{inputs: [a, b], units: {y: {from: [a, b], weights: 0}}, outputs: [y], expect: {y: a != b}}"
    session = opened(tmp_path, text, *[("rule", "epoch")] * 9)
    assert len(session.run.taken) == 12 and session.numbers("y") == (-1, 0, 1)
    assert "as they were after epoch 2" in spec_parts(session, session.current())["rule"]


def test_with_a_hidden_layer_the_rule_trains_the_last():
    session = after("std/xor", ("rule", "zero"), *[("rule", "epoch")] * 20)
    assert list(session.moved_units) == ["y"] and downloaded(session).verify()


def test_a_param_that_counts_moves_by_ones_and_any_other_by_decimals(tmp_path):
    text = "{params: {n: 2, w: 1}, inputs: 'x[n]', units: {y: {from: x, weights: w}}, outputs: [y]}"
    assert opened(tmp_path, text).param_scales == {"n": (1, 8, 1), "w": (-5, 5, Fraction(1, 10))}


def test_an_input_outside_its_domain_is_refused(tmp_path):
    text = "{inputs: [a, b], domain: {a: [0, 1, 5], b: 'real(0, 1/3)'}, units: {y: {weights: {a: 1}}}, outputs: [y]}"
    session = opened(tmp_path, text, ("input", "a", "5"), ("input", "b", "0.3"), ("input", "b", "0.4"))
    assert session.inputs == {"a": 5, "b": Fraction(3, 10)} and "1/3" in session.notice
    controls = spec_parts(session, session.current())["inputs"]
    assert '<option selected="">5</option>' in controls and 'max="0.333"' in controls


def test_claims_alone_show_no_stand_in_network(tmp_path):
    session = opened(tmp_path, "{inputs: [a, b], outputs: [y], expect: {y: a != b}}", ("rule", "step"))
    parts = spec_parts(session, session.current())
    assert "y = a != b" in parts["about"]
    assert not any(parts[name] for name in ("network", "weights", "rule"))
    assert "<svg" in parts["regions"] and parts["table"].count("<b>1</b>") == 2


@pytest.mark.parametrize("name", [name for name in library_names() if "textbook" not in name])
def test_every_spec_of_the_library_is_drawn(name):
    session = after(name)
    parts = spec_parts(session, session.current())
    assert "<svg" in parts["network"]
    assert not [part for part in parts.values() if "pspec failed" in part]


def test_the_rule_says_why_it_cannot_run_where_only_unreachable_targets_are_wrong(tmp_path):
    text = """
inputs: [a, b]
units:
  y: {weights: {a: 1, b: 1}, threshold: 1.5}
outputs: [y]
truth_table: [[0, 0, -1], [0, 1, -1], [1, 0, -1], [1, 1, 1]]
"""
    assert "step gives only 0 and 1; write 'activation: sign'" in opened(tmp_path, text).why_no_rule
    assert opened(tmp_path, text.replace("1.5}", "1.5, activation: sign}")).why_no_rule == ""
