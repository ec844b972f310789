import random

from perceptron_spec.circuit.adders import find_adders
from perceptron_spec.circuit.graph import Graph
from perceptron_spec.circuit.patterns import variable_tables


def found_in(graph):
    return find_adders(graph, range(graph.input_count + 1, len(graph.lefts)))


def test_a_full_adder_of_nine_nand_gates_is_found():
    graph = Graph(3)
    a, b, c = map(Graph.input, range(3))

    def nand(x, y):
        return graph.and_(x, y) ^ 1

    def half(x, y):
        both = nand(x, y)
        return nand(nand(x, both), nand(y, both)), both

    differ, first = half(a, b ^ 1)
    total, second = half(differ, c)
    carry = nand(first, second)
    inputs, *outputs = found_in(graph)[0]
    flip = outputs[1] ^ carry
    assert sorted(literal ^ flip for literal in inputs) == [a, b ^ 1, c]
    assert [literal ^ flip for literal in outputs] == [total, carry]


def test_every_adder_in_a_random_graph_adds():
    chance, sizes = random.Random(0), []
    for _ in range(100):
        graph = Graph(4)
        for _ in range(40):
            literals = range(2, 2 * len(graph.lefts))
            chance.choice([graph.and_, graph.and_, graph.xor])(chance.choice(literals[:14]), chance.choice(literals))
        values = graph.simulate(variable_tables(4), 0xFFFF, range(5, len(graph.lefts)))
        for inputs, total, carry in found_in(graph):
            sizes.append(len(inputs))
            for row in range(16):
                bits = [values[literal] >> row & 1 for literal in (total, carry, *inputs)]
                assert bits[0] + 2 * bits[1] == sum(bits[2:])
    assert sizes.count(2) > 50
