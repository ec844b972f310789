"""On random graphs, an import gives what onnxruntime gives, or is refused."""

import re
from collections import Counter

import numpy as np
import onnx
import pytest

import perceptron_spec as ps
from perceptron_spec.interop.importing import import_file
from tests.interop.random_graphs import RandomGraph, session_for


def check(seed, path, on_images=False):
    case = RandomGraph(seed, on_images)
    case.save(path)
    domain, until = case.chance.choice([None, case.values]), []
    shown = f"seed {seed}, domain {domain}\n{onnx.printer.to_text(onnx.load(path))}"
    try:
        definition = import_file(path, domain=domain)
    except ps.SpecError as failure:
        until = re.findall(r"--until '(.*)'", failure.diagnostics[0].remedy)
        if not until:
            return "refused"
        assert until != ["x"], shown
        definition = import_file(path, domain=domain, until=until)
    results = case.results.get(until[0] if until else case.output)
    if results is None:
        return "refused"
    network, width = ps.Spec(definition).compile(), len(definition.network.input_names)
    is_free = bool(case.graph.inputs[0].type.tensor_type.shape.dim[0].dim_param)
    for sample, expected in zip(case.inputs, results, strict=True):
        found = network(sample.reshape(-1, width).astype(np.float64))
        found = found.round(9) if on_images else found  # The compiled network rounds an average's thirds.
        if is_free and len(sample) > 1:
            if not takes_any_batch(case, until[0] if until else case.output):
                return "one size only"
            # A batch of no fixed size may end up along any axis.
            assert any(np.array_equal(found, rows) for rows in split_rows(expected, len(sample))), shown
        else:
            assert np.array_equal(found.ravel(), expected.ravel()), shown
    return "agreed"


def takes_any_batch(case, tensor):
    """Whether the model runs on a batch of any size, and not only on the one that its constants were made for."""
    session = session_for(case.model(onnx.ValueInfoProto(name=tensor)))
    try:
        for rows in (1, 5):
            session.run(None, {"x": case.inputs[0][[0] * rows]})
    except Exception:  # onnxruntime's errors have no other common base.
        return False
    return True


def split_rows(tensor, count):
    for axis, size in enumerate(tensor.shape):
        if size % count == 0:
            yield np.array([part.ravel() for part in np.split(tensor, count, axis)])


@pytest.mark.parametrize("seeds", [range(250), pytest.param(range(250, 5000), marks=pytest.mark.slow)])
def test_an_import_agrees_with_onnxruntime_or_is_refused(seeds, tmp_path):
    verdicts = Counter(check(seed, tmp_path / "model.onnx") for seed in seeds)
    assert verdicts["agreed"] > len(seeds) / 2, verdicts


@pytest.mark.parametrize("seeds", [range(150), pytest.param(range(150, 3000), marks=pytest.mark.slow)])
def test_an_import_of_convolutions_and_pools_agrees_with_onnxruntime_or_is_refused(seeds, tmp_path):
    verdicts = Counter(check(seed, tmp_path / "model.onnx", on_images=True) for seed in seeds)
    assert verdicts["agreed"] > len(seeds) * 3 / 4, verdicts
