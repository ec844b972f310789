"""Reading VNN-LIB, which states the inputs `X_i` and outputs `Y_i` that would be a counterexample."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Location, Problem, quoted
from perceptron_spec.base.numbers import Number, format_number, parse_number
from perceptron_spec.model.claims import Claims, Expression
from perceptron_spec.model.interval import UNBOUNDED, Interval
from perceptron_spec.model.ports import Domain, Port

_TOKEN = re.compile(r""";.*|[\n()]|"[^"]*"|\|[^|]*\||[^\s();]+""")
_VARIABLE = re.compile(r"([XY])_(0|[1-9][0-9]{0,6})")
_CONNECTIVES = ("and", "or")
_COMPARISONS = {"<=": "<=", ">=": ">=", "<": "<", ">": ">", "=": "=="}
_ARITHMETIC = ("+", "-", "*", "/")
_SETTINGS = ("set-logic", "set-info", "set-option")
_ENDINGS = ("check-sat", "get-model", "exit")
_DEEPEST = limits.NESTING // 2 - 2
"""A level here may be two in an expression, and the property adds its own."""


class Property(NamedTuple):
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    claims: Claims
    """That no allowed input gives such outputs."""


class _Form(NamedTuple):
    items: "list[_Term]"
    line: int


_Term = _Form | str


def read_vnnlib(data: bytes, path: str) -> Property:
    """Bounds on one input become its domain, other conditions on the inputs `assume`, and the rest one property."""
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise _malformed("this file is not UTF-8 text", "save it as UTF-8").at(Location(path)) from None
    reader = _Reader(path)
    for form in _forms(text, path):
        check_deadline()
        try:
            reader.add(form)
        except Problem as problem:
            raise problem.at(Location(path, reader.line)) from None
    return reader.property()


def _malformed(problem: str, remedy: str) -> Problem:
    return Problem("bad-vnnlib", problem, remedy)


def _forms(text: str, path: str) -> Iterator[_Form]:
    nested: list[_Form] = []
    line = 1
    for token in _TOKEN.findall(text):
        if token == "(":
            nested.append(_Form([], line))
            if len(nested) > _DEEPEST:
                remedy = "give one and, or or + many operands, in place of nesting them"
                raise limits.too_large("this formula", _DEEPEST, "levels of nesting", remedy).at(Location(path, line))
        elif token[0] not in ";\n":
            if not nested:
                remedy = "check the parentheses, and start a comment with ;"
                raise _malformed(f"{quoted(token)} stands outside any (...)", remedy).at(Location(path, line))
            item = nested.pop() if token == ")" else token
            if len(nested) > 1 and token in ("assert", "declare-const"):
                break
            if nested:
                nested[-1].items.append(item)
            elif isinstance(item, _Form):
                yield item
        line += token.count("\n")
    if nested:
        raise _malformed("this ( is never closed", "add the missing )").at(Location(path, nested[0].line))


def _constant(term: _Term) -> Number | None:
    """SMT-LIB writes a negative number as `(- 1.5)`, and most VNN-LIB files as `-1.5`."""
    match term:
        case str(text):
            return parse_number(text)
        case _Form(["-", str(text)], _) if (number := parse_number(text)) is not None:
            return -number
    return None


class _Reader:
    def __init__(self, path: str) -> None:
        self._path = path
        self._bounds: dict[str, Interval] = {}
        """Of every declared variable."""
        self._conditions: dict[bool, list[Expression]] = {False: [], True: []}
        """By whether they read an output."""
        self._reads_output = False
        self._ending: str | None = None
        self.line = 1
        """Of the form being read."""

    def add(self, form: _Form) -> None:
        self.line = form.line
        match form.items:
            case [str(command), *_] if command in _SETTINGS:
                pass
            case [str(command)] if command in _ENDINGS:
                self._ending = self._ending or command
            case _ if self._ending:
                remedy = f"state one property, and move ({self._ending}) to the end or remove it"
                raise _malformed(f"this stands after ({self._ending}), where a solver would not count it", remedy)
            case ["declare-const", str(name), "Real"] | ["declare-fun", str(name), _Form([], _), "Real"]:
                if not _VARIABLE.fullmatch(name) or name in self._bounds:
                    remedy = "declare each of X_0, X_1, ... and Y_0, ... once"
                    raise _malformed(f"{quoted(name)} cannot be declared", remedy)
                self._bounds[name] = UNBOUNDED
            case ["assert", _Form(["and", *parts], _)] if parts:
                for part in parts:
                    self.add(_Form(["assert", part], part.line if isinstance(part, _Form) else form.line))
            case ["assert", condition]:
                if not self._narrows(condition):
                    self._reads_output = False
                    text = self._text(condition, is_condition=True)
                    self._conditions[self._reads_output].append(Expression(text, Location(self._path, form.line)))
            case _:
                remedy = "write only (declare-const NAME Real) and (assert CONDITION), as in version 1 of VNN-LIB"
                raise _malformed("this command is not understood", remedy)

    def _narrows(self, condition: _Term) -> bool:
        """Whether it is a bound on one input, which is then recorded."""
        match condition:
            case _Form(["<=", lesser, greater] | [">=", greater, lesser], _):
                low, high = _constant(lesser), _constant(greater)
                name = lesser if low is None else greater
                if (
                    (low is None) != (high is None)
                    and isinstance(name, str)
                    and name[0] == "X"
                    and name in self._bounds
                ):
                    narrowed = self._bounds[name].met(Interval(low, high))
                    if narrowed is None:
                        raise Problem("empty-assumption", f"no value of {name} is within its bounds", "correct them")
                    self._bounds[name] = narrowed
                    return True
        return False

    def _text(self, term: _Term, is_condition: bool) -> str:
        """As an expression of a spec. Those take a truth for a number, so the sorts are checked here."""
        if isinstance(term, str):
            text, gives_truth = self._atom(term), term in ("true", "false")
        else:
            outer, self.line = self.line, term.line
            text, gives_truth = self._applied(term.items)
        if gives_truth != is_condition:
            found, wanted = ("a condition", "a number") if gives_truth else ("a number", "a condition")
            remedy = "compare numbers with <= or >=, and join conditions with and or or"
            raise _malformed(f"{found} stands where {wanted} must", remedy)
        if not isinstance(term, str):
            self.line = outer
        return text

    def _atom(self, text: str) -> str:
        if text in self._bounds or text in ("true", "false"):
            self._reads_output |= text[0] == "Y"
            return text
        if (number := parse_number(text)) is None:
            remedy = "write a variable such as X_0, or a number such as -1.5e-3"
            if _VARIABLE.fullmatch(text):
                remedy = f"add (declare-const {text} Real) above"
            raise _malformed(f"{quoted(text)} is neither a number nor a declared variable", remedy)
        exact = format_number(number)
        return f"({exact})" if number < 0 or "/" in exact else exact

    def _applied(self, items: list[_Term]) -> tuple[str, bool]:
        """The expression, and whether it is a condition."""

        def joined(operator: str, of_conditions: bool) -> str:
            return f"({f' {operator} '.join(self._text(item, of_conditions) for item in items[1:])})"

        match items:
            case ["-" | "not" as symbol, only]:
                return f"({symbol} {self._text(only, symbol == 'not')})", symbol == "not"
            case ["=>", premise, conclusion]:
                return f"(not {self._text(premise, True)} or {self._text(conclusion, True)})", True
            case ["and" | "or" | "+" | "*" as symbol, only]:
                return self._text(only, symbol in _CONNECTIVES), symbol in _CONNECTIVES
            case [str(symbol), _, _, *_] if symbol in _CONNECTIVES:
                return joined(symbol, True), True
            case [str(symbol), _, _, *_] if symbol in _COMPARISONS:
                return joined(_COMPARISONS[symbol], False), True
            case [str(symbol), _, _, *_] if symbol in _ARITHMETIC:
                return joined(symbol, False), False
        operators = " ".join([*_COMPARISONS, *_ARITHMETIC, *_CONNECTIVES, "not", "=>"])
        raise _malformed("this is not understood", f"write (OPERATOR OPERAND ...), with one of {operators}")

    def property(self) -> Property:
        start = Location(self._path)
        inputs, outputs = (self._declared(side, start) for side in "XY")
        assumed, unsafe = self._conditions[False], self._conditions[True]
        if not unsafe:
            remedy = "assert what a counterexample gives, as in (assert (>= Y_0 1))"
            raise Problem("no-claim", "nothing is asserted of the outputs", remedy).at(start)
        joined = " and ".join(each.text for each in unsafe)
        condition = joined if len(unsafe) == 1 else f"({joined})"
        claims = Claims(
            unsafe[0].location,
            properties=(Expression(f"not {condition}", unsafe[0].location, f"the unsafe condition {condition} holds"),),
            assume=Expression(" and ".join(each.text for each in assumed), assumed[0].location) if assumed else None,
            ports_only=True,
        )
        return Property(inputs, outputs, claims)

    def _declared(self, side: str, start: Location) -> tuple[Port, ...]:
        names = [f"{side}_{index}" for index in range(max(sum(name[0] == side for name in self._bounds), 1))]
        if missing := [name for name in names if name not in self._bounds]:
            raise _malformed(f"{missing[0]} is not declared", f"add (declare-const {missing[0]} Real)").at(start)
        return tuple(Port.declared(name, (), Domain.real(self._bounds[name])) for name in names)
