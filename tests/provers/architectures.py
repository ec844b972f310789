"""Adders, multipliers and counters of many builds, as specs. A word is a list of signal names, lowest bit first."""

import random
from collections import defaultdict


class Circuit:
    """`cell` is how XOR and the full adder are made: of threshold units, of AND and OR, or of NAND alone."""

    def __init__(self, cell="threshold", **widths):
        self.cell, self.units, self.widths = cell, {}, widths
        self.words = [[f"{name}[{bit}]" for bit in range(width)] for name, width in widths.items()]

    def unit(self, sources, weights, threshold):
        name = f"u{len(self.units)}"
        self.units[name] = {"from": list(sources), "weights": list(weights), "threshold": threshold}
        return name

    def at_least(self, count, *sources):
        return self.unit(sources, [1] * len(sources), count - 0.5)

    def all(self, *sources):
        return self.at_least(len(sources), *sources)

    def any(self, *sources):
        return self.at_least(1, *sources)

    def nand(self, *sources):
        return self.unit(sources, [-1] * len(sources), 0.5 - len(sources))

    def mux(self, choice, if_set, if_clear):
        return self.any(self.all(choice, if_set), self.all(self.nand(choice), if_clear))

    def xor(self, a, b):
        if self.cell == "threshold":
            return self.unit([a, b, self.all(a, b)], [1, 1, -2], 0.5)
        both = self.nand(a, b)
        if self.cell == "nand":
            return self.nand(self.nand(a, both), self.nand(b, both))
        return self.all(self.any(a, b), both)

    def add(self, a, b, c=None):
        """The sum and the carry."""
        if c is None:
            return self.xor(a, b), self.all(a, b)
        if self.cell == "threshold":
            carry = self.at_least(2, a, b, c)
            return self.unit([a, b, c, carry], [1, 1, 1, -2], 0.5), carry
        differ = self.xor(a, b)
        if self.cell == "nand":
            return self.xor(differ, c), self.nand(self.nand(a, b), self.nand(differ, c))
        return self.xor(differ, c), self.any(self.all(a, b), self.all(a, c), self.all(b, c))

    def spec(self, expect, **outputs):
        inputs = ", ".join(f"{name}[{width}]" for name, width in self.widths.items())
        return {"inputs": inputs, "units": self.units, "outputs": outputs, "expect": expect}


def ripple(circuit, a, b, carry=None):
    word = []
    for pair in zip(a, b, strict=True):
        total, carry = circuit.add(*pair, carry)
        word.append(total)
    return [*word, carry]


def _prefix(spans):
    """`spans(n)` gives, layer by layer, each column that joins the span ending at another."""

    def adder(circuit, a, b):
        differs = list(map(circuit.xor, a, b))
        generates = list(map(circuit.all, a, b))
        passes = list(map(circuit.any, a, b)) if circuit.cell == "gates" else differs
        for layer in spans(len(a)):
            below_generates, below_passes = generates, passes
            generates, passes = list(generates), list(passes)
            for high, low in layer:
                generates[high] = circuit.any(generates[high], circuit.all(passes[high], below_generates[low]))
                passes[high] = circuit.all(passes[high], below_passes[low])
        return [differs[0], *map(circuit.xor, differs[1:], generates), generates[-1]]

    return adder


def _strides(n):
    return [1 << level for level in range((n - 1).bit_length())]


kogge_stone = _prefix(lambda n: [[(i, i - d) for i in range(d, n)] for d in _strides(n)])
sklansky = _prefix(lambda n: [[(i, i // d * d - 1) for i in range(n) if i & d] for d in _strides(n)])
brent_kung = _prefix(
    lambda n: [
        *([(i, i - d) for i in range(2 * d - 1, n, 2 * d)] for d in _strides(n)),
        *([(i, i - d) for i in range(3 * d - 1, n, 2 * d)] for d in reversed(_strides(n))),
    ]
)


def _in_blocks(block):
    def adder(circuit, a, b):
        *word, carry = ripple(circuit, a[:2], b[:2])
        for start in range(2, len(a), 4):
            *bits, carry = block(circuit, a[start : start + 4], b[start : start + 4], carry)
            word += bits
        return [*word, carry]

    return adder


@_in_blocks
def look_ahead(circuit, a, b, carry):
    differs, sources = list(map(circuit.xor, a, b)), [carry, *map(circuit.all, a, b)]
    carries = [circuit.any(*(circuit.all(sources[j], *differs[j:i]) for j in range(i + 1))) for i in range(len(a) + 1)]
    return [*map(circuit.xor, differs, carries), carries[-1]]


@_in_blocks
def carry_select(circuit, a, b, carry):
    return [circuit.mux(carry, *pair) for pair in zip(ripple(circuit, a, b, 1), ripple(circuit, a, b), strict=True)]


@_in_blocks
def carry_skip(circuit, a, b, carry):
    *word, rippled = ripple(circuit, a, b, carry)
    return [*word, circuit.mux(circuit.all(*map(circuit.xor, a, b)), carry, rippled)]


def weighed_carries(circuit, a, b):
    places = [1 << bit for bit in range(len(a))]
    carries = [0, *(circuit.unit([*a[:i], *b[:i]], places[:i] * 2, f"2**{i} - 0.5") for i in range(1, len(a) + 1))]
    columns = zip(a, b, carries, carries[1:], strict=False)
    return [*(circuit.unit(column, [1, 1, 1, -2], 0.5) for column in columns), carries[-1]]


ADDERS = {
    "ripple": ripple,
    "kogge_stone": kogge_stone,
    "sklansky": sklansky,
    "brent_kung": brent_kung,
    "look_ahead": look_ahead,
    "carry_select": carry_select,
    "carry_skip": carry_skip,
    "weighed_carries": weighed_carries,
}


def digit_counter(circuit, bits, weights=None):
    """Each digit reads the digits above it."""
    weights, digits = weights or [1] * len(bits), {}
    for bit in reversed(range(sum(weights).bit_length())):
        above = [-(1 << other) for other in digits]
        digits[bit] = circuit.unit([*bits, *digits.values()], [*weights, *above], 2**bit - 0.5)
    return [digits[bit] for bit in sorted(digits)]


def two_layer_counter(circuit, bits):
    """Each digit adds and takes away, by turns, the thresholds at which it changes."""
    reached = [circuit.at_least(count, *bits) for count in range(1, len(bits) + 1)]
    changes = (reached[(1 << bit) - 1 :: 1 << bit] for bit in range(len(bits).bit_length()))
    return [circuit.unit(each, [(-1) ** index for index in range(len(each))], 0.5) for each in changes]


def _compressor(circuit, bits):
    """Of five bits: a sum and two carries, with no adder of the first three to be seen."""
    a, b, c, d, e = bits
    first = circuit.xor(a, b)
    all_four = circuit.xor(first, circuit.xor(c, d))
    return [(0, circuit.xor(all_four, e)), (1, circuit.mux(first, c, a)), (1, circuit.mux(all_four, e, d))]


def compressed(circuit, columns, width, tree):
    """Two words with the columns' sum, modulo 2**width."""
    while any(len(columns[place]) > 2 for place in range(width)):
        later = defaultdict(list)
        for place in range(width):
            bits = list(columns[place])
            while len(bits) > 2:
                if tree == "compressors" and len(bits) >= 5:
                    made, bits = _compressor(circuit, bits[:5]), bits[5:]
                elif tree.endswith("counters") and len(bits) > 3:
                    counter = digit_counter if tree == "counters" else two_layer_counter
                    made, bits = enumerate(counter(circuit, bits[:7])), bits[7:]
                else:
                    made, bits = enumerate(circuit.add(*bits[:3])), bits[3:]
                for shift, bit in made:
                    later[place + shift].append(bit)
                if tree == "array":
                    break
            later[place] += bits
        columns = later
    return [[[*columns[place], 0, 0][row] for place in range(width)] for row in (0, 1)]


TREES = ["wallace", "array", "compressors", "counters", "two_layer_counters"]


def partial_products(circuit, a, b, kind):
    columns, n = defaultdict(list), len(a)
    if kind == "booth":
        a, b = [0, *a, a[-1]], [0, *b, b[-1]]
        for row in range(0, n, 2):
            low, middle, sign = b[row : row + 3]
            once = circuit.xor(low, middle)
            twice = circuit.all(circuit.nand(once), circuit.xor(middle, sign))
            picked = (circuit.any(circuit.all(once, a[i + 1]), circuit.all(twice, a[i])) for i in range(n + 1))
            bits = [circuit.xor(bit, sign) for bit in picked]
            for place in range(row, 2 * n):
                columns[place].append(bits[min(place - row, n)])
            columns[row].append(sign)
        return columns
    for i in range(n):
        for j in range(n):
            is_negative = kind == "signed" and (i == n - 1) != (j == n - 1)
            columns[i + j].append((circuit.nand if is_negative else circuit.all)(a[i], b[j]))
    if kind == "signed":
        columns[n].append(1)
        columns[2 * n - 1].append(1)
    return columns


def product(circuit, a, b, kind="unsigned", tree="wallace", adder="ripple"):
    rows = compressed(circuit, partial_products(circuit, a, b, kind), 2 * len(a), tree)
    return ADDERS[adder](circuit, *rows)[:-1]


def multiplier(n, kind="unsigned", tree="wallace", adder="ripple", cell="threshold"):
    circuit = Circuit(cell, a=n, b=n)
    claim = "b * a" if kind == "unsigned" else "signed(a) * signed(b)"
    return circuit.spec({"p": claim}, p=product(circuit, *circuit.words, kind, tree, adder))


def adder(n, build, cell="threshold"):
    circuit = Circuit(cell, a=n, b=n)
    *word, carry = ADDERS[build](circuit, *circuit.words)
    return circuit.spec({"s": f"(a + b) % 2**{n}", "c": f"(a + b) >> {n}"}, s=word, c=carry)


def count_of_ones(n, build="ripple", cell="threshold"):
    """A tree of adders that leaves out each carry that cannot be set."""
    circuit = Circuit(cell, x=n)

    def count(bits):
        if len(bits) == 1:
            return bits
        low, high = count(bits[: len(bits) // 2]), count(bits[len(bits) // 2 :])
        return ADDERS[build](circuit, [*low, 0][: len(high)], high)[: len(bits).bit_length()]

    return circuit.spec({"count": "sum(x)"}, count=count(*circuit.words))


def multiplier_by_halves(n, build="ripple", cell="threshold"):
    """Four products of half the width, added up. `n` is a power of two."""
    circuit = Circuit(cell, a=n, b=n)

    def times(a, b):
        if len(a) == 1:
            return [circuit.all(*a, *b), 0]
        half = len(a) // 2
        middle = ADDERS[build](circuit, times(a[:half], b[half:]), times(a[half:], b[:half]))
        ends = times(a[:half], b[:half]) + times(a[half:], b[half:])
        return ends[:half] + ADDERS[build](circuit, ends[half:], middle + [0] * (half - 1))[:-1]

    return circuit.spec({"p": "a * b"}, p=times(*circuit.words))


def multiply_add(n, kind="unsigned", build="ripple", cell="threshold"):
    circuit = Circuit(cell, a=n, b=n, c=2 * n)
    a, b, c = circuit.words
    word = product(circuit, a, b, kind, adder=build)
    if kind == "unsigned":
        return circuit.spec({"y": "a * b + c"}, y=ADDERS[build](circuit, word, c))
    total = ADDERS[build](circuit, [*word, word[-1]], [*c, c[-1]])[:-1]
    return circuit.spec({"y": "signed(a) * signed(b) + signed(c)"}, y=total)


def sorter(n):
    """Batcher's odd-even merge sort of bits."""
    circuit = Circuit(x=n)
    (wires,) = circuit.words
    for run in _strides(n):
        for gap in reversed(_strides(2 * run)):
            for start in range(gap % run, n - gap, 2 * gap):
                for i in range(start, min(start + gap, n - gap)):
                    if i // (2 * run) == (i + gap) // (2 * run):
                        pair = wires[i], wires[i + gap]
                        wires[i], wires[i + gap] = circuit.all(*pair), circuit.any(*pair)
    return circuit.spec({"y": f"sum(x) >= {n} - i for i in range({n})"}, y=wires)


def mutated(spec, seed):
    """The spec with one weight, threshold or wire changed."""
    chance, names = random.Random(seed), list(spec["units"])
    position = chance.randrange(len(names))
    unit = {key: value.copy() if key != "threshold" else value for key, value in spec["units"][names[position]].items()}
    index, change = chance.randrange(len(unit["from"])), chance.choice(["weight", "threshold", "wire"])
    if change == "threshold":
        unit["threshold"] = f"{unit['threshold']} + {chance.choice([-1, 1])}"
    elif change == "weight" or not position:
        unit["weights"][index] += chance.choice([-1, 1])
    else:
        unit["from"][index] = names[chance.randrange(max(position - 12, 0), position)]
    return spec | {"units": spec["units"] | {names[position]: unit}}
