"""One unit for each output, over the inputs alone, or the proof that there is none."""

import random

import numpy as np

from perceptron_spec.deadline import OutOfTime, check_deadline
from perceptron_spec.diagnostics import error
from perceptron_spec.loader.load import load_data
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.ports import Domain
from perceptron_spec.synth.best import Best
from perceptron_spec.synth.job import Job
from perceptron_spec.synth.netlist import Form
from perceptron_spec.synth.proof import NotSeparable
from perceptron_spec.verify.findings import Row
from perceptron_spec.verify.goal import Goal
from perceptron_spec.verify.search import search

_SAMPLES = 400
_COUNTEREXAMPLES = 8
_MOST_NEIGHBOURS = 200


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
    domains, chance = job.network.input_domains, random.Random(0)
    rows = dict.fromkeys(_sample(domains, chance) for _ in range(_SAMPLES))
    table = job.claims.table
    if table is not None:
        wild = np.zeros(table.inputs.numerators.shape, dtype=bool) if table.wild is None else table.wild
        for row in chance.sample(range(table.row_count), min(table.row_count, _SAMPLES)):
            cells = zip(wild[row], _sample(domains, chance), table.inputs.row(row), strict=True)
            rows[tuple(drawn if is_wild else written for is_wild, drawn, written in cells)] = None
    blank = job.netlist.add(Form({}))
    while indices:
        check_deadline()
        guess = Best(job.netlist, [blank if i in indices else gate for i, gate in enumerate(job.best.outputs)])
        examples = job.wanted.at(_on_grid(list(rows), job.denominator))
        if len(examples.cares):
            job.one_unit_each(examples, guess, indices)
        wrong = _wrong_rows(job, guess.outputs)
        if not wrong:
            job.best.offer(guess.outputs)
            job.best.lightest |= guess.lightest
            return
        rows |= dict.fromkeys(near for row in wrong for near in (row, *_neighbours(row, domains, chance)))


def _on_grid(rows: list[Row], denominator: int) -> Scaled:
    return Scaled(Scaled.of([[value * denominator for value in row] for row in rows]).numerators, denominator)


def _sample(domains: list[Domain], chance: random.Random) -> Row:
    """Rows lean low or high by different amounts, since an even draw seldom makes a wide AND fire."""
    lean = chance.random()
    draws = (sorted(chance.randrange(domain.size) for _ in range(8)) for domain in domains)
    return tuple(domain.value(draw[int(8 * lean)]) for domain, draw in zip(domains, draws, strict=True))


def _neighbours(row: Row, domains: list[Domain], chance: random.Random) -> list[Row]:
    """The row with one input moved to the next value up or down."""
    found = []
    for place in chance.sample(range(len(row)), min(len(row), _MOST_NEIGHBOURS)):
        domain = domains[place]
        position = domain.members.index(int(row[place] * domain.scale))
        others = (other for other in (position - 1, position + 1) if 0 <= other < domain.size)
        found += [(*row[:place], domain.value(other), *row[place + 1 :]) for other in others]
    return found


def _wrong_rows(job: Job, gates: list[int]) -> list[Row]:
    data = job.writer.document(gates, "")
    network = load_data(
        {key: data[key] for key in ("params", "inputs", "domain", "units", "outputs") if key in data}
    ).network
    goal = Goal(network, job.claims._replace(properties=()))
    findings = search(network, [goal.wrong()], examples=_COUNTEREXAMPLES)
    (wrong,) = findings.each
    if not wrong.rows and not wrong.is_ruled_out:
        raise OutOfTime
    return list(wrong.rows)
