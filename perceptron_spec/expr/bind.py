"""The one binder: it resolves names, unrolls loops and folds constants, for indices, weights and claims alike."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from perceptron_spec.base.diagnostics import Problem, did_you_mean
from perceptron_spec.base.lookalikes import lookalike_remedy
from perceptron_spec.base.numbers import Number, format_number
from perceptron_spec.expr import build, constants, functions, operators, terms, values
from perceptron_spec.expr import syntax as s
from perceptron_spec.expr.loops import CLAIM_STEP, Fault, Loops
from perceptron_spec.expr.terms import Term
from perceptron_spec.expr.values import COLLECTIONS, Value, items_of
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.names import Bus, Wire

_TEXTBOOK_NAMES = {
    "x0": "for the input that is always 1, write 1; for any other, declare it under inputs",
    "bias": "write 'bias' beside 'weights', not inside it; or declare it under params",
    "threshold": "write 'threshold' beside 'weights', not inside it; or declare it under params",
}
_TRUTH_WORDS = {"true": True, "True": True, "false": False, "False": False}
_FIXED = (int, bool, Fraction)


class Let(NamedTuple):
    """A named expression. Its faults count only where the name is used."""

    value: Value
    faults: list[Fault]


class Binder(Loops):
    def value(self, node: s.Syntax) -> Value:
        return _HANDLERS[type(node)](self, node)

    def fixed(self, node: s.Syntax) -> Number:
        """A number that depends on no signal."""
        value = self.value(node)
        number = value if type(value) is int else self.reader.number(value)
        if isinstance(number, Term):
            raise Problem("not-constant", "this cannot depend on a signal", "use params and loop variables here")
        return +number

    def whole(self, node: s.Syntax, purpose: str) -> int:
        return constants.whole(self.fixed(node), purpose)

    def _fault(self, condition: Formula, problem: Problem) -> None:
        if condition.constant != 0:
            self.faults.append(Fault(condition, problem))

    def _name(self, node: s.Name) -> Value:
        value = self.names.get(node.name)
        if value is None:
            if node.name in _TRUTH_WORDS:
                return _TRUTH_WORDS[node.name]
            remedy = lookalike_remedy(node.name) or _TEXTBOOK_NAMES.get(node.name, "")
            remedy = remedy or did_you_mean(node.name, self.names, "declare it under inputs, units or params")
            raise Problem("unknown-name", f"'{node.name}' is not a signal or a param", remedy)
        if type(value) is Let:
            self.faults += value.faults
            return value.value
        return value

    def _unary(self, node: s.Unary) -> Value:
        operand = self.reader.number(self.value(node.operand))
        if node.operator == "not" or (node.operator == "~" and isinstance(operand, bool)):
            truth = self.reader.truth(operand)
            return not truth if isinstance(truth, bool) else terms.truth(build.negated(truth))
        if node.operator == "~":
            return terms.inverted(self.reader.term(operand))
        sign = -1 if node.operator == "-" else 1
        return terms.linear([sign], [operand]) if isinstance(operand, Term) else sign * operand

    def _chain(self, node: s.Chain) -> Value:
        result = self.value(node.first)
        for position, (symbol, operand) in enumerate(node.rest):
            right = self.value(operand)
            if type(result) in _FIXED and type(right) in _FIXED:
                result = constants.apply(symbol, result, right)
            elif symbol in "+-":
                later = node.rest[position + 1 :]
                signs = [1, *(1 if sign == "+" else -1 for sign, _ in node.rest[position:])]
                addends = [result, right, *(self.value(addend) for _, addend in later)]
                return terms.linear(signs, [self.reader.term(addend) for addend in addends])
            else:
                result = operators.apply(symbol, self.reader.term(result), self.reader.term(right), self._fault)
        return result

    def _comparison(self, node: s.Comparison) -> Value:
        return self._short_circuit(True, self._links(node))

    def _links(self, node: s.Comparison) -> Iterator[bool | Formula]:
        left = self.value(node.first)
        for symbol, operand in node.rest:
            right = self.value(operand)
            yield self._compared(symbol, left, right)
            left = right

    def _compared(self, symbol: str, left: Value, right: Value) -> bool | Formula:
        if type(left) in _FIXED and type(right) in _FIXED:
            return constants.COMPARISONS[symbol](left, right)
        if symbol in ("==", "!=") and isinstance(left, COLLECTIONS) and isinstance(right, COLLECTIONS):
            lefts, rights = values.flattened(left), values.flattened(right)
            if len(lefts) == len(rights):
                pairs = zip(lefts, rights, strict=True)
                equal = self._short_circuit(True, (self._compared("==", *pair) for pair in pairs))
                return self._compared(symbol, equal, 1)
        return terms.compare(symbol, self.reader.term(left), self.reader.term(right))

    def _short_circuit(self, is_and: bool, truths: Iterator[bool | Formula]) -> Value:
        """`and` or `or` over truths that are bound one by one, so that only those that are reached can fault."""
        combine = build.all_of if is_and else build.any_of
        result, known = None, len(self.faults)
        for truth in truths:
            if result is not None and len(self.faults) > known:
                self._guard(known, [result if is_and else build.negated(result)])
            known = len(self.faults)
            if not isinstance(truth, bool):
                result = truth if result is None else combine([result, truth])
            elif truth != is_and:
                return truth
        return is_and if result is None else terms.truth(result)

    def _logic(self, node: s.Logic) -> Value:
        truths = (self.reader.truth(self.value(operand)) for operand in node.operands)
        return self._short_circuit(node.operator == "and", truths)

    def _conditional(self, node: s.Conditional) -> Value:
        choices: list[tuple[Formula, Value]] = []
        reached: list[Formula] = []
        last = node.otherwise
        for condition_node, value_node in node.branches:
            known = len(self.faults)
            condition = self.reader.truth(self.value(condition_node))
            self._guard(known, reached)
            if condition is True:
                last = value_node
                break
            if condition is not False:
                known = len(self.faults)
                choices.append((condition, self.value(value_node)))
                self._guard(known, [*reached, condition])
                reached = [build.all_of([*reached, build.negated(condition)])]
        known = len(self.faults)
        result = self.value(last)
        self._guard(known, reached)
        for condition, value in reversed(choices):
            result = self.reader.select(condition, value, result)
        return result

    def _bus(self, node: s.Syntax) -> Bus:
        target = self.value(node)
        if type(target) is Bus:
            return target
        if isinstance(target, COLLECTIONS) or (isinstance(target, Term) and target.width is not None):
            return Bus(items_of(target), 0, not isinstance(target, range))
        name = s.root_name(node)
        if isinstance(target, Wire):
            raise Problem("not-a-bus", f"'{name}' is one signal, not a bus", f"write {name} with no index")
        raise Problem("not-a-bus", "only a bus or a list can be indexed", "for a bit of a number, write x >> i & 1")

    def _index(self, node: s.Index) -> Value:
        bus, position = self._bus(node.target), self.value(node.position)
        if type(position) is not int:
            position = self.reader.number(position)
            if isinstance(position, Term):
                return self._chosen(bus, position.integer("an index"), s.root_name(node.target))
            position = constants.whole(position, "an index")
        if not 0 <= position - bus.start < len(bus.items):
            raise values.out_of_range(s.root_name(node.target), format_number(position), bus)
        return bus.items[position - bus.start]

    def _chosen(self, bus: Bus, index: Formula, name: str) -> Value:
        """The element that a signal picks, through a tree of selections on the index's bits."""
        problem = values.out_of_range(name, "...", bus)
        if not bus.items:
            raise problem
        self.steps.spend(len(bus.items) * CLAIM_STEP)
        offset = build.linear([(1, index)], -bus.start)
        beyond = build.is_negative(build.linear([(-1, offset)], len(bus.items) - 1))
        self._fault(build.any_of([build.is_negative(offset), beyond]), problem)
        items = list(bus.items)
        for level in range((len(items) - 1).bit_length()):
            odd = build.bit(offset, level)
            chosen = [self.reader.select(odd, *pair) for pair in zip(items[1::2], items[::2], strict=False)]
            items = chosen + items[2 * len(chosen) :]
        return items[0] if isinstance(items[0], COLLECTIONS) else self.reader.term(items[0])

    def _slice(self, node: s.Slice) -> Value:
        bus = self._bus(node.target)
        start, stop, step = (None if end is None else self.whole(end, "a slice") for end in node[1:])
        if step == 0:
            raise Problem("bad-expression", "this slice has a step of 0", "leave the step out")
        # As Verilog writes a range. A computed slice that comes out backwards is simply empty.
        is_written = isinstance(node.stop, s.Literal) and (stop == 0 or isinstance(node.start, s.Literal))
        if is_written and start is not None and stop is not None and start > stop and (step or 1) > 0:
            name = s.root_name(node.target)
            remedy = f"a slice runs from low to high and leaves out its end, so write {name}[{stop}:{start + 1}]"
            raise Problem("bad-expression", f"{name}[{start}:{stop}] runs backwards", remedy)
        ends = [None if end is None else end - bus.start for end in (start, stop)]
        if any(end is not None and not 0 <= end <= len(bus.items) for end in ends):
            written = ":".join("" if end is None else format_number(end) for end in (start, stop))
            raise values.out_of_range(s.root_name(node.target), written, bus)
        return Bus(bus.items[ends[0] : ends[1] : step], 0, bus.declared)

    def _listing(self, node: s.Listing) -> Value:
        items: list[Value] = []
        for item in node.items:
            if isinstance(item, s.Generator):
                items += self.value(item).items
            else:
                items.append(self.value(item))
        return Bus(items, 0, declared=False)

    def _generated(self, node: s.Generator) -> Iterator[tuple[tuple[Formula, ...], Value]]:
        if len(node.clauses) > 1 or isinstance(node.element, s.Call | s.Generator):
            self.passes(node.clauses, node.element)
        for conditions in self.loop(node.clauses):
            known = len(self.faults)
            value = self.value(node.element)
            if conditions:
                self._guard(known, conditions)
            yield conditions, value

    def _generator(self, node: s.Generator, skipped: Value = None) -> Value:
        """`skipped` stands in for an element that a condition on a signal leaves out."""
        items = []
        for conditions, value in self._generated(node):
            if conditions and skipped is None:
                remedy = "write 'x if condition else 0' as the element, or use the generator in sum, all or any"
                raise Problem("not-constant", "the length of this list would depend on a signal", remedy)
            items.append(self.reader.select(build.all_of(conditions), value, skipped) if conditions else value)
        return Bus(items, 0, declared=False)

    def _call(self, node: s.Call) -> Value:
        name, arguments = node
        functions.check_known(name)
        if name in ("all", "any") and len(arguments) == 1:
            return self._short_circuit(name == "all", self._truths(arguments[0], name == "all"))
        if name == "sum" and len(arguments) == 1 and isinstance(arguments[0], s.Generator):
            return functions.call(name, [self._generator(arguments[0], 0)], self.reader)
        bound = [self.value(argument) for argument in arguments]
        self.steps.spend(sum(len(items_of(value)) for value in bound if name != "len" and type(value) is range))
        return functions.call(name, bound, self.reader)

    def _truths(self, node: s.Syntax, skipped: bool) -> Iterator[bool | Formula]:
        if not isinstance(node, s.Generator):
            yield from map(self.reader.truth, values.elements_of(self.value(node)))
            return
        for conditions, value in self._generated(node):
            chosen = self.reader.select(build.all_of(conditions), value, skipped) if conditions else value
            yield self.reader.truth(chosen)


_HANDLERS: dict[type, Callable[[Binder, Any], Value]] = {
    s.Literal: lambda _, node: node.value,
    s.Name: Binder._name,
    s.Group: lambda binder, node: binder.value(node.inner),
    s.Unary: Binder._unary,
    s.Chain: Binder._chain,
    s.Comparison: Binder._comparison,
    s.Logic: Binder._logic,
    s.Conditional: Binder._conditional,
    s.Index: Binder._index,
    s.Slice: Binder._slice,
    s.Field: lambda binder, node: values.output_of(binder.value(node.target), node.name, s.root_name(node.target)),
    s.Call: Binder._call,
    s.Listing: Binder._listing,
    s.Generator: Binder._generator,
}
