"""The miter given to a SAT solver, with SAT sweeping where it does not yield at once."""

from collections.abc import Iterator, Sequence

from perceptron_spec.base.extras import has_extra, install_command
from perceptron_spec.base.solver_process import SolverProcess
from perceptron_spec.provers.miter import MiterProver
from perceptron_spec.provers.prover import Answer, Cost, Obstacle


class Sat(MiterProver):
    method = "sat"
    _process: SolverProcess | None = None
    _asked: Sequence[int] = ()

    def applies(self) -> bool:
        return self.miter.is_possible and has_extra("prove") and not (self._process and self._process.has_ended)

    def cost(self) -> Cost:
        return Cost(self.miter.seconds_to_build)

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        if not self.miter.build():
            return
        lowering, graph = self.miter.lowering, self.miter.lowering.graph
        if self._process is None:
            job = graph.input_count, graph.lefts, graph.rights, [self.miter.targets[index] for index in formulas]
            self._process, self._asked = SolverProcess("perceptron_spec.provers.sat.decide:decide_job", job), formulas
        for target, inputs in self._process.answers(seconds):
            yield Answer(self._asked[target], None if inputs is None else lowering.row(inputs))

    def obstacle(self) -> Obstacle | None:
        if self.miter.is_too_large:
            remedy = "check a smaller size, or list rows in a truth_table"
            return Obstacle("too-large", "the network is too large to give to a solver", remedy)
        if self.miter.is_possible and not has_extra("prove"):
            return Obstacle("missing-extra", "SAT needs the 'prove' extra", install_command("prove"))
        return None

    def close(self) -> None:
        if self._process:
            self._process.close()
