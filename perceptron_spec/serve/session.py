"""What the page shows, and what each of its controls does to that."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from perceptron_spec.base.diagnostics import Problem, quoted
from perceptron_spec.base.numbers import Number, parse_number
from perceptron_spec.engines.inputs import bad_input, one_row
from perceptron_spec.loader.dump import to_yaml
from perceptron_spec.loader.load import load_text
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.result import Result
from perceptron_spec.render.plot import default_value
from perceptron_spec.runner.check import guarded
from perceptron_spec.serve.editing import EditableSpec, EditableUnit, Numbers, is_small
from perceptron_spec.serve.rule import RuleStepper, learners_of
from perceptron_spec.serve.scales import Scale
from perceptron_spec.serve.watching import WatchedSpec

CHANGED_PATH = "<the changed spec>"
_MOST_PARAMS = 32
_PROBE_SECONDS, _RULE_SECONDS = 0.2, 3.0


class Event(NamedTuple):
    action: str
    target: str = ""
    value: str = ""


RESET = Event("reset")


class Session:
    """Its first event must be RESET, which loads the file."""

    def __init__(self, source: WatchedSpec) -> None:
        self.source = source
        self.written: Definition | None = None
        """The file as it last loaded, at the params that were chosen."""
        self.load_failure: Result | None = None
        self.units: dict[str, EditableUnit] = {}
        """Empty unless the network is small."""
        self.moved_units: dict[str, Numbers] = {}
        self.moved_params: dict[str, Number] = {}
        self.unit_scales: dict[str, Scale] = {}
        self.param_scales: dict[str, Scale] = {}
        self.inputs: dict[str, Number] = {}
        """By the name of each flat input."""
        self.axes: list[str] = []
        self.rate: Number = 1
        self.learners: dict[str, bool] = {}
        self.run: RuleStepper | None = None
        self.why_no_rule = ""
        self.enlarged = ""
        self.notice = ""
        """Why the latest event was refused."""
        self._editable: EditableSpec | None = None
        self._changed: tuple[dict[str, Numbers], Definition | Result] | None = None
        self._has_new_params = False

    @property
    def is_changed(self) -> bool:
        return bool(self.moved_units or self.moved_params)

    def numbers(self, name: str) -> Numbers:
        return self.moved_units.get(name, self.units[name].numbers)

    def current(self) -> Definition | Result:
        """The spec as the controls have it, or the result that says why there is none.

        New numbers are written into the spec's text, and that is loaded, so the verdict is that of the download.
        """
        self._catch_up_with_params()
        if self.load_failure is not None:
            return self.load_failure
        assert self.written is not None
        changed = {name: unit.numbers for name, unit in self.units.items() if unit.learns} | self.moved_units
        if not changed:
            return self.written
        if self._changed is None or self._changed[0] != changed:
            assert self._editable is not None
            text = to_yaml(self._editable.data(changed))
            loaded = guarded(CHANGED_PATH, self.source.timeout, lambda: load_text(text, shown=CHANGED_PATH))
            self._changed = changed, loaded
        return self._changed[1]

    def _follow_file(self) -> None:
        """What is saved takes the place of whatever the sliders changed."""
        self.moved_params, self.param_scales = {}, {}
        self._load()

    def _param_scale(self, name: str, value: Number) -> Scale:
        """A param counts something if the spec will not load with a fraction there."""
        is_count = value.denominator == 1 and isinstance(
            self.source.trial({name: value + Fraction(1, 2)}, _PROBE_SECONDS), Result
        )
        return Scale.counting(value) if is_count else Scale.around([value])

    def _catch_up_with_params(self) -> None:
        """A drag passes many values, and only the last is worth a load."""
        if self._has_new_params:
            self._load()

    def _load(self) -> None:
        loaded = self.source.load(self.moved_params)
        self.moved_units, self._changed, self._has_new_params = {}, None, False
        if isinstance(loaded, Result):
            self.load_failure = loaded
            return
        self.written, self.load_failure, network = loaded, None, loaded.network
        for name, value in list(loaded.claims.params.items())[:_MOST_PARAMS]:
            self.param_scales[name] = (self.param_scales.get(name) or self._param_scale(name, value)).holding(value)
        self._editable = EditableSpec(loaded) if loaded.has_units and is_small(network) else None
        self.units = self._editable.units if self._editable else {}
        self.unit_scales = {name: Scale.around(unit.numbers) for name, unit in self.units.items()}
        before, self.inputs = self.inputs, {}
        for index, (name, domain) in enumerate(zip(network.input_names, network.input_domains, strict=True)):
            is_kept = name in before and domain.holds(before[name])
            self.inputs[name] = before[name] if is_kept else default_value(loaded, index)
        if len(self.axes) < 2 or not self.inputs.keys() >= set(self.axes):
            self.axes = network.input_names[:2]
        self.learners, self.run, self.why_no_rule = learners_of(loaded) if self.units else {}, None, ""
        if self.units and isinstance(trial := self._new_run(), Result):
            self.why_no_rule = trial.summary

    def handle(self, event: Event) -> None:
        """An event for a control that has gone, since the file was saved, does nothing."""
        actions: dict[str, Callable[[str, str], None]] = {
            "weight": self._set_weight,
            "input": self._set_input,
            "toggle": self._toggle_input,
            "axis": self._set_axis,
            "rule": self._step_rule,
            "rate": self._set_rate,
        }
        self.notice = ""
        try:
            if event.action == RESET.action:
                self._follow_file()
            elif event.action == "enlarge":
                self.enlarged = "" if self.enlarged == event.target else event.target
            elif event.action == "param":
                self._set_param(event.target, event.value)
            elif event.action in actions:
                self._catch_up_with_params()
                if self.load_failure is None:
                    actions[event.action](event.target, event.value)
        except Problem as problem:
            self.notice = str(problem)

    def _set_param(self, name: str, text: str) -> None:
        if name in self.param_scales:
            value = self.moved_params[name] = _number(text)
            self.param_scales[name], self._has_new_params = self.param_scales[name].holding(value), True

    def _set_weight(self, target: str, text: str) -> None:
        """`target` is the unit's name and a position among its numbers, as in `y 2`."""
        name, _, position = target.rpartition(" ")
        if name in self.units:
            numbers = enumerate(self.numbers(name))
            self._move(name, tuple(_number(text) if str(index) == position else old for index, old in numbers))
            self.run = None

    def _move(self, name: str, numbers: Numbers) -> None:
        self.moved_units[name] = numbers
        if numbers == self.units[name].numbers:
            del self.moved_units[name]
        for number in numbers:
            self.unit_scales[name] = self.unit_scales[name].holding(number)

    def _set_input(self, name: str, text: str) -> None:
        """`name` is that of a flat input or of a bus."""
        assert self.written is not None
        network = self.written.network
        elements = next((port.elements for port in network.inputs if port.name == name), (name,))
        others = {other: value for other, value in self.inputs.items() if other not in elements}
        try:
            self.inputs = dict(zip(network.input_names, one_row(network, others | {name: text}), strict=True))
        except ValueError as failure:
            refusal = bad_input(failure)
            self.notice = str(refusal) if isinstance(failure.__cause__, Problem) else refusal.problem

    def _toggle_input(self, name: str, _: str) -> None:
        assert self.written is not None
        network = self.written.network
        domain = dict(zip(network.input_names, network.input_domains, strict=True)).get(name)
        if domain is not None and not domain.is_real:
            self.inputs[name] = domain.value(-1 if self.inputs[name] == domain.value(0) else 0)

    def _set_axis(self, which: str, name: str) -> None:
        """To choose the input that the other axis has swaps the two."""
        if name in self.inputs and len(self.axes) == 2:
            own = int(which == "up")
            if self.axes[1 - own] == name:
                self.axes[1 - own] = self.axes[own]
            self.axes[own] = name

    def _set_rate(self, _: str, text: str) -> None:
        if (rate := _number(text)) <= 0:
            raise Problem("bad-value", "the rate must be above 0", "write one such as 1 or 0.1")
        self.rate, self.run = rate, None

    def _new_run(self) -> RuleStepper | Result:
        current = self.current()
        if isinstance(current, Result):
            return current
        return guarded(current.path, _RULE_SECONDS, lambda: RuleStepper(current, self.learners, self.rate))

    def _step_rule(self, how: str, _: str) -> None:
        if not self.learners or self.why_no_rule:
            return
        if how == "zero":
            for name, learns_bias in self.learners.items():
                *weights, bias = self.numbers(name)
                self._move(name, (*[0] * len(weights), 0 if learns_bias else bias))
            self.run = None
            return
        run = self.run or self._new_run()
        if isinstance(run, Result):
            self.notice = f"The perceptron rule cannot run here: {run.summary}."
            return
        self.run = run
        {"back": run.back, "epoch": run.finish_epoch}.get(how, run.forward)()
        for signal, unit in (run.taken[-1].units if run.taken else run.start).items():
            name = run.network.name(signal)
            self._move(name, self.units[name].numbers_of(unit, run.network))
        if run.taken:
            self.inputs = dict(zip(run.network.input_names, run.taken[-1].inputs, strict=True))


def _number(text: str) -> Number:
    number = parse_number(text)
    if number is None:
        raise Problem("not-a-number", f"{quoted(text)} is not a number", "write one such as -0.5, 2 or 1/3")
    return number
