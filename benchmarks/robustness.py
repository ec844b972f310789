"""Certifying the rows of a table, as whole processes."""

import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import PSPEC, SHARED, Comparison, measured_process

_SPEC = """
inputs: x[64]
domain: {domain}
units:
  model: {{use: {model}, from: x}}
outputs: {{y: model.output_label}}
truth_table: {{file: rows.csv}}
robust: {robust}
min_accuracy: 0.01
"""
CASES = {
    "a 64-input ReLU classifier, real inputs, radius 0.02": ("real(0, 1)", "{radius: 0.02}"),
    "the same, bits, 2 changes": ("binary", "{changes: 2}"),
}


def _certify(domain, robust, count):
    """Random images, each labelled as onnxruntime labels it."""
    import onnxruntime

    model = SHARED / "data" / "models" / "binary_digits_mlp.onnx"
    rows = (np.random.default_rng(0).random((count, 64)) < 0.3).astype(np.float32)
    labels = onnxruntime.InferenceSession(model).run(["output_label"], {"X": rows})[0]
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder) / "rows.csv", np.column_stack([rows, labels]), fmt="%d", delimiter=",")
        spec = Path(folder) / "spec.yaml"
        spec.write_text(_SPEC.format(domain=domain, model=model, robust=robust))
        run = measured_process([PSPEC, "verify", spec, "--root", "/", "--timeout", 600, "--format", "json"])
    return run._replace(result=json.loads(run.result[1])["results"][0])


def certification():
    for case, (domain, robust) in CASES.items():
        few, many = (_certify(domain, robust, count) for count in (100, 1000))
        counts = many.result["summary"].partition(": ")[2].partition(" (")[0]
        yield Comparison(case, few, many, counts, has_missed=many.seconds > 13 * few.seconds)
