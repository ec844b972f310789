"""Corner and random rows through the layered evaluator, so that a plainly false claim need not wait for a graph."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from perceptron_spec.claims.evaluation import ClaimEvaluator
from perceptron_spec.engines.sampling import random_rows
from perceptron_spec.provers.prover import Answer, Cost, Prover

_FEWEST_ROWS, _MOST_ROWS = 4, 256
_SHARE = 1 / 8


class Sampling(Prover):
    method = "sampling"
    _has_run = False

    def applies(self) -> bool:
        return not self._has_run

    def cost(self) -> Cost:
        return Cost(0)

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        self._has_run = True
        query, domains = self.query, self.query.network.input_domains
        evaluator = ClaimEvaluator(query.network, [query.formulas[index] for index in formulas])
        count = min(max(int(_SHARE * seconds * 1e9 / evaluator.cost), _FEWEST_ROWS), _MOST_ROWS)
        rows = random_rows(domains, count, np.random.default_rng(0))
        row_at = cache(lambda hit: rows.row(hit, domains))
        for index, truths in zip(formulas, evaluator(rows), strict=True):
            for hit in np.flatnonzero(truths)[: query.examples].tolist():
                yield Answer(index, row_at(hit))
