from itertools import product

from perceptron_spec.engines import reference
from perceptron_spec.loader.load import load_data, load_text
from perceptron_spec.synth.synthesis import synthesize


def corners(count, values=(0, 1)):
    return list(product(values, repeat=count))


def claims_of(rows, *columns, **keys):
    """A spec of claims alone, with a table of these rows and a column of cells for each output."""
    inputs, outputs = [f"x{i}" for i in range(len(rows[0]))], [f"y{i}" for i in range(len(columns))]
    table = [[*row, *cells] for row, *cells in zip(rows, *columns, strict=True)]
    return load_data({"inputs": inputs, "outputs": outputs, "truth_table": table, **keys})


def from_text(text, **options):
    return synthesize(load_text(text), **options)


def computed(definition, row):
    values = reference.evaluate(definition.network, row).values
    return [values[signal] for signal in definition.network.output_signals]


def assert_computes(definition, rows, *columns):
    for row, *cells in zip(rows, *columns, strict=True):
        assert all(cell in ("-", value) for cell, value in zip(cells, computed(definition, row), strict=True)), row


def assert_proves(proof, fires):
    """`fires` says what the output must be on a row."""
    sides = [[row for row, times in side for _ in range(times)] for side in (proof.must_fire, proof.must_not_fire)]
    assert len(sides[0]) == len(sides[1]) > 0
    assert all(fires(row) == 1 for row in sides[0]) and all(fires(row) == 0 for row in sides[1])
    assert [*map(sum, zip(*sides[0], strict=True))] == [*map(sum, zip(*sides[1], strict=True))] == list(proof.totals)


def units(definition):
    return definition.network.units.size


def weights(definition):
    network = definition.network
    unit = network.unit(network.output_signals[0])
    by_source = dict(zip(unit.sources, unit.weights, strict=True))
    return [by_source.get(signal, 0) for signal in network.input_signals]


def is_called_least(definition):
    return "the least possible" in definition.description
