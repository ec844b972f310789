"""ONNX's own test cases for single nodes, with every input but the first as a weight."""

import copy
import importlib
import pkgutil

import numpy as np
import onnx
import pytest
from onnx.backend.test.case import node

import perceptron_spec as ps
from tests.interop.random_graphs import session_for

MODULES = [
    *("abs", "averagepool", "batchnorm", "batchnormalization", "clip", "conv", "globalaveragepool", "globalmaxpool"),
    *("leakyrelu", "max", "maxpool", "min", "pad", "prelu"),
]
REFUSED = {
    "training_mode": "training mode",
    "with_argmax": "indices",
    "pad_to_empty": "holds no numbers",
    "dilations_same": "runtimes differ",
}
"""onnxruntime leaves the dilation out of a pool's automatic padding, and fails the last of these itself."""
MOST_QUICK_INPUTS = 1000


def cases():
    # Importing a module makes its cases. `collect_testcases` would make those of every operator.
    for module in pkgutil.iter_modules(node.__path__):
        if module.name.replace("_", "") in MODULES:
            importlib.import_module(f"{node.__name__}.{module.name}")
    for case in node._NodeTestCases:
        if "expanded" not in case.name:
            is_large = case.data_sets[0][0][0].size > MOST_QUICK_INPUTS
            yield pytest.param(case, id=case.name, marks=[pytest.mark.slow] if is_large else [])


@pytest.mark.parametrize("case", list(cases()))
def test_a_node_gives_what_onnx_expects(case, tmp_path):
    (first, *weights), (expected, *_) = case.data_sets[0]
    model, path = copy.deepcopy(case.model), tmp_path / "model.onnx"
    for entry, values in zip(model.graph.input[1:], weights, strict=True):
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(values), entry.name))
    onnx.save(model, path)
    if reasons := [reason for part, reason in REFUSED.items() if part in case.name]:
        with pytest.raises(ps.SpecError, match=reasons[0]):
            ps.import_spec(path)
        return
    if "count_include_pad_is_1_ceil_mode_is_True" in case.name:
        # ONNX counts the cells by which a last window overhangs the padding. onnxruntime does not.
        model.ir_version = 10
        (expected,) = session_for(model).run(None, {"x": first})
    spec = ps.import_spec(path)
    found = spec.compile()(first.reshape(-1, len(spec.definition.network.input_names)).astype(np.float64))
    np.testing.assert_allclose(found.ravel().astype(np.float64), expected.ravel(), rtol=case.rtol, atol=1e-6)
