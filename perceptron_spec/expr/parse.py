"""One precedence-climbing parser for claims, numbers and signal references. Nothing is ever run as Python."""

import re
from functools import lru_cache

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Problem, quoted
from perceptron_spec.base.lookalikes import lookalike_remedy
from perceptron_spec.base.numbers import UNSIGNED_NUMBER, normal_name, parse_number, plain_text
from perceptron_spec.expr import syntax as s

_TOKEN = re.compile(
    rf"(?P<number>{UNSIGNED_NUMBER})|(?P<name>(?:[A-Za-z0-9_]|[^\x00-\x7f])+)"
    r"|(?P<symbol>\*\*|//|<<|>>|<=|>=|==|!=|&&|\|\||\S)"
)
_OR, _AND, _NOT, _COMPARE, _UNARY, _POWER = 1, 2, 3, 4, 11, 12
_LEVELS = [["or"], ["and"], [], ["<", "<=", ">", ">=", "==", "!="], ["|"], ["^"], ["&"], ["<<", ">>"], ["+", "-"]]
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS, _OR) for symbol in symbols}
_PRECEDENCE |= {"*": 10, "/": 10, "//": 10, "%": 10, "**": _POWER}
_CLOSERS = {"(": ")", "[": "]"}
_END = ""
_FOREIGN = {
    "!": "write 'not' or '~'",
    "&&": "write 'and'",
    "||": "write 'or'",
    "=": "write '==' to compare",
    "?": "write 'x if condition else y'",
    "mod": "write '%'",
    "in": "compare with '==', or write any(x == v for v in [...])",
    "for": "put the generator in parentheses",
    "'": "expressions hold only numbers and names, and are never run as Python",
    '"': "expressions hold only numbers and names, and are never run as Python",
}
GATES = {
    "and": "{} and {}",
    "or": "{} or {}",
    "xor": "{} ^ {}",
    "nand": "not ({} and {})",
    "nor": "not ({} or {})",
    "xnor": "not ({} ^ {})",
    "implies": "not {} or {}",
}
"""How to write each gate of two inputs."""
_UNBALANCED = "inside [...] or {...} YAML splits at every comma, so put the whole expression in quotes"


@lru_cache(maxsize=4096)
def parse(text: str) -> s.Syntax:
    """An expression, a bare generator, or a comma-separated list."""
    parser = _Parser(text)
    items, is_list = parser.items(_END)
    return s.Listing(items) if is_list else items[0]


@lru_cache(maxsize=256)
def parse_clauses(text: str) -> tuple[s.Clause, ...]:
    """The value of a `for` key: `i in range(n) for j in range(i) if i != j`."""
    parser = _Parser(text)
    if parser.texts[0] != "for":
        parser.texts.insert(0, "for")
        parser.kinds.insert(0, "name")
    clauses = parser.clauses()
    parser.expect(_END)
    return clauses


class _Parser:
    def __init__(self, text: str) -> None:
        self.source = text
        tokens = list(_TOKEN.finditer(plain_text(text)))
        self.texts = [token.group() for token in tokens] + [_END, _END]
        self.kinds = [token.lastgroup for token in tokens] + [None, None]
        self.position = 0
        self.depth = 0

    def accept(self, text: str) -> bool:
        found = self.texts[self.position] == text
        self.position += found
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.unexpected(f"'{text}'" if text else "an operator or a comma")

    def unexpected(self, wanted: str) -> Problem:
        found, shown = self.texts[self.position], quoted(self.source)
        if any(self.texts.count(opener) != self.texts.count(closer) for opener, closer in _CLOSERS.items()):
            return Problem("unbalanced", f"{shown} has unbalanced brackets", _UNBALANCED)
        if found == _END and self.source.rstrip().endswith("%"):
            return Problem("bad-expression", f"{shown} is a percentage", "write it as a share, such as 0.95")
        if found == _END:
            return Problem("bad-expression", f"{shown} ends too soon", f"write {wanted} next")
        previous = self.texts[self.position - 1] if self.position else _END
        remedy = (
            self._gate_remedy() or _FOREIGN.get(found) or lookalike_remedy(found + previous) or f"write {wanted} there"
        )
        return Problem("bad-expression", f"{quoted(found)} is not expected in {shown}", remedy)

    def _gate_remedy(self) -> str:
        """For a gate's name between its operands, or NOT before one."""
        found, before = self.texts[self.position].lower(), self.texts[: self.position]
        if before and before[-1] in ("NOT", "Not"):
            return "write 'not'"
        if found not in GATES or not before or (found == self.texts[self.position] and found in ("and", "or")):
            return ""
        is_whole = self.kinds[:4] == ["name", "name", "name", None]
        return f"write '{GATES[found].format(*(self.texts[0:3:2] if is_whole else 'ab'))}'"

    def items(self, closer: str) -> tuple[tuple[s.Syntax, ...], bool]:
        """The items up to `closer`, and whether commas (or there being none) make them a list."""
        if closer and self.accept(closer):
            return (), True
        items = [self.conditional()]
        if self.texts[self.position] == "for":
            generator = s.Generator(items[0], self.clauses())
            if self.texts[self.position] == ",":
                raise Problem("bad-expression", f"{quoted(self.source)} mixes a generator with items", _FOREIGN["for"])
            self.expect(closer)
            return (generator,), False
        is_list = False
        while self.accept(","):
            is_list = True
            if self.texts[self.position] != closer:
                items.append(self.conditional())
        self.expect(closer)
        return tuple(items), is_list

    def clauses(self) -> tuple[s.Clause, ...]:
        clauses = []
        while self.accept("for"):
            variable = self.name("a loop variable, as in 'i in range(n)',")
            self.expect("in")
            source, conditions = self.binary(_OR), []
            while self.accept("if"):
                conditions.append(self.binary(_OR))
            clauses.append(s.Clause(variable, source, tuple(conditions)))
        if len(clauses) > limits.NESTING:
            raise limits.too_large("this loop", limits.NESTING, "levels of nesting")
        return tuple(clauses)

    def conditional(self) -> s.Syntax:
        value, branches = self.binary(_OR), []
        while self.accept("if"):
            branches.append((self.binary(_OR), value))
            self.expect("else")
            value = self.binary(_OR)
        return s.Conditional(tuple(branches), value) if branches else value

    def binary(self, lowest: int) -> s.Syntax:
        left = self.prefixed(lowest)
        while (level := _PRECEDENCE.get(self.texts[self.position], 0)) >= lowest:
            rest = []
            while _PRECEDENCE.get(operator := self.texts[self.position]) == level:
                self.position += 1
                rest.append((operator, self.nested(_UNARY) if level == _POWER else self.binary(level + 1)))
            if level in (_OR, _AND):
                left = s.Logic(rest[0][0], (left, *(operand for _, operand in rest)))
            else:
                left = (s.Comparison if level == _COMPARE else s.Chain)(left, tuple(rest))
        return left

    def nested(self, lowest: int) -> s.Syntax:
        self.descend()
        inner = self.binary(lowest)
        self.depth -= 1
        return inner

    def descend(self) -> None:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise limits.too_large("this expression", limits.NESTING, "levels of nesting", "name its parts with 'let'")

    def prefixed(self, lowest: int) -> s.Syntax:
        token = self.texts[self.position]
        if token in ("-", "+", "~"):
            self.position += 1
            operand = self.nested(_UNARY)
            if token == "-" and isinstance(operand, s.Literal):
                return s.Literal(-operand.value)
            return s.Unary(token, operand)
        # A signal named `not` can still be wired: there, nothing follows that could be its operand.
        if token == "not" and self.texts[self.position + 1] not in (_END, ",", ".", "[", "]", ")"):
            if lowest > _NOT:
                raise Problem("bad-expression", f"'not' cannot stand there in {quoted(self.source)}", "write (not x)")
            self.position += 1
            return s.Unary(token, self.nested(_NOT))
        return self.suffixed()

    def suffixed(self) -> s.Syntax:
        outer_depth = self.depth
        node = self.atom()
        while (token := self.texts[self.position]) in ("[", "."):
            self.position += 1
            self.depth = outer_depth
            self.descend()
            node = s.Field(node, self.name("an output's name")) if token == "." else self.subscript(node)
        self.depth = outer_depth
        return node

    def subscript(self, target: s.Syntax) -> s.Syntax:
        bounds: list[s.Syntax | None] = []
        while not bounds or (len(bounds) < 3 and self.accept(":")):
            bounds.append(None if self.texts[self.position] in (":", "]") else self.conditional())
        if len(bounds) == 1 and bounds[0] is None:
            raise self.unexpected("an index")
        self.expect("]")
        start, stop, step = [*bounds, None, None][:3]
        return s.Index(target, start) if start is not None and len(bounds) == 1 else s.Slice(target, start, stop, step)

    def atom(self) -> s.Syntax:
        token = self.texts[self.position]
        if self.kinds[self.position] == "number":
            self.position += 1
            value = parse_number(token)
            assert value is not None
            return s.Literal(value)
        if token in _CLOSERS:
            self.position += 1
            self.descend()
            items, is_list = self.items(_CLOSERS[token])
            if not is_list and isinstance(items[0], s.Generator):
                return items[0]
            return s.Listing(items) if is_list or token == "[" else s.Group(items[0])
        name = self.name("a number or a name")
        if not self.accept("("):
            return s.Name(name)
        self.descend()
        return s.Call(name, self.items(")")[0])

    def name(self, wanted: str) -> str:
        if self.kinds[self.position] != "name":
            raise self.unexpected(wanted)
        token = self.texts[self.position]
        name = normal_name(token)
        if name is None:
            remedy = lookalike_remedy(token) or "use letters, digits and _, and ASCII operators"
            raise Problem("bad-name", f"{quoted(token)} is not a name", remedy)
        self.position += 1
        return name
