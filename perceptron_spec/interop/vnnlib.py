"""Reading VNN-LIB, which states the inputs `X_i` and outputs `Y_i` that would be a counterexample."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Location, Problem, quoted
from perceptron_spec.base.numbers import format_number, parse_number
from perceptron_spec.model.claims import Claims, Expression
from perceptron_spec.model.interval import UNBOUNDED, Interval
from perceptron_spec.model.ports import Domain, Port

_TOKEN = re.compile(r";[^\r\n]*|\r\n?|[\n()]|[^\s();]+")
_VARIABLE = re.compile(r"([XY])_(0|[1-9][0-9]{0,6})")
_CHAINED = {
    "and": "and",
    "or": "or",
    "<=": "<=",
    ">=": ">=",
    "<": "<",
    ">": ">",
    "=": "==",
    "+": "+",
    "-": "-",
    "*": "*",
    "/": "/",
}
_IGNORED = ("set-logic", "set-info", "set-option", "check-sat", "get-model", "exit")


class Property(NamedTuple):
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    claims: Claims
    """That no allowed input gives such outputs."""


class _Form(NamedTuple):
    items: "list[_Form | str]"
    line: int


def read_vnnlib(data: bytes, path: str) -> Property:
    """Bounds on one input become its domain, other conditions on the inputs `assume`, and the rest one property."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise _malformed("this file is not UTF-8 text", "save it as UTF-8").at(Location(path)) from None
    reader = _Reader(path)
    for form in _forms(text, path):
        check_deadline()
        try:
            reader.add(form)
        except Problem as problem:
            raise problem.at(Location(path, form.line)) from None
    return reader.property()


def _malformed(problem: str, remedy: str) -> Problem:
    return Problem("bad-vnnlib", problem, remedy)


def _forms(text: str, path: str) -> Iterator[_Form]:
    nested: list[_Form] = []
    line = 1
    for token in _TOKEN.findall(text):
        if token[0] in "\r\n":
            line += 1
        elif token == "(":
            nested.append(_Form([], line))
            if len(nested) > limits.NESTING // 2:
                raise limits.too_large("this formula", limits.NESTING // 2, "levels of nesting").at(
                    Location(path, line)
                )
        elif token[0] != ";":
            if not nested:
                raise _malformed(f"{quoted(token)} stands outside any (...)", "check the parentheses").at(
                    Location(path, line)
                )
            item = nested.pop() if token == ")" else token
            if nested:
                nested[-1].items.append(item)
            elif isinstance(item, _Form):
                yield item
    if nested:
        raise _malformed("this ( is never closed", "add the missing )").at(Location(path, nested[0].line))


class _Reader:
    def __init__(self, path: str) -> None:
        self._path = path
        self._bounds: dict[str, Interval] = {}
        """Of every declared variable."""
        self._conditions: dict[bool, list[Expression]] = {False: [], True: []}
        """By whether they read an output."""
        self._reads_output = False

    def add(self, form: _Form) -> None:
        match form.items:
            case ["declare-const", str(name), "Real"] | ["declare-fun", str(name), _Form([], _), "Real"]:
                if not _VARIABLE.fullmatch(name) or name in self._bounds:
                    raise _malformed(
                        f"{quoted(name)} cannot be declared", "declare each of X_0, X_1, ... and Y_0, ... once"
                    )
                self._bounds[name] = UNBOUNDED
            case ["assert", _Form(["and", *parts], _)]:
                for part in parts:
                    self.add(_Form(["assert", part], form.line))
            case ["assert", condition]:
                if not self._narrows(condition):
                    self._reads_output = False
                    text = self._text(condition)
                    self._conditions[self._reads_output].append(Expression(text, Location(self._path, form.line)))
            case [str(command), *_] if command in _IGNORED:
                pass
            case _:
                remedy = "write only (declare-const NAME Real) and (assert CONDITION), as in version 1 of VNN-LIB"
                raise _malformed("this command is not understood", remedy)

    def _narrows(self, condition: "_Form | str") -> bool:
        """Whether it is a bound on one input, which is then recorded."""
        match condition:
            case _Form(["<=" | ">=" as symbol, str(name), str(text)], _) if name in self._bounds and name[0] == "X":
                end = parse_number(text)
                if end is not None:
                    narrowed = self._bounds[name].met(Interval(None, end) if symbol == "<=" else Interval(end, None))
                    if narrowed is None:
                        raise Problem("empty-assumption", f"no value of {name} is within its bounds", "correct them")
                    self._bounds[name] = narrowed
                    return True
        return False

    def _text(self, term: "_Form | str") -> str:
        """As an expression of a spec."""
        if isinstance(term, str):
            if term in self._bounds or term in ("true", "false"):
                self._reads_output |= term[0] == "Y"
                return term
            if (number := parse_number(term)) is None:
                raise _malformed(f"{quoted(term)} is neither a number nor a declared variable", "declare it first")
            return f"({format_number(number)})" if number < 0 or "/" in format_number(number) else format_number(number)
        match term.items:
            case ["-" | "not" as symbol, only]:
                return f"({symbol} {self._text(only)})"
            case ["and" | "or" | "+" | "*", only]:
                return self._text(only)
            case ["=>", premise, conclusion]:
                return f"(not {self._text(premise)} or {self._text(conclusion)})"
            case [str(symbol), _, _, *_] if symbol in _CHAINED:
                return f"({f' {_CHAINED[symbol]} '.join(map(self._text, term.items[1:]))})"
        raise _malformed(
            "this is not a condition or a sum that is understood", f"use {', '.join(_CHAINED)}, not and =>"
        )

    def property(self) -> Property:
        start = Location(self._path)
        inputs, outputs = (self._declared(side, start) for side in "XY")
        assumed, unsafe = self._conditions[False], self._conditions[True]
        if not unsafe:
            raise Problem("no-claim", "nothing is asserted of the outputs", "assert what a counterexample gives").at(
                start
            )
        joined = " and ".join(each.text for each in unsafe)
        claims = Claims(
            unsafe[0].location,
            properties=(Expression(f"not {joined}" if len(unsafe) == 1 else f"not ({joined})", unsafe[0].location),),
            assume=Expression(" and ".join(each.text for each in assumed), assumed[0].location) if assumed else None,
            ports_only=True,
        )
        return Property(inputs, outputs, claims)

    def _declared(self, side: str, start: Location) -> tuple[Port, ...]:
        names = [f"{side}_{index}" for index in range(max(sum(name[0] == side for name in self._bounds), 1))]
        if missing := [name for name in names if name not in self._bounds]:
            raise _malformed(f"{missing[0]} is not declared", f"add (declare-const {missing[0]} Real)").at(start)
        return tuple(Port.declared(name, (), Domain.real(self._bounds[name])) for name in names)
