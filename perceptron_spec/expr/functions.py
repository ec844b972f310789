"""The built-in functions."""

from collections.abc import Callable, Sequence
from functools import reduce

from perceptron_spec.base.diagnostics import Problem, counted, did_you_mean
from perceptron_spec.base.numbers import Number
from perceptron_spec.expr import build, constants, terms
from perceptron_spec.expr.parse import GATES
from perceptron_spec.expr.terms import Term
from perceptron_spec.expr.values import Reader, Value, elements_of, items_of, range_size
from perceptron_spec.model.formula import Op

_OTHER_NAMES = {"log2": "bit_length", "clog2": "bit_length", "popcount": "sum", "count": "sum", "size": "len"}


def call(name: str, arguments: Sequence[Value], reader: Reader) -> Value:
    if name == "range" and 1 <= len(arguments) <= 3:
        return _range([reader.number(argument) for argument in arguments])
    if name in ("min", "max") and len(arguments) > 1:
        return _extreme(name, [reader.number(argument) for argument in arguments])
    if len(arguments) != 1:
        raise Problem("bad-call", f"{name}() is given {counted(len(arguments), 'argument')}", _usage(name))
    return _OF_ONE[name](arguments[0], reader)


def check_known(name: str) -> None:
    known = sorted([*_OF_ONE, "range", "all", "any"])
    if name not in known:
        remedy = did_you_mean(_OTHER_NAMES.get(name, name), known)
        if name in ("int", "bool", "floor"):
            remedy = "a truth value is already 0 or 1, and x // 1 rounds down"
        elif gate := {**GATES, "not": "not {}"}.get(name.lower()):
            remedy = f"write '{gate.format('a', 'b')}'"
        raise Problem("unknown-function", f"'{name}' is not a function", remedy)


def _usage(name: str) -> str:
    return "write range(stop) or range(start, stop, step)" if name == "range" else f"write {name}(x) with one value"


def _range(bounds: list[Number | Term]) -> range:
    fixed = [constants.whole(bound, "range") for bound in bounds if not isinstance(bound, Term)]
    if len(fixed) < len(bounds):
        raise Problem("not-constant", "range cannot depend on a signal", "loop over a fixed range, and add an 'if'")
    if fixed[2:] == [0]:
        raise Problem("bad-call", "range has a step of 0", _usage("range"))
    return range(*fixed)


def _elements(value: Value, reader: Reader) -> list[Number | Term]:
    return [reader.number(item) for item in elements_of(value)]


def _split(numbers: Sequence[Number | Term]) -> tuple[list[Number], list[Term]]:
    """The numbers as constants if they all are, and otherwise as terms."""
    fixed = [number for number in numbers if not isinstance(number, Term)]
    if len(fixed) == len(numbers):
        return fixed, []
    return [], [number if isinstance(number, Term) else terms.of_number(number) for number in numbers]


def _sum(value: Value, reader: Reader) -> Value:
    fixed, varying = _split(_elements(value, reader))
    if varying:
        return terms.linear([1] * len(varying), varying)
    total: Number = 0
    return reduce(lambda left, right: constants.apply("+", left, right), fixed, total)


def _extreme(name: str, numbers: list[Number | Term]) -> Value:
    return _best(name, numbers)[0]


def _best(name: str, numbers: list[Number | Term]) -> tuple[Value, Value]:
    """The first least or greatest number, and its position."""
    if not numbers:
        raise Problem("bad-call", f"{name}() is given nothing to choose from", "give it at least one value")
    fixed, varying = _split(numbers)
    if fixed:
        chosen = min(fixed) if name == "min" else max(fixed)
        return chosen, fixed.index(chosen)
    tops, unit = terms.over_common(varying)
    best, position = Term(tops[0]), build.FALSE
    for index, top in enumerate(tops[1:], 1):
        wins = terms.compare("<" if name == "min" else ">", Term(top), best)
        chosen_top = build.select(wins, top, best.top)
        if chosen_top is not top and chosen_top is not best.top and not chosen_top.real:
            pick = min if name == "min" else max
            chosen_top.low, chosen_top.high = pick(top.low, best.top.low), pick(top.high, best.top.high)
        best, position = Term(chosen_top), build.select(wins, build.constant(index), position)
    if name == "argmax" and position.op is Op.SELECT:
        position.detail = tuple(tops)
    return unit._replace(top=best.top), Term(position)


def _argmax(value: Value, reader: Reader) -> Value:
    return _best("argmax", _elements(value, reader))[1]


def _abs(value: Value, reader: Reader) -> Value:
    number = reader.number(value)
    return number._replace(top=build.absolute(number.top)) if isinstance(number, Term) else abs(number)


def _bit_length(value: Value, reader: Reader) -> Value:
    number = reader.number(value)
    return terms.bit_length(number) if isinstance(number, Term) else constants.whole(number, "bit_length").bit_length()


def _signed(value: Value, reader: Reader) -> Value:
    word = reader.term(value)
    if word.width is None:
        remedy = "give it a bus of 0/1 signals, or mask the value, as in signed((a + b) & 0xFF)"
        raise Problem("no-width", "signed() needs to know which bit is the sign", remedy)
    if not word.width:
        return 0
    result = build.linear([(1, word.top), (-(1 << word.width), build.bit(word.top, word.width - 1))])
    if result.arguments and result is not word.top and not result.real:
        half = 1 << (word.width - 1)
        result.low, result.high = max(result.low, -half), min(result.high, half - 1)
    return Term(result)


_OF_ONE: dict[str, Callable[[Value, Reader], Value]] = {
    "sum": _sum,
    "min": lambda value, reader: _extreme("min", _elements(value, reader)),
    "max": lambda value, reader: _extreme("max", _elements(value, reader)),
    "argmax": _argmax,
    "abs": _abs,
    "len": lambda value, _: range_size(value) if isinstance(value, range) else len(items_of(value)),
    "bit_length": _bit_length,
    "signed": _signed,
}
