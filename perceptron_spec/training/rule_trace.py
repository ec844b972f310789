"""The perceptron rule's updates as lines of text, set out as in a textbook."""

from collections.abc import Callable, Iterable

from perceptron_spec.base.numbers import Number, format_number
from perceptron_spec.model.network import Network
from perceptron_spec.training.perceptron_rule import PerceptronRule, Update

Trace = Callable[[str], object]


class RuleTrace:
    def __init__(self, network: Network, rule: PerceptronRule, write: Trace) -> None:
        self._network, self._rule, self._write = network, rule, write
        self._names = [network.name(signal) for signal in rule.signals]
        self._epoch = 0
        write("the perceptron rule: on each wrong row, add x to w and 1 to b, or subtract them")
        write(f"x = ({', '.join(map(network.name, rule.sources))})")
        for position in range(len(rule.signals)):
            write(f"start: {self._weights(position)}")

    def update(self, update: Update) -> None:
        rule, sums = self._rule, update.sums.row(0)
        if update.epoch != self._epoch:
            self._epoch = update.epoch
            self._write(f"epoch {update.epoch}")
        row, changes = f"  x = {_listed(rule.points.row(update.row))}", update.changes.tolist()
        if rule.index is not None:
            name = self._network.name(rule.index)
            self._write(f"{row}: {name} = argmax{_listed(sums)} = {changes.index(-1)}, expected {changes.index(1)}")
        for position in update.changes.nonzero()[0].tolist():
            change = changes[position]
            action = f"{'add' if change > 0 else 'subtract'}: {self._weights(position)}"
            if rule.index is not None:
                self._write(f"    {action}")
            else:
                name, activation = self._names[position], rule.unit(position).activation
                found = f"{activation}({format_number(sums[position])}) = {activation.apply(sums[position])}"
                self._write(f"{row}: {name} = {found}, expected {activation.apply(change)}; {action}")

    def _weights(self, position: int) -> str:
        unit = self._rule.unit(position)
        owner = f"{self._names[position]} has " if len(self._names) > 1 else ""
        fixed = "" if self._rule.learns_bias[position] else " (fixed)"
        is_threshold = fixed and self._network.has_threshold(self._rule.signals[position])
        bias = f"threshold = {format_number(-unit.bias)}" if is_threshold else f"b = {format_number(unit.bias)}"
        return f"{owner}w = {_listed(unit.weights)}, {bias}{fixed}"


def ending_text(rule: PerceptronRule) -> str:
    epochs = len(rule.errors) - 1
    if rule.ending == "converged":
        return f"after epoch {epochs}, {'enough rows are' if rule.errors[-1] else 'every row is'} right"
    if rule.ending == "cycle":
        earlier = f"after epoch {rule.repeats}" if rule.repeats else "at the start"
        return f"after epoch {epochs} the weights are as they were {earlier}, so the rule would never end"
    return f"after epoch {epochs} the rule has not settled, so it is stopped"


def _listed(numbers: Iterable[Number]) -> str:
    return f"({', '.join(map(format_number, numbers))})"
