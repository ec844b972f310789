"""What a spec says its network must do, as written. `expr.claims` binds it to a network."""

from collections.abc import Mapping
from typing import NamedTuple

from perceptron_spec.base.diagnostics import Location, counted
from perceptron_spec.base.numbers import Number, format_number
from perceptron_spec.model.budget import Budget, Limit, Measure
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Domain
from perceptron_spec.model.table import Table


class Expression(NamedTuple):
    text: str
    location: Location
    when_false: str = ""
    """How to say that it fails, where its file states the opposite."""


class Robust(NamedTuple):
    """How far each row of the table reaches. None is no limit, and one of the two is given."""

    radius: Number | None
    changes: int | None
    location: Location

    def __str__(self) -> str:
        radius = [] if self.radius is None else [f"radius {format_number(self.radius)}"]
        return " and ".join(radius + ([] if self.changes is None else [counted(self.changes, "change")]))


class OutputDomain(NamedTuple):
    domain: Domain
    location: Location
    is_default: bool = False
    """True where a file of claims gives none to an output that only properties speak of."""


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
    robust: Robust | None = None
    equal_to: Network | None = None
    """A network with the same flat inputs and outputs, which this one must equal."""
    output_domains: Mapping[str, OutputDomain] = {}
    """By the name of a flat output. Each must hold on every allowed input, but is not by itself a claim about it."""
    ports_only: bool = False
    """True for another file's claims, whose expressions cannot name this network's units."""
    is_vetted: bool = False
    """True for a reference's claims. That they can fail was settled once, and no submission's wiring reopens it."""

    @property
    def about_outputs(self) -> bool:
        return bool(self.table is not None or self.expect or self.properties or self.equal_to)

    def most(self, key: Measure) -> Number | None:
        """What the budget allows of a measure, if it limits that."""
        return next((each.most for each in self.budgets if isinstance(each, Limit) and each.key == key), None)
