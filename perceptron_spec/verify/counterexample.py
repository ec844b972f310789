"""A wrong row, explained from the reference evaluator alone."""

from collections.abc import Sequence

from perceptron_spec.base.diagnostics import InternalError, Location, counted, listing
from perceptron_spec.base.numbers import Number, short_number, size_of
from perceptron_spec.claims.evaluation import Replay
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.requirements import listed_on, unmet
from perceptron_spec.model.ports import Grid, Port, PortValue, Row, format_row, pack_row, spans
from perceptron_spec.model.result import Counterexample, Remark
from perceptron_spec.model.table import Table
from perceptron_spec.verify.sums import sums_behind

_MOST_SUMS = 8


def counterexample(goal: Goal, row: Row, table: Table | None, with_checks: bool = True) -> Counterexample:
    """`table` is the goal's, or only the one row of it that is meant."""
    network, replay = goal.network, Replay(goal.network, row)
    goal.require_defined_at(row)
    failures = _Failures(goal, replay)
    failures.add_domains()
    # The other claims take the outputs to be within their domains.
    if not failures.remarks:
        failures.add_table(table)
        if with_checks:
            failures.add_checks()
    inputs = pack_row(network.inputs, row)
    if not (replay([goal.allowed])[0] and failures.remarks):
        raise InternalError(f"the counterexample {format_row(inputs)} does not replay on the reference evaluator")
    outputs = [replay.evaluation.values[signal] for signal in network.output_signals]
    actual = failures.actual or pack_row(network.outputs, outputs)
    sums, has_more = sums_behind(network, failures.blamed, replay.evaluation, _MOST_SUMS)
    grids = {port.name: port.grid(row[span]) for port, span in spans(network.inputs) if port.is_grid}
    found = inputs, failures.expected, actual, row, tuple(failures.remarks), sums, tuple(outputs)
    return Counterexample(*found, grids=grids, has_more_sums=has_more)


class _Failures:
    def __init__(self, goal: Goal, replay: Replay) -> None:
        self.goal, self.replay, self.values = goal, replay, replay.evaluation.values
        self.expected: dict[str, PortValue] = {}
        self.actual: dict[str, PortValue] = {}
        self.remarks: list[Remark] = []
        self.blamed: list[int] = []

    def add_domains(self) -> None:
        goal, checks = self.goal, self.goal.domain_checks
        for (_, output, source), holds in zip(checks, self.replay([check.holds for check in checks]), strict=True):
            if not holds:
                signal = goal.network.output_signals[output]
                text = f"{goal.output_names[output]} is {short_number(self.values[signal])}"
                domain = f"{source.domain} (unless 'domain' gives it another)" if source.is_default else source.domain
                self.remarks.append(Remark(f"{text}, but its domain is {domain}", source.location))
                self.blamed.append(signal)

    def add_table(self, table: Table | None) -> None:
        """An element that the table leaves free counts as wanted the way it is."""
        listed, signals = listed_on(table, self.replay.row), self.goal.network.output_signals
        missed = unmet(self.goal, self.replay, listed)
        for port, span in spans(self.goal.network.outputs):
            outputs = range(span.start, span.stop)
            if first := next(filter(None, map(missed.get, outputs)), None):
                wanted = [listed[each].value if each in listed else self.values[signals[each]] for each in outputs]
                self._add_difference(port, signals[span], wanted, first.location)

    def add_checks(self) -> None:
        checks = self.goal.checks
        for check, holds in zip(checks, self.replay([check.holds for check in checks]), strict=True):
            if holds:
                continue
            if check.port:
                wanted = self.replay.values(check.expected)
                self._add_difference(check.port, check.signals, wanted, check.source.location)
            else:
                text = check.source.when_false or f"{' '.join(check.source.text.split())} is false"
                self.remarks.append(Remark(text, check.source.location))
                self.blamed += check.signals

    def _add_difference(self, port: Port, signals: Sequence[int], wanted: Sequence[Number], at: Location) -> None:
        found = [self.values[signal] for signal in signals]
        value = port.pack(wanted) if len(wanted) == port.width else wanted[0]
        self.expected.setdefault(port.name, value)
        self.actual[port.name] = port.pack(found)
        tolerances = [self.goal.tolerances[self.goal.output_index[name]] for name in port.elements]
        wrong = _wrong_elements(found, wanted, tolerances)
        shown = (port.shown(found), port.shown(wanted)) if len(wanted) == port.width else (port.pack(found), value)
        text = f"{port.name} is {_short_value(shown[0])}, expected {_short_value(shown[1])}"
        if port.is_word and overflows(port, wanted):
            text += f", which does not fit {counted(port.width, 'bit')}"
        elif wrong and port.width > 1:
            text += f" (wrong: {listing((port.elements[index] for index in wrong), 4)})"
        self.remarks.append(Remark(text, at))
        self.blamed += [signals[index] for index in wrong] or signals[-1:]


def overflows(port: Port, wanted: Sequence[Number]) -> bool:
    """Whether one number is wanted of the port's bits, and they cannot hold it even as two's complement."""
    least = -(1 << port.width >> 1) if port.is_word else 0
    return len(wanted) == 1 and not least <= wanted[0] < 1 << port.width


def _wrong_elements(found: list[Number], wanted: Sequence[Number], tolerances: list[Number]) -> list[int]:
    """Past the tolerance where any element is, since `expect` allows none and a table may."""
    if len(wanted) != len(found):
        wanted = [wanted[0] // (1 << bit) % 2 for bit in range(len(found))]
    gaps = [size_of(have - want) for have, want in zip(found, wanted, strict=True)]
    differing = [index for index, gap in enumerate(gaps) if gap]
    return [index for index in differing if gaps[index] > tolerances[index]] or differing


def _short_value(value: Number | Sequence[Number] | Grid) -> str:
    return short_number(value) if isinstance(value, Number) else f"[{','.join(map(_short_value, value))}]"
