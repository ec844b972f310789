"""Lint has nothing to say about the units that the importer adds to a model."""

import numpy as np
import pytest

import perceptron_spec as ps
from tests.interop.models import Graph

KERNEL = np.float32([[[1, -2]]])


@pytest.mark.parametrize("domain", ["real", "range(-2, 3)"])
@pytest.mark.parametrize(
    "build",
    [
        lambda g: g.MaxPool(g.Relu(g.Pad("x", [0, 0, 2, 0, 0, 2], mode="edge")), kernel_shape=[3]),
        lambda g: g.Conv(g.Relu(g.Pad("x", [0, 0, 1, 0, 0, 1])), KERNEL),
        lambda g: g.Conv(g.Clip(g.LeakyRelu("x"), -1.0, 6.0), KERNEL),
        lambda g: g.Conv(g.BatchNormalization("x", *np.float32([[0.7]] * 4)), KERNEL),
        lambda g: g.Conv(g.AveragePool(g.Abs("x"), kernel_shape=[2]), KERNEL),
        lambda g: g.Conv(g.Sign("x"), KERNEL),
    ],
)
def test_an_import_has_no_findings(build, domain, tmp_path):
    graph = Graph((1, 1, 4))
    ps.import_spec(graph.save(tmp_path / "model.onnx", build(graph)), tmp_path / "spec.yaml", domain=domain)
    assert ps.load(tmp_path / "spec.yaml").lint() == []
