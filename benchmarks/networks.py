"""Seeded networks to measure on."""

from itertools import pairwise

import numpy as np

import perceptron_spec as ps


def dense(sizes, hidden="step", last="step", weights="integers", seed=0):
    """A spec as a dict, and its layers as (matrix, bias, activation)."""
    chance = np.random.default_rng([seed, *sizes])
    units, layers, source = {}, [], "x"
    for level, shape in enumerate(pairwise(sizes), 1):
        if weights == "integers":
            matrix, bias = chance.integers(-9, 10, shape), chance.integers(-9, 10, shape[1])
        else:
            places = 2 if weights == "decimals" else 8
            matrix, bias = (chance.normal(0, shape[0] ** -0.5, size).round(places) for size in (shape, shape[1]))
        activation = last if level == len(sizes) - 1 else hidden
        units[f"h{level}"] = {"from": source, "weights_by_input": matrix, "bias": bias, "activation": activation}
        layers.append((matrix, bias, activation))
        source = f"h{level}"
    return {"inputs": f"x[{sizes[0]}]", "units": units, "outputs": {"y": source}}, layers


def dense_on(domain, sizes, last, weights, rows):
    """A network with ReLU hidden layers, and random rows for it: float32 for `real` and `binary`, uint8 for `bytes`."""
    spec = dense(sizes, "relu", last, weights)[0] | {"domain": "range(256)" if domain == "bytes" else domain}
    chance, shape = np.random.default_rng(2), (rows, sizes[0])
    if domain == "bytes":
        return ps.from_dict(spec), chance.integers(0, 256, shape, dtype=np.uint8)
    return ps.from_dict(spec), chance.random(shape, dtype=np.float32) if domain == "real" else bits(*shape)


def plain_numpy(layers, inputs):
    """The textbook's float64 evaluation."""
    values = inputs.astype(np.float64)
    for matrix, bias, activation in layers:
        sums = values @ matrix.astype(np.float64) + bias
        values = (
            (sums > 0).astype(np.float64)
            if activation == "step"
            else np.maximum(sums, 0)
            if activation == "relu"
            else sums
        )
    return values


def written_units(count, inputs=64, seed=0):
    """YAML for a circuit of small units with decimal weights, each written out on a line."""
    chance = np.random.default_rng(seed)
    names, lines = [f"x{index}" for index in range(inputs)], []
    for index in range(count):
        sources = {names[place] for place in chance.integers(len(names) // 4, len(names), 3)}
        weights = ", ".join(f"{source}: {chance.integers(-99, 100) / 10}" for source in sorted(sources))
        lines.append(f"  u{index}: {{weights: {{{weights}}}, bias: {chance.integers(-99, 100) / 10}}}")
        names.append(f"u{index}")
    return (
        f"inputs: [{', '.join(names[:inputs])}]\nunits:\n"
        + "\n".join(lines)
        + f"\noutputs: [{', '.join(names[-64:])}]\n"
    )


def library(name, size):
    return ps.load(f"std/{name}", params={"n": size})


def bits(rows, columns, dtype=np.float32):
    return np.random.default_rng(1).integers(0, 2, (rows, columns), dtype=np.int8).astype(dtype)
