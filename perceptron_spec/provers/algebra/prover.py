"""Algebra on the miter. Each part of a claim that it proves equal to bits of the network is replaced by them."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from perceptron_spec.base.collector import collector_paused
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.circuit.graph import FALSE, GraphTooLarge
from perceptron_spec.circuit.words import Linear
from perceptron_spec.model.formula import Formula, Op, in_order
from perceptron_spec.provers.algebra.conjectures import Conjecture, Conjectures
from perceptron_spec.provers.algebra.expansion import expanded
from perceptron_spec.provers.algebra.polynomial import Polynomial, TooManyTerms
from perceptron_spec.provers.algebra.rewriting import Rewriter
from perceptron_spec.provers.algebra.signatures import ROWS, Signatures
from perceptron_spec.provers.miter import Miter, MiterProver
from perceptron_spec.provers.prover import Answer, Cost

_MOST_FAILURES = 4
_WITNESSES = 32
_MOST_NODES = 1_000_000
"""Each takes some 800 bytes here. A 256-bit multiplier and its claim have 800,000."""
_TURNS_AT_ONCE = 4
"""It soon gives up where it will fail, so while it goes on it is the likeliest to succeed."""
_HEAD_START, _HEAD_START_PER_GATE = 0.5, 6e-6
"""Seconds for the solvers where the claims only compare words, as in an equivalence. SAT mostly ends in that."""


class Algebra(MiterProver):
    method = "algebra"
    _steps: Iterator[Answer | None] | None = None
    _has_ended = False

    def applies(self) -> bool:
        return not self._has_ended and self.miter.is_possible

    def cost(self) -> Cost:
        waiting = 0 if self._has_arithmetic else _HEAD_START + self.miter.gates * _HEAD_START_PER_GATE
        return Cost(self.miter.seconds_to_build + waiting)

    @cached_property
    def _has_arithmetic(self) -> bool:
        return any(map(_is_arithmetic, in_order(self.query.formulas)))

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        if not self.miter.build():
            return
        if self._steps is None:
            if len(self.miter.lowering.graph.lefts) > _MOST_NODES:
                self._has_ended = True
                return
            roots = {index: self.query.formulas[index] for index in formulas}
            self._steps = _Simplification(self.miter, roots).steps()
        yield from self._answers(self._steps, time.monotonic() + _TURNS_AT_ONCE * seconds)

    @collector_paused()
    def _answers(self, steps: Iterator[Answer | None], end: float) -> list[Answer]:
        found: list[Answer] = []
        with suppress(GraphTooLarge):
            for answer in steps:
                check_deadline()
                found += [answer] if answer else []
                if not answer and (found or time.monotonic() > end):
                    return found
        self._has_ended = True
        return found + [Answer(index, None) for index, target in self.miter.simplified.items() if target == FALSE]


def _is_arithmetic(formula: Formula) -> bool:
    """A sum of distinct powers of two only puts bits together into a word."""
    if formula.op is not Op.SUM:
        return formula.op is Op.MUL
    sizes = [abs(coefficient) for coefficient in formula.detail[0]]
    return len(set(sizes)) < len(sizes) or any(size.bit_count() > 1 for size in sizes)


class _Simplification:
    """Lowers the formulas again, from the inside out, with each conjecture that is proved on the way."""

    def __init__(self, miter: Miter, roots: dict[int, Formula]) -> None:
        self._miter, self._lowering, self._roots = miter, miter.lowering, roots
        self._signatures = Signatures(miter.lowering.graph, miter.sample(ROWS))
        self._conjectures = Conjectures(miter.lowering, list(roots.values()), self._signatures)
        self._values: dict[Formula, Linear] = {}
        """Of the formulas that are proved equal to something simpler, or that read one."""
        self._proved: set[Formula] = set()
        self._failures = 0

    def steps(self) -> Iterator[Answer | None]:
        """Counterexamples, with None at each place to pause. At the end the miter has the simpler targets."""
        lowering = self._lowering
        for formula in in_order(self._roots.values()):
            yield None
            is_changed = any(argument in self._values for argument in formula.arguments)
            if is_changed and formula.is_bit:
                self._lower_again(formula)
            if self._value(formula).weights:
                yield from self._try_conjectures(formula)
            if is_changed and formula not in self._values:
                self._lower_again(formula)
        for index, root in self._roots.items():
            if root in self._values:
                self._miter.simplified[index] = lowering.literal(self._values[root])

    def _value(self, formula: Formula) -> Linear:
        return self._values[formula] if formula in self._values else self._lowering.value(formula)

    def _lower_again(self, formula: Formula) -> None:
        self._values[formula] = self._lowering.lowered(formula, list(map(self._value, formula.arguments)))

    def _try_conjectures(self, formula: Formula) -> Iterator[Answer | None]:
        for conjecture in self._conjectures.about(formula) if self._failures < _MOST_FAILURES else ():
            remainder = yield from self._remainder(conjecture)
            if remainder is not None and not len(remainder):
                self._values[formula] = conjecture.value
                self._proved.add(formula)
                return
            if remainder:
                yield from self._miter.answers_on_cubes(remainder.witnesses(_WITNESSES), list(self._roots))

    @cached_property
    def _rewriter(self) -> Rewriter:
        return Rewriter(self._lowering.graph, self._conjectures.gates, self._signatures)

    def _remainder(self, conjecture: Conjecture) -> Generator[None, None, Polynomial | None]:
        """By how much it is wrong, as a polynomial of the inputs. None if that is out of reach."""
        try:
            polynomial = expanded(conjecture.identity, conjecture.bits, self._value, self._proved.__contains__)
            polynomial.add_linear(conjecture.residue, -1)
            if not self._conjectures.is_shallow(polynomial.nodes):
                return None
            yield from self._rewriter.steps(polynomial)
        except TooManyTerms:
            self._failures += 1
            return None
        return polynomial
