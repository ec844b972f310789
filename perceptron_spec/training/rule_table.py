"""The perceptron rule's steps as the table that a student fills in."""

from collections.abc import Iterator, Sequence

from perceptron_spec.base.numbers import Number, format_number
from perceptron_spec.model.units import Unit
from perceptron_spec.training.history import RuleStep
from perceptron_spec.training.perceptron_rule import PerceptronRule, Step


class RuleTable:
    def __init__(self, rule: PerceptronRule) -> None:
        self._rule, network = rule, rule.network
        self._names = {signal: network.name(signal) for signal in (*rule.sources, *rule.signals)}
        self._sources = [self._names[source] for source in rule.sources]
        self._starts = rule.units()
        self.has_thresholds = all(map(network.has_threshold, rule.signals))

    def rows(self, step: Step) -> Iterator[RuleStep]:
        """One for each unit. Under an argmax, the output is 1 for the class chosen, the target for the right one."""
        rule = self._rule
        inputs = dict(zip(self._sources, rule.points.row(step.row), strict=True))
        for position, (signal, unit) in enumerate(step.units.items()):
            if rule.index is None:
                output, target = step.outputs[position], step.targets[position]
            else:
                output = int(step.outputs[0] == position)
                target = None if step.targets[0] is None else int(step.targets[0] == position)
            name, total = self._names[signal], step.sums[position]
            yield RuleStep(step.epoch, name, inputs, total, output, target, self._weights(unit), unit.bias)

    def heading(self) -> list[str]:
        rule, (name, sign) = self._rule, ("threshold", "-") if self.has_thresholds else ("bias", "+")
        bias = f"{name} {sign}= rate*error" if any(rule.learns_bias) else f"the {name} is fixed"
        return [
            f"the perceptron rule at a rate of {format_number(rule.rate or 1)}; each line ends with the new weights",
            f"sum = w*x {sign} {name}, error = target - output, w += rate*error*x, {bias}",
        ]

    def lines(self, steps: Sequence[RuleStep], with_start: bool = False) -> list[str]:
        """Aligned, under a header."""
        starts = [
            RuleStep(0, self._names[signal], {}, 0, 0, None, self._weights(unit), unit.bias)
            for signal, unit in self._starts.items()
        ]
        header, rows = step_cells([*starts, *steps] if with_start else steps, self.has_thresholds)
        cells = [header, *rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return [" ".join(map(str.rjust, line, widths)) for line in cells]

    def _weights(self, unit: Unit) -> dict[str, Number]:
        return {self._names[source]: weight for source, weight in zip(unit.sources, unit.weights, strict=True)}


def step_cells(steps: Sequence[RuleStep], has_thresholds: bool) -> tuple[list[str], Iterator[list[str]]]:
    """The header and the lines, with a `|` between groups of columns. A step of epoch 0 holds only the start."""
    sources, is_layer = list(steps[-1].inputs), len({step.unit for step in steps}) > 1

    def line(epoch: str, inputs: list[str], unit: str, results: list[str], weights: list[str], bias: str) -> list[str]:
        return [epoch, "|", *inputs, "|", *([unit] if is_layer else []), *results, "|", *weights, bias]

    def cells(step: RuleStep) -> list[str]:
        inputs, weights = (
            [format_number(values[name]) if name in values else "" for name in sources]
            for values in (step.inputs, step.weights)
        )
        numbers = step.sum, step.output, step.target, step.error
        results = ["-" if each is None else format_number(each) for each in numbers] if step.epoch else [""] * 4
        bias = format_number(-step.bias if has_thresholds else step.bias)
        return line(str(step.epoch or "start"), inputs, step.unit, results, weights, bias)

    results, weights = ["sum", "output", "target", "error"], [f"w[{name}]" for name in sources]
    return line("epoch", sources, "unit", results, weights, "threshold" if has_thresholds else "bias"), map(
        cells, steps
    )
