"""Findings that the wiring alone shows: what nothing reads, linear units that fold away, and repeated uses."""

from collections.abc import Iterator

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import listing
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.findings import Finding
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.network import Part


def wiring_findings(context: LintContext) -> Iterator[Finding]:
    yield from _unread(context)
    yield from _collapsing(context)
    yield from _repeated_uses(context)


def _unread(context: LintContext) -> Iterator[Finding]:
    network, live = context.network, set(context.live)
    read = set(network.units.sources[network.units.numerators != 0].tolist())
    wired = set(network.units.sources.tolist())
    for part in network.names.parts if len(live) < network.units.size else ():
        check_deadline()
        signals = network.part_signals(part)
        if part.used:
            whole = [signals[output] for output in part.used.output_signals if output >= part.used.first_unit]
            groups = [(part.name, whole)] if whole else []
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
                yield Finding(
                    "unread-unit", part.location, name, problem, "wire it in, make it an output, or remove it"
                )


def _collapsing(context: LintContext) -> Iterator[Finding]:
    network = context.network
    kept = {*network.output_signals, *(signal for check in context.goal.checks for signal in check.signals)}
    readers: dict[int, list[int]] = {
        signal: [] for signal in sorted(context.own - kept) if context.network.activation(signal) is Activation.IDENTITY
    }
    for signal in context.live if readers else ():
        sources, weights, _, _ = context.sums.whole(signal)
        for source, weight in zip(sources, weights, strict=True):
            if weight and source in readers:
                readers[source].append(signal)
    for signal, its_readers in readers.items():
        if not its_readers or not context.own.issuperset(its_readers):
            continue
        part = network.part(signal)[0]
        feeds_linear = all(context.network.activation(reader) is Activation.IDENTITY for reader in its_readers)
        # One sum that several thresholds share is a name for it, not a layer.
        if part.kind == "layer" or len(its_readers) == 1 or feeds_linear:
            names = listing(dict.fromkeys(f"'{network.part(reader)[0].name}'" for reader in its_readers), 4)
            name = part.name if part.kind == "layer" and _all_fold(context, part, readers) else network.name(signal)
            problem = f"'{name}' is linear, so it collapses into {names}: one layer computes the same"
            remedy = "give it an activation such as relu or step, or multiply its weights through"
            yield Finding("collapsible-layer", part.location, name, problem, remedy)


def _all_fold(context: LintContext, layer: Part, readers: dict[int, list[int]]) -> bool:
    return readers.keys() >= set(context.network.part_signals(layer))


def _repeated_uses(context: LintContext) -> Iterator[Finding]:
    firsts: dict[object, Part] = {}
    for part in context.network.names.parts:
        if part.used and part.used.units.size:
            sources = tuple(context.network.part_signals(part)[: part.used.first_unit])
            first = firsts.setdefault((part.used, sources), part)
            if first is not part:
                problem = f"'{part.name}' uses the same spec on the same signals as '{first.name}'"
                problem += f" (line {first.location.line})"
                remedy = f"check its connections, or read '{first.name}' in its place"
                yield Finding("duplicate-unit", part.location, part.name, problem, remedy)
