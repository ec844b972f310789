"""Reading numbers and signals out of nodes, and collecting what goes wrong."""

from collections.abc import Callable
from typing import TypeVar

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Diagnostic, Problem, SpecError, error, quoted
from perceptron_spec.base.lookalikes import lookalike_remedy
from perceptron_spec.base.numbers import Number, normal_name, parse_number
from perceptron_spec.expr import pitfalls, syntax
from perceptron_spec.expr.bind import Binder
from perceptron_spec.expr.claims import too_deep
from perceptron_spec.expr.loops import Steps
from perceptron_spec.expr.parse import parse
from perceptron_spec.expr.terms import Term
from perceptron_spec.expr.values import COLLECTIONS, Value, flattened
from perceptron_spec.model.document import Items, Node, Scalar, items_of, text_of
from perceptron_spec.model.names import Bus, Wire

_T = TypeVar("_T")
_NOT_FINITE = frozenset(["nan", "inf", "infinity"])

Numbers = Number | list["Numbers"]


class Fields:
    """The names of one file, and the errors found in it so far."""

    def __init__(self, steps: Steps, errors: list[Diagnostic]) -> None:
        self.names: dict[str, Value] = {}
        self.binder = Binder(self.names, steps)
        self.errors = errors
        self.declared_at: dict[str, Node] = {}
        self.broken: set[str] = set()
        """Names whose declaration failed. What reads them fails too, with no further message."""
        self.lets: set[str] = set()
        self._constants: dict[Node, Numbers] = {}

    def attempt(self, node: Node, action: Callable[[], _T]) -> _T | None:
        """The action's result; or None, with its error recorded at `node` unless it has a location of its own."""
        try:
            return action()
        except Problem as problem:
            self.record(problem.at(node.location))
        except SpecError as failure:
            self.record(failure)
        return None

    def record(self, failure: SpecError) -> None:
        self.errors += failure.diagnostics
        if len(self.errors) >= limits.ERRORS or any(found.code == "limit" for found in failure.diagnostics):
            raise SpecError(self.errors) from None

    def stop_if_errors(self) -> None:
        if self.errors:
            raise SpecError(self.errors)

    def name(self, node: Scalar) -> str:
        name = normal_name(node.text)
        if name is None:
            remedy = lookalike_remedy(node.text) or "use letters, digits and _, and start with a letter"
            raise error("bad-name", f"{quoted(node.text)} is not a name", remedy, node.location)
        return name

    def declare(self, name: str, node: Node) -> None:
        if name in self.declared_at:
            problem = f"'{name}' is declared twice, on lines {self.declared_at[name].line} and {node.line}"
            remedy = "rename one: inputs, units, params and let share one set of names"
            raise error("duplicate-name", problem, remedy, node.location)
        self.declared_at[name] = node

    def bound(self, node: Node, use: Callable[[syntax.Syntax], _T]) -> _T:
        """What `use` makes of a scalar's expression, any problem being placed at the scalar."""
        text = text_of(node)
        try:
            tree = parse(text)
            if "^" in text:
                pitfalls.check_power(text, tree, self.names)
            return use(tree)
        except Problem as problem:
            if problem.code == "unknown-name" and self.broken and self.broken & syntax.names_in(parse(text)):
                raise SpecError([]) from None
            for name in sorted(self.lets & syntax.names_in(parse(text))) if problem.code == "unknown-name" else ():
                remedy = "move it to 'params' to use it in the network"
                raise error(
                    "unknown-name", f"'{name}' is a 'let', which only claims can use", remedy, node.location
                ) from None
            raise problem.at(node.location) from None
        except RecursionError:
            raise too_deep().at(node.location) from None

    def numbers(self, node: Node) -> Numbers:
        """A number or nested lists of them. A generator in a list is spliced in."""
        known = self._constants.get(node)
        if known is not None:
            return known
        literal = self._literal(node)
        if literal is not None:
            self._constants[node] = literal
            return literal
        if isinstance(node, Scalar):
            return self._computed(node)
        found: list[Numbers] = []
        for item in items_of(node):
            value = self.numbers(item)
            found += value if isinstance(item, Scalar) and isinstance(value, list) else [value]
        return found

    def _literal(self, node: Node) -> Numbers | None:
        """The value of a number, or a flat list of them, with no expression in it."""
        item = node
        try:
            if isinstance(node, Scalar):
                return parse_number(node.text)
            values: list[Numbers] = []
            for item in items_of(node):
                value = parse_number(item.text) if type(item) is Scalar else None
                if value is None:
                    return None
                values.append(value)
            return values
        except Problem as problem:
            raise problem.at(item.location) from None

    def _computed(self, node: Scalar) -> Numbers:
        word = node.text.strip().lstrip("+-.")
        try:
            if word.lower() in _NOT_FINITE and word not in self.names:
                raise Problem("not-a-number", f"{quoted(node.text)} is not a number", "write a finite number")
            pitfalls.check_number_text(node.text)
        except Problem as problem:
            raise problem.at(node.location) from None
        return self.bound(node, lambda tree: self._fixed(self.binder.value(tree)))

    def _fixed(self, value: Value) -> Numbers:
        if type(value) is int:
            return value
        if isinstance(value, Bus | range):
            if isinstance(value, range):
                value = Bus(flattened(value))
                self.binder.steps.spend(len(value.items))
            return [item if type(item) is int else self._fixed(item) for item in value.items]
        number = self.binder.reader.number(value)
        if isinstance(number, Term):
            raise Problem("not-a-number", "a list stands where a number is needed", "write one number")
        return +number

    def number(self, node: Node) -> Number:
        value = self.numbers(node)
        if isinstance(value, list):
            remedy = "write one number" + ("" if isinstance(node, Items) else ", with a point and no decimal comma")
            raise error("not-a-number", "a list stands where one number is needed", remedy, node.location)
        return value

    def count(self, node: Node, least: int = 0) -> int:
        value = self.number(node)
        if not isinstance(value, int) or value < least:
            problem = f"{quoted(text_of(node))} is not a count"
            raise error("bad-value", problem, f"write a whole number, {least} or more", node.location)
        return value

    def signals(self, node: Node) -> list[int]:
        """The written numbers of a list of signals."""
        if type(node) is Scalar:
            simple = self.names.get(node.text)
            return [simple.number] if type(simple) is Wire else self.bound(node, self._wires)
        return [number for item in items_of(node) for number in self.signals(item)]

    def _wires(self, tree: syntax.Syntax) -> list[int]:
        return wire_numbers(self.binder.value(tree))


def wire_numbers(value: Value) -> list[int]:
    items = flattened(value) if isinstance(value, COLLECTIONS) else [value]
    return [item.number if type(item) is Wire else _constant_signal(item) for item in items]


def _constant_signal(value: Value) -> int:
    if isinstance(value, int) and value in (0, 1):
        return int(value)
    raise Problem("not-a-signal", "only 0 and 1 can stand for a signal", "put any other constant in the bias")
