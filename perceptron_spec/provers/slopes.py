"""Claims that compare two copies of one network, proved by exact bounds on that network's slopes.

Units of the copies are paired, down to pairs of inputs. The pairs make one network, which gives one copy's values on
the first inputs of the pairs, and the other's on the second. Along the segment between those points it changes by the
inputs' differences times an average of its slopes. So bounds that suffice in each part of a box suffice for the whole.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from fractions import Fraction
from functools import cache, cached_property
from itertools import combinations, compress, product
from typing import NamedTuple

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.limits import LimitExceeded
from perceptron_spec.base.numbers import Number
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.formula import signals_read
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.network import Network
from perceptron_spec.provers.bounds.cases import Case, Cases, Inequality
from perceptron_spec.provers.bounds.claim_units import ClaimUnits, NotPiecewiseLinear
from perceptron_spec.provers.bounds.regions import RegionProver
from perceptron_spec.provers.prover import Answer, Query

_MOST_UNITS_READ_OF_A_CIRCUIT = 4
_MOST_SPLITS, _MOST_WEIGHT_VISITS = 48, 10**7
_MOST_SCALE_BITS = 2048
_SHARE_OF_A_TURN = 1 / 2
_FLAT = Interval(0, 0)

Pair = tuple[int, int]
Box = dict[Pair, Interval]
Proof = Generator[None, None, bool]
"""It pauses after each box, and returns whether it succeeded."""


class _Outline(NamedTuple):
    """A unit without its sources, and without its weights of 0."""

    numerators: tuple[int, ...]
    bias: int
    denominator: int
    activation: Activation


class _ShallowCases(Cases):
    """The network's thresholds stay whole. Unfolded, a label would be cases of hidden units, which need not pair up."""

    def _fires(self, node: int, fires: bool) -> list[Case]:
        if node in self._units.added:
            return super()._fires(node, fires)
        return self._as_it_is(self._condition(node, fires))


class Slopes(RegionProver):
    method = "slopes"

    def __init__(self, query: Query) -> None:
        super().__init__(query)
        self._proofs: dict[int, Proof] = {}
        self._unit = cache(self._outline_and_sources)

    def applies(self) -> bool:
        return bool(self._proofs) if self._has_started else self._compares_copies

    @cached_property
    def _compares_copies(self) -> bool:
        """Whether two units are alike among those that the formulas read, directly or through a unit of two sources."""
        first = self.query.network.first_unit
        read = {signal for signal in signals_read(self.query.formulas) if signal >= first}
        if len(read) > _MOST_UNITS_READ_OF_A_CIRCUIT and not self.is_suited:
            return False
        read |= {each for _, sources in map(self._unit, read) if len(sources) == 2 for each in sources if each >= first}
        return len({self._unit(signal)[0] for signal in read}) < len(read)

    def _outline_and_sources(self, signal: int) -> tuple[_Outline, list[int]]:
        network = self.query.network
        units, unit = network.units, signal - network.first_unit
        span = slice(units.starts[unit], units.starts[unit + 1])
        numerators = units.numerators[span].tolist()
        rest = int(units.biases[unit]), int(units.denominators[unit]), network.activation(signal)
        sources = list(compress(units.sources[span].tolist(), numerators))
        return _Outline(tuple(filter(None, numerators)), *rest), sources

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        end = time.monotonic() + seconds * _SHARE_OF_A_TURN
        if not self._has_started:
            self._has_started, self._proofs = True, {index: self._rule_out(index) for index in formulas}
        self._proofs = {index: self._proofs[index] for index in formulas if index in self._proofs}
        while self._proofs:
            for index, proof in list(self._proofs.items()):
                try:
                    next(proof)
                except StopIteration as finished:
                    del self._proofs[index]
                    if finished.value:
                        yield Answer(index, None)
            if time.monotonic() > end:
                break

    def _rule_out(self, index: int) -> Proof:
        cases = _ShallowCases(ClaimUnits(self.query.network))
        try:
            found = cases.of(self.query.formulas[index])
        except (NotPiecewiseLinear, RecursionError, LimitExceeded):
            return False
        for case in found:
            if not (yield from self._close([cases.inequalities[number] for number in sorted(case)])):
                return False
        return True

    def _close(self, case: list[Inequality]) -> Proof:
        """A case that compares two labels has an inequality about each copy. Their sum is about the difference."""
        first_unit, limits = self.query.network.first_unit, _InputLimits(self.query.network, case)
        deep = [each for each in case if len(each.form.weights) > 2 or max(each.form.weights) >= first_unit]
        sums = (Inequality(a.form + b.form, a.is_strict or b.is_strict) for a, b in combinations(deep, 2))
        for inequalities in (deep, sums):
            for inequality in inequalities:
                check_deadline()
                terms = self._terms(inequality.form)
                paired = None if terms is None else self._paired(terms)
                if terms is not None and paired and (yield from paired.refute(terms, inequality, limits)):
                    return True
        return False

    def _terms(self, form: LinearForm) -> dict[Pair, Number] | None:
        """The form's weights as multiples of each pair's second less its first, if they can be so written."""
        network, alike = self.query.network, defaultdict(list)
        for signal, weight in sorted(form.weights.items()):
            if signal >= network.signal_count:
                return None
            alike[max(weight, -weight), signal >= network.first_unit and self._unit(signal)[0]].append(signal)
        if any(len(signals) % 2 for signals in alike.values()):
            return None
        pairs = [pair for each in alike.values() for pair in zip(each, each[len(each) // 2 :], strict=False)]
        is_difference = all(form.weights[first] == -form.weights[second] for first, second in pairs)
        return {pair: form.weights[pair[1]] for pair in pairs} if is_difference else None

    def _paired(self, terms: dict[Pair, Number]) -> "_PairedNetwork | None":
        network, pending = self.query.network, list(terms)
        inputs, units = set[Pair](), dict[Pair, tuple[_Outline, list[Pair]]]()
        while pending:
            pair = pending.pop()
            if max(pair) < network.first_unit:
                inputs.add(pair)
            elif pair not in units:
                check_deadline()
                if min(pair) < network.first_unit or len(units) > network.units.size:
                    return None
                (outline, firsts), (other, seconds) = map(self._unit, pair)
                if outline != other:
                    return None
                units[pair] = outline, list(zip(firsts, seconds, strict=True))
                pending += units[pair][1]
        return _PairedNetwork(sorted(inputs), dict(sorted(units.items())))


class _InputLimits:
    """What the domains and a case say of each input, and of the difference of two."""

    def __init__(self, network: Network, case: list[Inequality]) -> None:
        self._network = network
        self._by_weights: dict[object, list[Inequality]] = defaultdict(list)
        for inequality in case:
            self._by_weights[frozenset(inequality.form.weights.items())].append(inequality)

    def of(self, weights: dict[int, int]) -> Interval:
        high, negated_low = self._most(weights), self._most({signal: -weight for signal, weight in weights.items()})
        return Interval(None if negated_low is None else -negated_low, high)

    def _most(self, weights: dict[int, int]) -> Number | None:
        domains = list(map(self._network.domain, weights))
        ends = [-each.form.bias for each in self._by_weights[frozenset(weights.items())]]
        own = Interval.of_sum(weights.values(), (domain.interval for domain in domains)).high
        most = min(ends if own is None else [*ends, own], default=None)
        if most is None or any(domain.is_real for domain in domains):
            return most
        scale = math.lcm(*(domain.scale for domain in domains))
        return Fraction(math.floor(most * scale), scale)

    def differ(self, pair: Pair) -> bool:
        """Whether the case says that one is strictly less than the other."""
        found = (self._by_weights[frozenset(zip(pair, signs, strict=True))] for signs in ((1, -1), (-1, 1)))
        return any(each.is_strict and each.form.bias >= 0 for inequalities in found for each in inequalities)


class _PairedNetwork:
    """Values and slopes are integers over `_scale`, rounded outward. Until the box is split, they seldom need it."""

    def __init__(self, inputs: list[Pair], units: dict[Pair, tuple[_Outline, list[Pair]]]) -> None:
        self._inputs, self._units = inputs, units
        self._influence = dict.fromkeys(inputs, 0)
        levels, denominators = dict.fromkeys(inputs, 0), Counter[int]()
        for pair, (outline, sources) in units.items():
            level = levels[pair] = 1 + max(map(levels.__getitem__, sources), default=0)
            denominators[level] = math.lcm(denominators[level] or 1, outline.denominator)
            for source, numerator in zip(sources, outline.numerators, strict=True):
                if source in self._influence:
                    self._influence[source] += (abs(numerator) << 64) // outline.denominator
        is_small = sum(each.bit_length() for each in denominators.values()) <= _MOST_SCALE_BITS
        self._scale = math.prod(denominators.values()) << _MOST_SPLITS if is_small else 1 << _MOST_SCALE_BITS

    def refute(self, terms: dict[Pair, Number], inequality: Inequality, limits: _InputLimits) -> Proof:
        """Show that the inequality, which has these terms, never holds within the limits."""
        changes = {pair: limits.of({pair[0]: -1, pair[1]: 1}) for pair in self._inputs if pair[0] != pair[1]}
        hulls = {pair: limits.of({pair[0]: 1}).joined(limits.of({pair[1]: 1})) for pair in self._inputs}
        self._scale *= math.lcm(*(end.denominator for hull in hulls.values() for end in hull if end is not None))
        pending = [({pair: Interval.of_sum([self._scale], [hull]) for pair, hull in hulls.items()}, 0)]
        size = 1 + sum(len(sources) for _, sources in self._units.values()) * (1 + len(changes))
        for _ in range(1 + _MOST_WEIGHT_VISITS // size):
            box, splits = pending.pop()
            factors, is_strict = self._factors(box), inequality.is_strict
            least: Number | None = inequality.form.bias * self._scale
            for pair, change in changes.items():
                slope = Interval.of_sum(terms.values(), map(self._slopes(pair, factors).__getitem__, terms))
                term = _least_product(slope, change)
                least = None if least is None or term is None else least + term
                is_strict |= term == 0 and not slope.covers(_FLAT) and limits.differ(pair)
            if least is None or least < 0 or (least == 0 and not is_strict):
                halves = self._halves(box) if splits < _MOST_SPLITS else []
                if not halves:
                    return False
                pending += [(half, splits + 1) for half in halves]
            if not pending:
                return True
            yield
        return False

    def _halves(self, box: Box) -> list[Box]:
        ends = {pair: (low, high) for pair, (low, high) in box.items() if low is not None and high is not None}
        scores = {pair: (high - low) * self._influence[pair] for pair, (low, high) in ends.items() if low < high}
        if not any(scores.values()):
            return []
        pair = max(scores, key=scores.__getitem__)
        low, high = ends[pair]
        return [box | {pair: half} for half in (Interval(low, (low + high) // 2), Interval((low + high) // 2, high))]

    def _factors(self, box: Box) -> Box:
        """Bounds on the slope of each activation in the box. That of a threshold which may flip has no upper bound."""
        values, factors = {pair: _divided(interval, 1) for pair, interval in box.items()}, {}
        for pair, ((numerators, bias, denominator, activation), sources) in self._units.items():
            check_deadline()
            total = Interval.of_sum(numerators, map(values.__getitem__, sources), bias * self._scale)
            value = total.activated(activation)
            if value.only_value is not None and (activation.is_threshold or value != total):
                factors[pair] = _FLAT
            elif activation.is_threshold:
                factors[pair] = Interval(0, None)
            else:
                factors[pair] = Interval(int(value == total), 1)
            is_threshold = activation.is_threshold
            values[pair] = Interval.of_sum([self._scale], [value]) if is_threshold else _divided(value, denominator)
        return factors

    def _slopes(self, moved: Pair, factors: Box) -> Box:
        """Of every pair, with respect to one pair of inputs."""
        slopes = dict.fromkeys([*self._inputs, *self._units], _FLAT) | {moved: Interval(self._scale, self._scale)}
        for pair, (outline, sources) in self._units.items():
            if (factor := factors[pair]) != _FLAT:
                check_deadline()
                total = Interval.of_sum(outline.numerators, map(slopes.__getitem__, sources))
                least, negated_most = (_least_product(Interval.of_sum([sign], [total]), factor) for sign in (1, -1))
                most = None if negated_most is None else -negated_most
                slopes[pair] = _divided(Interval(least, most), outline.denominator)
        return slopes


def _divided(interval: Interval, divisor: int) -> Interval:
    low, high = interval
    return Interval(None if low is None else low // divisor, None if high is None else -(-high // divisor))


def _least_product(left: Interval, right: Interval) -> Number | None:
    corners: list[Number] = []
    for (first, first_side), (second, second_side) in product(
        *(zip(each, (-1, 1), strict=True) for each in (left, right))
    ):
        corner = (first_side if first is None else first) * (second_side if second is None else second)
        if corner == 0 or None not in (first, second):
            corners.append(corner)
        elif corner < 0:
            return None
    return min(corners)
