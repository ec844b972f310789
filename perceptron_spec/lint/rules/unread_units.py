"""Units and used specs that no output or property depends on."""

from collections.abc import Iterator

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.findings import Finding


def unread_units(context: LintContext) -> Iterator[Finding]:
    network, live = context.network, set(context.live)
    if len(live) == network.units.size:
        return
    read = set(network.units.sources[network.units.numerators != 0].tolist())
    wired = set(network.units.sources.tolist())
    for part in network.names.parts:
        check_deadline()
        signals = network.part_signals(part)
        if part.used:
            outputs = [signals[output] for output in part.used.output_signals if output >= part.used.first_unit]
            groups = [(part.name, outputs)] if outputs else []
        else:
            visible = signals[-1:] if part.kind == "argmax" else signals
            groups = [(network.name(signal), [signal]) for signal in visible if signal not in live]
        for name, group in groups:
            if live.isdisjoint(group):
                problem = f"nothing reads '{name}'"
                if not read.isdisjoint(group):
                    problem = f"nothing that reads '{name}' leads to an output"
                elif not wired.isdisjoint(group):
                    problem += " except with a weight of 0"
                remedy = "wire it in, make it an output, or remove it"
                yield Finding("unread-unit", part.location, name, problem, remedy)
