"""The miter given to a SAT solver, with SAT sweeping where it does not yield at once."""

from collections.abc import Iterator, Sequence
from typing import Any

from perceptron_spec.base.extras import has_extra, install_command
from perceptron_spec.base.solver_process import SolverProcess
from perceptron_spec.provers.miter_solver import MiterSolver
from perceptron_spec.provers.prover import Answer, Obstacle


class Sat(MiterSolver):
    method = solver = "sat"

    def applies(self) -> bool:
        return super().applies() and has_extra("prove")

    def started(self, targets: Sequence[int]) -> SolverProcess:
        return SolverProcess("perceptron_spec.provers.sat.decide:decide", (self.miter.lowering.graph, targets))

    def answers(self, index: int, message: Any) -> Iterator[Answer]:
        yield Answer(index, None if message is None else self.miter.lowering.row(message))

    def obstacle(self) -> Obstacle | None:
        if self.miter.is_too_large:
            remedy = "check a smaller size, or list rows in a truth_table"
            return Obstacle("too-large", "the network is too large to give to a solver", remedy)
        if self.miter.is_possible and not has_extra("prove"):
            return Obstacle("missing-extra", "SAT needs the 'prove' extra", install_command("prove"))
        return None
