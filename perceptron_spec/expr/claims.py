"""Binding a spec's expressions to one network."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Diagnostic, Location, Problem, SpecError, did_you_mean, quoted
from perceptron_spec.expr import build, pitfalls, terms
from perceptron_spec.expr.bind import Binder, Let
from perceptron_spec.expr.loops import Steps
from perceptron_spec.expr.parse import parse
from perceptron_spec.expr.syntax import names_in
from perceptron_spec.expr.terms import Term
from perceptron_spec.expr.values import COLLECTIONS, Reader, Value, flattened
from perceptron_spec.model.claims import Claims, Expression
from perceptron_spec.model.formula import Formula, signals_read
from perceptron_spec.model.names import Bus, port_value
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import BINARY, Port, element_names, spans

_T = TypeVar("_T")


class Check(NamedTuple):
    """One `expect` entry or property. It must hold on every input that is allowed."""

    holds: Formula
    source: Expression
    signals: Sequence[int]
    """The outputs that it fixes or, for a property, the signals that it reads."""
    port: Port | None = None
    expected: Sequence[Term] = ()
    """What `port` must be: one number, or one for each element."""


class Undefined(NamedTuple):
    """Where `condition` holds, an expression has no value, and the spec is invalid."""

    condition: Formula
    problem: Problem
    location: Location


class BoundClaims(NamedTuple):
    assume: Formula
    checks: list[Check]
    undefined: list[Undefined]
    """Each is already limited to the inputs on which its expression is evaluated."""
    reader: Reader


def bind_claims(network: Network, claims: Claims, steps: Steps | None = None) -> BoundClaims:
    """Raises SpecError with every expression that does not bind."""
    return _ClaimBinder(network, claims, steps or Steps()).bind()


class _ClaimBinder:
    def __init__(self, network: Network, claims: Claims, steps: Steps) -> None:
        self.network, self.claims = network, claims
        self.binder = Binder(self._names(), steps, network)
        self.reader = self.binder.reader
        for name, signal in zip(element_names(network.output_layout), network.output_signals, strict=True):
            held = claims.output_domains.get(name)
            if held and BINARY.covers(held.domain) and signal >= network.first_unit:
                self.reader.held_to_bits.add(signal)
        self.allowed = build.TRUE
        self.errors: list[Diagnostic] = []
        self.undefined: list[Undefined] = []

    def _names(self) -> dict[str, Value]:
        network = self.network
        names: dict[str, Value] = {} if self.claims.ports_only else dict(network.names.scope)
        numbers = [
            signal if signal < network.first_unit else int(network.names.number_of[signal - network.first_unit])
            for signal in network.output_signals
        ]
        for ports, written in ((network.inputs, network.input_signals), (network.output_layout, numbers)):
            for port, span in spans(ports):
                names.setdefault(port.name, port_value(port, written[span]))
        return names | dict(self.claims.params)

    def bind(self) -> BoundClaims:
        claims = self.claims
        for name, expression in claims.lets.items():
            let = self._bound(expression, lambda value: Let(value, self.binder.faults), records_faults=False)
            if let is None:
                raise SpecError(self.errors)
            self.binder.names[name] = let
        if claims.assume:
            allowed = self._bound(claims.assume, self._assumption, is_condition=True)
            self.allowed = build.TRUE if allowed is None else allowed
        checks = [self._expectation(name, expression) for name, expression in claims.expect.items()]
        checks += [self._property(expression) for expression in claims.properties]
        if self.errors:
            raise SpecError(self.errors)
        return BoundClaims(self.allowed, [check for check in checks if check], self.undefined, self.reader)

    def _bound(
        self,
        expression: Expression,
        use: Callable[[Value], _T],
        is_condition: bool = False,
        records_faults: bool = True,
    ) -> _T | None:
        self.binder.faults = []
        try:
            tree = parse(expression.text)
            pitfalls.check_power(expression.text, tree, self.claims.params)
            if is_condition:
                pitfalls.check_precedence(expression.text, tree)
            result = use(self.binder.value(tree))
        except (Problem, RecursionError) as failure:
            problem = failure if isinstance(failure, Problem) else too_deep()
            if problem.code == "unknown-name" and (names_in(tree) & self.claims.lets.keys()) - self.binder.names.keys():
                problem = Problem(problem.code, problem.problem, "a 'let' can use only those above it")
            self.errors += problem.at(expression.location).diagnostics
            if isinstance(problem, limits.LimitExceeded):
                raise SpecError(self.errors) from None
            return None
        if records_faults:
            for condition, problem in dict.fromkeys(self.binder.faults):
                self.undefined.append(Undefined(build.all_of([self.allowed, condition]), problem, expression.location))
        return result

    def _formula(self, value: Value) -> Formula:
        truth = self.reader.truth(value)
        return build.constant(truth) if isinstance(truth, bool) else truth

    def _assumption(self, value: Value) -> Formula:
        allowed = self._formula(value)
        self._require_inputs_only([allowed], "assume")
        return allowed

    def _require_inputs_only(self, formulas: list[Formula], key: str) -> None:
        for signal in signals_read(formulas):
            if signal not in self.network.input_signals:
                problem = f"'{key}' reads '{self.network.name(signal)}', which is not an input"
                raise Problem("not-an-input", problem, "write it over the inputs, or move it to 'properties'")

    def _property(self, expression: Expression) -> Check | None:
        holds = self._bound(expression, self._formula, is_condition=True)
        return None if holds is None else Check(holds, expression, signals_read([holds]))

    def _expectation(self, name: str, expression: Expression) -> Check | None:
        def check(value: Value) -> Check:
            port, signals = self._output(name)
            expected = self._expected(port, value)
            self._require_inputs_only([part for term in expected for part in (term.top, term.denominator)], "expect")
            actual = [self.reader.named(signal) for signal in signals]
            if len(expected) != len(actual) or (port.is_word and not isinstance(value, COLLECTIONS)):
                actual = [Term(build.linear(self.reader.bits(actual)))]
                expected = [_twos_complement(expected[0], port.width)]
            equal = [terms.compare("==", *pair) for pair in zip(actual, expected, strict=True)]
            return Check(build.all_of(equal), expression, signals, port, expected)

        return self._bound(expression, check)

    @cached_property
    def _outputs(self) -> dict[str, tuple[Port, Sequence[int]]]:
        """Each output, and each element of one, by name."""
        network = self.network
        found: dict[str, tuple[Port, Sequence[int]]] = {}
        for port, span in spans(network.outputs):
            signals = network.output_signals[span]
            if self.reader.held_to_bits.issuperset(signals):
                port = port._replace(domain=BINARY)
            for name, signal in zip(port.elements, signals, strict=True):
                found[name] = Port.declared(name, (), port.domain), [signal]
            found[port.name] = port, signals
        return found

    def _output(self, name: str) -> tuple[Port, Sequence[int]]:
        if name not in self._outputs:
            remedy = did_you_mean(name, (port.name for port in self.network.outputs))
            raise Problem("unknown-output", f"{quoted(name)} is not an output", remedy)
        return self._outputs[name]

    def _expected(self, port: Port, value: Value) -> list[Term]:
        if isinstance(value, COLLECTIONS):
            items = flattened(value)
            if len(items) == port.width:
                return [self.reader.term(item) for item in items]
            if isinstance(value, range) or (isinstance(value, Bus) and not value.declared):
                problem = f"'{port.name}' has {port.width} elements, but this list has {len(items)}"
                raise Problem("wrong-length", problem, "give one value for each element, element 0 first")
        if port.width != 1 and not port.is_word:
            problem = f"'{port.name}' is not a bus of 0/1 signals, so it cannot equal one number"
            raise Problem("not-a-number", problem, "give a list with a value for each element")
        return [self.reader.term(value)]


def _twos_complement(value: Term, width: int) -> Term:
    """A negative value that fits `width` bits as the unsigned number with those bits; any other value as it is."""
    negative = build.is_negative(value.top)
    if negative.constant == 0 or not width:
        return value
    fits = terms.compare(">=", value, terms.of_number(-(1 << (width - 1))))
    wraps = Term(build.all_of([negative, fits]))
    return terms.linear([1, 1 << width], [value, wraps])


def too_deep() -> Problem:
    return limits.too_large("this expression", limits.NESTING, "levels of nesting", "name its parts with 'let'")
