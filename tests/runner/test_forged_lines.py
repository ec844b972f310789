"""Users' text starts no line of output, steers no terminal, and gives a CI runner no command."""

import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import perceptron_spec as ps
from perceptron_spec.base.diagnostics import printable
from tests.command import pspec
from tests.runner.helpers import BY_STATUS, IS_XOR, OR, XOR, XOR_TABLE, results_of, save

any_file_name = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse these names")

BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
FORGED = "q" + "".join(f"{mark}FORGED" for mark in BREAKS) + "\x1b[2K\x9b1G\b\u202e##[error]"
QUOTED = json.dumps(FORGED)
NOT_UTF8 = b"caf\xe9".decode(errors="surrogateescape")
FORMATS = ["text", "json", "junit", "github"]
REPORTS = [f"{command} --format {style}" for command in ("verify", "lint") for style in FORMATS] + ["report -o -"]
EXPORTS = [f"export --format {style}" for style in ("py", "verilog", "blif", "dot")]

SPECS = {
    "use": f"inputs: [x1, x2]\nunits: {{y: {{use: {QUOTED}, from: x1}}}}\noutputs: [y]\n",
    "library": f'inputs: [x1, x2]\nunits: {{y: {{use: "std/{QUOTED[1:]}, from: x1}}}}\noutputs: [y]\n',
    "table-path": f"{OR}truth_table: {{file: {QUOTED}}}\n",
    "prose": f"{OR}{IS_XOR}name: {QUOTED}\ndescription: {QUOTED}\nlabels: {{x1: {QUOTED}, y: {QUOTED}}}\n",
    "key": f"{OR}{QUOTED}: 1\n",
    "empty-key": f'{OR}"a:{QUOTED[1:]}:\n',
    "input": OR.replace("[x1,", f"[{QUOTED},"),
    "weight": OR.replace("x1: 1", f"x1: {QUOTED}"),
    "domain": f"{OR}domain: {QUOTED}\n",
    "expression": f"{OR}expect: {{y: {QUOTED}}}\n",
    "broken-property": f'{OR}let: {{FORGED: x1}}\nproperties: ["y ==\\nFORGED ^\\rFORGED"]\n',
    "cell": OR + "truth_table: " + json.dumps(XOR_TABLE.replace("1,1,0", f'1,1,"{FORGED}"')),
    "header": OR + "truth_table: " + json.dumps(XOR_TABLE.replace("x2", f'"{FORGED}"')),
}


def run_cleanly(command, *paths):
    name, *options = command.split()
    run = pspec(name, *paths, *options)
    assert run.exit_code != 70, run.output
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202e]", run.output_bytes.decode())
    assert "##[" not in run.output
    assert not re.search(r"^\s*FORGED", run.output.replace("%0A", "\n"), re.MULTILINE)
    if "junit" in options:
        ElementTree.fromstring(run.stdout_bytes)
    return run


@pytest.mark.parametrize("source", SPECS)
def test_text_in_a_spec(source):
    path = save("s.yaml", SPECS[source])
    for command in [*REPORTS, *EXPORTS, "table", "run x1=0 x2=1 --trace"]:
        run_cleanly(command, path)
    assert run_cleanly("verify", path).exit_code == (1 if source in ("prose", "broken-property") else 2)


@any_file_name
@pytest.mark.parametrize("stem", [FORGED, NOT_UTF8], ids=["forged", "not-utf8"])
@pytest.mark.parametrize("command", REPORTS)
def test_file_names_in_a_report(command, stem):
    for status, text in BY_STATUS.items():
        save(f"class/{stem}{status}.yaml", text)
    save(f"class/{stem}.txt", "")
    assert run_cleanly(command, "class").exit_code == 2
    if not command.startswith("lint"):
        assert run_cleanly(command, "class", "--against", save(f"{stem}.csv", XOR_TABLE)).exit_code == 2


@any_file_name
@pytest.mark.parametrize("stem", [FORGED, NOT_UTF8], ids=["forged", "not-utf8"])
@pytest.mark.parametrize("command", [*EXPORTS, "export -o n.onnx", "plot -o n.svg", "table", "run x1=0 x2=1 --trace"])
def test_a_file_name_in_other_commands(command, stem):
    assert run_cleanly(command, save(f"{stem}.yaml", XOR + IS_XOR)).exit_code == 0
    assert run_cleanly(command, f"{stem}-missing.yaml").exit_code == 2


@any_file_name
@pytest.mark.parametrize("stem", [FORGED, NOT_UTF8], ids=["forged", "not-utf8"])
def test_file_names_that_a_command_repeats(stem):
    wiring = "inputs: [x1, x2]\nunits: {y: {from: [x1, x2], weights: learn}}\noutputs: [y]\n"
    save(f"{stem}.csv", XOR_TABLE)
    save(f"{stem}-and.yaml", wiring + "expect: {y: x1 & x2}")
    save(f"{stem}-xor.yaml", wiring + IS_XOR)
    for command, code in {
        "report std/xor -o @.html": 0,
        "verify std/xor --format junit -o @.xml": 0,
        "synth @.csv --single": 1,
        "synth @.csv -o @-made.yaml": 0,
        "train @-and.yaml": 0,
        "train @-xor.yaml --restarts 0": 1,
        "export std/xor -o @.blif": 0,
        "import @.blif -o @-imported.yaml": 0,
        "run std/xor --input @-missing.csv": 2,
        "table std/xor @": 2,
    }.items():
        name, *arguments = (word.replace("@", stem) for word in command.split())
        run = pspec(name, *arguments)
        assert run.exit_code == code, command
        assert not any(line.startswith("FORGED") for line in run.output.splitlines()), command


@any_file_name
def test_a_spec_named_after_a_file_that_is_not_utf8_can_be_saved():
    spec = ps.load(save(f"{NOT_UTF8}.yaml", XOR + IS_XOR))
    assert ps.loads(spec.to_yaml()).verify()
    assert pspec("synth", save(f"{NOT_UTF8}.csv", XOR_TABLE)).exit_code == 0


@any_file_name
def test_the_name_of_a_used_file():
    save(f"{FORGED}.yaml", OR)
    top = f'inputs: [x1, x2]\nunits: {{y: {{use: {QUOTED[:-1]}.yaml", from: [x1, x2]}}}}\noutputs: [y]\n'
    for command in ("verify", "verify --format github", "verify --format junit", "report -o -"):
        assert run_cleanly(command, save("top.yaml", top), "--against", "std/xor").exit_code == 1


@any_file_name
@pytest.mark.parametrize("name", ["::notice::x.yaml", " ::notice::x.yaml", "ann.yaml: verified: all 4 rows .yaml"])
@pytest.mark.parametrize("status", ["refuted", "invalid"])
def test_a_file_name_is_neither_a_command_nor_a_verdict(name, status):
    output = pspec("verify", save(name, BY_STATUS[status])).output
    assert f": {status}: " in output
    assert not any(line.lstrip().startswith(("::", "ann.yaml: verified")) for line in output.splitlines())


@any_file_name
def test_json_keeps_the_real_name():
    (result,) = results_of(save(f"{FORGED}{NOT_UTF8}.yaml", XOR + IS_XOR))
    assert Path(result["path"]).exists()


def test_errors_in_python_have_one_line_each():
    with pytest.raises(ps.SpecError) as caught:
        ps.load(save("s.yaml", SPECS["use"]))
    assert len(str(caught.value).splitlines()) == len(caught.value.diagnostics)


def test_every_line_break_is_escaped_and_ordinary_text_is_not():
    assert len(printable("".join(map(chr, range(sys.maxunicode + 1)))).encode().decode().splitlines()) == 1
    ordinary = "C:\\課題\u3000１\\می\u200cخواهم 👩\u200d💻.yaml:1:1: a[::2]"
    assert printable(ordinary) == ordinary
