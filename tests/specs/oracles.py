"""What each library spec computes, in plain Python that shares nothing with the spec's own claims."""

from perceptron_spec.base.files import LIBRARY_PREFIX, library_names

NAMES = [name.removeprefix(LIBRARY_PREFIX) for name in library_names()]

# The usual byte for each hexadecimal digit, with segment a in bit 0.
GLYPHS = bytes.fromhex("3F 06 5B 4F 66 6D 7D 07 7F 6F 77 7C 39 5E 79 71")


def gate(column):
    return lambda x1, x2: {"y": int(column[2 * x1 + x2])}


def one_hot(chosen, *classes):
    return {name: name == chosen for name in classes}


def animal(feathers, gills, fins, fur):
    chosen = "bird" if feathers else "fish" if gills or (fins and not fur) else "mammal"
    return one_hot(chosen, "bird", "fish", "mammal")


def share(x1, x2, x3, x4):
    return one_hot(["few", "few", "half", "most", "most"][x1 + x2 + x3 + x4], "few", "half", "most")


def aptitude(puzzles, persists, asks_why, works_alone, explains, listens, reads, builds, explores):
    solves = puzzles or (persists and asks_why)
    return {"suits": solves or explains + listens > works_alone or reads + builds + explores >= 2}


def adder(n, a, b, cin):
    cout, total = divmod(a + b + cin, 1 << n)
    return {"sum": total, "cout": cout}


def shifted(n, x, amount, right):
    bits, zeros = f"{x:0{n}b}", "0" * amount
    return int((zeros + bits)[:n] if right else (bits + zeros)[-n:], 2)


def alu(n, a, b, op):
    mask = (1 << n) - 1
    amount = b % (1 << max(1, (n - 1).bit_length()))
    exact = [a + b, a - b, a & b, a | b, a ^ b, ~a & ~b, shifted(n, a, amount, 0), shifted(n, a, amount, 1)][op]
    return {"result": exact & mask, "zero": not exact & mask, "carry": op < 2 and not 0 <= exact <= mask}


def bipolar_memory(n, x):
    pattern = [-1 if place % 2 else 1 for place in range(n)]
    overlap = sum(value * stored for value, stored in zip(x, pattern, strict=True))
    return {"y": [1 if stored * overlap >= 0 else -1 for stored in pattern]}


AND, OR, NAND, XOR = gate("0001"), gate("0111"), gate("1110"), gate("0110")

FIXED = {
    "and": AND,
    "or": OR,
    "nand": NAND,
    "nor": gate("1000"),
    "xnor": gate("1001"),
    "xor": XOR,
    "xor_composed": XOR,
    "xor_relu": XOR,
    "not": lambda x1: {"y": 1 - x1},
    "nand_xor": lambda x1, x2: {"y": x1 ^ x2, "not_both": 1 - x1 * x2},
    "majority": lambda x1, x2, x3: {"y": sorted([x1, x2, x3])[1]},
    "half_adder": lambda a, b: {"sum": a ^ b, "carry": a & b},
    "full_adder": lambda a, b, cin: adder(1, a, b, cin),
    "classifier_linear": animal,
    "classifier_hidden": share,
    "seven_segment": lambda digit: {segment: GLYPHS[digit] >> bit & 1 for bit, segment in enumerate("abcdefg")},
    "aptitude": aptitude,
    "textbook/aptitude": lambda **answers: {"suits": 1},
    "textbook/and_threshold": AND,
    "textbook/and_threshold_high": AND,
    "textbook/and_threshold_ones": AND,
    "textbook/and_ge_hundreds": AND,
    "textbook/and_ge_tenths": AND,
    "textbook/and_ge_bias": AND,
    "textbook/or_ge_hundreds": OR,
    "textbook/or_ge_tenths": OR,
    "textbook/or_ge_bias": OR,
    "textbook/or_hundreds": OR,
    "textbook/nand_ge_bias": NAND,
    "textbook/nand_hundreds": NAND,
    "textbook/xor_ge_bias": XOR,
}

SIZED = {
    "ripple_adder": adder,
    "constant_depth_adder": adder,
    "nand_adder": adder,
    "subtractor": lambda n, a, b: {"difference": a - b + (1 << n) * (a < b), "borrow": a < b},
    "comparator": lambda n, a, b: {"greater": a > b},
    "equal": lambda n, a, b: {"equal": a == b},
    "multiplier": lambda n, a, b: {"product": a * b},
    "tree_multiplier": lambda n, a, b: {"product": a * b},
    "kogge_stone_adder": adder,
    "popcount_tree": lambda n, x: {"count": x.bit_count()},
    "sorting_network": lambda n, x: {"y": int("".join(sorted(f"{x:0{n}b}", reverse=True)), 2)},
    "popcount": lambda n, x: {"count": x.bit_count()},
    "parity": lambda n, x: {"odd": x.bit_count() & 1},
    "majority_n": lambda n, x: {"y": x.bit_count() > n - x.bit_count()},
    "is_zero": lambda n, x: {"zero": not x},
    "decoder": lambda n, x: {"line": 2**x},
    "multiplexer": lambda n, data, select: {"y": data >> select & 1},
    "word_multiplexer": lambda n, a, b, select: {"y": [a, b][select]},
    "barrel_shifter": lambda n, x, amount, right: {"y": shifted(n, x, amount, right)},
    "max": lambda n, a, b: {"y": a if a > b else b},
    "bipolar_memory": bipolar_memory,
    "alu": alu,
}

OVER_REALS = {
    "triangle": lambda x, y, width=4, height=3: {"inside": x > 0 and 0 < y < height - height * x / width},
    "abs": lambda x: {"y": -x if x < 0 else x},
    "clamp": lambda x, low=0, high=1: {"y": sorted([low, x, high])[1]},
    "real_max": lambda x, n=4: {"y": sorted(x)[n - 1]},
    "real_sort": lambda x, n=4: {"y": sorted(x)[:n]},
}
FINITE = [name for name in NAMES if name not in OVER_REALS]


def expected(name, n, inputs):
    """The outputs by name. `n` is None for a spec of fixed size."""
    return FIXED[name](**inputs) if n is None else SIZED[name](n, **inputs)
