"""Loading library specs, choosing their inputs and changing their weights."""

import itertools
import random
from fractions import Fraction

import perceptron_spec as ps
from perceptron_spec.engines import reference
from perceptron_spec.model.ports import count_rows, pack_row


def load(name, n=None):
    return ps.load(f"std/{name}", params={} if n is None else {"n": n})


def every_row(network):
    values = ([domain.value(position) for position in range(domain.size)] for domain in network.input_domains)
    return list(itertools.product(*values))


def some_real(generator):
    """Mostly small and round, so that rows land on edges and repeat values; now and then far too large or small."""
    value = Fraction(generator.randint(-6, 12), generator.choice([1, 1, 2, 3]))
    return value * Fraction(10) ** generator.choice([0] * 8 + [-30, 30])


def some_rows(network, most=512):
    """Every row of a small network. Of a large one, each port's extremes and then seeded random rows."""
    generator, total = random.Random(0), count_rows(network.inputs)
    if total is None:
        return [[some_real(generator) for _ in network.input_names] for _ in range(most)]
    if total <= most:
        return every_row(network)
    extremes = [[[port.domain.value(end)] * port.width for end in (0, -1)] for port in network.inputs]
    rows = [list(itertools.chain(*ports)) for ports in itertools.product(*extremes)]
    for _ in range(most // 4):
        rows.append([domain.value(generator.randrange(domain.size)) for domain in network.input_domains])
    return rows


def replayed(network, row):
    """The outputs by name, from the reference evaluator."""
    values = reference.evaluate(network, row).values
    return pack_row(network.outputs, [values[signal] for signal in network.output_signals])


def with_weight(network, signal, place, weight):
    unit = network.unit(signal)
    weights = [weight if index == place else kept for index, kept in enumerate(unit.weights)]
    return network.with_units({signal: unit._replace(weights=weights)})
