"""A network with its claims bound to it: what has to be shown."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from perceptron_spec.expr import build, terms
from perceptron_spec.expr.claims import Check, bind_claims
from perceptron_spec.expr.terms import Term
from perceptron_spec.model.claims import Claims, Expression
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import element_names, spans
from perceptron_spec.model.table import GIVEN
from perceptron_spec.numbers import Number
from perceptron_spec.verify.table_formulas import Demand, TableFormulas, breaks


class Goal:
    def __init__(self, network: Network, claims: Claims) -> None:
        self.claims, self.table = claims, claims.table
        self.network, self._references = network.beside(claims.equal_to) if claims.equal_to else (network, [])
        self.allowed, checks, self.undefined, self.reader = bind_claims(self.network, claims)
        self.checks = [*checks, *self._equalities()]
        self.output_names = element_names(network.output_layout)

    def _equalities(self) -> list[Check]:
        if self.claims.equal_to is None:
            return []
        checks = []
        for port, span in spans(self.network.outputs):
            signals, expected = (
                self.network.output_signals[span],
                [self.reader.signal(s) for s in self._references[span]],
            )
            equal = [
                terms.compare("==", self.reader.signal(s), term) for s, term in zip(signals, expected, strict=True)
            ]
            checks.append(
                Check(build.all_of(equal), Expression(port.name, self.claims.location), signals, port, expected)
            )
        return checks

    @cached_property
    def tolerances(self) -> list[Number]:
        """For each flat output. Only a ReLU or identity value has any; a class index does not."""
        network, tolerance = self.network, self.claims.tolerance
        return [
            tolerance
            if tolerance
            and signal >= network.first_unit
            and not network.unit(signal).activation.is_threshold
            and not network.is_index(signal)
            else 0
            for signal in network.output_signals
        ]

    def outputs_outside(self, checks: Sequence[Check]) -> list[int]:
        """The flat outputs that none of these checks is about."""
        read = {signal for check in checks if check.port is None for signal in check.signals}
        fixed = {name for check in checks if check.port for name in check.port.elements}
        pairs = zip(self.output_names, self.network.output_signals, strict=True)
        return [place for place, (name, signal) in enumerate(pairs) if name not in fixed and signal not in read]

    def unclaimed(self, checks: Sequence[Check] | None = None) -> list[int]:
        """The flat outputs that neither the table nor any check (or any of these) says anything of."""
        table, outside = self.table, self.outputs_outside(self.checks if checks is None else checks)
        if table is None:
            return outside
        has_default = not isinstance(table.unlisted, str)
        return [
            place
            for place in outside
            if not (table.has_column[place] and (has_default or np.any(table.says[:, place] == GIVEN)))
        ]

    @property
    def needs_every_row(self) -> bool:
        """Whether the table must list each input that is allowed."""
        if self.table is None or self.table.unlisted != "error":
            return False
        unexpected = self.outputs_outside([check for check in self.checks if check.port])
        return bool(self.table.has_column[unexpected].any())

    @cached_property
    def table_formulas(self) -> TableFormulas:
        assert self.table is not None
        return TableFormulas(self.network, self.table, self.reader)

    @cached_property
    def demands(self) -> list[list[Demand]]:
        """What the table wants of each flat output."""
        return [self.table_formulas.demands(place) for place in range(len(self.output_names))]

    def table_checks(self, place: int) -> Formula:
        """True on the inputs where the table fixes this output."""
        return build.any_of([demand.where for demand in self.demands[place]])

    def output(self, place: int) -> Term:
        return self.reader.signal(self.network.output_signals[place])

    def wrong(self, with_table: bool = True) -> Formula:
        """True on the allowed inputs where some claim is false."""
        broken = [build.negated(check.holds) for check in self.checks]
        if with_table and self.table is not None:
            broken += [
                breaks(each, self.output(place), self.tolerances[place]) for place, each in enumerate(self.demands)
            ]
        return build.all_of([self.allowed, build.any_of(broken)])
