"""One synthesis: a first network that needs no search, the search, and the spec that results."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import counted, error
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.targets import TargetRows, every_target
from perceptron_spec.model.exact import Array
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.ports import count_rows
from perceptron_spec.model.table import GIVEN
from perceptron_spec.separability.separation import fingerprints
from perceptron_spec.synth.arithmetic import StepArithmetic
from perceptron_spec.synth.best import BestNetwork
from perceptron_spec.synth.document import SpecWriter
from perceptron_spec.synth.from_cubes import CubeBuilder
from perceptron_spec.synth.gate_values import GateValues
from perceptron_spec.synth.input_reduction import needed_columns
from perceptron_spec.synth.netlist import Netlist
from perceptron_spec.synth.output_encoding import Indicator, OutputEncoding
from perceptron_spec.synth.output_groups import improve_groups
from perceptron_spec.synth.search import NetworkSearch
from perceptron_spec.synth.source import SynthSource
from perceptron_spec.synth.staircase import staircase
from perceptron_spec.synth.work_budget import WorkBudget
from perceptron_spec.verify import vacuity

MOST_ROWS = 2**18
_MOST_FACTORED_ROWS = 5000


class Job:
    def __init__(self, source: SynthSource) -> None:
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
        self._cubes = self.claims.table and CubeBuilder(self.arithmetic, self.claims.table)
        self.denominator = math.lcm(*{domain.scale for domain in self.network.input_domains})
        if self.examples:
            self.denominator = self.examples.inputs.denominator
        self.writer = SpecWriter(source, self.netlist, self.encoding.readouts, self.denominator)
        deepest = self.claims.most("depth")
        self.best = BestNetwork(self.netlist, self._first_gates(), math.inf if deepest is None else int(deepest))

    def _first_gates(self) -> list[int]:
        if self.examples is None:
            return self._as_written(CubeBuilder.two_level)
        gate_values, gates = GateValues(self.netlist, self.examples.inputs, self.work_budget), []
        for indicator in self.indicators:
            task = gate_values.task(indicator.target(self.examples), gate_values.inputs)
            gates.append(staircase(task.keeping(needed_columns(task, self.work_budget)).distinct(), self.netlist))
        return gates

    def _as_written(self, matching: Callable[[CubeBuilder, Array], LinearForm]) -> list[int]:
        """Gates that follow `expect`, or else the table's own rows."""
        return [self._from_rows(each, matching) if each.start is None else each.start for each in self.indicators]

    def _from_rows(self, indicator: Indicator, matching: Callable[[CubeBuilder, Array], LinearForm]) -> int:
        table = self.claims.table
        assert table is not None and self._cubes is not None
        given = table.says[:, indicator.output] == GIVEN
        fires = indicator.fires_on(table.outputs)
        if table.unlisted in indicator.values:
            return self.arithmetic.gate(1 - matching(self._cubes, given & ~fires))
        return self.arithmetic.gate(matching(self._cubes, given & fires))

    def _offer_as_written(self) -> None:
        table = self.claims.table
        has_cubes = table is not None and table.wild is not None and table.row_count <= _MOST_FACTORED_ROWS
        if self.examples is None or (has_cubes and not self.is_data and not self.goal.expectations):
            self.best.offer_and_mix(self._as_written(CubeBuilder.two_level))
            self.best.offer_and_mix(self._as_written(CubeBuilder.factored))
        else:
            pairs = zip(self.indicators, self.best.outputs, strict=True)
            self.best.offer_and_mix([gate if indicator.start is None else indicator.start for indicator, gate in pairs])

    def search(self, examples: TargetRows, best: BestNetwork) -> NetworkSearch:
        targets = [indicator.target(examples) for indicator in self.indicators]
        return NetworkSearch(
            GateValues(self.netlist, examples.inputs, self.work_budget), targets, self.encoding.bipolar, best
        )

    def improve(self) -> None:
        self._offer_as_written()
        if self.examples and self.indicators:
            has_good_start = all(indicator.start is not None for indicator in self.indicators)
            self.search(self.examples, self.best).run(has_good_start)
        elif self.examples is None:
            improve_groups(self.netlist, self.network.input_domains, self.best, self.encoding.bipolar, self.work_budget)

    def document(self, ended: bool) -> dict[str, Any]:
        """The best network so far. `ended` says whether the search had the time that it wanted."""
        gates = self.best.outputs
        data = self.writer.document(gates)
        size = len(data["units"])
        is_proved = self.best.is_least and self.encoding.are_gates and self.claims.min_accuracy == 1
        if size == len(self.encoding.readouts):
            verdict = "the least possible" if size == 1 else "one for each output, which is the least possible"
        elif is_proved:
            verdict = "which is the least possible for threshold units"
        else:
            verdict = "not known to be the least" if ended else "not known to be the least: the time ran out"
        sentences = [f"Synthesized with {counted(size, 'unit')}, {verdict}."]
        if 0 < size == len(gates) and self.encoding.are_gates and all(map(self.reads_only_inputs, gates)):
            is_lightest = self.best.lightest.issuperset(gates) and self.claims.min_accuracy == 1
            sentences.append(
                f"The weights {'have' if is_lightest else 'are not known to have'} the least sum of magnitudes."
            )
        return data | {"description": " ".join([*sentences, *self.source.notes])}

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
