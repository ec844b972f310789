"""Hidden linear units that could be multiplied into the units that read them."""

from collections.abc import Iterator

from perceptron_spec.base.diagnostics import listing
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.findings import Finding


def collapsible_layers(context: LintContext) -> Iterator[Finding]:
    network = context.network
    linear = {signal for signal in context.own if network.activation(signal).least is None}
    readers: dict[int, list[int]] = {signal: [] for signal in sorted(linear - context.observed)}
    for signal in context.live if readers else ():
        sources, weights, _, _ = context.sums.whole(signal)
        for source, weight in zip(sources, weights, strict=True):
            if weight and source in readers:
                readers[source].append(signal)
    for signal, its_readers in readers.items():
        if not its_readers or not context.own.issuperset(its_readers):
            continue
        part = network.part(signal)[0]
        # One sum that several thresholds share is a name for it, not a layer.
        if part.kind == "layer" or len(its_readers) == 1 or linear.issuperset(its_readers):
            names = listing(dict.fromkeys(f"'{network.part(reader)[0].name}'" for reader in its_readers), 4)
            is_whole_layer = part.kind == "layer" and readers.keys() >= set(network.part_signals(part))
            name = part.name if is_whole_layer else network.name(signal)
            problem = f"'{name}' is linear, so it collapses into {names}: one layer computes the same"
            remedy = "give it an activation such as relu or step, or multiply its weights through"
            yield Finding("collapsible-layer", part.location, name, problem, remedy)
