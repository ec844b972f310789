"""Refutations of the networks that a first course builds."""

import pytest

import perceptron_spec as ps

GATE = "inputs: [a, b]\nunits:\n  y: %s\noutputs: [y]\nexpect: {y: %s}\n"
LETTER = """\
inputs: p[3][3]
units:
  T: {from: p, weights: [1,1,1, -1,1,-1, -1,1,-1], threshold: 4.5}
outputs: [T]
truth_table: |
  p | T
  %s | 1
unlisted_rows: skip
"""


def hints(text):
    return [found for found in ps.loads(text).verify().diagnostics if found.severity == "hint"]


@pytest.mark.parametrize(("wrong", "right"), [("threshold: -1.5", "threshold: 1.5"), ("bias: 1.5", "bias: -1.5")])
def test_the_other_sign_is_tried(wrong, right):
    text = GATE % (f"{{weights: {{a: 1, b: 1}}, {wrong}}}", "a and b")
    (hint,) = hints(text)
    assert (hint.code, hint.remedy) == ("threshold-sign", f"with '{right}', every row passes")
    assert ps.loads(text.replace(wrong, right)).verify()


def test_every_threshold_written_as_a_bias():
    units = "{weights: {a: 1, b: 1, h: -2}, bias: 0.5}\n  h: {weights: {a: 1, b: 1}, bias: 1.5}"
    (hint,) = hints(GATE % (units, "a ^ b"))
    assert "'threshold' in place of 'bias'" in hint.remedy
    assert ps.loads((GATE % (units, "a ^ b")).replace("bias", "threshold")).verify()


def test_no_hint_where_only_other_weights_would_do():
    assert not hints(GATE % ("{weights: {a: 1, b: 1}, bias: 7}", "a and b"))


def test_one_unit_for_xor_gets_the_proof_that_synth_has():
    spec = ps.loads(GATE % ("{weights: {a: 1, b: 1}, bias: -0.5}", "a ^ b"))
    with pytest.raises(ps.NotSeparable) as proof:
        ps.synthesize(spec, single=True)
    result = spec.verify()
    assert "no weights would do for this wiring" in str(result)
    assert all(line in str(result) for line in str(proof.value).splitlines())
    assert "must not fire" in result._repr_html_()


def test_a_unit_that_lacks_an_input_is_told_to_read_it():
    (hint,) = hints(GATE % ("{weights: {a: 1}, bias: -0.5}", "a and b"))
    assert hint.remedy.startswith("let it read more")


def test_labels_of_minus_one_ask_for_sign():
    text = "inputs: [u]\ndomain: real\nunits: {y: {from: [u], weights: %s}}\noutputs: [y]\n"
    text += "truth_table: [[-2, -1], [3, 1]]\n"
    assert "'activation: sign'" in hints(text % 1)[0].remedy
    for rule in (False, True):
        with pytest.raises(ps.NotTrained, match="'activation: sign'"):
            ps.train(ps.loads(text % "learn"), rule=rule)
        assert ps.train(ps.loads(text % "learn, activation: sign"), rule=rule).verify()


def test_a_wrong_picture_is_a_grid_and_its_order_is_tried():
    result = ps.loads(LETTER % "111010010").verify()
    lines = [line.split() for line in str(result).splitlines()]
    assert lines[1][0] == "p=[[0,1,0],[0,1,0],[1,1,1]]:"
    assert lines[2:5] == [["p:", *"010"], [*"010"], [*"111"]]
    assert [found.code for found in result.diagnostics] == ["bit-order"]
    assert ps.loads(LETTER % "[[1,1,1],[0,1,0],[0,1,0]]").verify()


def fence(bounds, claim):
    """Inside every half plane, of which only the last is wrong."""
    units = {f"h{index}": {"weights": {"x": 1}, "bias": bound} for index, bound in enumerate(bounds)}
    units["y"] = {"from": list(units), "weights": 1, "bias": 0.5 - len(bounds)}
    spec = {"inputs": "x", "domain": "range(-3, 3)", "units": units, "outputs": "y", "expect": {"y": claim}}
    return str(ps.from_dict(spec).verify())


def test_every_wrong_row_shows_the_last_unit():
    text = fence([9, 8, 3], "x > 0")
    assert text.count("h2 = ") == text.count("expected 0") == 3
    assert "more units" not in text


def test_among_too_many_units_those_nearest_a_tie_are_shown_and_the_rest_owned_up_to():
    text = fence([*range(20, 31), 3], "x > 0")
    assert text.count("h11 = ") == text.count("more units") == 3


@pytest.mark.parametrize(
    ("entry", "ending"),
    [
        ("threshold: 2", "- 2) = step(0) = 0, as 2 <= threshold 2"),
        ("threshold: 2, activation: step_ge", "- 2) = step_ge(0) = 1, as 2 >= threshold 2"),
        ("threshold: -1", "- (-1)) = step(3) = 1, as 2 > threshold -1"),
        ("threshold: 3, activation: relu", "- 3) = relu(-1) = 0"),
        ("bias: -2", "- 2) = step(0) = 0"),
    ],
)
def test_a_unit_is_traced_as_it_is_written_even_in_a_used_spec(entry, ending):
    inner = f"{{inputs: [a, b], units: {{y: {{weights: {{a: 1, b: 1}}, {entry}}}}}, outputs: [y]}}"
    for text in (inner, f"{{inputs: [a, b], units: {{g: {{use: {inner}, from: [a, b]}}}}, outputs: [g]}}"):
        assert str(ps.loads(text).compile().trace(a=1, b=1)).endswith(ending)
