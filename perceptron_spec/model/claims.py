"""What a spec says its network must do, as written. `expr.claims` binds it to a network."""

from collections.abc import Mapping
from typing import NamedTuple

from perceptron_spec.diagnostics import Location
from perceptron_spec.model.network import Network
from perceptron_spec.model.table import Table
from perceptron_spec.numbers import Number


class Expression(NamedTuple):
    text: str
    location: Location


class Budget(NamedTuple):
    measure: str
    """`units` or `depth`."""
    most: int
    location: Location


class Claims(NamedTuple):
    location: Location
    params: Mapping[str, Number] = {}
    lets: Mapping[str, Expression] = {}
    table: Table | None = None
    expect: Mapping[str, Expression] = {}
    properties: tuple[Expression, ...] = ()
    assume: Expression | None = None
    budgets: tuple[Budget, ...] = ()
    min_accuracy: Number = 1
    tolerance: Number = 0
    equal_to: Network | None = None
    """A network with the same flat inputs and outputs, which this one must equal."""
    ports_only: bool = False
    """True for another file's claims, whose expressions cannot name this network's units."""

    @property
    def about_outputs(self) -> bool:
        return bool(self.table is not None or self.expect or self.properties or self.equal_to)
