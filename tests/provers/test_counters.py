import random

import pytest

import perceptron_spec as ps
from perceptron_spec.circuit import counters
from perceptron_spec.circuit.lowering import Lowering
from perceptron_spec.circuit.patterns import variable_tables
from perceptron_spec.engines.reference import evaluate
from tests.provers import architectures as built


def network_of(seed):
    """A counter of weighted inputs, sometimes bipolar, and sometimes with a number changed."""
    chance, circuit = random.Random(seed), built.Circuit(x=6)
    (bits,) = circuit.words
    weights = [chance.choice([1, 1, 2, 3]) for _ in bits]
    digits = built.two_layer_counter(circuit, bits) if seed % 2 else built.digit_counter(circuit, bits, weights)
    spec = circuit.spec(None, y=digits)
    del spec["expect"]
    if seed % 3 == 0:
        spec |= {"domain": "bipolar", "activation": "sign"}
        for unit in circuit.units.values():
            unit["threshold"] = 2 * unit["threshold"] - sum(unit["weights"])
    return ps.from_dict(built.mutated(spec, seed) if seed % 5 > 1 else spec).definition.network


@pytest.mark.parametrize("most_tabulated", [1024, 0])
def test_a_counter_lowers_to_what_the_reference_computes(most_tabulated, monkeypatch):
    monkeypatch.setattr(counters, "_MOST_TABULATED", most_tabulated)
    found = 0
    for seed in range(60):
        network = network_of(seed)
        found += len(counters.counter_digits(network, network.unit_signals))
        lowering = Lowering(network)
        values, graph = lowering.signals(network.unit_signals), lowering.graph
        tables = graph.simulate(variable_tables(6), 2**64 - 1, range(7, len(graph.lefts)))
        for row in range(64):
            expected = evaluate(network, lowering.row([row >> bit & 1 for bit in range(6)])).values
            for signal, (weights, constant) in zip(network.unit_signals, values, strict=True):
                lowered = constant + sum(weight for literal, weight in weights.items() if tables[literal] >> row & 1)
                assert lowered == expected[signal]
    assert found > 40


def test_a_counter_of_ones_becomes_the_gates_of_its_claim():
    assert ps.load("std/popcount", params={"n": 2000}).verify().method == "hashing"
