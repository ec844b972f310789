"""One synthesis: a first network that needs no search, the search, and the spec that results."""

import math
from collections import Counter
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import seconds_left, time_limit
from perceptron_spec.base.diagnostics import counted, error
from perceptron_spec.circuit.graph import GraphTooLarge
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.targets import TargetRows, every_target
from perceptron_spec.model.ports import count_rows
from perceptron_spec.separability.separation import fingerprints
from perceptron_spec.synth.arithmetic import StepArithmetic
from perceptron_spec.synth.best import BestNetwork
from perceptron_spec.synth.candidates import Candidates
from perceptron_spec.synth.document import SpecWriter
from perceptron_spec.synth.gate_values import GateValues
from perceptron_spec.synth.limits import Limits
from perceptron_spec.synth.mapping.conversion import claim_graph
from perceptron_spec.synth.mapping.mapper import Mapper
from perceptron_spec.synth.netlist import Netlist
from perceptron_spec.synth.output_encoding import OutputEncoding
from perceptron_spec.synth.search import NetworkSearch
from perceptron_spec.synth.source import SynthSource
from perceptron_spec.synth.starts import Starts
from perceptron_spec.synth.work_budget import WorkBudget
from perceptron_spec.verify import vacuity
from perceptron_spec.verify.verifier import verify

MOST_ROWS = 2**18
_FEW_ROWS = 128


class Job:
    def __init__(self, source: SynthSource, single: bool) -> None:
        self.source, self.claims = source, source.definition.claims
        self.goal = Goal(source.definition.network, source.definition.claims)
        self.network, self.work_budget = self.goal.network, WorkBudget()
        _check_provable(self.goal)
        if len(source.data.get("truth_table", "")) > limits.YAML_BYTES:
            raise limits.too_large("a spec that holds this table", limits.YAML_BYTES // 2**20, "MB", "use fewer rows")
        examples = every_target(self.goal, MOST_ROWS)
        if self.claims.robust:
            remedy = "remove it, or wire a network with 'weights: learn' and use pspec train"
            raise error("bad-value", "synth does not build for 'robust'", remedy, self.claims.robust.location)
        self.is_data = self.claims.min_accuracy < 1 or count_rows(self.network.inputs) is None
        if examples is None and self.is_data:
            problem = "this table's wildcards stand for too many rows to list"
            raise error("not-synthesizable", problem, "list each row on its own", self.claims.location)
        self.examples = _by_vote(examples) if examples and self.claims.min_accuracy < 1 else examples
        self.netlist = Netlist(len(self.network.input_names))
        self.arithmetic = StepArithmetic(self.netlist, self.network.input_domains)
        self.encoding = OutputEncoding(self.goal, self.examples, self.arithmetic)
        self.indicators = self.encoding.indicators
        self.denominator = math.lcm(*{domain.scale for domain in self.network.input_domains})
        if self.examples:
            self.denominator = self.examples.inputs.denominator
        self.limits = Limits.of(self.claims)
        self.writer = SpecWriter(source, self.encoding, self.denominator, 1 if single else self.limits.depth)
        self._starts = Starts(self.encoding, self.is_data)
        self.best = BestNetwork(self.netlist, self._starts.first(self.work_budget))
        self.candidates = Candidates(self.netlist, self.limits, self.encoding.summed, self.encoding.has_sums)
        self.is_own_right = False
        """Whether the source has a network that is known to meet its claims."""

    def offer_as_written(self) -> list[list[int]]:
        found = self._starts.as_written(self.best.outputs)
        for gates in found:
            self.best.offer_and_mix(gates)
        return found

    def _from_own_network(self) -> list[list[int]]:
        network = self.source.definition.network
        if self.claims.equal_to is network:
            self.is_own_right = True
        elif self.source.has_network:
            with time_limit(seconds_left() / 4):
                self.is_own_right = verify(network, self.claims._replace(budgets=())).ok
            if self.is_own_right:
                return self._starts.from_network()
        return []

    def search(self, examples: TargetRows, best: BestNetwork) -> NetworkSearch:
        targets = [indicator.target(examples) for indicator in self.indicators]
        return NetworkSearch(
            GateValues(self.netlist, examples.inputs, self.work_budget), targets, self.encoding.bipolar, best
        )

    def improve(self) -> None:
        """Only the choice of what to keep depends on the limits, until the mapper climbs to them."""
        starts = [*self.offer_as_written(), *self._from_own_network()]
        for gates in starts:
            self.best.offer(gates)
            self.candidates.offer(gates)
        has_good_start = all(indicator.start is not None for indicator in self.indicators)
        mapper, primes = (
            Mapper(self.arithmetic, self.candidates, self.work_budget),
            cache(self._starts.from_prime_cubes),
        )
        if self.examples and self.indicators:
            if self.limits.depth == math.inf and not self.candidates.chosen[1]:
                with suppress(GraphTooLarge):
                    mapper.sketch([*starts, *primes()], claim_graph(self.goal, self.encoding))
            self.search(self.examples, self.best).run(has_good_start)
        self.candidates.offer(self.best.outputs)
        if not self.candidates.has_fewer_than(self.best.least + 1) or self.encoding.summed:
            starts += [self.best.outputs, *primes()]
            is_searched = self.examples is not None and not (has_good_start or self.is_own_right)
            with suppress(GraphTooLarge):
                mapper.run(starts, self._flat(), claim_graph(self.goal, self.encoding), self.best.least, is_searched)
        mapper.tidy()

    def _flat(self) -> list[list[int]]:
        """A network of depth 2, where one is wanted or is quick to find."""
        if not (self.examples and self.indicators):
            return []
        if self.limits.depth == math.inf and len(self.examples.cares) > _FEW_ROWS:
            return []
        flat = BestNetwork(self.netlist, self.best.outputs, deepest=2)
        try:
            self.search(self.examples, flat).run_flat()
        finally:
            self.candidates.offer(flat.outputs)
        return [flat.outputs]

    def document(self, ended: bool) -> dict[str, Any]:
        """The best network so far. `ended` says whether the search had the time that it wanted."""
        self.candidates.offer(self.best.outputs)
        gates, fits = self.candidates.chosen
        data = self.writer.document(gates, self.claims.most("weight") if fits else None)
        size = len(data["units"])
        is_proved = size == self.best.least and self.encoding.are_gates and self.claims.min_accuracy == 1
        if data["units"].keys() == {readout.name for readout in self.encoding.readouts}:
            verdict = "the least possible" if size == 1 else "one for each output, which is the least possible"
        elif is_proved and not isinstance(data["outputs"], dict):
            verdict = "which is the least possible for threshold units"
        else:
            verdict = "not known to be the least" if ended else "not known to be the least: the time ran out"
        sentences = [f"Synthesized with {counted(size, 'unit')}, {verdict}."]
        if 0 < size == len(gates) and self.encoding.are_gates and all(map(self.reads_only_inputs, gates)):
            is_lightest = self.best.lightest.issuperset(gates) and self.claims.min_accuracy == 1
            sentences.append(
                f"The weights {'have' if is_lightest else 'are not known to have'} the least sum of magnitudes."
            )
        return data | {"description": " ".join(sentences)}

    def reads_only_inputs(self, gate: int) -> bool:
        return self.netlist.cone([gate]) == [gate]


def _check_provable(goal: Goal) -> None:
    """Refuse now, with the user's own lines, whatever `verify` would refuse or could never prove."""
    vacuity.require_claims(goal)
    if goal.rows_total is not None:
        vacuity.require_defined(goal, "auto")
        vacuity.require_something_allowed(goal, "auto")
        vacuity.require_every_row(goal, "auto")
    elif goal.checks or not goal.table_is_points:
        problem = "synth builds networks for finitely many rows, and this claim is about a real input's every value"
        remedy = "give the inputs finite domains, or claim only rows that a table lists"
        raise error("real-inputs", problem, remedy, goal.claims.location)


def _by_vote(examples: TargetRows) -> TargetRows:
    """Each distinct input once, with the outputs that the data gives it most often."""
    inputs = fingerprints(examples.inputs.numerators).tolist()
    outputs = fingerprints(np.column_stack([examples.outputs.numerators, examples.cares])).tolist()
    pairs = list(zip(inputs, outputs, strict=True))
    votes = Counter(pairs)
    winners = {inputs[row]: row for row in sorted(range(len(pairs)), key=lambda row: votes[pairs[row]])}
    rows = np.array(sorted(winners.values()), dtype=np.intp)
    return TargetRows(examples.inputs.take(rows), examples.outputs.take(rows), examples.cares[rows])
