"""Grading against a file of claims, another network or a BLIF file."""

import itertools
import os
from random import Random

import pytest

import perceptron_spec as ps
from perceptron_spec.runner import check
from tests.command import pspec
from tests.runner.helpers import IS_XOR, OR, XOR, XOR_CLAIMS, XOR_TABLE, error_of, graded, results_of, save

XOR_BLIF = ".model xor\n.inputs x1 x2\n.outputs y\n.names x1 x2 y\n01 1\n10 1\n.end\n"
REFERENCES = {"claims.yaml": XOR_CLAIMS, "network.yaml": XOR, "t.csv": XOR_TABLE, "xor.blif": XOR_BLIF}
each_reference = pytest.mark.parametrize("name", REFERENCES)


def using(target):
    return f"inputs: [x1, x2]\nunits:\n  g: {{use: {target}, from: [x1, x2]}}\noutputs: {{y: g}}\n"


@each_reference
def test_right_and_wrong_submissions(name):
    assert graded(XOR, REFERENCES[name], name)["status"] == "verified"
    (wrong,) = graded(OR, REFERENCES[name], name)["counterexamples"]
    assert (wrong["inputs"], wrong["expected"], wrong["actual"]) == ({"x1": 1, "x2": 1}, {"y": 0}, {"y": 1})


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [("ref.yaml", XOR + "budget: {units: 3}\n", "outputs: [y]"), ("ref.blif", f"# A title\n{XOR_BLIF}", ".outputs y")],
)
def test_a_difference_from_a_network_quotes_its_outputs(name, text, line):
    run = pspec("verify", save("class/s.yaml", OR), "--against", save(name, text))
    assert f"claim: {line} " in run.stdout


@each_reference
@pytest.mark.parametrize(
    "own",
    [
        "expect: {y: x1 | x2}",
        "assume: x1 + x2 < 2",
        "truth_table: [[0, 1, 1]]\nunlisted_rows: skip",
        "truth_table: {file: missing.csv}\nmin_accuracy: 0.5",
    ],
)
def test_a_submissions_own_claims_are_ignored(name, own):
    assert graded(f"{OR}{own}\n", REFERENCES[name], name)["rows_wrong"] == 1
    assert graded(f"{XOR}{own}\n", REFERENCES[name], name)["rows_checked"] == 4


@each_reference
@pytest.mark.parametrize("domain", ["{x1: [0]}", "bipolar", "range(1)"])
def test_a_narrower_domain_is_invalid(name, domain):
    assert error_of(graded(f"{OR}domain: {domain}\n", REFERENCES[name], name)) == ("narrower-domain", 5)


@each_reference
@pytest.mark.parametrize("domain", ["real", "range(-3, 3)"])
def test_a_wider_domain_is_checked_on_the_references(name, domain):
    result = graded(f"{XOR}domain: {domain}\n", REFERENCES[name], name)
    assert (result["status"], result["rows_total"]) == ("verified", 4)
    assert [found["code"] for found in result["diagnostics"]] == ["wider-domain"]
    assert graded(f"{OR}domain: {domain}\n", REFERENCES[name], name)["status"] == "refuted"


@each_reference
@pytest.mark.parametrize(
    "submission",
    [
        XOR.replace("x2", "b"),
        XOR.replace("[x1, x2]", "[x1, x2, x3]"),
        XOR.replace("[y]", "[y, nand]"),
        XOR.replace("[y]", "{z: y}"),
    ],
)
def test_other_ports_are_invalid(name, submission):
    result = graded(submission, REFERENCES[name], name)
    assert error_of(result)[0] == "ports-differ"
    assert result["diagnostics"][0]["path"] == "class/s.yaml"


@each_reference
def test_match_by_position_counts_flat_elements(name):
    bus = "inputs: v[2]\nunits:\n  g: {use: std/xor, from: v}\noutputs: {out: g}\n"
    assert graded(bus, REFERENCES[name], name, "--match", "position")["status"] == "verified"
    wide = bus.replace("v[2]", "v[2], w, z")
    assert error_of(graded(wide, REFERENCES[name], name, "--match", "position")) == ("ports-differ", 1)


@pytest.mark.parametrize("method", ["enumerate", "sat"])
@pytest.mark.parametrize("seed", range(12))
def test_ports_in_any_order_give_what_python_computes(seed, method):
    random = Random(seed)
    right = {name: [random.randint(-3, 3) for _ in range(4)] for name in "pq"}
    own = {name: list(weights) for name, weights in right.items()}
    own["q"][random.randrange(4)] += seed % 3

    def text(weights, inputs, outputs):
        units = "".join(f'  {name}: {{from: "a, t, s", weights: {row}}}\n' for name, row in weights.items())
        ports = f"inputs: {', '.join(inputs)}\noutputs: {', '.join(outputs)}\n"
        return f"{ports}domain: {{t: range(3), s: bipolar}}\nunits:\n{units}  echo: {{use: std/not, from: 'a[1]'}}\n"

    def fires(weights, row):
        return sum(weight * value for weight, value in zip(weights, row, strict=True)) > 0

    rows = itertools.product((0, 1), (0, 1), range(3), (-1, 1))
    wrong = {row for row in rows if fires(own["q"], row) != fires(right["q"], row)}
    inputs, outputs = ["a[2]", "t", "s"], ["p", "q", "t", "echo.y"]
    submission = text(own, random.sample(inputs, 3), random.sample(outputs, 4))
    result = graded(submission, text(right, inputs, outputs), "ref.yaml", "--method", method)
    assert result["status"] == ("refuted" if wrong else "verified")
    assert method == "sat" or result["rows_wrong"] == len(wrong)
    for shown in (each["inputs"] for each in result["counterexamples"]):
        assert (shown["a"] % 2, shown["a"] // 2, shown["t"], shown["s"]) in wrong


def test_claims_follow_the_ports_and_not_their_order():
    claims = "inputs: [x1, x2]\noutputs: [y, same]\nexpect: {same: x2}\nproperties: [y == x1 & ~x2]\n"
    swapped = "inputs: [x2, x1]\nunits:\n  y: {weights: {x1: 1, x2: -1}}\noutputs: {same: x2, y: y}\n"
    assert graded(swapped, claims)["status"] == "verified"
    assert graded(swapped, claims, "ref.yaml", "--match", "position")["status"] == "refuted"


@pytest.mark.parametrize(("wire", "status"), [("b", "verified"), ("a", "refuted"), ("0", "refuted")])
def test_a_property_holds_an_output_that_is_only_a_wire(wire, status):
    claims = "inputs: [a, b]\noutputs: [same]\nproperties: [same == b]\n"
    submission = f"inputs: [a, b]\nunits:\n  spare: {{weights: {{a: 1}}}}\noutputs: {{same: {wire}}}\n"
    assert graded(submission, claims)["status"] == status


@pytest.mark.parametrize("claim", ["y[0] == a", "sum(y) >= 0"])
def test_a_reference_must_hold_every_element_to_something(claim):
    result = graded(
        "inputs: a\nunits: {u: {weights: {a: 1}}}\noutputs: {y: [u, a]}\n",
        f"inputs: a\noutputs: y[2]\nproperties:\n  - {claim}\n",
    )
    assert (result["path"], error_of(result)) == ("ref.yaml", ("unchecked-output", 3))


def test_a_file_of_claims_may_be_about_numbers():
    submission = "inputs: a\nunits:\n  m: {weights: {a: 1}, bias: 20, activation: identity}\noutputs: m\n"
    claims = "inputs: a\noutputs: m\nproperties: [m == a + 20]\n"
    assert graded(submission, claims + "domain: {m: range(100)}\n")["status"] == "verified"
    (failure,) = graded(submission, claims)["counterexamples"][0]["failures"]
    assert failure["text"] == "m is 20, but its domain is 0, 1 (unless 'domain' gives it another)"


def test_a_unit_cannot_stand_in_for_a_name_in_the_claims():
    claims = "inputs: [a, b]\noutputs: [y]\nproperties: [y == a ^ b]\n"
    decoy = XOR.replace("outputs: [y]", "outputs: [or]")
    assert graded(decoy, claims, "ref.yaml", "--match", "position")["status"] == "refuted"


def test_the_reference_sets_the_params():
    claims = "params: {n: 3}\ninputs: x[n]\noutputs: [y]\nexpect: {y: sum(x) >= n}\n"
    any_on = "params: {n: 1}\ninputs: x[n]\nunits:\n  y: {weights: {x: 1}}\noutputs: [y]\n"
    assert graded(any_on, claims)["rows_wrong"] == 6
    assert graded(any_on, claims, "ref.yaml", "--param", "n=4")["rows_wrong"] == 14
    assert ps.loads(any_on).verify(against="ref.yaml").rows_wrong == 6
    assert ps.loads(any_on, params={"n": 4}).verify(against="ref.yaml").rows_wrong == 14
    assert ps.loads(any_on, params={"n": 4}).verify(against=ps.loads(claims)).rows_wrong == 6


def test_a_network_keeps_its_budget_and_assumption():
    assert graded(OR, XOR + "assume: x1 + x2 < 2\n")["rows_checked"] == 3
    assert graded(XOR, XOR + "budget: {units: 2}\n")["diagnostics"][0]["code"] == "over-budget"


def test_odd_blif_names_match_the_imported_ones():
    blif = XOR_BLIF.replace("x1", "1GAT(0)").replace(" y", " g.y")
    submission = using("std/xor").replace("x1", "n1GAT_0").replace("{y: g}", "g.y")
    assert graded(submission, blif, "odd.blif")["status"] == "verified"


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_submission_cannot_read_the_reference(link):
    save("class/key.yaml", XOR)
    link(os.path.abspath("class/key.yaml"), "class/linked.yaml")
    save("class/direct.yaml", using("key.yaml"))
    save("class/indirect.yaml", using("direct.yaml"))
    save("class/through_link.yaml", using("linked.yaml"))
    results = results_of("class", "--against", "./class/../class/key.yaml")
    assert [error_of(result)[0] for result in results] == ["reads-reference"] * 4


def test_a_library_reference_cannot_be_used_either():
    (result,) = results_of(save("s.yaml", using("std/xor")), "--against", "std/xor")
    assert error_of(result) == ("reads-reference", 3)


def test_a_submission_cannot_read_the_references_table():
    save("class/t.csv", XOR_TABLE)
    layer = "h: {from: [x1, x2, 1], weights_by_unit: {file: t.csv, header: true}}"
    submission = XOR.replace("units:\n", f"units:\n  {layer}\n")
    claims = "inputs: [x1, x2]\noutputs: [y]\ntruth_table: {file: t.csv}\n"
    assert error_of(graded(submission, claims, "class/ref.yaml")) == ("reads-reference", 3)


def test_a_submission_cannot_read_the_references_weights():
    save("class/w.csv", "1,1\n")
    layer = "inputs: [a, b]\nunits:\n  y: {from: [a, b], weights_by_unit: {file: w.csv, header: false}}\noutputs: y\n"
    os.makedirs("class/a/b")
    os.symlink("a/b", "class/link")
    for path in ("w.csv", "link/../../w.csv"):
        assert error_of(graded(layer.replace("w.csv", path), layer, "class/ref.yaml")) == ("reads-reference", 3)


def test_a_part_may_be_shared_with_the_reference():
    save("class/part.yaml", XOR)
    assert graded(using("part.yaml"), using("part.yaml"), "class/ref.yaml")["status"] == "verified"


@pytest.mark.parametrize("suffix", ["blif", "onnx"])
def test_a_spec_equals_its_own_export(suffix):
    submission = XOR.replace("x1", "入力")
    assert pspec("export", save("s.yaml", submission), "-o", f"ref.{suffix}").exit_code == 0
    match = "name" if suffix == "blif" else "position"
    assert results_of("s.yaml", "--against", f"ref.{suffix}", "--match", match)[0]["rows_checked"] == 4


def test_a_submission_stays_in_its_folder_whatever_the_root():
    save("solution.yaml", XOR)
    assert error_of(graded(using("../solution.yaml"), XOR_CLAIMS, "ref.yaml", "--root", ".")) == ("outside-root", 3)


def test_the_files_that_a_submission_used_are_listed():
    save("class/part.yaml", using("std/xor"))
    assert graded(using("part.yaml"), XOR_CLAIMS)["files"] == ["class/s.yaml", "class/part.yaml", "std/xor"]
    assert "uses: class/part.yaml, std/xor" in pspec("verify", "class/s.yaml", "--against", "ref.yaml").stdout


@pytest.mark.parametrize(
    ("name", "content", "error"),
    [
        ("ref.yaml", XOR_CLAIMS.replace("^ x2", "^ x3"), ("unknown-name", 3)),
        ("ref.yaml", XOR + "properties: [y == nand & or]\n", ("unknown-name", 7)),
        ("ref.yaml", "inputs: [x1, x2]\noutputs: [y]\n", ("no-claim", 1)),
        ("ref.yaml", "inputs: [x1, x2]\noutputs: [y]\ntruth_table: [[0, 0, 0]]\n", ("missing-row", 3)),
        ("t.csv", XOR_TABLE + "1,1\n", ("row-length", 6)),
        ("t.csv", XOR_TABLE + "1,,0\n", ("empty-cell", 6)),
        ("t.csv", b"x1,x2,y\n\xff", ("encoding", 2)),
        ("t.pla", ".i 2\n.o 1\n0 1\n", ("bad-pla", 3)),
    ],
)
def test_a_broken_reference_is_the_one_result(name, content, error):
    for student in "abc":
        save(f"class/{student}.yaml", XOR)
    (result,) = results_of("class", "--against", save(name, content))
    assert (result["path"], error_of(result)) == (name, error)


def test_the_reference_is_loaded_once(monkeypatch):
    open_spec = check.open_spec

    def load_and_spoil(*arguments, **options):
        definition = open_spec(*arguments, **options)
        save("ref.yaml", "spoiled")
        return definition

    monkeypatch.setattr(check, "open_spec", load_and_spoil)
    for student in "abc":
        save(f"class/{student}.yaml", XOR)
    results = results_of("class", "--against", save("ref.yaml", XOR_CLAIMS))
    assert [result["status"] for result in results] == ["verified"] * 3


@pytest.mark.parametrize("jobs", [1, 3])
def test_200_submissions_give_200_results(jobs):
    kinds = [
        (XOR, "verified"),
        (OR + IS_XOR, "refuted"),
        (XOR.encode("utf-16"), "verified"),
        *((junk, "invalid") for junk in ("", b"%PDF-1.4\0\xff", "[" * 5000, "a: &a [*a]", XOR_CLAIMS, "- 1")),
        (XOR.replace("1.5", "9**9**9"), "invalid"),
    ]
    for number in range(198):
        save(f"class/{number:03}.yaml", kinds[number % 10][0])
    os.mkfifo("class/198.yaml")
    os.symlink("nowhere", "class/199.yaml")
    results = results_of("class", "--against", save("class/ref.yaml", XOR_CLAIMS), "--jobs", jobs)
    assert [result["path"] for result in results] == [f"class/{number:03}.yaml" for number in range(200)]
    assert [result["status"] for result in results] == [kinds[n % 10][1] for n in range(198)] + ["invalid"] * 2


def test_from_python():
    right, wrong = ps.loads(XOR), ps.loads(OR)
    for against in (save("t.csv", XOR_TABLE), save("ref.yaml", XOR_CLAIMS), ps.loads(XOR), "std/xor"):
        assert right.verify(against=against)
        assert wrong.verify(against=against).status == "refuted"
    assert ps.loads(XOR.replace("x2", "b")).verify(against=right, match="position")
    assert wrong.verify(against=save("part.csv", "x1,x2,y\n0,1,1\n"), unlisted_rows="skip").rows_checked == 1
    assert right.verify(against="missing.csv").diagnostics[0].code == "file-not-found"


def test_a_loaded_spec_is_held_to_the_same_rules():
    save("class/key.yaml", XOR)
    save("solution.yaml", XOR)
    for target, code in (("key.yaml", "reads-reference"), ("../solution.yaml", "outside-root")):
        (found,) = ps.load(save("class/s.yaml", using(target)), root=".").verify(against="class/key.yaml").diagnostics
        assert (found.code, found.line) == (code, 3)
    save("t.csv", XOR_TABLE)
    assert ps.load(save("own.yaml", XOR + "truth_table: {file: t.csv}\n")).verify(against="t.csv").files == (
        "own.yaml",
    )


@pytest.mark.parametrize(
    "options", [{"match": "order"}, {"match": "position"}, {"unlisted_rows": "no"}, {"timeout": 0}]
)
def test_a_wrong_option_is_a_value_error(options):
    with pytest.raises(ValueError, match=next(iter(options)).replace("_", " ")):
        ps.loads(XOR + IS_XOR).verify(**options)
