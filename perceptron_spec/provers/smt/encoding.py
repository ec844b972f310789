"""A network and formulas over its signals as SMT-LIB. Numbers are of sort Real, and truth values of Bool."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, assert_never, cast

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.base.numbers import Number, format_number, simplest
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.formula import Formula, Op, in_order, signals_read
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Domain

_MOST_DIVISORS = 64
_BITWISE = {Op.AND: "and", Op.OR: "or", Op.XOR: "xor"}

_Value = Number | str
"""A constant, or the text of a term."""


class _Range(NamedTuple):
    low: int
    high: int


def constant_text(value: Number) -> str:
    text = f"{format_number(abs(value.numerator))}.0"
    if value.denominator != 1:
        text = f"(/ {text} {format_number(value.denominator)}.0)"
    return f"(- {text})" if value < 0 else text


def signal_name(signal: int) -> str:
    return f"s{signal}"


def within(signal: int, bounds: Interval) -> list[str]:
    ends = zip((">=", "<="), bounds, strict=True)
    return [
        f"(assert ({symbol} {signal_name(signal)} {constant_text(end)}))" for symbol, end in ends if end is not None
    ]


class Encoding:
    """`lines` declares the inputs within their domains, and defines every unit and formula that is needed.

    `phases` maps some units to whether they are on: firing, or for a ReLU at least 0. That is then asserted, and the
    unit is linear.
    """

    def __init__(self, network: Network, formulas: Sequence[Formula], phases: dict[int, bool] | None = None) -> None:
        self.network, self._phases = network, phases or {}
        self.lines: list[str] = []
        self.is_linear = True
        """False if it multiplies or divides by something that is real, and not constant."""
        self._signals: dict[int, _Value] = {0: 0, 1: 1}
        self._numbers: dict[Formula, _Value] = {}
        self._truths: dict[Formula, str] = {}
        self._ranges: dict[Formula, _Range] = {}
        """Of the formulas that take finitely many whole values."""
        ordered = in_order(formulas)
        dividends = (each.arguments[0] for each in ordered if each.op in (Op.DIV, Op.MOD))
        divided = set(network.cone(signals_read(dividends)))
        for signal, domain in zip(network.input_signals, network.input_domains, strict=True):
            self._declare(signal, domain)
            if domain.is_real and signal in divided:
                self._separate(signal)
        for signal in network.cone(signals_read(formulas)):
            if signal >= network.first_unit:
                check_deadline()
                twin = int(network.first_twins[signal])
                self._signals[signal] = self._signals[twin] if twin in self._signals else self._unit(signal)
                self._signals[twin] = self._signals[signal]
        for formula in ordered:
            check_deadline()
            if whole := _range(formula, self._ranges):
                self._ranges[formula] = whole
            self._numbers[formula] = self._formula(formula, [self._numbers[each] for each in formula.arguments])
        self.truths = list(map(self._truth, formulas))
        """The text of each formula."""

    def _declare(self, signal: int, domain: Domain) -> None:
        name = self._signals[signal] = signal_name(signal)
        self.lines += [f"(declare-const {name} Real)", *within(signal, domain.interval)]
        if isinstance(domain.numerators, range) and domain.size > 2:
            step = constant_text(Fraction(domain.numerators.step, domain.scale))
            grid = f"(+ {constant_text(domain.value(0))} (* {step} (to_real n{signal})))"
            self.lines += [f"(declare-const n{signal} Int)", f"(assert (= {name} {grid}))"]
        elif not domain.is_real:
            values = (f"(= {name} {constant_text(domain.value(position))})" for position in range(domain.size))
            self.lines.append(f"(assert {_joined('or', values)})")

    def _separate(self, signal: int) -> None:
        """Write an input as a whole number plus a fraction, or Z3 tries the values of its floor one at a time."""
        parts = self._signals[signal] = f"(+ (to_real n{signal}) f{signal})"
        self.lines += [
            f"(declare-const n{signal} Int)",
            f"(declare-const f{signal} Real)",
            f"(assert (and (= {signal_name(signal)} {parts}) (<= 0.0 f{signal}) (< f{signal} 1.0)))",
        ]

    def _define(self, text: str, sort: str = "Real", name: str = "") -> str:
        name = name or f"t{len(self.lines)}"
        self.lines.append(f"(define-fun {name} () {sort} {text})")
        return name

    def _sum(self, factors: Iterable[Number], values: Iterable[_Value], bias: Number) -> _Value:
        terms = []
        for factor, value in zip(factors, values, strict=True):
            if not isinstance(value, str):
                bias += factor * value
            elif factor:
                terms.append(value if factor == 1 else f"(* {constant_text(factor)} {value})")
        if not terms:
            return simplest(bias)
        text = _joined("+", [*terms, constant_text(bias)] if bias else terms)
        return self._define(text) if " " in text else text

    def _unit(self, signal: int) -> _Value:
        sources, weights, bias, activation = self.network.unit(signal)
        total = self._sum(weights, map(self._signals.__getitem__, sources), bias)
        if not isinstance(total, str):
            return activation.apply(total)
        on: _Value
        match activation:
            case Activation.STEP | Activation.STEP_GE | Activation.SIGN:
                is_on, on = f"({'>=' if activation.fires_at_zero else '>'} {total} 0.0)", 1
            case Activation.RELU:
                is_on, on = f"(>= {total} 0.0)", total
            case Activation.IDENTITY:
                return total
            case _:
                assert_never(activation)
        off = activation.least or 0
        if signal not in self._phases:
            return self._define(f"(ite {is_on} {_text(on)} {_text(off)})", name=signal_name(signal))
        is_off = f"(not {is_on})" if activation.is_threshold else f"(<= {total} 0.0)"
        self.lines.append(f"(assert {is_on if self._phases[signal] else is_off})")
        return on if self._phases[signal] else off

    def _truth(self, formula: Formula) -> str:
        return self._truths.get(formula) or f"(= {_text(self._numbers[formula])} 1.0)"

    def _is(self, formula: Formula, truth: str) -> str:
        self._truths[formula] = self._define(truth, "Bool")
        return _number(self._truths[formula])

    def _formula(self, formula: Formula, values: list[_Value]) -> _Value:
        """Formulas are homogeneous in the real unit, so it is 1 here, and real signals are rationals."""
        arguments = formula.arguments
        match formula.op:
            case Op.SIGNAL:
                return self._sum([self.network.integers.scales[formula.detail]], [self._signals[formula.detail]], 0)
            case Op.REAL_UNIT:
                return 1
            case Op.SUM if formula.detail == ((-1,), 1) and arguments[0].is_bit:
                return self._is(formula, f"(not {self._truth(arguments[0])})")
            case Op.SUM:
                return self._sum(formula.detail[0], values, formula.detail[1])
            case Op.MUL:
                return self._product(arguments, values)
            case Op.DIV | Op.MOD:
                return self._divided(formula, values[0], values[1])
            case Op.AND | Op.OR | Op.XOR if all(argument.is_bit for argument in arguments):
                return self._is(formula, _joined(_BITWISE[formula.op], map(self._truth, arguments)))
            case Op.AND | Op.OR | Op.XOR:
                return self._bitwise(formula)
            case Op.EQUAL | Op.LESS:
                return self._is(formula, _joined("=" if formula.op is Op.EQUAL else "<", map(_text, values)))
            case Op.SELECT:
                if not isinstance(values[0], str):
                    return values[1] if values[0] else values[2]
                return self._define(f"(ite {self._truth(arguments[0])} {_text(values[1])} {_text(values[2])})")
            case Op.LISTED:
                return self._is(formula, self._listed(formula))
            case _:
                assert_never(formula.op)

    def _bits(self, formula: Formula, width: int) -> list[str]:
        """The low bits of a whole number, in two's complement."""
        if formula.is_bit:
            return [self._truth(formula), *["false"] * (width - 1)]
        whole = self._define(f"(to_int {_text(self._numbers[formula])})", "Int")
        powers = (format_number(1 << bit) for bit in range(width))
        return [self._define(f"(= (mod (div {whole} {power}) 2) 1)", "Bool") for power in powers]

    def _product(self, factors: Sequence[Formula], values: list[_Value]) -> _Value:
        for fixed, other in (values, values[::-1]):
            if not isinstance(fixed, str):
                return self._sum([fixed], [other], 0)
        finite = [side for side in (0, 1) if factors[side] in self._ranges]
        if not finite:
            self.is_linear = False
            return self._define(_joined("*", map(_text, values)))
        # A finite factor is taken a bit at a time, which keeps the product linear.
        weights, side = min(
            ((_bit_weights(*self._ranges[factors[side]]), side) for side in finite), key=lambda pair: len(pair[0])
        )
        parts = [f"(ite {bit} {values[1 - side]} 0.0)" for bit in self._bits(factors[side], len(weights))]
        return self._sum(weights, parts, 0)

    def _divided(self, formula: Formula, left: _Value, right: _Value) -> _Value:
        if not isinstance(right, str):
            return self._divided_by(formula.op, left, right)
        divisors = self._ranges.get(formula.arguments[1])
        if divisors is None or divisors.high - divisors.low >= _MOST_DIVISORS:
            self.is_linear = False
            quotient = self._define(f"(to_real (to_int (/ {_text(left)} {right})))")
            return quotient if formula.op is Op.DIV else self._define(f"(- {_text(left)} (* {right} {quotient}))")
        text = "0.0"
        for each in filter(None, range(divisors.low, divisors.high + 1)):
            text = f"(ite (= {right} {constant_text(each)}) {_text(self._divided_by(formula.op, left, each))} {text})"
        return self._define(text)

    def _divided_by(self, op: Op, left: _Value, divisor: Number) -> _Value:
        if not isinstance(left, str):
            apply: Callable[[Number, Number], Number] = operator.floordiv if op is Op.DIV else operator.mod
            return apply(left, divisor)
        # The floor of a quotient by a whole number is that of the dividend's floor. Z3 reasons better in integers.
        factor = 1 / Fraction(divisor)
        whole = f"(to_int {self._sum([factor.numerator], [left], 0)})"
        quotient = self._define(f"(to_real (div {whole} {format_number(factor.denominator)}))")
        return quotient if op is Op.DIV else self._sum([1, -divisor], [left, quotient], 0)

    def _bitwise(self, formula: Formula) -> _Value:
        if formula.real:
            problem = "a bitwise operator on a number that has no bounds cannot be written in SMT-LIB"
            raise Problem("nonlinear", problem, "mask it first, as in (x // 1 & 0xFF) ^ 1")
        weights = _bit_weights(formula.low, formula.high)
        pairs = zip(*(self._bits(argument, len(weights)) for argument in formula.arguments), strict=True)
        return self._sum(weights, [_number(_joined(_BITWISE[formula.op], pair)) for pair in pairs], 0)

    def _listed(self, formula: Formula) -> str:
        (key,), (points, cubes) = formula.arguments, formula.detail
        matches = [f"(= {_text(self._numbers[key])} {constant_text(point)})" for point in points.tolist()]
        bits = self._bits(key, max(mask for mask, _ in cubes).bit_length() or 1) if cubes else []
        for mask, value in cubes:
            literals = (bit if value >> at & 1 else f"(not {bit})" for at, bit in enumerate(bits) if mask >> at & 1)
            matches.append(_joined("and", literals))
        return _joined("or", matches)


def _text(value: _Value) -> str:
    return value if isinstance(value, str) else constant_text(value)


def _number(truth: str) -> str:
    return f"(ite {truth} 1.0 0.0)"


def _joined(function: str, arguments: Iterable[str]) -> str:
    """`and` of nothing is true."""
    texts = list(arguments) or ["true"]
    return texts[0] if len(texts) == 1 else f"({function} {' '.join(texts)})"


def _range(formula: Formula, known: Mapping[Formula, _Range]) -> _Range | None:
    """A formula that is real only for having the real unit as a factor is finite here, where that unit is 1."""
    if not formula.real:
        return _Range(formula.low, formula.high)
    if formula.op is Op.REAL_UNIT:
        return _Range(1, 1)
    if not all(argument in known for argument in formula.arguments):
        return None
    parts = [known[argument] for argument in formula.arguments]
    if formula.op is Op.SUM:
        return _Range(*cast(tuple[int, int], Interval.of_sum(formula.detail[0], parts, formula.detail[1])))
    if formula.op is Op.MUL:
        ends = [first * second for first in parts[0] for second in parts[1]]
    elif formula.op is Op.SELECT:
        ends = [*parts[1], *parts[2]]
    else:
        return None
    return _Range(min(ends), max(ends))


def _bit_weights(low: int, high: int) -> list[int]:
    """Of the fewest bits that hold these numbers in two's complement."""
    width = max(high, ~low, 1).bit_length()
    return [1 << bit for bit in range(width)] + ([-(1 << width)] if low < 0 else [])
