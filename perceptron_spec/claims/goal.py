"""A network with its claims bound to it: what has to be shown."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import error
from perceptron_spec.base.numbers import Number
from perceptron_spec.claims.evaluation import ClaimEvaluator, Replay
from perceptron_spec.claims.listed_rows import spelled_out
from perceptron_spec.claims.neighbourhoods import Neighbourhoods
from perceptron_spec.claims.table_formulas import Demand, TableFormulas, breaks
from perceptron_spec.engines.rows import Rows
from perceptron_spec.expr import build, terms
from perceptron_spec.expr.claims import Check, bind_claims
from perceptron_spec.expr.terms import Term
from perceptron_spec.model.claims import Claims, Expression, OutputDomain
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Row, count_rows, element_names, row_text, spans
from perceptron_spec.model.table import GIVEN, Table


class DomainCheck(NamedTuple):
    holds: Formula
    output: int
    source: OutputDomain


class Goal:
    """Outputs are numbered as they stand in the flat row."""

    def __init__(self, network: Network, claims: Claims) -> None:
        self.claims, self.table = claims, claims.table
        self.network, self._references = network.beside(claims.equal_to) if claims.equal_to else (network, [])
        self.allowed, checks, self.undefined, self.reader = bind_claims(self.network, claims)
        self.checks = [*checks, *self._equalities()]
        self.output_names = element_names(network.output_layout)
        self.output_index = {name: index for index, name in enumerate(self.output_names)}
        self.rows_total = count_rows(network.inputs)

    def _equalities(self) -> list[Check]:
        if self.claims.equal_to is None:
            return []
        checks = []
        for port, span in spans(self.network.outputs):
            signals = self.network.output_signals[span]
            actual, expected = (list(map(self.reader.signal, side)) for side in (signals, self._references[span]))
            equal = build.all_of([terms.compare("==", *pair) for pair in zip(actual, expected, strict=True)])
            checks.append(Check(equal, Expression(port.name, self.claims.location), signals, port, expected))
        return checks

    @property
    def expectations(self) -> list[Check]:
        """The checks that fix an output's value."""
        return [check for check in self.checks if check.port]

    def fixed_by(self, check: Check) -> list[int]:
        """The outputs that an expectation fixes."""
        assert check.port
        return [self.output_index[name] for name in check.port.elements]

    @cached_property
    def domain_checks(self) -> list[DomainCheck]:
        """One for each output that its activation and bounds do not already keep within its domain."""
        checks = []
        for name, source in self.claims.output_domains.items():
            output = self.output_index[name]
            if not source.domain.covers(self.network.domain(self.network.output_signals[output])):
                checks.append(DomainCheck(terms.is_in(self.output(output), source.domain), output, source))
        return checks

    @property
    def is_undefined(self) -> Formula:
        return build.any_of([each.condition for each in self.undefined])

    def require_defined_at(self, row: Row) -> None:
        """Raises the error for the first expression that has no value on this input."""
        conditions = [each.condition for each in self.undefined]
        if conditions and 1 in (applies := Replay(self.network, row, conditions)(conditions)):
            _, problem, location = self.undefined[applies.index(1)]
            shown = f"{problem.problem} on the input {row_text(self.network.inputs, row)}"
            raise error(problem.code, shown, "guard it with 'if', or leave that input out with 'assume'", location)

    def allows(self, inputs: Scaled) -> Array:
        """Whether `assume` allows each of these rows."""
        (allowed,) = ClaimEvaluator(self.network, [self.allowed])(Rows.of(inputs, self.network.input_domains))
        is_allowed: Array = allowed != 0
        return is_allowed

    def require_defined_on(self, inputs: Scaled) -> None:
        if self.undefined:
            rows = Rows.of(inputs, self.network.input_domains)
            faults = np.flatnonzero(ClaimEvaluator(self.network, [self.is_undefined])(rows)[0])
            if len(faults):
                self.require_defined_at(tuple(inputs.row(faults[0])))

    @cached_property
    def tolerances(self) -> list[Number]:
        """For each output. A threshold, a class index, and an output with a finite domain have none."""
        network, claims = self.network, self.claims

        def is_continuous(name: str, signal: int) -> bool:
            if signal < network.first_unit or network.is_discrete(signal):
                return False
            return name not in claims.output_domains or claims.output_domains[name].domain.is_real

        outputs = zip(self.output_names, network.output_signals, strict=True)
        return [claims.tolerance if claims.tolerance and is_continuous(*output) else 0 for output in outputs]

    def outputs_outside(self, checks: Sequence[Check]) -> list[int]:
        """The outputs that none of these checks is about."""
        read = {signal for check in checks if check.port is None for signal in check.signals}
        fixed = {name for check in checks if check.port for name in check.port.elements}
        outputs = zip(self.output_names, self.network.output_signals, strict=True)
        return [index for index, (name, signal) in enumerate(outputs) if name not in fixed and signal not in read]

    def unclaimed(self, checks: Sequence[Check]) -> list[int]:
        """The outputs that neither the table nor any of these checks says anything of."""
        table, outside = self.table, self.outputs_outside(checks)
        if table is None:
            return outside
        is_given = table.has_column & (table.has_default or (table.says == GIVEN).any(axis=0))
        return [output for output in outside if not is_given[output]]

    @property
    def needs_every_row(self) -> bool:
        """Whether the table must list each input that is allowed."""
        if self.table is None or self.table.unlisted != "error" or self.rows_total is None or self.claims.robust:
            return False
        return bool(self.table.has_column[self.outputs_outside(self.expectations)].any())

    @cached_property
    def points(self) -> Table | None:
        """The table with no wild cells. None if there is no table, or that would be too long."""
        return self.table and spelled_out(self.table, self.network.input_domains)

    @property
    def table_is_points(self) -> bool:
        """Whether checking `points` checks all that the table says."""
        table = self.table
        if table is None or table.has_default or self.points is None:
            return False
        return table.wild is None or not table.wild[:, [each.is_real for each in self.network.input_domains]].any()

    def distinct_points(self, chosen: Array) -> Array:
        """The indices of the chosen points, an input that is listed more than once counting once."""
        rows, keys = np.flatnonzero(chosen), self._repeated_keys
        return rows if keys is None else rows[np.sort(np.unique(keys[rows], return_index=True)[1])]

    @cached_property
    def _repeated_keys(self) -> Array | None:
        """Each point's key, if any two share one. Rows of real inputs are data, and count as they are listed."""
        if self.points is None or self.rows_total is None:
            return None
        keys = TableFormulas(self.network, self.points, self.reader).keys
        ordered = np.sort(keys)
        return keys if (ordered[1:] == ordered[:-1]).any() else None

    @cached_property
    def table_formulas(self) -> TableFormulas:
        assert self.table is not None
        return TableFormulas(self.network, self.table, self.reader)

    @cached_property
    def demands(self) -> list[list[Demand]]:
        """What the table wants of each output."""
        return [self.table_formulas.demands(output) for output in range(len(self.output_names))]

    @cached_property
    def neighbourhoods(self) -> Neighbourhoods:
        assert self.claims.robust
        if self.points is None or not self.table_is_points:
            problem = "'robust' needs a table whose rows can be counted"
            remedy = "list each row on its own, and give the other rows no value"
            raise error("bad-value", problem, remedy, self.claims.robust.location)
        if not (self.points.says == GIVEN).any():
            problem = "'robust' needs a row that gives an output"
            raise error("bad-value", problem, "add one, or remove it", self.claims.robust.location)
        return Neighbourhoods(self.network, self.points, self.claims.robust, self.reader, self.tolerances)

    def table_checks(self, output: int) -> Formula:
        """True on the inputs where the table fixes this output."""
        return build.any_of([demand.where for demand in self.demands[output]])

    def output(self, output: int) -> Term:
        return self.reader.signal(self.network.output_signals[output])

    def wrong(self, with_table: bool = True) -> Formula:
        """True on the allowed inputs where some claim is false."""
        broken = [build.negated(check.holds) for check in self.checks]
        broken += [build.negated(check.holds) for check in self.domain_checks]
        if with_table and self.claims.robust:
            broken += self.neighbourhoods.each_broken()
        elif with_table and self.table is not None:
            broken += [breaks(each, self.output(at), self.tolerances[at]) for at, each in enumerate(self.demands)]
        return build.all_of([self.allowed, build.any_of(broken)])
