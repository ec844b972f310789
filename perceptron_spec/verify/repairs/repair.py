"""A refutation to mend, and a change that might mend it."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from perceptron_spec.base.diagnostics import Location
from perceptron_spec.claims.evaluation import Replay
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.requirements import Requirements, listed_on
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.network import Network
from perceptron_spec.model.result import Counterexample


class Repair(NamedTuple):
    code: str
    suspicion: str
    change: str
    """What was changed, to follow the word "with"."""
    location: Location
    network: Network
    claims: Claims


class Refutation:
    def __init__(self, network: Network, claims: Claims, counterexamples: Sequence[Counterexample]) -> None:
        self.network, self.claims = network, claims
        self.rows = [counterexample.row for counterexample in counterexamples]
        self.must_mend_every_row = claims.min_accuracy == 1
        self.known_rows = list(self.rows)
        """Those, and the rows on which a repair has failed since."""

    @property
    def is_over_reals(self) -> bool:
        """Whether something is claimed of every real input, and not only of listed rows."""
        return self.goal.rows_total is None and bool(self.goal.checks) and self.must_mend_every_row

    @property
    def fixes_a_real_function(self) -> bool:
        """Then a number that passes is hardly chance. Rows, or a property such as `y <= 8`, let many through."""
        return self.is_over_reals and bool(self.goal.expectations)

    @cached_property
    def goal(self) -> Goal:
        return Goal(self.network, self.claims)

    @cached_property
    def replays(self) -> list[Replay]:
        return [Replay(self.goal.network, row) for row in self.rows]

    @cached_property
    def listed(self) -> list[Requirements]:
        return [listed_on(self.claims.table, row) for row in self.rows]
