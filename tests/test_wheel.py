"""The built wheel works by itself, away from the checkout and with no extras."""

import importlib.metadata
import json
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.needs import ROOT

WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["pysat", "z3", "highspy", "matplotlib", "onnx", "onnxruntime", "pandas"]))
import perceptron_spec.cli
assert perceptron_spec.cli.__file__.startswith(sys.argv.pop(1))
perceptron_spec.cli.main()
"""


def test_the_wheel_holds_the_library_and_the_schema(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)

    def pspec(*arguments):
        return subprocess.run(
            [sys.executable, "-c", WITHOUT_EXTRAS, site, *arguments], cwd=site, capture_output=True, text=True
        )

    assert pspec("verify", "std/xor").stdout == "std/xor: verified: all 4 rows\n"
    *lines, last = pspec("verify", "--jobs", "1", "perceptron_spec/specs").stdout.splitlines()
    unproved = {Path(line.partition(":")[0]).stem: line for line in lines if ": verified" not in line}
    assert sorted(unproved) == ["abs", "clamp", "real_max", "real_sort"] and last.endswith(" verified, 4 undecided")
    assert all("prove" in line for line in unproved.values())
    assert pspec("lint", "--strict", "std/xor").returncode == 0
    assert json.loads(pspec("schema").stdout)["required"] == ["inputs", "outputs"]
    for extra, arguments in [
        ("plot", "plot std/xor -o x.svg"),
        ("synth", "synth std/xor"),
        ("onnx", "export std/xor -o x.onnx"),
    ]:
        (line,) = pspec(*arguments.split()).stderr.splitlines()
        assert f"[{extra}]" in line and "pip install" in line

    (distribution,) = importlib.metadata.distributions(path=[str(site)])
    required = {line.partition(">")[0].lower() for line in distribution.requires if "extra" not in line}
    assert required == {"click", "jsonschema", "numpy", "pyyaml"}
    assert distribution.entry_points["pspec"].value == "perceptron_spec.cli:main"
    for shipped in ("py.typed", "serve/page.js", "serve/page.css"):
        assert (site / "perceptron_spec" / shipped).exists()
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"perceptron_spec"}
