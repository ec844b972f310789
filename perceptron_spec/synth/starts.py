"""Networks that need no search. Each is a gate for every indicator."""

from collections.abc import Callable

from perceptron_spec.base.limits import LimitExceeded
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.table import GIVEN
from perceptron_spec.synth.from_cubes import Cube, CubeBuilder, prime_cubes, table_cubes
from perceptron_spec.synth.gate_values import GateValues
from perceptron_spec.synth.input_reduction import needed_columns
from perceptron_spec.synth.output_encoding import Indicator, OutputEncoding
from perceptron_spec.synth.staircase import staircase
from perceptron_spec.synth.work_budget import WorkBudget

_MOST_FACTORED_ROWS = 5000

_Matching = Callable[[CubeBuilder, list[Cube]], LinearForm]
_MATCHINGS = CubeBuilder.two_level, CubeBuilder.factored


class Starts:
    def __init__(self, encoding: OutputEncoding, is_data: bool) -> None:
        self._encoding, self._is_data = encoding, is_data
        self._examples, self._indicators, self._arithmetic = encoding.examples, encoding.indicators, encoding.arithmetic
        self._table = encoding.goal.table
        self._cubes = self._table and CubeBuilder(self._arithmetic, self._table.inputs.denominator)

    def first(self, work_budget: WorkBudget) -> list[int]:
        """The quickest to build."""
        if self._examples is None:
            return self._following(CubeBuilder.two_level)
        netlist = self._arithmetic.netlist
        gate_values, gates = GateValues(netlist, self._examples.inputs, work_budget), []
        for indicator in self._indicators:
            task = gate_values.task(indicator.target(self._examples), gate_values.inputs)
            gates.append(staircase(task.keeping(needed_columns(task, work_budget)).distinct(), netlist))
        return gates

    def as_written(self, otherwise: list[int]) -> list[list[int]]:
        """Those that follow the claims' own structure, with a gate of `otherwise` where they have none."""
        table = self._table
        has_cubes = table is not None and table.wild is not None and table.row_count <= _MOST_FACTORED_ROWS
        if self._examples is None or (has_cubes and not self._is_data and not self._encoding.goal.expectations):
            return list(map(self._following, _MATCHINGS))
        pairs = zip(self._indicators, otherwise, strict=True)
        return [[gate if indicator.start is None else indicator.start for indicator, gate in pairs]]

    def _following(self, matching: _Matching) -> list[int]:
        """Gates that follow `expect` or `equals`, or else the table's own rows."""
        return [self._from_rows(each, matching) if each.start is None else each.start for each in self._indicators]

    def _from_rows(self, indicator: Indicator, matching: _Matching) -> int:
        table = self._table
        assert table is not None and self._cubes is not None
        given = table.says[:, indicator.output] == GIVEN
        fires = indicator.fires_on(table.outputs)
        if table.unlisted in indicator.values:
            return self._arithmetic.gate(1 - matching(self._cubes, table_cubes(table, given & ~fires)))
        return self._arithmetic.gate(matching(self._cubes, table_cubes(table, given & fires)))

    def from_prime_cubes(self) -> list[list[int]]:
        """A table of single rows has no structure for the mapper to follow, so it is given some."""
        examples, arithmetic, covers = self._examples, self._arithmetic, []
        if examples is None or all(each.start is not None for each in self._indicators):
            return []
        for indicator in self._indicators:
            cubes = prime_cubes(examples.inputs, indicator.target(examples), arithmetic)
            if cubes is None or len(cubes) > _MOST_FACTORED_ROWS:
                return []
            covers.append(cubes)
        builder = CubeBuilder(arithmetic, examples.inputs.denominator)
        return [[arithmetic.gate(matching(builder, cubes)) for cubes in covers] for matching in _MATCHINGS]

    def from_network(self) -> list[list[int]]:
        """The source's own units, which must be right."""
        encoding, arithmetic = self._encoding, self._arithmetic
        if not encoding.are_gates or encoding.goal.rows_total is None:
            return []
        signals = (encoding.goal.network.output_signals[each.output] for each in self._indicators)
        try:
            return [[arithmetic.gate(arithmetic.positive(encoding.builder.signal(signal))) for signal in signals]]
        except LimitExceeded:
            return []
