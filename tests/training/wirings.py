"""Specs to train, and a check of the result that uses only the reference evaluator."""

import itertools

import perceptron_spec as ps
from perceptron_spec.engines import reference

PARITY = "sum(x) % 2"


def layers(inputs, hidden=(), activation="step", output=None, **keys):
    """Fully connected layers from the bus `x` to `y`, all to be learned."""
    units, source = {}, "x"
    for depth, size in enumerate(hidden):
        units[f"h{depth}"] = {"from": source, "weights": "learn", "size": size, "activation": activation}
        source = f"h{depth}"
    units["y"] = {"from": source, "weights": "learn", **(output or {})}
    return {"inputs": f"x[{inputs}]", "units": units, "outputs": ["y"], **keys}


def trained(spec, **options):
    """The trained spec, as its written text loads."""
    untrained = ps.loads(spec) if isinstance(spec, str) else ps.from_dict(spec)
    return ps.loads(ps.train(untrained, **options).to_yaml())


def outputs(spec, row):
    return reference.outputs(spec.definition.runnable(), row)


def computes(spec, function, values=(0, 1)):
    """Whether the spec's flat outputs are `function` of its flat inputs, on every row."""
    rows = itertools.product(values, repeat=len(spec.definition.network.input_names))
    wanted = ((row, function(*row)) for row in rows)
    return all(outputs(spec, row) == (each if isinstance(each, list) else [each]) for row, each in wanted)


def unit(spec, name):
    network = spec.definition.network
    return next(network.unit(signal) for signal in network.unit_signals if network.name(signal) == name)
