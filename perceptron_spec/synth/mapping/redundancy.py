"""What no window shows, found by simulation and proved by SAT: idle weights, and gates that are constant or equal."""

import random

import numpy as np

from perceptron_spec.circuit.graph import FALSE
from perceptron_spec.circuit.patterns import random_patterns
from perceptron_spec.circuit.words import Arithmetic
from perceptron_spec.model.exact import Array
from perceptron_spec.provers.sat.solver import Solver
from perceptron_spec.synth.limits import Limits
from perceptron_spec.synth.mapping.circuit import Circuit
from perceptron_spec.synth.mapping.conversion import lowered, lowered_gate
from perceptron_spec.synth.mapping.gate import Gate
from perceptron_spec.synth.work_budget import WorkBudget

_ROWS = 8192
_CONFLICTS = 1000
_CONSTANT = -1


class Redundancy:
    """No change alters the function of a gate, so one graph and one simulation serve throughout."""

    def __init__(self, circuit: Circuit, limits: Limits, work_budget: WorkBudget) -> None:
        self._circuit, self._limits, self._work_budget = circuit, limits, work_budget
        self._graph, self._literals = lowered(circuit)
        self._literals[_CONSTANT] = FALSE
        self._arithmetic, self._solver = Arithmetic(self._graph), Solver(self._graph)
        patterns = random_patterns(self._graph.input_count, _ROWS, random.Random(0))
        packed = (np.frombuffer(pattern.to_bytes(_ROWS // 8, "little"), np.uint8) for pattern in patterns)
        self._values = {bit: np.unpackbits(each).view(bool) for bit, each in enumerate(packed)}
        self._values[_CONSTANT] = np.zeros(_ROWS, dtype=bool)

    def remove(self) -> None:
        circuit, values = self._circuit, self._values
        circuit.rank(self._limits.depth)
        alike: dict[bytes, list[int]] = {}
        for signal in sorted([_CONSTANT, *circuit.ranks], key=lambda signal: circuit.ranks.get(signal, -1)):
            if signal in circuit.gates:
                self._drop_idle_weights(signal)
            if signal in values:
                earlier = alike.setdefault(np.packbits(values[signal] ^ values[signal][0]).tobytes(), [])
                if signal not in circuit.gates or not any(self._merged(signal, other) for other in earlier):
                    earlier.append(signal)
        circuit.drop_unread(list(circuit.gates))

    def _sums(self, gate: Gate) -> Array:
        self._work_budget.spend(30 * len(gate.weights))
        return sum((self._values[s] * weight for s, weight in gate.weights.items()), np.full(_ROWS, gate.bias))

    def _drop_idle_weights(self, signal: int) -> None:
        circuit, gate = self._circuit, self._circuit.gates[signal]
        sums = self._sums(gate)
        fires = self._values[signal] = sums > 0
        for source, weight in sorted(gate.weights.items(), key=lambda pair: abs(pair[1])):
            without = sums - self._values[source] * weight
            if ((without > 0) == fires).all():
                lighter = Gate({other: each for other, each in gate.weights.items() if other != source}, gate.bias)
                self._work_budget.spend(60 * len(gate.weights))
                if self._are_equal(self._literals[signal], lowered_gate(self._arithmetic, lighter, self._literals)):
                    gate, sums = lighter, without
        circuit.replace(signal, Gate.of(gate.weights.items(), gate.bias))

    def _are_equal(self, first: int, second: int) -> bool:
        self._work_budget.spend(200 + len(self._graph.lefts) / 20)
        answer = self._solver.solve([self._graph.xor(first, second)], _CONFLICTS)
        self._work_budget.spend(100 * _CONFLICTS if answer is None else 0)
        return answer is False

    def _merged(self, signal: int, earlier: int) -> bool:
        """Have the readers of a gate read an earlier signal, if that is proved equal or opposite to it."""
        circuit, is_opposite = self._circuit, int(self._values[signal][0] != self._values[earlier][0])
        if not self._are_equal(self._literals[signal], self._literals[earlier] ^ is_opposite):
            return False
        same = Gate({} if earlier == _CONSTANT else {earlier: 1 - 2 * is_opposite}, is_opposite)
        for reader in sorted(circuit.readers[signal]):
            if self._limits.allow((gate := circuit.gates[reader].substituted(signal, same)).needs):
                circuit.replace(reader, gate)
        if signal in circuit.kept and circuit.ranks.get(earlier, 0) <= circuit.latest_source(signal):
            circuit.replace(signal, same)
        return True
