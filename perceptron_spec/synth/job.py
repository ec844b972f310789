"""One synthesis: a first network that needs no search, the search, and the spec that results."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import seconds_left, time_limit
from perceptron_spec.base.diagnostics import counted, error
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.targets import TargetRows, every_target
from perceptron_spec.model.budget import breaches
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.ports import count_rows
from perceptron_spec.model.table import GIVEN
from perceptron_spec.separability.separation import fingerprints
from perceptron_spec.synth.arithmetic import StepArithmetic
from perceptron_spec.synth.best import BestNetwork
from perceptron_spec.synth.candidates import Candidates
from perceptron_spec.synth.document import SpecWriter
from perceptron_spec.synth.from_cubes import Cube, CubeBuilder, prime_cubes, table_cubes
from perceptron_spec.synth.gate_values import GateValues
from perceptron_spec.synth.input_reduction import needed_columns
from perceptron_spec.synth.limits import Limits
from perceptron_spec.synth.mapping.conversion import claim_graph
from perceptron_spec.synth.mapping.mapper import Mapper
from perceptron_spec.synth.netlist import Netlist
from perceptron_spec.synth.output_encoding import Indicator, OutputEncoding
from perceptron_spec.synth.search import NetworkSearch
from perceptron_spec.synth.source import SynthSource
from perceptron_spec.synth.staircase import staircase
from perceptron_spec.synth.work_budget import WorkBudget
from perceptron_spec.verify import vacuity
from perceptron_spec.verify.verifier import verify

MOST_ROWS = 2**18
_MOST_FACTORED_ROWS = 5000
_FEW_ROWS = 128

_Matching = Callable[[CubeBuilder, list[Cube]], LinearForm]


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
        self._cubes = self.claims.table and CubeBuilder(self.arithmetic, self.claims.table.inputs.denominator)
        self.denominator = math.lcm(*{domain.scale for domain in self.network.input_domains})
        if self.examples:
            self.denominator = self.examples.inputs.denominator
        self.limits, summed = Limits.of(self.claims), self.encoding.summed
        self.writer = SpecWriter(source, self.encoding, self.denominator, 1 if single else self.limits.depth)
        self.best = BestNetwork(self.netlist, self._first_gates())
        self.candidates = Candidates(
            self.netlist,
            self.limits,
            summed,
            bool(summed) or any(r.indicators and not r.activation.is_threshold for r in self.encoding.readouts),
        )
        self._is_own_right = False

    def _first_gates(self) -> list[int]:
        if self.examples is None:
            return self._as_written(CubeBuilder.two_level)
        gate_values, gates = GateValues(self.netlist, self.examples.inputs, self.work_budget), []
        for indicator in self.indicators:
            task = gate_values.task(indicator.target(self.examples), gate_values.inputs)
            gates.append(staircase(task.keeping(needed_columns(task, self.work_budget)).distinct(), self.netlist))
        return gates

    def _as_written(self, matching: _Matching) -> list[int]:
        """Gates that follow `expect`, or else the table's own rows."""
        return [self._from_rows(each, matching) if each.start is None else each.start for each in self.indicators]

    def _from_rows(self, indicator: Indicator, matching: _Matching) -> int:
        table = self.claims.table
        assert table is not None and self._cubes is not None
        given = table.says[:, indicator.output] == GIVEN
        fires = indicator.fires_on(table.outputs)
        if table.unlisted in indicator.values:
            return self.arithmetic.gate(1 - matching(self._cubes, table_cubes(table, given & ~fires)))
        return self.arithmetic.gate(matching(self._cubes, table_cubes(table, given & fires)))

    def offer_as_written(self) -> list[list[int]]:
        """Gives the networks that follow the claims' own structure."""
        table, pairs = self.claims.table, list(zip(self.indicators, self.best.outputs, strict=True))
        has_cubes = table is not None and table.wild is not None and table.row_count <= _MOST_FACTORED_ROWS
        if self.examples is None or (has_cubes and not self.is_data and not self.goal.expectations):
            found = [self._as_written(CubeBuilder.two_level), self._as_written(CubeBuilder.factored)]
        else:
            found = [[gate if indicator.start is None else indicator.start for indicator, gate in pairs]]
        for gates in found:
            self.best.offer_and_mix(gates)
        return found

    def _from_prime_cubes(self) -> list[list[int]]:
        """A table of single rows has no structure to follow, so it is given some."""
        if self.examples is None or all(each.start is not None for each in self.indicators):
            return []
        covers = [
            prime_cubes(self.examples.inputs, each.target(self.examples), self.arithmetic) for each in self.indicators
        ]
        if None in covers:
            return []
        builder = CubeBuilder(self.arithmetic, self.examples.inputs.denominator)
        ways = builder.two_level, builder.factored
        return [[self.arithmetic.gate(way(cubes)) for cubes in covers if cubes is not None] for way in ways]

    def _from_own_network(self) -> list[list[int]]:
        """The source's units, if they do what it claims."""
        network = self.source.definition.network
        if not self.source.has_network or self.goal.rows_total is None:
            return []
        if self.claims.equal_to is not network:
            with time_limit(seconds_left() / 4):
                if not verify(network, self.claims._replace(budgets=())).ok:
                    return []
        self._is_own_right = True
        if self.claims.equal_to is network or not self.encoding.are_gates:
            return []
        forms = (self.encoding.builder.signal(network.output_signals[each.output]) for each in self.indicators)
        return [[self.arithmetic.gate(self.arithmetic.positive(form)) for form in forms]]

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
        if self.examples and self.indicators:
            self.search(self.examples, self.best).run(has_good_start)
        self.candidates.offer(self.best.outputs)
        mapper = Mapper(self.arithmetic, self.candidates, self.work_budget)
        if not self.candidates.has_fewer_than(self.best.least + 1) or self.encoding.summed:
            starts += [self.best.outputs, *self._from_prime_cubes()]
            is_searched = self.examples is not None and not (has_good_start or self._is_own_right)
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
        size, own = len(data["units"]), self.source.definition.network
        if (
            self._is_own_right
            and self.source.is_whole
            and (own.units.size < size or not fits)
            and not any(breaches(own, self.claims.budgets))
        ):
            description = f"Kept the source's own {counted(own.units.size, 'unit')}, since no fewer were found."
            return data | self.source.own_units | {"description": description}
        is_proved = size == self.best.least and self.encoding.are_gates and self.claims.min_accuracy == 1
        if size == len(self.encoding.readouts) and data["units"].keys() == {
            each.name for each in self.encoding.readouts
        }:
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
