"""Collecting the History of a run."""

from collections.abc import Iterable, Mapping

import numpy as np

from perceptron_spec.base.numbers import Number, format_number
from perceptron_spec.claims.targets import TargetRows
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.ports import element_names
from perceptron_spec.model.units import Unit
from perceptron_spec.training.history import Boundary, BoundaryHistory, History, Method
from perceptron_spec.training.surrogate_builder import as_float

_MOST_LINES, _MOST_CLASSES = 50, 10


class Recorder:
    def __init__(self, definition: Definition, learners: Iterable[int]) -> None:
        self._name, self._network = definition.name, definition.network
        self.method: Method = "perceptron rule"
        self.errors: list[int] = []
        self._restarts: list[int] = []
        self._lines: list[Boundary] = []
        first, *others = learners
        self._has_thresholds = all(map(self._network.has_threshold, (first, *others)))
        inputs = list(self._network.input_signals)
        is_line = len(inputs) == 2 and not others and sorted(self._network.unit(first).sources) == inputs
        self.line_unit = first if is_line and self._network.activation(first).is_threshold else None
        """The one unit that learns, if it draws a line across two inputs."""

    def restart(self, method: Method) -> None:
        self.method = method
        if self.errors:
            self._restarts.append(len(self.errors))

    def line(
        self, weights: Iterable[float], bias: float, epoch: int | None = None, mistake: Iterable[Number] = ()
    ) -> None:
        """The weights are in the order of the unit's sources."""
        assert self.line_unit is not None
        (_, across), (_, up) = sorted(zip(self._network.unit(self.line_unit).sources, weights, strict=True))
        epoch, point = len(self.errors) - 1 if epoch is None else epoch, tuple(map(as_float, mistake))
        line = Boundary(epoch, (float(across), float(up)), bias, point, len(self._lines))
        if not self._lines or (line.weights, bias) != (self._lines[-1].weights, self._lines[-1].bias):
            self._lines.append(line)

    def units(self, units: Mapping[int, Unit], epoch: int | None = None, mistake: Iterable[Number] = ()) -> None:
        if self.line_unit and self.line_unit in units:
            unit = units[self.line_unit]
            self.line(map(as_float, unit.weights), as_float(unit.bias), epoch, mistake)

    def history(self, examples: TargetRows) -> History:
        rows, plane = len(examples.cares), self._plane(examples)
        return History(
            self._name, self.method, rows, tuple(self.errors), tuple(self._restarts), plane, self._has_thresholds
        )

    def _plane(self, examples: TargetRows) -> BoundaryHistory | None:
        if len(self._network.input_names) != 2:
            return None
        rows = np.flatnonzero(examples.cares.all(axis=1))
        _, firsts, classes = np.unique(examples.outputs.floats()[rows], axis=0, return_index=True, return_inverse=True)
        if not 2 <= len(firsts) <= _MOST_CLASSES:
            return None
        outputs = element_names(self._network.output_layout)
        names = tuple(
            " ".join(f"{name}={format_number(value)}" for name, value in zip(outputs, cells, strict=True))
            for cells in map(examples.outputs.row, rows[firsts])
        )
        picked = np.linspace(0, len(self._lines) - 1, min(len(self._lines), _MOST_LINES)).round().astype(int)
        across, up = self._network.input_names
        lines = tuple(self._lines[index] for index in picked)
        fires_at_zero = self.line_unit is not None and self._network.activation(self.line_unit).fires_at_zero
        return BoundaryHistory(
            (across, up), examples.inputs.floats()[rows], classes.ravel(), names, lines, fires_at_zero
        )
