"""`Spec.export` warns where `pspec export` does."""

import warnings

import pytest

import perceptron_spec as ps


@pytest.mark.parametrize("suffix", ["py", "onnx"])
def test_only_an_inexact_export_warns(tmp_path, suffix):
    spec = ps.loads("inputs: [a, b]\nunits: {y: {weights: {a: 1e30, b: 1}, threshold: 1e30}}\noutputs: [y]\n")
    with pytest.warns(UserWarning, match=r"warning\[inexact\]") as caught:
        spec.export(tmp_path / f"rounded.{suffix}", inexact=True)
    assert [warning.filename for warning in caught if warning.category is UserWarning] == [__file__]
    assert (tmp_path / f"rounded.{suffix}").exists()
    with warnings.catch_warnings(action="error", category=UserWarning):
        ps.load("std/xor").export(tmp_path / f"exact.{suffix}", inexact=True)
