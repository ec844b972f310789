"""From a table, a circuit or a spec to a verified spec."""

import math
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from perceptron_spec.base.deadline import OutOfTime, checked_timeout, time_limit
from perceptron_spec.base.diagnostics import Explained, InternalError, Problem, SpecError, counted
from perceptron_spec.base.extras import require_extra
from perceptron_spec.base.limits import DEFAULT_TIMEOUT
from perceptron_spec.base.numbers import Number, short_number
from perceptron_spec.claims.targets import targets_at
from perceptron_spec.loader.dump import to_yaml
from perceptron_spec.loader.load import PathLike, load_text
from perceptron_spec.model.budget import Measure, breaches, measure
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.result import Result
from perceptron_spec.synth.document import network_of
from perceptron_spec.synth.source import ReadOptions, SynthSource, read_source
from perceptron_spec.verify.vacuity import Undecided
from perceptron_spec.verify.verifier import verify

if TYPE_CHECKING:
    from perceptron_spec.synth.job import Job

GRACE = 5.0
"""Setting up and verifying the result cannot be skipped, so each may take this long whatever the timeout."""
_LOAD_GRACE = 1.0
_MOST_KEPT_BACK = 0.6
_DEFAULTS = ReadOptions()


class NotSynthesized(Explained):
    """No verified network was found, though there may be one."""


def synthesize(
    source: PathLike | Definition,
    *,
    single: bool = False,
    limits: Mapping[Measure, Number] = {},
    outputs: Sequence[str] | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    reading: ReadOptions = _DEFAULTS,
) -> Definition:
    """A verified spec that carries the claims of a table file or a spec, or that it equals a circuit.

    Raises NotSeparable (with `single`), NotSynthesized, SpecError or MissingExtra.
    """
    checked_timeout(timeout)
    require_extra("synth", "synthesis")
    end = time.monotonic() + (math.inf if timeout is None else timeout)
    try:
        with time_limit(max(end - time.monotonic(), _LOAD_GRACE)):
            read = read_source(source, [outputs] if isinstance(outputs, str) else outputs, reading)
        return _synthesized(read.within(limits), single, end)
    except OutOfTime:
        raise NotSynthesized("the time ran out before any network was verified; raise the timeout") from None
    except Undecided as undecided:
        _, problem, remedy = undecided.obstacle
        raise NotSynthesized(f"the claims could not be checked: {problem}; {remedy}") from None


def _synthesized(source: SynthSource, single: bool, end: float) -> Definition:
    # These import HiGHS, which is known by now to be there.
    from perceptron_spec.synth.job import Job
    from perceptron_spec.synth.single_unit import find_single

    started = time.monotonic()
    try:
        with time_limit(max(end - started, GRACE)):
            job = Job(source, single)
        left = end - time.monotonic()
        # Writing and verifying the result takes a time like that of setting the job up, and a proof takes more.
        proving = left / 3 if job.examples is None else min(left / 10, GRACE)
        with time_limit(left - min(proving + 2 * (time.monotonic() - started), left * _MOST_KEPT_BACK)):
            ended = job.work_budget.until_deadline(partial(find_single, job) if single else job.improve)
    except Problem as problem:
        raise problem.at(source.definition.claims.location) from None
    if single and not (ended or all(map(job.reads_only_inputs, job.best.outputs))):
        raise NotSynthesized("the time ran out with neither a unit nor a proof that there is none; raise the timeout")
    with time_limit(max(end - time.monotonic(), GRACE)):
        definition = load_text(to_yaml(_document(job, ended)), shown="<synthesized>")
        result = verify(definition.network, definition.claims)
    if result.ok:
        return definition._replace(files=source.definition.files, notes=source.definition.notes)
    if result.counterexamples:
        # This raises if no network at all could pass on those rows.
        targets_at(job.goal, Scaled.of([counterexample.row for counterexample in result.counterexamples]))
    raise _failure(result, source.definition.claims)


def _document(job: "Job", ended: bool) -> dict[str, Any]:
    """What was found, or the source's own network if that is better. Raises NotSynthesized if it is over budget."""
    source, data = job.source, job.document(ended)
    network, own = network_of(data), source.definition.network
    breach = next(breaches(network, job.claims.budgets), None)
    is_own_fit = job.is_own_right and source.is_whole and not any(breaches(own, job.claims.budgets))
    if is_own_fit and (breach or own.units.size < network.units.size):
        kept = f"Kept the source's own {counted(own.units.size, 'unit')}, since nothing better was found."
        data, network = data | source.own_units | {"description": kept}, own
    elif breach:
        remedy = "loosen that limit" if ended else "the time ran out, so raise the timeout, or loosen that limit"
        raise NotSynthesized(f"nothing within the budget was found: at best {breach.problem}; {remedy}")
    _, depth, fan_in, weight, *_ = measure(network)
    measures = f"Depth {depth}, greatest fan-in {fan_in}, greatest weight {short_number(weight)}."
    return data | {"description": " ".join([data["description"], measures, *source.notes])}


def _failure(result: Result, claims: Claims) -> Exception:
    if result.status == "invalid":
        return SpecError(found._replace(location=claims.location) for found in result.diagnostics)
    if result.status == "undecided":
        reason = result.diagnostics[0].message
        return NotSynthesized(f"a network of {result.units:,} units was built, but not verified: {reason}")
    if result.status == "refuted" and claims.min_accuracy < 1:
        return NotSynthesized(f"rows of the table disagree too often for min_accuracy: at best {result.summary}")
    if result.status == "refuted" and claims.properties and not result.counterexamples[0].expected:
        broken = result.counterexamples[0].failures[0].text
        remedy = "only the table and expect guide the search, so fix the outputs on that row there"
        return NotSynthesized(f"the network that was found breaks a property: {broken}; {remedy}")
    return InternalError(f"the synthesized network is {result.status}: {result.summary}")
