"""The rows that training learns from: all that the claims cover or, where those are too many, a sample that grows."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from perceptron_spec.base.deadline import OutOfTime
from perceptron_spec.base.diagnostics import error
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.targets import TargetRows, every_target, targets_at
from perceptron_spec.engines.layered.evaluator import exact_values
from perceptron_spec.engines.rows import RowSpace
from perceptron_spec.engines.sampling import Neighbours, random_rows
from perceptron_spec.expr import build
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.exact import Array, Scaled, multiplied
from perceptron_spec.model.ports import count_rows
from perceptron_spec.model.result import Counterexample
from perceptron_spec.provers.search import TIMED_OUT, search
from perceptron_spec.separability.separation import distinct_rows, fingerprints
from perceptron_spec.training.batch import TrainingBatch
from perceptron_spec.training.constraints import Constraints
from perceptron_spec.training.properties import PropertyConstraints
from perceptron_spec.training.real_rows import RealRows
from perceptron_spec.training.surrogate_builder import SurrogateBuilder, affected_by

_MOST_ENUMERATED, _MOST_WITH_PROPERTIES = 2**16, 2**12
_FIRST_SAMPLE = 1024
_SEARCH_ROWS, _SEARCH_PARENTS, _SEARCH_GENERATIONS = 4096, 256, 6
_LARGEST_VALUE = 1e150
_REACHES = [4.0**power for power in range(1, 16)]
_FOCUSING_ROUNDS, _ROWS_NEAR_COUNTEREXAMPLES = 12, 32


class Dataset:
    def __init__(self, definition: Definition, learns_bias: Mapping[int, bool], random: np.random.Generator) -> None:
        self._learns_bias, self._random = learns_bias, random
        self.goal, self._network = Goal(definition.network, definition.claims), definition.network
        self._affected = affected_by(self._network, learns_bias)
        self.properties = PropertyConstraints(self.goal, self._affected)
        self._neighbours: Neighbours | RealRows | None = None
        self.examples = self._first_examples()
        self.constraints = self._constraints(self.examples)
        if not self.constraints.signals:
            problem = "no claim says what any signal that depends on the learned weights must be"
            remedy = "wire them to an output, and give that a truth_table or an expect"
            raise error("no-guidance", problem, remedy, definition.claims.location)
        self._builder = SurrogateBuilder(self._network, learns_bias, self._affected, self.constraints.signals)
        known = self._known(self.examples)
        self.surrogate = self._builder.surrogate(known, self.constraints.scales)
        self.batch = TrainingBatch.of(self.surrogate, known, self.constraints)

    @property
    def is_sampled(self) -> bool:
        return self._neighbours is not None

    @property
    def samples_reals(self) -> bool:
        return isinstance(self._neighbours, RealRows)

    def _first_examples(self) -> TargetRows:
        domains, total = self._network.input_domains, count_rows(self._network.inputs)
        most = _MOST_ENUMERATED if self.properties.is_empty else _MOST_WITH_PROPERTIES
        is_data = (total is None and not self.goal.checks) or self.goal.claims.min_accuracy < 1
        examples: TargetRows | None
        if not is_data and total is not None and total <= most:
            examples = self._labelled(RowSpace(domains, total).block(0).scaled(domains))
        else:
            listed = every_target(self.goal, most)
            examples = listed if is_data or (listed and not self.goal.checks) else self._first_sample(listed)
        if examples is None or not len(examples.cares):
            problem = "the claims give no row to learn from"
            raise error("no-rows", problem, "list each row on its own in a truth_table", self.goal.claims.location)
        return examples

    def _first_sample(self, listed: TargetRows | None) -> TargetRows:
        if self.goal.rows_total is None:
            self._neighbours = RealRows(self._network.input_domains, self._random)
            sample = self._real_sample(self._neighbours)
        else:
            self._neighbours = Neighbours(self._network.inputs, self._random)
            sample = self._or_searched(self._random_sample())
        return _joined(listed, sample) if listed else sample

    def _real_sample(self, reals: RealRows) -> TargetRows:
        """Look further out until the expected outputs vary, then close in on what `assume` allows."""
        for size in [] if reals.is_bounded else [*_REACHES, _REACHES[0]]:
            reals.reach(size)
            wanted = self._random_sample().outputs.numerators
            if len(wanted) and (not self.goal.expectations or (wanted != wanted[0]).any()):
                break
        sample = self._or_searched(self._random_sample())
        for _ in range(_FOCUSING_ROUNDS):
            if not 0 < len(sample.cares) < _FIRST_SAMPLE // 4:
                break
            reals.focus(sample.inputs)
            sample = _joined(sample, self._random_sample())
        return sample

    def _random_sample(self) -> TargetRows:
        return self._labelled(_distinct(self._random_rows(_FIRST_SAMPLE)))

    def _or_searched(self, sample: TargetRows) -> TargetRows:
        """The claims may cover so few inputs that chance does not find one."""
        if len(sample.cares):
            return sample
        goal = self.goal
        tabled = [] if goal.checks else [build.any_of(list(map(goal.table_checks, range(len(goal.output_names)))))]
        found = search(self._network, [build.all_of([goal.allowed, *tabled])], shortens=True)
        (covered,) = found.outcomes
        if obstacle := found.obstacle:
            raise OutOfTime if obstacle == TIMED_OUT else error(*obstacle, goal.claims.location)
        return self._labelled(Scaled.of(covered.rows)) if covered.rows else sample

    def _random_rows(self, count: int) -> Scaled:
        if isinstance(self._neighbours, RealRows):
            return self._neighbours.spread(count)
        domains = self._network.input_domains
        return random_rows(domains, count, self._random).scaled(domains)

    def _labelled(self, inputs: Scaled) -> TargetRows:
        """Those of these rows that some claim is about."""
        examples = targets_at(self.goal, inputs)
        if self.properties.is_empty:
            return examples
        others = inputs.take(self.goal.allows(inputs) & _is_new(inputs, examples.inputs))
        cares = np.zeros((len(others.numerators), examples.cares.shape[1]), dtype=bool)
        return _joined(examples, TargetRows(others, Scaled(cares.astype(np.int8)), cares))

    def _constraints(self, examples: TargetRows) -> Constraints:
        constraints = Constraints(self.goal, self._affected, examples)
        self.properties.add_to(constraints)
        return constraints

    def _known(self, examples: TargetRows) -> Array:
        known = exact_values(self._network, self._builder.known, examples.inputs).floats()
        if max(abs(known).max(initial=0), abs(examples.outputs.floats()).max(initial=0)) > _LARGEST_VALUE:
            problem = "training works in floats, and these rows hold a value beyond 1e150"
            raise error("too-large", problem, "scale the data down", self.goal.claims.location)
        return known

    def add_counterexamples(self, examples: Sequence[Counterexample]) -> bool:
        """False if none is new."""
        if not examples or not (self.is_sampled or self.goal.claims.robust):
            return False
        inputs = Scaled.of([example.row for example in examples])
        is_new = _is_new(inputs, self.examples.inputs)
        if examples[0].table_row is not None:
            listed = self.goal.neighbourhoods.points.take(np.array([example.table_row for example in examples])[is_new])
            new = targets_at(self.goal, inputs.take(is_new), listed)
        else:
            new = self._labelled(inputs.take(is_new))
        if len(new.cares) and isinstance(self._neighbours, RealRows):
            new = _joined(new, self._labelled(self._neighbours.near(new.inputs, _ROWS_NEAR_COUNTEREXAMPLES)))
        self._extend(new)
        return bool(len(new.cares))

    def _extend(self, new: TargetRows) -> None:
        self.examples = _joined(self.examples, new)
        self.constraints = self._constraints(self.examples)
        self.batch = TrainingBatch.of(self.surrogate, self._known(self.examples), self.constraints)

    def add_wrong_rows(self, parameters: Array) -> bool:
        """Search near the rows of least margin for rows that these parameters get wrong. False if it finds none.

        The verifier gives a few counterexamples at the price of a proof; this gives hundreds in milliseconds.
        """
        if self._neighbours is None:
            return False
        parents, margins = self.examples.inputs, self.batch.margins(self.batch.sums(parameters[None]))[0]
        for _ in range(_SEARCH_GENERATIONS):
            closest = np.argsort(margins, kind="stable")[:_SEARCH_PARENTS]
            parents, margins = parents.take(closest), margins[closest]
            drawn = _stacked(self._neighbours.near(parents, _SEARCH_ROWS), self._random_rows(_SEARCH_ROWS // 8))
            found = self._labelled(_distinct(drawn.take(_is_new(drawn, self.examples.inputs))))
            if not len(found.cares):
                continue
            batch = TrainingBatch.of(self.surrogate, self._known(found), self._constraints(found))
            found_margins = batch.margins(batch.sums(parameters[None]))[0]
            wrong = self._random.permutation(np.flatnonzero(found_margins < 0))[: max(self.batch.row_count // 8, 128)]
            if len(wrong):
                self._extend(found.take(wrong))
                return True
            parents, margins = _stacked(found.inputs, parents), np.concatenate([found_margins, margins])
        return False


def rows_as_written(goal: Goal) -> TargetRows:
    """The table's rows in its own order, then any others that the claims fix, in counting order."""
    found = [targets_at(goal, goal.points.inputs, goal.points)] if goal.points else []
    if every := every_target(goal, _MOST_ENUMERATED):
        found.append(every.take(_is_new(every.inputs, found[0].inputs)) if found else every)
    if not any(len(each.cares) for each in found):
        problem = f"the claims give no list of rows to go through, or one of over {_MOST_ENUMERATED:,}"
        raise error("no-rows", problem, "list each row on its own in a truth_table", goal.claims.location)
    return reduce(_joined, found)


def _stacked(first: Scaled, second: Scaled) -> Scaled:
    common = math.lcm(first.denominator, second.denominator)
    parts = [multiplied(each.numerators, common // each.denominator) for each in (first, second)]
    return Scaled(np.concatenate(parts), common)


def _joined(first: TargetRows, second: TargetRows) -> TargetRows:
    cares = np.concatenate([first.cares, second.cares])
    return TargetRows(_stacked(first.inputs, second.inputs), _stacked(first.outputs, second.outputs), cares)


def _is_new(rows: Scaled, earlier: Scaled) -> Array:
    prints = fingerprints(_stacked(rows, earlier).numerators)
    return ~np.isin(prints[: len(rows.numerators)], prints[len(rows.numerators) :])


def _distinct(rows: Scaled) -> Scaled:
    return rows.take(distinct_rows(rows.numerators))
