"""A query as one graph of gates, with an output for each formula, and the base of the provers that use it."""

import random
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import InternalError
from perceptron_spec.circuit.graph import GraphTooLarge
from perceptron_spec.circuit.lowering import Lowering, estimated_gates
from perceptron_spec.circuit.patterns import random_patterns, row_of, with_rows, with_runs
from perceptron_spec.circuit.words import Linear
from perceptron_spec.claims.evaluation import ClaimEvaluator
from perceptron_spec.engines.rows import Rows
from perceptron_spec.engines.sampling import random_rows
from perceptron_spec.model.exact import Array
from perceptron_spec.model.formula import Formula, Op, in_order, signals_read
from perceptron_spec.model.ports import spans
from perceptron_spec.provers.prover import CHECKED_ROWS, Answer, Cost, Prover, Query

_GATE_SECONDS = 3e-6
_MOST_ESTIMATED_GATES = 20_000_000
_NARROWEST_BUS, _MOST_BUSES, _MOST_RUNS = 6, 16, 1024
_TRIES_OF_A_CUBE = 8


class Miter:
    """It is built on demand, since that can take longer than another method's whole proof."""

    def __init__(self, query: Query) -> None:
        self._network, self._formulas = query.network, [*query.formulas, query.covered]
        self._is_finite = query.rows_total is not None
        self.lowering: Lowering
        self.targets: list[int] = []
        """Once it is built, a literal for each formula."""
        self.simplified: dict[int, int] = {}
        """For some formulas, a literal that algebra has proved equal to the target, and that is easier."""
        self.covered: int
        self._examples = query.examples
        self._is_built = self._overflowed = False

    @cached_property
    def gates(self) -> int:
        """An estimate."""
        return estimated_gates(self._network, signals_read(self._formulas), self._formulas)

    @property
    def is_too_large(self) -> bool:
        return self._is_finite and (self._overflowed or self.gates > _MOST_ESTIMATED_GATES)

    @property
    def is_possible(self) -> bool:
        return self._is_finite and not self.is_too_large

    @property
    def seconds_to_build(self) -> float:
        return 0 if self._is_built else self.gates * _GATE_SECONDS

    def build(self) -> bool:
        """False if it turns out too large."""
        if not self._is_built and not self._overflowed:
            try:
                lowering = Lowering(self._network, any(each.op is Op.LISTED for each in in_order(self._formulas)))
                *self.targets, self.covered = lowering.literals(self._formulas)
                self.lowering, self._is_built = lowering, True
            except GraphTooLarge:
                self._overflowed = True
        return self._is_built

    def sample(self, rows: int) -> list[int]:
        """Patterns for the graph's inputs: random, but for a few hundred rows that give each bus a telling value."""
        chance, bits = random.Random(0), self.lowering.code_bits
        buses = (
            range(bits[start].start, bits[start + port.shape[-1] - 1].stop)
            for port, span in spans(self._network.inputs)
            if port.shape and port.width and port.shape[-1] >= _NARROWEST_BUS
            for start in range(span.start, span.stop, port.shape[-1])
        )
        words = [bus for bus in islice(buses, _MOST_BUSES) if len(bus) > 1]
        runs = range(2, min(rows // 4, _MOST_RUNS))
        return with_runs(random_patterns(self.lowering.graph.input_count, rows, chance), runs, words, chance)

    def answers_on(self, patterns: Sequence[int], rows: int, formulas: Sequence[int]) -> Iterator[Answer]:
        """A few of these rows for each formula that is true on some."""
        graph, targets = self.lowering.graph, self.targets
        values = graph.simulate(patterns, (1 << rows) - 1, graph.cone(targets[index] for index in formulas))
        row_at = cache(lambda bit: self.lowering.row(row_of(patterns, bit)))
        for index in formulas:
            check_deadline()
            hits = values[targets[index]]
            for _ in range(min(self._examples, hits.bit_count())):
                yield Answer(index, row_at((hits & -hits).bit_length() - 1))
                hits &= hits - 1

    def answers_on_cubes(self, cubes: Sequence[Iterable[int]], formulas: Sequence[int]) -> Iterator[Answer]:
        """Each cube is tried a few times, with the inputs that it leaves free at random."""
        rows = len(cubes) * _TRIES_OF_A_CUBE
        patterns = random_patterns(self.lowering.graph.input_count, rows, random.Random(0))
        return self.answers_on(with_rows(patterns, list(cubes) * _TRIES_OF_A_CUBE), rows, formulas)

    @cached_property
    def true_somewhere(self) -> set[Formula]:
        """The truth values that hold on some corner or random row. Raises InternalError where the graph differs.

        A unit and its claim go through the same adders, so one bug there could cancel itself. Hence each signal, each
        side of each comparison and each truth value is compared with the evaluators, not only the verdict.
        """
        lowering, graph, every = self.lowering, self.lowering.graph, in_order(self._formulas)
        sides = {side for formula in every if formula.op in (Op.EQUAL, Op.LESS) for side in formula.arguments}
        compared = [formula for formula in every if formula.op is Op.SIGNAL or formula.is_bit or formula in sides]
        rows = random_rows(self._network.input_domains, CHECKED_ROWS, np.random.default_rng(1))
        values = lowering.formulas(compared)
        gates = graph.cone([lowering.in_domain, *(literal for value in values for literal in value.weights)])
        simulated = graph.simulate(self._patterns(rows), (1 << CHECKED_ROWS) - 1, gates)
        if simulated[lowering.in_domain].bit_count() != CHECKED_ROWS:
            raise InternalError("the logic graph leaves out an input that is in the domain")
        evaluated = ClaimEvaluator(self._network, compared)(rows)
        for formula, value, expected in zip(compared, values, evaluated, strict=True):
            if not _agrees(value, simulated, expected):
                what = f"the signal '{self._network.name(formula.detail)}'" if formula.op is Op.SIGNAL else "a claim"
                raise InternalError(f"the logic graph and the exact evaluators disagree about {what}")
        roots = set(self._formulas)
        return {each for each, truths in zip(compared, evaluated, strict=True) if each in roots and truths.any()}

    def _patterns(self, rows: Rows) -> list[int]:
        """The rows as the graph's inputs: an integer for each, with a bit for each row."""
        patterns = []
        for domain, code, column in zip(
            self._network.input_domains, self.lowering.code_bits, rows.values.T, strict=True
        ):
            if len(code) == 1:
                bits = [column == domain.members[1]]
            else:
                positions = list(map(domain.members.index, column.tolist()))
                bits = [[position >> bit & 1 for position in positions] for bit in range(len(code))]
            patterns += [int.from_bytes(np.packbits(each, bitorder="little").tobytes(), "little") for each in bits]
        return patterns


def _agrees(value: Linear, simulated: list[int], expected: Array) -> bool:
    data = b"".join(simulated[literal].to_bytes(CHECKED_ROWS // 8, "little") for literal in value.weights)
    bits = np.unpackbits(np.frombuffer(data, dtype=np.uint8), bitorder="little").reshape(-1, CHECKED_ROWS)
    dtype = np.int64 if abs(value.constant) + value.high - value.low < 2**62 else object
    weights = np.array(list(value.weights.values()), dtype=dtype)
    return bool((weights @ bits.astype(dtype) + value.constant == expected).all())


class MiterProver(Prover):
    @property
    def miter(self) -> Miter:
        return self.query.shared(Miter)

    def cost(self) -> Cost:
        return Cost(self.miter.seconds_to_build)

    def cross_check(self, proved: Sequence[int]) -> None:
        if any(self.query.formulas[index] in self.miter.true_somewhere for index in proved):
            raise InternalError(f"a proof by {self.method} and the exact evaluators disagree")


class MiterPass(MiterProver):
    """A prover that looks at the miter once."""

    _has_run = False

    def applies(self) -> bool:
        return not self._has_run and self.miter.is_possible

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        self._has_run = True
        if self.miter.build():
            yield from self.answers(formulas)

    @abstractmethod
    def answers(self, formulas: Sequence[int]) -> Iterator[Answer]: ...
