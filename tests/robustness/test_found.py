"""Inputs on which mutation or fuzzing once made pspec fail."""

import pytest

from perceptron_spec.base.diagnostics import SpecError
from tests.robustness.readers import READERS

GATE = b"inputs: x\nunits: {y: {weights: {x: 1}}}\noutputs: [y]\n"
FOUND = {
    "a mapping under an unknown budget": ("spec", GATE + b"budget: {g: {a: 1}}\n", "unknown-key", 4),
}


@pytest.mark.parametrize(("reader", "data", "code", "line"), FOUND.values(), ids=FOUND)
def test_it_is_an_error_in_the_file(reader, data, code, line):
    with pytest.raises(SpecError) as failure:
        READERS[reader](data)
    assert (code, line) in [(found.code, found.line) for found in failure.value.diagnostics]
