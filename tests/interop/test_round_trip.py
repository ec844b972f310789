"""Export, import, save, load, and prove the result equal to what went in."""

import pytest

import perceptron_spec as ps
from perceptron_spec.interop.exporting import export_file
from perceptron_spec.interop.importing import import_file
from perceptron_spec.model.ports import BINARY
from tests.interop.corpus import NAMES, spec_named


def is_binary(name):
    network = spec_named(name).definition.network
    return all(port.domain == BINARY for port in (*network.inputs, *network.outputs))


@pytest.mark.parametrize(
    ("name", "suffix"),
    [(name, "onnx") for name in NAMES if not name.startswith("huge")]
    + [(name, "blif") for name in NAMES if is_binary(name)],
)
def test_what_comes_back_is_the_same_network(name, suffix, tmp_path):
    original = spec_named(name)
    export_file(original.definition, tmp_path / f"out.{suffix}")
    import_file(tmp_path / f"out.{suffix}", tmp_path / "back.yaml", domain="exported")
    back = ps.load(tmp_path / "back.yaml")
    assert back.definition.network.input_domains == original.definition.network.input_domains
    for result in (back.verify(against=original), original.verify(against=back)):
        assert result.status == "verified", str(result)


@pytest.mark.parametrize("name", ["std/xor", "std/bipolar_memory", "words", "domains1"])
def test_with_no_domain_given_it_still_verifies(name, tmp_path):
    export_file(spec_named(name).definition, tmp_path / "out.onnx")
    assert ps.Spec(import_file(tmp_path / "out.onnx")).verify(against=spec_named(name))
