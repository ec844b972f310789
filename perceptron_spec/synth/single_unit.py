"""One unit for each output, over the inputs alone, or the proof that there is none."""

import numpy as np

from perceptron_spec.base.deadline import OutOfTime, check_deadline
from perceptron_spec.base.diagnostics import error
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.targets import targets_at
from perceptron_spec.engines.sampling import Neighbours, random_rows
from perceptron_spec.loader.load import load_data
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.ports import Row
from perceptron_spec.provers.search import search
from perceptron_spec.separability.certificate import NotSeparable
from perceptron_spec.synth.best import Best
from perceptron_spec.synth.job import Job

_SAMPLES = 400
_COUNTEREXAMPLES = 8
_NEIGHBOURS = 400


def find_single(job: Job) -> None:
    """Leaves the units in `job.best`, or raises NotSeparable."""
    for readout in job.outputs.readouts:
        if not readout.activation.is_threshold and (readout.questions or job.netlist.cone(readout.form.weights)):
            problem = f"'{readout.name}' is neither 0/1 nor -1/1, and no weighted sum of the inputs was found for it"
            raise error("not-synthesizable", problem, "leave out --single", job.claims.location)
    try:
        if job.examples:
            job.one_unit_each(job.examples, job.best, list(range(len(job.questions))))
        else:
            _by_counterexamples(job)
    except NotSeparable as proof:
        if job.claims.min_accuracy == 1:
            raise
        problem = f"no single unit gets every row of '{proof.output}' right, but one may reach min_accuracy"
        raise error("not-synthesizable", problem, "look for it with `pspec train`", job.claims.location) from None


def _by_counterexamples(job: Job) -> None:
    """With too many rows to list: fit some, ask the verifier for rows that the fit gets wrong, and fit again."""
    job.improve()
    indices = [index for index, gate in enumerate(job.best.outputs) if not job.reads_only_inputs(gate)]
    domains, random = job.network.input_domains, np.random.default_rng(0)
    neighbours = Neighbours(job.network.inputs, random)
    drawn = _listed(random_rows(domains, _SAMPLES, random).scaled(domains))
    rows, table = dict.fromkeys(drawn), job.claims.table
    if table is not None:
        wild = np.zeros(table.inputs.numerators.shape, dtype=bool) if table.wild is None else table.wild
        for row, filler in zip(random.permutation(table.row_count).tolist(), drawn, strict=False):
            cells = zip(wild[row], filler, table.inputs.row(row), strict=True)
            rows[tuple(any_value if is_wild else written for is_wild, any_value, written in cells)] = None
    blank = job.netlist.add(LinearForm({}))
    while indices:
        check_deadline()
        guess = Best(job.netlist, [blank if i in indices else gate for i, gate in enumerate(job.best.outputs)])
        examples = targets_at(job.goal, _on_grid(list(rows), job.denominator))
        if len(examples.cares):
            job.one_unit_each(examples, guess, indices)
        wrong = _wrong_rows(job, guess.outputs)
        if not wrong:
            job.best.offer(guess.outputs)
            job.best.lightest |= guess.lightest
            return
        rows |= dict.fromkeys([*wrong, *_listed(neighbours.near(Scaled.of(wrong), _NEIGHBOURS))])


def _on_grid(rows: list[Row], denominator: int) -> Scaled:
    return Scaled(Scaled.of([[value * denominator for value in row] for row in rows]).numerators, denominator)


def _listed(rows: Scaled) -> list[Row]:
    return [tuple(rows.row(index)) for index in range(len(rows.numerators))]


def _wrong_rows(job: Job, gates: list[int]) -> list[Row]:
    data = job.writer.document(gates, "")
    network = load_data(
        {key: data[key] for key in ("params", "inputs", "domain", "units", "outputs") if key in data}
    ).network
    goal = Goal(network, job.claims._replace(properties=()))
    (wrong,) = search(network, [goal.wrong()], examples=_COUNTEREXAMPLES).outcomes
    if not wrong.rows and not wrong.is_ruled_out:
        raise OutOfTime
    return list(wrong.rows)
