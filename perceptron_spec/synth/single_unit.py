"""One unit for each output, over the inputs alone, or the proof that there is none."""

import numpy as np

from perceptron_spec.base.deadline import OutOfTime, check_deadline
from perceptron_spec.base.diagnostics import error
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.targets import TargetRows, targets_at
from perceptron_spec.engines.rows import Rows
from perceptron_spec.engines.sampling import Neighbours, random_rows
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.ports import Row
from perceptron_spec.provers.search import TIMED_OUT, search
from perceptron_spec.separability.certificate import NotSeparable
from perceptron_spec.separability.separation import distinct_rows
from perceptron_spec.synth.best import BestNetwork
from perceptron_spec.synth.document import network_of
from perceptron_spec.synth.job import Job
from perceptron_spec.verify.vacuity import Undecided

_SAMPLES = 400
_COUNTEREXAMPLES = 8
_NEIGHBOURS = 400


def find_single(job: Job) -> None:
    """Leaves the units in `job.best`, or raises NotSeparable."""
    for readout in job.encoding.readouts:
        if not readout.activation.is_threshold and (readout.indicators or job.netlist.cone(readout.form.weights)):
            problem = f"'{readout.name}' is neither 0/1 nor -1/1, and no weighted sum of the inputs was found for it"
            raise error("not-synthesizable", problem, "leave out --single", job.claims.location)
    try:
        if job.examples:
            _one_unit_each(job, job.examples, job.best, list(range(len(job.indicators))))
        else:
            _by_counterexamples(job)
    except NotSeparable as proof:
        if job.claims.min_accuracy == 1:
            raise
        problem = f"no single unit gets every row of '{proof.output}' right, but one may reach min_accuracy"
        raise error("not-synthesizable", problem, "look for it with `pspec train`", job.claims.location) from None


def _one_unit_each(job: Job, examples: TargetRows, best: BestNetwork, indices: list[int]) -> None:
    """Offer the least weights for these indicators that are right on the examples. Raises NotSeparable."""
    network_search = job.search(examples, best)
    for index in indices:
        if balance := network_search.one_unit(index, must_prove=True):
            output = job.indicators[index].output
            rows = examples.inputs.take(examples.cares[:, output])
            raise NotSeparable.of(job.goal.output_names[output], job.network.input_names, rows, balance)
    network_search.minimise_single_units()


def _by_counterexamples(job: Job) -> None:
    """With too many rows to list: fit some, ask the verifier for rows that the fit gets wrong, and fit again."""
    job.offer_as_written()
    indices = [index for index, gate in enumerate(job.best.outputs) if not job.reads_only_inputs(gate)]
    domains, random = job.network.input_domains, np.random.default_rng(0)
    neighbours = Neighbours(job.network.inputs, random)
    # Every array of rows here holds numerators over `job.denominator`.
    rows, table = random_rows(domains, _SAMPLES, random).scaled(domains).numerators, job.claims.table
    if table is not None:
        chosen = table.take(random.permutation(table.row_count)[:_SAMPLES])
        listed = Rows.of(chosen.inputs, domains).scaled(domains).numerators
        rows = np.vstack([rows, listed if chosen.wild is None else np.where(chosen.wild, rows[: len(listed)], listed)])
    blank = job.netlist.add(LinearForm({}))
    while indices:
        check_deadline()
        guess = BestNetwork(job.netlist, [blank if i in indices else gate for i, gate in enumerate(job.best.outputs)])
        examples = targets_at(job.goal, Scaled(rows[distinct_rows(rows)], job.denominator))
        if len(examples.cares):
            _one_unit_each(job, examples, guess, indices)
        wrong = _wrong_rows(job, guess.outputs)
        if not wrong:
            job.best.offer(guess.outputs)
            job.best.lightest |= guess.lightest
            return
        found = Rows.of(Scaled.of(wrong), domains).scaled(domains)
        rows = np.vstack([rows, found.numerators, neighbours.near(found, _NEIGHBOURS).numerators])


def _wrong_rows(job: Job, gates: list[int]) -> list[Row]:
    network = network_of(job.writer.document([*gates, *job.encoding.summed]))
    found = search(network, [Goal(network, job.claims._replace(properties=())).wrong()], examples=_COUNTEREXAMPLES)
    if found.obstacle:
        raise OutOfTime if found.obstacle == TIMED_OUT else Undecided(found.obstacle)
    return found.outcomes[0].rows
