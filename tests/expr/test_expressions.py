"""The expression language against Python's own integers and Fractions, through both the evaluator and the graph."""

import itertools
import random
import re
from fractions import Fraction

import pytest

import perceptron_spec as ps
from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.circuit.lowering import Lowering
from perceptron_spec.claims.evaluation import ClaimEvaluator
from perceptron_spec.engines.rows import Rows
from perceptron_spec.expr import build
from perceptron_spec.expr.bind import Binder
from perceptron_spec.expr.loops import Steps
from perceptron_spec.expr.parse import parse
from perceptron_spec.model.exact import Scaled

DOMAINS = {"p": [-3, -2, -1, 0, 1, 2], "q": [-1, 0, 2, 5], "r": [Fraction(-1, 2), 0, Fraction(4, 3)], "t": [0, 1]}
WIDE = {"p": [-(2**63), 0, 2**63 - 1], "q": [-1, 0, 3], "r": [Fraction(2**64 + 1, 3), 0], "t": [0, 1]}


def network_over(inputs, domain):
    return ps.from_dict({"inputs": inputs, "domain": domain, "units": {}, "outputs": {"o": 0}}).definition.network


def both_ways(network, text, rows):
    """The expression's value on each row, None where it has none: from the evaluator, and from the graph."""
    binder = Binder(dict(network.names.scope), Steps(), network)
    term = binder.reader.term(binder.value(parse(text)))
    formulas = [term.top, term.denominator, build.any_of([fault.condition for fault in binder.faults])]
    judged = ClaimEvaluator(network, formulas)(Rows.of(Scaled.of(rows), network.input_domains))
    columns = [[values.tolist() for values in judged]]
    if not any(domain.is_real for domain in network.input_domains):
        columns.append(simulated(network, formulas, rows))
    return [[None if bad else Fraction(top, bottom) for top, bottom, bad in zip(*way, strict=True)] for way in columns]


def simulated(network, formulas, rows):
    lowering = Lowering(network)
    values, graph = lowering.formulas(formulas), lowering.graph
    patterns = [0] * graph.input_count
    for number, row in enumerate(rows):
        for value, domain, code in zip(row, network.input_domains, lowering.code_bits, strict=True):
            for place, bit in enumerate(code):
                patterns[bit] |= (domain.members.index(value * domain.scale) >> place & 1) << number
    bits = graph.simulate(patterns, (1 << len(rows)) - 1, range(graph.input_count + 1, len(graph.lefts)))
    return [
        [
            value.constant + sum(weight * (bits[literal] >> row & 1) for literal, weight in value.weights.items())
            for row in range(len(rows))
        ]
        for value in values
    ]


class Exact(Fraction):
    """A Fraction that stays one under every operator, and has the integer ones when it is whole."""

    def whole(self):
        assert self.denominator == 1
        return self.numerator


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(
        Exact,
        f"__{_name}__",
        lambda a, b, name=_name: Exact(getattr(Fraction, f"__{name}__")(Fraction(a), Fraction(b))),
    )
for _name in ("and", "or", "xor", "lshift", "rshift"):
    setattr(Exact, f"__{_name}__", lambda a, b, name=_name: Exact(getattr(int, f"__{name}__")(a.whole(), b.whole())))
Exact.__neg__ = lambda a: Exact(-Fraction(a))
FUNCTIONS = {"E": Exact, "abs": lambda a: Exact(abs(a)), "bit_length": lambda a: Exact(a.whole().bit_length())}


def python_value(text, names):
    try:
        return eval(re.sub(r"\b\d+(\.\d+)?", r"E('\g<0>')", text.replace("((", "( (")), FUNCTIONS | names)
    except (ZeroDivisionError, ValueError):
        return None


def random_text(chance, depth, whole=False):
    if depth == 0:
        return chance.choice(["p", "q", "t", "3", "1", "4", str(2**64 + 1)] + ([] if whole else ["r", "0.1"]))

    def inner(whole=whole):
        text = random_text(chance, chance.randrange(depth), whole)
        return f"({text})"

    def condition():
        text = f"{inner(False)} {chance.choice(['<', '<=', '>', '>=', '==', '!='])} {inner(False)}"
        return chance.choice([text, f"not {text}", f"{text} <= {inner()}", f"q != 0 and {text}", f"p > 0 or {text}"])

    forms = [
        lambda: f"{inner()} {chance.choice('+-*%')} {inner()} {chance.choice('+-*')} {inner()}",
        lambda: f"{inner(False)} // {inner(False)}",
        lambda: f"{inner(True)} {chance.choice('&|^')} {inner(True)} {chance.choice('&|^')} {inner(True)}",
        lambda: f"{inner(True)} {chance.choice(['<<', '>>'])} {chance.choice(['q', 't', '3', 'q + 1'])}",
        lambda: f"-{inner()} ** {chance.choice(['2', 't', '3'])}",
        lambda: f"{inner()} if {condition()} else {inner()}",
        lambda: f"{chance.choice(['min', 'max'])}({inner()}, {inner()}, {inner()})",
        lambda: f"abs({inner()})",
        lambda: f"bit_length({inner(True)})",
    ]
    if not whole:
        forms += [lambda: f"{inner()} / {inner()}", lambda: f"{chance.choice(['2', 'r', 't'])} ** q"]
    return chance.choice(forms)()


@pytest.mark.parametrize("domains", [DOMAINS, WIDE], ids=["small", "past_64_bits"])
@pytest.mark.parametrize("seed", range(4))
def test_random_expressions_equal_python(domains, seed):
    chance, network = random.Random(seed), network_over(list(domains), domains)
    rows = list(itertools.product(*domains.values()))
    compared = 0
    for _ in range(30 if domains is DOMAINS else 8):
        text = random_text(chance, chance.choice([1, 2, 2, 3]) if domains is DOMAINS else chance.choice([1, 2]))
        wanted = [python_value(text, {name: Exact(v) for name, v in zip(domains, row, strict=True)}) for row in rows]
        try:
            ways = both_ways(network, text, rows)
        except Problem as problem:
            assert problem.code == "division-by-zero" and None in wanted, text
            continue
        compared += 1
        assert ways == [wanted, wanted], text
    assert compared >= 6


@pytest.mark.parametrize(
    "text", ["p * r - q / 3", "r // q + p % 0.7", "max(p, r) / (r - 1)", "p if r**2 > q else abs(r)"]
)
def test_real_inputs_equal_python(text):
    rows = list(itertools.product(*DOMAINS.values()))
    wanted = [python_value(text, {name: Exact(v) for name, v in zip(DOMAINS, row, strict=True)}) for row in rows]
    assert both_ways(network_over(list(DOMAINS), {"p": "real", "r": "real", "q": DOMAINS["q"]}), text, rows) == [wanted]


OPERATORS = ["+", "-", "*", "//", "%", "&", "|", "^", "<<", ">>", "<", "<=", "==", "!="]


@pytest.mark.parametrize("operator", OPERATORS)
def test_each_word_operation_exhaustively_at_widths_1_to_5(operator):
    for left, right, is_signed in itertools.product(range(1, 6), range(1, 6), (False, True)):
        ranges = [range(-(2**w // 2), 2**w // 2) if is_signed else range(2**w) for w in (left, right)]
        rows = list(itertools.product(*ranges))
        network = network_over(["p", "q"], {"p": ranges[0], "q": ranges[1]})
        code = compile(f"p {operator} q", "", "eval")
        undefined = {"//": [0], "%": [0], "<<": range(-16, 0), ">>": range(-16, 0)}.get(operator, [])
        wanted = [None if q in undefined else eval(code, {"p": p, "q": q}) for p, q in rows]
        assert both_ways(network, f"p {operator} q", rows) == [wanted, wanted]


def signed(value, width):
    return value - (value >> (width - 1) << width)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("a + b", lambda a, b: a + b),
        ("~a", lambda a, b: 7 - a),
        ("~(a & b)", lambda a, b: 7 - (a & b)),
        ("~((a + b) & 0xF)", lambda a, b: 15 - (a + b)),
        ("~(a > b)", lambda a, b: int(a <= b)),
        ("~a[1:]", lambda a, b: 3 - (a >> 1)),
        ("signed(a) * signed(b)", lambda a, b: signed(a, 3) * signed(b, 2)),
        ("sum(a) + len(b)", lambda a, b: a.bit_count() + 2),
        ("a[::-1]", lambda a, b: int(f"{a:03b}"[::-1], 2)),
        ("a[1:1]", lambda a, b: 0),
        ("a[b]", lambda a, b: a >> b & 1 if b < 3 else None),
        ("a[b] if b < 3 else 7", lambda a, b: a >> b & 1 if b < 3 else 7),
        ("a[b - 1]", lambda a, b: a >> (b - 1) & 1 if b else None),
        ("[5, 7, a, -1][b]", lambda a, b: [5, 7, a, -1][b]),
        ("(a if b[0] else a[::-1])[0]", lambda a, b: a & 1 if b & 1 else a >> 2),
        ("sum(a ^ b) + 4 * any(a & b)", lambda a, b: (a ^ b).bit_count() + 4 * (a & b > 0)),
        ("a << b * 2**40 + b", lambda a, b: None if b else a),
        ("a << b**20 if b < 2 else 9", lambda a, b: a << b if b < 2 else 9),
        ("argmax(a)", lambda a, b: [a & 1, a >> 1 & 1, a >> 2].index(int(a > 0))),
        ("all(a) + 2 * any(b)", lambda a, b: (a == 7) + 2 * (b > 0)),
        ("sum(2**i for i in range(3) if a[i])", lambda a, b: a),
        ("sum(x * y for x in a for y in b)", lambda a, b: a.bit_count() * b.bit_count()),
        ("all(a // b > i for i in range(2) if b != 0)", lambda a, b: int(b == 0 or a // b > 1)),
        ("b == 0 or a % b == 0", lambda a, b: int(b == 0 or a % b == 0)),
        ("0 < b <= a // b", lambda a, b: int(0 < b <= a // b)),
        ("a == [1, 0, b[0]]", lambda a, b: int(a == 1 + 4 * (b & 1))),
        ("-2**2 + 2**-1 + 2**3**2", lambda a, b: Fraction(1017, 2)),
        ("0.1 + 0.2 > 0.3", lambda a, b: 0),
        (" + ".join(["a"] * 3100), lambda a, b: 3100 * a),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_buses_and_functions(text, meaning):
    rows = list(itertools.product((0, 1), repeat=5))
    wanted = [meaning(row[0] + 2 * row[1] + 4 * row[2], row[3] + 2 * row[4]) for row in rows]
    assert both_ways(network_over("a[3], b[2]", "binary"), text, rows) == [wanted, wanted]


def claim(key, text, inputs="a[3], b[3], s, m[2]"):
    body = f"\n  y: {text}" if key == "expect" else f"\n  - {text}" if key == "properties" else f"\n  {text}"
    return (
        f"inputs: {inputs}\nparams: {{n: 3}}\ndomain: {{m: bipolar}}\nunits: {{y: {{from: s, weights: 1}}}}\n"
        "outputs: y\n"
        f"{key}:{body}\n"
    )


@pytest.mark.parametrize(
    ("key", "text", "code", "remedy"),
    [
        ("expect", "~(a + b)", "no-width", "mask"),
        ("expect", "s if a else 0", "not-a-truth-value", "compare"),
        ("expect", "not m[0]", "not-a-truth-value", "compare"),
        ("expect", "m > 0", "not-a-number", "sum("),
        ("expect", "(a + b) % 2^n", "caret", "**"),
        ("expect", "(a + b) % 2 ^ n", "caret", "**"),
        ("expect", "2 ^ a", "caret", "**"),
        ("expect", "y", "not-an-input", "properties"),
        ("expect", "a[3]", "index-out-of-range", "0 to 2"),
        ("expect", "a[-1]", "index-out-of-range", "never wraps"),
        ("expect", "a[1:5]", "index-out-of-range", "0 to 2"),
        ("expect", "s && s", "bad-expression", "'and'"),
        ("expect", "mxa(a, b)", "unknown-function", "'max'"),
        ("expect", "(a / 2) & 1", "not-whole", "//"),
        ("expect", "a << 10**9", "limit", "smaller"),
        ("expect", "3 ** (a << 20)", "limit", "smaller"),
        ("expect", "a[n - 1:0] > 0", "bad-expression", "a[0:3]"),
        ("expect", "(" * 70 + "s" + ")" * 70, "limit", "let"),
        ("expect", "s²", "bad-name", "ASCII"),
        ("properties", "y == s or a[0]", "precedence", "parentheses"),
        ("properties", "y == s and not a[0]", "precedence", "parentheses"),
        ("properties", "y == s if a[0] else b[0]", "precedence", "parentheses"),
        ("properties", "y + s", "not-a-truth-value", "compare"),
        ("assume", "y == 1", "not-an-input", "inputs"),
    ],
)
def test_slips_say_what_to_write(key, text, code, remedy):
    with pytest.raises(ps.SpecError) as failure:
        ps.loads(claim(key, text))
    (found,) = failure.value.diagnostics
    assert (found.code, found.line) == (code, 7)
    assert remedy in found.remedy


@pytest.mark.parametrize(
    "text",
    [
        "y == (s or s)",
        "(y == s) or a[0]",
        "y == s or a == b",
        "y == 1 if s else y == 0",
        "y == sum(a) % 2 ^ a[0] ^ a[1] ^ a[2] ^ s",
    ],
)
def test_what_only_looks_like_a_slip_is_accepted(text):
    assert ps.loads(claim("properties", text)).verify().status == "verified"


def test_keywords_and_functions_serve_as_signal_names():
    spec = ps.loads("""
        inputs: in, and, a[2]
        units:
          not: {from: in, weights: -1, bias: 1}
          or: {from: [not, and], weights: 1}
          sum: {from: a, weights: 1, activation: identity}
        outputs: [or, sum]
        properties:
          - or == (in == 0 or and == 1)
          - sum == sum(a)
    """)
    assert spec.verify().rows_checked == 16 and spec.verify()
