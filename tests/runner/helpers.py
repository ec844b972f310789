import json
from pathlib import Path

from tests.command import pspec

XOR_UNITS = """\
units:
  nand: {weights: {x1: -1, x2: -1}, bias: 1.5}
  or: {weights: {x1: 1, x2: 1}}
  y: {weights: {nand: 1, or: 1}, threshold: 1}
outputs: [y]
"""
XOR = f"inputs: [x1, x2]\n{XOR_UNITS}"
OR = "inputs: [x1, x2]\nunits:\n  y: {weights: {x1: 1, x2: 1}}\noutputs: [y]\n"
IS_XOR = "expect: {y: x1 ^ x2}\n"
XOR_CLAIMS = f"inputs: [x1, x2]\noutputs: [y]\n{IS_XOR}"
XOR_TABLE = "x1,x2,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"

BY_STATUS = {
    "verified": XOR + IS_XOR,
    "refuted": OR + IS_XOR,
    "invalid": XOR.replace("bias", "bais") + IS_XOR,
    "undecided": OR + "domain: real\nproperties: [y == (x1**3 + x2**3 > 0)]\n",
}


def save(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


def results_of(*arguments):
    return json.loads(pspec("verify", *arguments, "--format", "json").stdout)["results"]


def graded(submission, reference, name="ref.yaml", *options):
    (result,) = results_of(save("class/s.yaml", submission), "--against", save(name, reference), *options)
    return result


def error_of(result):
    """The code and line of an invalid result's first error."""
    assert result["status"] == "invalid", result
    return result["diagnostics"][0]["code"], result["diagnostics"][0]["line"]
