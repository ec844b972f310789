"""A run of the perceptron rule that goes forward and back a row at a time."""

from collections.abc import Mapping

from perceptron_spec.base.diagnostics import error
from perceptron_spec.base.numbers import Number
from perceptron_spec.model.definition import Definition
from perceptron_spec.training.infeasibility import hopeless_rows
from perceptron_spec.training.learned_entries import LearnedEntries
from perceptron_spec.training.perceptron_rule import Step, rule_over


def learners_of(definition: Definition) -> dict[str, bool]:
    """The units marked `learn` or, if none is, the last layer; each with whether its bias learns."""
    network, read = definition.network, set[int]()
    if not any(part.learns for part in network.names.parts):
        units = (signal for signal in network.unit_signals if not network.is_inside_argmax(signal))
        read = {source for signal in units for source in network.unit(signal).sources}
    learners = LearnedEntries(definition).learns_bias.items()
    return {network.name(signal): learns for signal, learns in learners if signal not in read}


class RuleStepper:
    """It starts from the weights that the definition has."""

    def __init__(self, definition: Definition, learners: Mapping[str, bool], rate: Number) -> None:
        network = self.network = definition.network
        names = {signal: network.name(signal) for signal in network.unit_signals}
        learns_bias = {signal: learners[name] for signal, name in names.items() if name in learners}
        rule = rule_over(definition, learns_bias, rate)
        if rule is None:
            problem = "it trains one layer of the spec's own threshold units, each an output with a target"
            raise error("not-one-layer", problem, "move the sliders instead", definition.key_location("units"))
        self.rule, self.start = rule, rule.units()
        self.taken: list[Step] = []
        self._steps = rule.steps()
        if (first := next(self._steps, None)) is None:
            # The only wrong rows are those that no weights can get right.
            raise error("impossible-claim", hopeless_rows(rule.constraints).text, "", definition.claims.location)
        self._ahead = [first]
        """Steps that are worked out but not taken, the next one last. Only a run that is over has none."""

    @property
    def is_over(self) -> bool:
        return not self._ahead

    def forward(self) -> None:
        if self._ahead:
            self.taken.append(self._ahead.pop())
        if not self._ahead and (step := next(self._steps, None)):
            self._ahead.append(step)

    def finish_epoch(self) -> None:
        self.forward()
        while self._ahead and self._ahead[-1].epoch == self.taken[-1].epoch:
            self.forward()

    def back(self) -> None:
        if self.taken:
            self._ahead.append(self.taken.pop())
