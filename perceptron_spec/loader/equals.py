"""The `equals` claim: another network, whose outputs this one must give."""

from dataclasses import replace
from itertools import zip_longest

from perceptron_spec.base.diagnostics import Problem, did_you_mean
from perceptron_spec.model.declarations import domain_text
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import element_names


def lined_up(other: Network, network: Network) -> Network:
    """`other` with just the outputs of `network`, in that order. Both must have the same inputs."""
    for own, theirs in zip_longest(network.input_names, other.input_names):
        if own != theirs:
            has, lacks = (f"the input '{name}'" if name else "no more inputs" for name in (theirs, own))
            problem = f"the spec under 'equals' has {has} where this one has {lacks}"
            raise Problem("ports-differ", problem, "declare the same inputs, in the same order")
    for name, own_domain, domain in zip(network.input_names, network.input_domains, other.input_domains, strict=True):
        if own_domain != domain:
            problem = (
                f"'{name}' is {domain_text(domain)} in the spec under 'equals', and {domain_text(own_domain)} here"
            )
            raise Problem("ports-differ", problem, "give it the same domain in both")
    signals = dict(zip(element_names(other.output_layout), other.output_signals, strict=True))
    names = element_names(network.output_layout)
    for name in names:
        if name not in signals:
            remedy = did_you_mean(name, list(signals), "give the outputs the same names in both")
            raise Problem("ports-differ", f"the spec under 'equals' has no output '{name}'", remedy)
    return replace(other, output_layout=network.output_layout, output_signals=tuple(map(signals.__getitem__, names)))
