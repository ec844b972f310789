"""A real input's value is checked by its domain, in a batch and in a table."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import perceptron_spec as ps
from perceptron_spec.engines.inputs import BadRow, Checker
from perceptron_spec.model.ports import REAL, Domain, Port
from tests.tables.helpers import errors_of, places, read


class UnitInterval(Domain):
    """The real numbers from 0 to 1."""

    __hash__ = object.__hash__

    def __eq__(self, other):
        return self is other

    def __ne__(self, other):
        return self is not other

    def holds(self, value):
        return 0 <= value <= 1

    def holds_each(self, values):
        return (values.numerators >= 0) & (values.numerators <= values.denominator)


X = Port.declared("x", (), UnitInterval(*REAL))


@pytest.mark.parametrize("wrong", [np.nextafter(1, 2), -5e-324, np.nan, 2])
@pytest.mark.parametrize("other", ["real", "binary", "[0.5, 1]"])
def test_a_batch_is_held_to_the_domain(wrong, other):
    spec = ps.loads(f"{{inputs: [x, k], domain: {{k: {other}}}, units: {{y: {{weights: {{}}}}}}, outputs: y}}")
    network = spec.definition.network
    network = replace(network, inputs=(X, network.inputs[1]))
    assert Checker(network).rows(np.array([[0.25, 1]])).row(0, network.input_domains) == (Fraction(1, 4), 1)
    with pytest.raises(BadRow) as caught:
        Checker(network).rows(np.array([[0, 1], [1, 1], [wrong, 1]]))
    assert caught.value.row == 2


def test_a_table_is_held_to_the_domain():
    assert places(errors_of(read, "x y\n0.5 1\n- 1\n1.5 1\n", (X,))) == [("outside-domain", 4)]
