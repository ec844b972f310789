"""The interface of every method of proof."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from perceptron_spec.base.diagnostics import InternalError
from perceptron_spec.claims.evaluation import ClaimEvaluator, Replay
from perceptron_spec.engines.rows import Rows
from perceptron_spec.engines.sampling import random_rows
from perceptron_spec.expr import build
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Row, count_rows
from perceptron_spec.provers.input_limits import InputLimits

Method = Literal["auto", "enumerate", "sat"]
"""Which provers the user allows."""

CHECKED_ROWS = 128
_CHECK_NANOSECONDS = 2e7
_T = TypeVar("_T")


class Query:
    """For each formula, which is 0 or 1: is there an input of the network on which it is 1?"""

    def __init__(
        self, network: Network, formulas: Sequence[Formula], examples: int = 1, covered: Formula | None = None
    ) -> None:
        self.network, self.formulas = network, formulas
        self.examples = examples
        """The most rows that are wanted for each formula."""
        self.covered = covered or build.TRUE
        """A prover that counts rows also counts those on which this is true."""
        self.wants_counts = covered is not None and len(formulas) == 1
        self.rows_total = count_rows(network.inputs)
        self._shared: dict[object, Any] = {}
        self._limits: dict[int, InputLimits] = {}

    def holds(self, index: int, row: Row) -> bool:
        """Whether a formula is true on an input, by the reference evaluator."""
        return bool(Replay(self.network, row, [self.formulas[index]])([self.formulas[index]])[0])

    def limits(self, index: int) -> InputLimits:
        if index not in self._limits:
            self._limits[index] = InputLimits(self.network, self.formulas[index])
        return self._limits[index]

    def shared(self, make: Callable[["Query"], _T]) -> _T:
        """`make(self)`, made once for all the provers that need it."""
        if make not in self._shared:
            self._shared[make] = make(self)
        made: _T = self._shared[make]
        return made


class Answer(NamedTuple):
    formula: int
    """An index into the query's formulas."""
    row: Row | None
    """An input on which the formula is true. None is a proof that there is no such input."""


class Cost(NamedTuple):
    """Estimates, in seconds."""

    to_start: float
    """Before any answer can come."""
    to_finish: float = math.inf
    """Until every formula is decided. Infinite where that cannot be foreseen, or may never happen."""


class Counts(NamedTuple):
    rows: int
    """How many inputs have been gone through."""
    covered: int
    """On how many of those the query's `covered` is true."""
    hits: Sequence[int]
    """The same for each formula."""


class Obstacle(NamedTuple):
    """Why a question is undecided."""

    code: str
    problem: str
    remedy: str


class Prover(ABC):
    """One method, for one query. Making one does no work. Its answers are not trusted until `search` checks them."""

    method: str
    """Its name in results."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self.counts: Counts | None = None
        """Not None in a prover that counts rows."""

    @abstractmethod
    def applies(self) -> bool:
        """Whether it has anything to try, or anything more."""

    @abstractmethod
    def cost(self) -> Cost: ...

    @abstractmethod
    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        """Work on these formulas for about `seconds`. The next call goes on from there."""

    def obstacle(self) -> Obstacle | None:
        """What to tell the user if no prover decides the query, and there is time left."""
        return None

    def cross_check(self, proved: Sequence[int]) -> None:
        """Test proofs by other means. Raises InternalError."""
        evaluator = ClaimEvaluator(self.query.network, [self.query.formulas[index] for index in proved])
        count = min(max(int(_CHECK_NANOSECONDS / evaluator.cost), 4), CHECKED_ROWS)
        if any(truths.any() for truths in evaluator(self.rows_to_check(proved, count))):
            raise InternalError(f"a proof by {self.method} and the exact evaluators disagree")

    def rows_to_check(self, proved: Sequence[int], count: int) -> Rows:
        return random_rows(self.query.network.input_domains, count, np.random.default_rng(1))

    def close(self) -> None:  # noqa: B027
        """End any process that it has started."""
