"""The network being linted: which units are the user's, which matter, and which inputs count."""

import re
from collections.abc import Iterable
from functools import cache, cached_property, reduce
from operator import or_

from perceptron_spec.base import files
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Location
from perceptron_spec.base.numbers import Number
from perceptron_spec.claims.goal import Goal
from perceptron_spec.expr import build
from perceptron_spec.lint.unit_sums import UnitSums
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.network import Network, Part
from perceptron_spec.model.ports import Row, count_rows, format_row, pack_row
from perceptron_spec.model.units import FIRST_INPUT

_LONGEST_ROW = 200


class LintContext:
    def __init__(self, network: Network, claims: Claims) -> None:
        self.network, self.claims = network, claims
        self.goal = Goal(network, claims)
        self.rows_total = count_rows(network.inputs)
        """None if some input is real."""
        self.sums = UnitSums(network)
        self.own = {
            signal
            for part in network.names.parts
            if part.kind in ("unit", "layer") and not is_helper(part)
            for signal in network.part_signals(part)
        }
        """The units written in this file. Helpers, and those of a used spec or inside an argmax, are not."""
        self.is_inside_argmax = cache(network.is_inside_argmax)
        self.observed = {*network.output_signals, *(signal for check in self.goal.checks for signal in check.signals)}
        """The outputs, and the signals that a property reads."""
        self.constants: dict[int, Number] = {}
        """The units proved so far to have one value."""
        self.idle_inputs: set[int] = set()
        self.allowed_row: Row | None = None
        self.is_assumed = self.goal.allowed.constant != 1
        self.on_every_input = "on every input that 'assume' allows" if self.is_assumed else "on every input"

    @cached_property
    def live(self) -> list[int]:
        """The units that an output or a property depends on, ascending."""
        return [signal for signal in sorted(self.reaching(self.observed)) if signal >= self.network.first_unit]

    def reaching(self, signals: Iterable[int], stops: frozenset[int] = frozenset()) -> set[int]:
        """These signals and all that feed them by weights other than 0, not going back through `stops`."""
        found = set(signals)
        for signal in reversed(self.network.unit_signals):
            if signal in found and signal not in stops:
                check_deadline()
                sources, weights, _, _ = self.sums.whole(signal)
                found.update(source for source, weight in zip(sources, weights, strict=True) if weight)
        return found

    def reads_real(self, signal: int) -> bool:
        """Whether a unit's sum varies continuously. A threshold between it and a real input stops that."""
        return bool(self.network.integers.reads_real[signal - self.network.first_unit])

    @cached_property
    def real_bounds(self) -> dict[int, Interval]:
        """On the live signals whose values are real, and on all that feed them."""
        return self.network.exact_bounds(signal for signal in self.live if self.network.integers.real[signal])

    @property
    def has_constant_outputs(self) -> bool:
        """If every output is constant, that is the finding, and not that each input is idle."""
        return all(signal < FIRST_INPUT or signal in self.constants for signal in self.network.output_signals)

    def location(self, signal: int) -> Location:
        """Where a unit is written or, if that is in the library, the entry that uses it."""
        network = self.network
        while True:
            part, signal = network.part(signal)
            if not part.used or is_library(part.used):
                return part.location
            network = part.used

    def allowed_and(self, *truths: Formula) -> Formula:
        return build.all_of([self.goal.allowed, *truths])

    def row_text(self, row: Row, signal: int) -> str:
        """The inputs in the row that this unit depends on."""
        ports = enumerate(pack_row(self.network.inputs, row).items())
        text = format_row({name: value for index, (name, value) in ports if self._ports_behind[signal] >> index & 1})
        return (text if len(text) <= _LONGEST_ROW else f"{text[: _LONGEST_ROW // 2]}...") or "every input"

    @cached_property
    def _ports_behind(self) -> list[int]:
        """For each signal, a bit for each input port that feeds it."""
        masks = [0] * FIRST_INPUT
        for index, port in enumerate(self.network.inputs):
            masks += [1 << index] * port.width
        for signal in self.network.unit_signals:
            masks.append(reduce(or_, (masks[source] for source in self.sums.whole(signal).sources), 0))
        return masks


def is_helper(part: Part) -> bool:
    """The importer gives these names to units that only spell out an operator."""
    return re.fullmatch(r"_layer\d+", part.base) is not None


def is_library(network: Network) -> bool:
    return network.origin.path.startswith(files.LIBRARY_PREFIX)
