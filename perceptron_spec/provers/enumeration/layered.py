"""Every input through the layered evaluator. It shares no code with the gate graph."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from perceptron_spec.base.diagnostics import InternalError
from perceptron_spec.claims.evaluation import ClaimEvaluator, Replay
from perceptron_spec.engines.rows import Rows, RowSpace, counting_order
from perceptron_spec.provers.enumeration.blocks import Block, Blocks, Enumeration
from perceptron_spec.provers.prover import Cost, Counts

SMALL_DOMAIN = 2**16
_SMALL_DOMAIN_SECONDS = 2.0
_BLOCK_NANOSECONDS = 4e7
_BLOCK_VALUES = 2**24


class LayeredEnumeration(Enumeration):
    def cost(self) -> Cost:
        seconds = self.seconds_needed()
        # This method has the least to go wrong, so on a small domain it counts as free.
        is_preferred = (self.query.rows_total or 0) <= SMALL_DOMAIN and seconds < _SMALL_DOMAIN_SECONDS
        return Cost(0, 0 if is_preferred else seconds)

    @cached_property
    def blocks(self) -> Blocks:
        query, domains = self.query, self.query.network.input_domains
        evaluator = ClaimEvaluator(query.network, [*query.formulas, query.covered])
        nanoseconds = max(_BLOCK_NANOSECONDS, 4 * evaluator.overhead)
        fitting = min(nanoseconds / evaluator.cost, _BLOCK_VALUES / (len(domains) + len(evaluator.layered.signals)))
        space = RowSpace(domains, 1 << max(int(math.log2(max(fitting, 1))), 6), counting_order(query.network.inputs))
        spares: list[Rows] = []

        def block(number: int) -> Block:
            try:
                rows = space.block(number, spares.pop())
            except IndexError:
                rows = space.block(number)
            *truths, is_covered = evaluator(rows)
            hits = [int(np.count_nonzero(truth)) for truth in truths]
            examples = [
                [rows.row(index, domains) for index in np.flatnonzero(truth)[: query.examples].tolist()] if hit else []
                for truth, hit in zip(truths, hits, strict=True)
            ]
            spares.append(rows)
            return Block(Counts(len(rows.values), int(np.count_nonzero(is_covered)), hits), examples)

        return Blocks(block, space.block_count, (space.rows_in_block * evaluator.cost + evaluator.overhead) * 1e-9)

    def cross_check(self, proved: Sequence[int]) -> None:
        """On the reference evaluator, since the usual check would only repeat some of this prover's own work."""
        network, formulas = self.query.network, [self.query.formulas[index] for index in proved]
        if any(Replay(network, [domain.value(-1) for domain in network.input_domains], formulas)(formulas)):
            raise InternalError("the layered and the reference evaluators disagree")
