import json
from xml.etree import ElementTree

import pytest

from tests.command import pspec
from tests.needs import ROOT

TIE = "inputs: [a, b]\nunits:\n  y: {from: [a, b], weights: 1, threshold: 1}\noutputs: [y]\n"
OPEN = """inputs: [a]
domain: real
units:
  y: {weights: {a: 1}, bias: -2}
outputs: [y]
assume: a * a < 1
"""
XOR = ROOT / "specs/xor.yaml"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in (("tie", TIE), ("open", OPEN), ("bad", TIE.replace("threshold", "treshold"))):
        (tmp_path / f"{name}.yaml").write_text(text)


@pytest.mark.parametrize(
    ("path", "lenient", "strict"), [(XOR, 0, 0), ("tie.yaml", 0, 1), ("open.yaml", 0, 3), ("bad.yaml", 2, 2)]
)
def test_exit_codes(path, lenient, strict):
    assert (pspec("lint", path).exit_code, pspec("lint", path, "--strict").exit_code) == (lenient, strict)


def test_one_bad_file_does_not_stop_the_rest():
    result = pspec("lint", ".")
    assert "tie.yaml:3:3: warning[tie]: the sum of 'y' is exactly 0 on a=0 b=1" in result.stdout
    assert "bad.yaml:3:" in result.stderr
    assert result.stdout.endswith("in 2 specs; 1 spec could not be linted\n")


def test_json_has_the_shape_of_verify():
    linted, verified = (json.loads(pspec(name, "tie.yaml", "--format", "json").stdout) for name in ("lint", "verify"))
    assert linted["results"][0]["status"] == "linted"
    assert linted.keys() == verified.keys()
    assert linted["results"][0].keys() == verified["results"][0].keys()
    (finding,) = linted["results"][0]["diagnostics"]
    assert (finding["code"], finding["severity"], finding["line"]) == ("tie", "warning", 3)


def test_junit_fails_a_case_only_when_strict():
    lenient, strict = (
        ElementTree.fromstring(pspec("lint", "tie.yaml", XOR, "--format", "junit", *more).stdout)
        for more in ([], ["--strict"])
    )
    assert (lenient.get("tests"), lenient.get("failures"), strict.get("failures")) == ("2", "0", "1")
    assert "warning[tie]" in strict.find(".//failure").text


def test_github_annotates_the_line():
    assert pspec("lint", "tie.yaml", "--format", "github").stdout.startswith("::warning file=tie.yaml,line=3,col=3,")
    assert pspec("lint", "tie.yaml", "--format", "github", "--strict").stdout.startswith("::error file=tie.yaml,line=3")


def test_a_param_goes_to_the_specs_that_have_it():
    result = pspec("lint", "std/comparator", XOR, "--param", "n=30")
    assert "float32-flip" in result.stdout
    assert result.stdout.endswith("1 finding in 2 specs\n")


def test_a_folder_with_no_spec_is_not_a_pass(tmp_path):
    (tmp_path / "empty").mkdir()
    result = pspec("lint", "empty")
    assert result.exit_code == 2
    assert "error[no-specs]" in result.stderr
