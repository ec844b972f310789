"""Findings that the wiring alone shows: what nothing reads, linear units that fold away, and repeated uses."""

from collections.abc import Iterator

from perceptron_spec.deadline import check_deadline
from perceptron_spec.diagnostics import listing
from perceptron_spec.lint.findings import Finding
from perceptron_spec.lint.subject import Subject
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.network import Part


def wiring_findings(subject: Subject) -> Iterator[Finding]:
    yield from _unread(subject)
    yield from _collapsing(subject)
    yield from _repeated_uses(subject)


def _unread(subject: Subject) -> Iterator[Finding]:
    network, live = subject.network, set(subject.live)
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


def _collapsing(subject: Subject) -> Iterator[Finding]:
    network = subject.network
    kept = {*network.output_signals, *(signal for check in subject.goal.checks for signal in check.signals)}
    readers: dict[int, list[int]] = {
        signal: [] for signal in sorted(subject.own - kept) if subject.network.activation(signal) is Activation.IDENTITY
    }
    for signal in subject.live if readers else ():
        sources, weights, _, _ = subject.sums.whole(signal)
        for source, weight in zip(sources, weights, strict=True):
            if weight and source in readers:
                readers[source].append(signal)
    for signal, its_readers in readers.items():
        if not its_readers or not subject.own.issuperset(its_readers):
            continue
        part = network.part(signal)[0]
        feeds_linear = all(subject.network.activation(reader) is Activation.IDENTITY for reader in its_readers)
        # One sum that several thresholds share is a name for it, not a layer.
        if part.kind == "layer" or len(its_readers) == 1 or feeds_linear:
            names = listing(dict.fromkeys(f"'{network.part(reader)[0].name}'" for reader in its_readers), 4)
            name = part.name if part.kind == "layer" and _all_fold(subject, part, readers) else network.name(signal)
            problem = f"'{name}' is linear, so it collapses into {names}: one layer computes the same"
            remedy = "give it an activation such as relu or step, or multiply its weights through"
            yield Finding("collapsible-layer", part.location, name, problem, remedy)


def _all_fold(subject: Subject, layer: Part, readers: dict[int, list[int]]) -> bool:
    return readers.keys() >= set(subject.network.part_signals(layer))


def _repeated_uses(subject: Subject) -> Iterator[Finding]:
    firsts: dict[object, Part] = {}
    for part in subject.network.names.parts:
        if part.used and part.used.units.size:
            sources = tuple(subject.network.part_signals(part)[: part.used.first_unit])
            first = firsts.setdefault((part.used, sources), part)
            if first is not part:
                problem = f"'{part.name}' uses the same spec on the same signals as '{first.name}'"
                problem += f" (line {first.location.line})"
                remedy = f"check its connections, or read '{first.name}' in its place"
                yield Finding("duplicate-unit", part.location, part.name, problem, remedy)
