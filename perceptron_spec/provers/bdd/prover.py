"""Decision diagrams, which suit symmetric and counting functions, and count the rows on which a formula is true."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from perceptron_spec.base.diagnostics import InternalError
from perceptron_spec.base.extras import has_extra
from perceptron_spec.base.solver_process import SolverProcess
from perceptron_spec.engines.threads import core_count
from perceptron_spec.model.formula import Op, in_order
from perceptron_spec.model.ports import spans
from perceptron_spec.provers.miter_solver import MiterSolver
from perceptron_spec.provers.prover import Answer, Counts, Query

_MOST_VARIABLES = 10_000
"""The library recurses through them."""
_WIDEST_FACTOR = 12
"""No order of the variables keeps a product of wider words small."""


class DecisionDiagrams(MiterSolver):
    method = solver = "bdd"

    def __init__(self, query: Query) -> None:
        super().__init__(query)
        # The limit on nodes ends it within seconds, so it may have a spare core to itself.
        self.runs_between_turns = core_count() > 1
        if query.wants_counts:
            self.counts = Counts(0, 0, [0])

    def applies(self) -> bool:
        is_hopeless = self._multiplies and not self.miter.simplified
        return super().applies() and self._has_few_variables and not is_hopeless and has_extra("prove", "oxidd")

    @cached_property
    def _has_few_variables(self) -> bool:
        return (self.query.rows_total or 0).bit_length() <= _MOST_VARIABLES

    @cached_property
    def _multiplies(self) -> bool:
        products = (formula.arguments for formula in in_order(self.query.formulas) if formula.op is Op.MUL)
        return any(all((each.high - each.low) >> _WIDEST_FACTOR for each in factors) for factors in products)

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        """Running out of memory only ends this method, as running out of nodes does."""
        with suppress(MemoryError):
            yield from super().run(formulas, seconds)

    def started(self, targets: Sequence[int]) -> SolverProcess:
        return SolverProcess("perceptron_spec.provers.bdd.solve:solve", self.job(targets))

    def job(self, targets: Sequence[int]) -> tuple[Any, ...]:
        lowering = self.miter.lowering
        tallied = [lowering.in_domain, self.miter.covered] if self.counts else []
        return lowering.graph, lowering.arithmetic.counts, targets, tallied, self.query.examples, self._interleaved()

    def _interleaved(self) -> list[int]:
        """The graph's inputs with those of one place value together, the greatest first, after any lone bits."""
        places: dict[int, tuple[bool, int]] = {}
        for port, span in spans(self.query.network.inputs):
            for element, bits in enumerate(self.miter.lowering.code_bits[span]):
                first = element % port.shape[-1] if port.shape and len(bits) == 1 else 0
                is_lone = port.width == len(bits) == 1
                places |= {bit: (not is_lone, -first - place) for place, bit in enumerate(bits)}
        return sorted(places, key=places.__getitem__)

    def answers(self, index: int, message: Any) -> Iterator[Answer]:
        examples, counts = message
        if counts:
            hits, rows, covered = counts
            if rows != self.query.rows_total or hits < len(examples):
                raise InternalError("a decision diagram has miscounted the rows")
            self.counts = Counts(rows, covered, [hits])
        yield from [Answer(index, self.miter.lowering.row(each)) for each in examples] or [Answer(index, None)]
