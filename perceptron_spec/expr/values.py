"""What an expression can stand for, and the rules for using one kind as another."""

from collections.abc import Sequence
from typing import Any

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Problem, did_you_mean
from perceptron_spec.base.numbers import Number, format_number
from perceptron_spec.expr import build, terms
from perceptron_spec.expr.terms import Term
from perceptron_spec.model.formula import Formula, Op
from perceptron_spec.model.names import Bus, Wire, port_value
from perceptron_spec.model.network import Network, Part
from perceptron_spec.model.ports import spans

Value = Any
"""A Number (a bool if it is a truth value), Term, Wire, Bus, range, or the Part of a used spec."""

COLLECTIONS = (Bus, Part, range)
_COLLECTION_TYPES = frozenset(COLLECTIONS)


def range_size(values: range) -> int:
    return max(0, -((values.start - values.stop) // values.step))


def items_of(value: Value) -> Sequence[Value]:
    """What a loop over the value goes through. A lone signal is a bus of one, and `a & b` a bus of its bits."""
    if isinstance(value, Bus):
        return value.items
    if isinstance(value, Part):
        assert value.used
        return [Wire(value.first + signal) for signal in value.used.output_signals]
    if isinstance(value, range):
        if range_size(value) > limits.LOOP_STEPS:
            raise too_many_steps()
        return value
    if isinstance(value, Wire):
        return [value]
    if isinstance(value, Term) and value.width is not None:
        return [terms.truth(build.bit(value.top, bit)) for bit in range(value.width)]
    raise Problem("not-a-bus", "a number stands where a bus, a list or a range is needed", "write range(n) or a list")


def elements_of(value: Value) -> Sequence[Value]:
    """What `sum` and its like go through: a list's items, or a bus's signals however it is nested."""
    return value.items if isinstance(value, Bus) and not value.declared else flattened(Bus(items_of(value)))


def too_many_steps() -> limits.LimitExceeded:
    return limits.too_large("this spec, with its loops expanded,", limits.LOOP_STEPS, "loop steps")


def flattened(value: Value) -> list[Value]:
    if not isinstance(value, COLLECTIONS):
        return [value]
    items = items_of(value)
    if not any(map(_COLLECTION_TYPES.__contains__, map(type, items))):
        return list(items)
    if _flat_size(value) > limits.WEIGHTS:
        raise limits.too_large("this list", limits.WEIGHTS, "values")
    check_deadline()
    return [each for item in items for each in flattened(item)]


def _flat_size(value: Value) -> int:
    """Lists can share their items, so a few lines can describe more values than there is time to visit."""
    if not isinstance(value, Bus):
        return len(items_of(value)) if isinstance(value, COLLECTIONS) else 1
    if value.size is None:
        value.size = max(sum(map(_flat_size, value.items)), 1)
    return value.size


def output_of(value: Value, name: str, owner: str) -> Value:
    """`owner.name`: an output of a used spec, or of every copy of a repeated one."""
    if isinstance(value, Bus) and value.declared:
        return Bus([output_of(item, name, owner) for item in value.items], value.start)
    if not isinstance(value, Part):
        raise Problem("unknown-name", f"'{owner}' is not a used spec, so it has no output '{name}'", "drop the dot")
    assert value.used
    for port, span in spans(value.used.output_layout):
        if port.name == name:
            return port_value(port, [value.first + signal for signal in value.used.output_signals[span]])
    remedy = did_you_mean(name, (port.name for port in value.used.output_layout))
    raise Problem("unknown-name", f"'{owner}' has no output '{name}'", remedy)


def out_of_range(name: str, index: str, bus: Bus) -> Problem:
    held = f"use an index from {bus.start} to {bus.start + len(bus.items) - 1}" if bus.items else "it is empty"
    return Problem("index-out-of-range", f"{name}[{index}] is out of range", f"{held}; an index never wraps")


class Reader:
    """Reads signals as terms. With no network, as in a weight or an index, only constants will do."""

    def __init__(self, network: Network | None) -> None:
        self.network = network
        self._real_unit = Formula(Op.REAL_UNIT, (), None, 1, 2**64, real=True)
        self._signals: dict[int, Term] = {}
        self._words: dict[Bus, Term] = {}
        self.held_to_bits: set[int] = set()
        """Signals that a check of their own holds to 0 and 1, so that expressions may use them as bits."""

    def signal(self, signal: int) -> Term:
        if signal not in self._signals:
            assert self.network
            form = self.network.integers
            real = bool(form.real[signal])
            top = Formula(Op.SIGNAL, (), signal, form.lows[signal], form.highs[signal], real)
            width = 1 if form.is_bit(signal) else None
            self._signals[signal] = Term(top, form.scales[signal], self._real_unit if real else None, width)
        return self._signals[signal]

    def named(self, signal: int) -> Term:
        """A signal as an expression sees it."""
        term = self.signal(signal)
        if signal in self.held_to_bits and not term.is_bit:
            return terms.truth(terms.compare(">", term, terms.of_number(0)))
        return term

    def number(self, value: Value) -> Number | Term:
        if isinstance(value, int | Term):
            return value
        if isinstance(value, Wire):
            if self.network is None:
                remedy = "use only params and loop variables here; to invert a source, negate its weight"
                raise Problem("not-constant", "a signal stands where a fixed number is needed", remedy)
            return self.named(int(self.network.names.signal_of[value.number]))
        return self.word(value) if isinstance(value, COLLECTIONS) else value

    def term(self, value: Value) -> Term:
        number = self.number(value)
        return number if isinstance(number, Term) else terms.of_number(number)

    def word(self, bus: Value) -> Term:
        """A bus as a number."""
        if isinstance(bus, Bus) and bus in self._words:
            return self._words[bus]
        items = flattened(bus)
        is_declared = isinstance(bus, Part) or (isinstance(bus, Bus) and bus.declared)
        if not is_declared and not any(isinstance(item, Wire | Term) for item in items):
            remedy = "write one number, with a point for decimals (0.5, not 0,5); to repeat one, write a generator"
            raise Problem("not-a-number", "a list stands where a number is needed", remedy)
        if len(items) == 1:
            return self.term(items[0])
        word = Term(build.linear(self.bits(items)), width=len(items))
        if isinstance(bus, Bus):
            self._words[bus] = word
        return word

    def bits(self, items: Sequence[Value]) -> list[tuple[int, Formula]]:
        """Each 0/1 element with its place value."""
        limits.check_bits(len(items), "this bus, as a number,")
        elements = [self.term(item) for item in items]
        if not all(element.is_bit for element in elements):
            remedy = "index it, or write sum(...) to add its elements"
            raise Problem("not-a-number", "only a bus of 0/1 signals can be used as a number", remedy)
        return [(1 << bit, element.top) for bit, element in enumerate(elements)]

    def truth(self, value: Value) -> bool | Formula:
        if isinstance(value, Bus) and not value.declared and len(value.items) > 1:
            raise Problem(
                "not-a-truth-value", "this condition is a list", "join its items with 'and', or write all(...)"
            )
        number = self.number(value)
        if isinstance(number, Term):
            if number.is_bit:
                return number.top
            problem = "this condition is not sure to be 0 or 1"
        elif number in (0, 1):
            return bool(number)
        else:
            problem = f"this condition is {format_number(number)}, not 0 or 1"
        raise Problem("not-a-truth-value", problem, "compare it, as in x != 0 or x > 0")

    def select(self, condition: Formula, if_true: Value, if_false: Value) -> Value:
        """Buses of one length are chosen between element by element, so the result can still be indexed."""
        if isinstance(if_true, Bus) and isinstance(if_false, Bus) and len(if_true.items) == len(if_false.items):
            pairs = zip(if_true.items, if_false.items, strict=True)
            start = if_true.start if if_true.start == if_false.start else 0
            return Bus([self.select(condition, *pair) for pair in pairs], start, if_true.declared or if_false.declared)
        return terms.select(condition, self.term(if_true), self.term(if_false))
