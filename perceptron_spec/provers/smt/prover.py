"""Z3 in rationals: exact for every piecewise linear claim, and quick for few units."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

import numpy as np

from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.base.extras import has_extra, install_command
from perceptron_spec.base.numbers import simplest
from perceptron_spec.base.solver_process import SolverProcess
from perceptron_spec.model.formula import Formula, signals_read
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Row
from perceptron_spec.provers.prover import Answer, Cost, Obstacle, Prover
from perceptron_spec.provers.smt.encoding import Encoding, signal_name

_NEEDS_EXTRA = Obstacle(
    "missing-extra",
    "bounds do not settle this claim about real numbers, and Z3 needs the 'prove' extra",
    install_command("prove"),
)
_NONLINEAR = Obstacle(
    "nonlinear",
    "a claim that multiplies or divides one real value by another, or takes its bits, cannot be proved",
    "give one of them a finite domain, or claim only rows that a table lists",
)
_GAVE_UP = Obstacle(
    "too-large", "Z3 gave up on this claim", "bound the inputs more narrowly, or give the claim some slack"
)
_WEIGHT_SECONDS = 1e-3
_MOST_MEGABYTES = 400
_OUT_OF_MEMORY = 101
"""The status with which Z3 may end its process on reaching that."""


class Z3:
    """Decides formulas in the background. Each script is some declarations, and formulas to try one at a time."""

    def __init__(self, network: Network, scripts: Sequence[tuple[Sequence[str], Sequence[str]]]) -> None:
        job = [("\n".join(lines), list(formulas)) for lines, formulas in scripts]
        inputs = list(map(signal_name, network.input_signals))
        self.process = SolverProcess(
            "perceptron_spec.provers.smt.solve:solve", (job, inputs, _MOST_MEGABYTES), _OUT_OF_MEMORY
        )

    def answers(self, seconds: float) -> Iterator[tuple[int, Row | None]]:
        for number, values in self.process.answers(seconds):
            yield number, None if values is None else tuple(map(_exact, values))


def _exact(text: str) -> int | Fraction:
    # int() refuses text of more than 4,300 digits, and Decimal does not.
    top, _, bottom = text.partition("/")
    return simplest(Fraction(Decimal(top)) / Fraction(Decimal(bottom or 1)))


def has_z3() -> bool:
    return has_extra("prove", "z3")


def linear_encoding(network: Network, formulas: Sequence[Formula], phases: dict[int, bool]) -> Encoding | None:
    try:
        encoding = Encoding(network, formulas, phases)
    except Problem:
        return None
    return encoding if encoding.is_linear else None


class Smt(Prover):
    method = "smt"
    _z3: Z3 | None = None
    _asked: Sequence[int] = ()
    _is_nonlinear = False

    def applies(self) -> bool:
        has_ended = self._is_nonlinear or (self._z3 and self._z3.process.has_ended)
        return self._is_suited and not has_ended and has_z3()

    @cached_property
    def _is_suited(self) -> bool:
        """Whole numbers that pass through ReLUs are better left whole than taken apart into gates."""
        network = self.query.network
        if self.query.rows_total is None:
            return True
        has_numbers = any(domain.size > 2 for domain in set(network.input_domains))
        return has_numbers and bool(network.units.where(lambda activation: not activation.is_threshold).any())

    def cost(self) -> Cost:
        """Z3 seldom answers soon about a large network, so it starts only once the other provers have had as long."""
        return Cost(0 if self._z3 else self._weights * _WEIGHT_SECONDS)

    @cached_property
    def _weights(self) -> int:
        network = self.query.network
        units = np.unique(network.first_twins[network.cone(signals_read(self.query.formulas))]) - network.first_unit
        return int(network.units.fan_ins[units[units >= 0]].sum())

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        if self._z3 is None:
            encoding = self._encoding(formulas)
            if encoding is None and len(formulas) > 1:
                formulas = [index for index in formulas if self._encoding([index])]
                encoding = self._encoding(formulas) if formulas else None
            if encoding is None:
                self._is_nonlinear = True
                return
            self._z3, self._asked = Z3(self.query.network, [(encoding.lines, encoding.truths)]), formulas
        for number, row in self._z3.answers(seconds):
            yield Answer(self._asked[number], row)

    def _encoding(self, formulas: Iterable[int]) -> Encoding | None:
        return linear_encoding(self.query.network, [self.query.formulas[index] for index in formulas], {})

    def obstacle(self) -> Obstacle | None:
        if self.query.rows_total is not None:
            return None
        if self._encoding(range(len(self.query.formulas))) is None:
            return _NONLINEAR
        return _GAVE_UP if has_z3() else _NEEDS_EXTRA

    def close(self) -> None:
        if self._z3:
            self._z3.process.close()
