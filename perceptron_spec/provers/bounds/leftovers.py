"""The parts of a region that floats cannot close, given to Z3 with their settled units fixed."""

from collections.abc import Sequence
from fractions import Fraction

from perceptron_spec.model.interval import Interval
from perceptron_spec.model.ports import Row
from perceptron_spec.provers.bounds.regions import Region, Regions
from perceptron_spec.provers.bounds.relaxation import ON, OPEN
from perceptron_spec.provers.bounds.tree import Leftover
from perceptron_spec.provers.smt.encoding import within
from perceptron_spec.provers.smt.prover import Z3, has_z3, linear_encoding


class LeftoverSolver:
    def __init__(self, z3: Z3, count: int) -> None:
        self._z3, self.unsettled = z3, count

    @classmethod
    def start(cls, regions: Regions, region: Region, leftovers: Sequence[Leftover]) -> "LeftoverSolver | None":
        """None if there is no solver for them."""
        if not has_z3():
            return None
        network, scripts = regions.query.network, []
        nodes = regions.network.nonlinear_nodes
        for lower, upper, phases in leftovers:
            known = zip(nodes, phases.tolist(), strict=True)
            fixed = {node: phase == ON for node, phase in known if phase != OPEN and node < network.signal_count}
            encoding = linear_encoding(network, [regions.query.formulas[region.formula]], fixed)
            if encoding is None:
                return None
            ends = zip(network.input_signals, network.input_domains, lower.tolist(), upper.tolist(), strict=True)
            for signal, domain, low, high in ends:
                encoding.lines += within(signal, Interval(Fraction(low) / domain.scale, Fraction(high) / domain.scale))
            scripts.append((encoding.lines, encoding.truths))
        return cls(Z3(network, scripts), len(scripts))

    def run(self, seconds: float) -> Row | None:
        """A counterexample, if one is found in this time."""
        for _, row in self._z3.answers(seconds):
            if row is not None:
                return row
            self.unsettled -= 1
        return None

    @property
    def has_ended(self) -> bool:
        return not self.unsettled or self._z3.process.has_ended

    def close(self) -> None:
        self._z3.process.close()
