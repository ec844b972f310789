"""Mapping networks that are right, whatever their shape, onto smaller ones within the limits."""

import random
from collections.abc import Sequence
from functools import partial

from perceptron_spec.base.deadline import seconds_left, time_limit
from perceptron_spec.base.extras import has_extra
from perceptron_spec.synth.arithmetic import StepArithmetic
from perceptron_spec.synth.candidates import Candidates
from perceptron_spec.synth.limits import Limits
from perceptron_spec.synth.mapping.circuit import Circuit
from perceptron_spec.synth.mapping.conversion import Bits, Logic, estimated_size
from perceptron_spec.synth.mapping.cover import Cover
from perceptron_spec.synth.mapping.decomposition import from_tables
from perceptron_spec.synth.mapping.ladders import SMALL, Ladders
from perceptron_spec.synth.work_budget import SECOND, WorkBudget

_MOST_ADDERS = 500_000
_MOST_GRAPHS = 2
_TINY = 30
_SWEEP_CONFLICTS = 100
_TIDYING = 6 * SECOND
_EXACT_IN_INT64 = 2**40


class Mapper:
    def __init__(self, arithmetic: StepArithmetic, candidates: Candidates, work_budget: WorkBudget) -> None:
        self._arithmetic, self._candidates, self._work_budget = arithmetic, candidates, work_budget
        self._limits = candidates.limits

    def sketch(self, starts: Sequence[list[int]], claimed: Logic | None) -> None:
        """Offer a plain cover, so that a search which takes all the time still leaves a narrow network."""
        if self._is_possible(starts):
            bits = Bits(self._arithmetic, self._whole(starts), self._limits)
            for logic in _smallest_graphs(self._circuits(bits, starts), claimed)[:1]:
                self._offer(bits, Cover(*logic, bits.arrivals).circuit(self._limits))

    def run(
        self,
        starts: Sequence[list[int]],
        flat: Sequence[list[int]],
        claimed: Logic | None,
        least: int,
        is_searched: bool,
    ) -> None:
        """`flat` are shallow starts. `is_searched` says that the rows have been searched, and had no more structure."""
        if not self._is_possible(starts):
            return
        limits, bits = self._limits, Bits(self._arithmetic, self._whole([*starts, *flat]), self._limits)
        circuits = self._circuits(bits, starts)
        graphs = _smallest_graphs(circuits, claimed)
        if is_searched and limits == Limits() and all(len(graph.cone(outputs)) > SMALL for graph, outputs in graphs):
            graphs, circuits = [], sorted(circuits, key=lambda circuit: circuit.size)[:1]
        covers = [Cover(*_swept(logic), bits.arrivals) for logic in graphs]
        # A start that is much like the graph would only be the cover's work again.
        most = min((cover.size for cover in covers), default=0)
        circuits = [circuit for circuit in circuits if 2 * circuit.size < most or most <= _TINY]
        effort, offer = 1 / 3 if is_searched else 1, partial(self._offer, bits)
        ladders = Ladders(covers, circuits, least - len(starts[0]), effort, self._work_budget, offer)
        # A rung that is cut short needs a moment to offer what it has.
        with time_limit(0.95 * seconds_left()):
            ladders.run(limits, self._circuits(bits, flat))

    def _is_possible(self, starts: Sequence[list[int]]) -> bool:
        return bool(self._whole(starts)[0]) and self._limits.allow(Limits(fan_in=2, weight=1, depth=1))

    def _whole(self, networks: Sequence[list[int]]) -> list[list[int]]:
        return [[*gates, *self._candidates.summed] for gates in dict.fromkeys(map(tuple, networks))]

    def _circuits(self, bits: Bits, networks: Sequence[list[int]]) -> list[Circuit]:
        return [circuit for gates in self._whole(networks) if (circuit := bits.circuit(gates))]

    def _offer(self, bits: Bits, circuit: Circuit) -> None:
        self._candidates.offer_whole(bits.gates(circuit), circuit.needs)

    def tidy(self) -> None:
        """Rid the chosen network of what `lint` would find idle."""
        gates, fits = self._candidates.chosen
        if not (fits and gates and has_extra("prove")):
            return
        from perceptron_spec.synth.mapping.redundancy import Redundancy

        bits = Bits(self._arithmetic, [gates], Limits())
        circuit = bits.circuit(gates)
        if not circuit or circuit.needs.weight > _EXACT_IN_INT64 or estimated_size(circuit) > _MOST_ADDERS / 10:
            return
        before = dict(circuit.gates)

        def remove() -> None:
            while True:
                size = circuit.size
                Redundancy(circuit, self._limits, self._work_budget).remove()
                for output in sorted(circuit.kept):
                    circuit.take_over(output)
                if circuit.size == size:
                    return

        self._work_budget.within(_TIDYING, remove)
        if circuit.gates != before:
            tidier = bits.gates(circuit)
            if self._arithmetic.netlist.size(tidier) <= self._arithmetic.netlist.size(gates):
                self._candidates.amend(tidier)


def _smallest_graphs(circuits: Sequence[Circuit], claimed: Logic | None) -> list[Logic]:
    """Those that are not far larger than the smallest."""
    graphs = [claimed] if claimed else []
    for circuit in sorted(circuits, key=estimated_size):
        least = min((len(graph.cone(outputs)) for graph, outputs in graphs), default=_MOST_ADDERS)
        if estimated_size(circuit) <= min(4 * least, _MOST_ADDERS):
            graphs.append(from_tables(circuit))
    by_size = {len(graph.cone(outputs)): (graph, outputs) for graph, outputs in reversed(graphs)}
    least = min(by_size, default=0)
    return [by_size[size] for size in sorted(by_size) if size <= 2 * least][: _MOST_GRAPHS if least <= SMALL else 1]


def _swept(logic: Logic) -> Logic:
    if not has_extra("prove"):
        return logic
    from perceptron_spec.provers.sat.sweeping import swept

    solver, outputs = swept(*logic, _SWEEP_CONFLICTS, random.Random(0))
    return solver.graph, outputs
