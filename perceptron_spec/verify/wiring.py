"""Why no weights would do: an output's activation cannot give what is wanted, or one unit is not enough."""

from collections.abc import Iterable

import numpy as np

from perceptron_spec.base.diagnostics import Diagnostic, counted
from perceptron_spec.base.numbers import Number, short_number
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.targets import every_target
from perceptron_spec.engines.layered.evaluator import exact_values
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.network import Network
from perceptron_spec.separability.certificate import NotSeparable
from perceptron_spec.separability.separation import Balance, separate

_MOST_ROWS = 2**12
_LONGEST_PROOF = 8000
"""In characters. With many real inputs, a row can count a number of times that has hundreds of digits."""


def wiring_hint(goal: Goal) -> Diagnostic | None:
    network = goal.network
    targets = every_target(goal, _MOST_ROWS) if goal.claims.min_accuracy == 1 else None
    if targets is None or len(targets.cares) > _MOST_ROWS:
        return None
    for column, signal in enumerate(network.output_signals):
        if signal < network.first_unit or not network.activation(signal).is_threshold:
            continue
        rows, location = np.flatnonzero(targets.cares[:, column]), network.part(signal)[0].location
        cells = Scaled(targets.outputs.numerators[rows, column], targets.outputs.denominator)
        if mismatch := activation_mismatch(network, signal, cells):
            return Diagnostic("wrong-activation", *mismatch, location, "hint")
        sources = network.unit(signal).sources
        if not sources or max(sources) >= network.first_unit:
            continue
        if proof := inseparable(network, signal, targets.inputs.take(rows), cells.numerators > 0):
            headline, *details = proof_text(proof).splitlines()
            remedy = "give it a hidden layer"
            if len(sources) < len(network.input_names):
                headline += " from the inputs that it reads"
                remedy = f"let it read more of them, or {remedy}"
            problem = f"no weights would do for this wiring: {headline}"
            return Diagnostic("not-separable", problem, remedy, location, "hint", details=(*details, ""))
    return None


def activation_mismatch(network: Network, signal: int, wanted: Scaled) -> tuple[str, str] | None:
    """The problem and its remedy, if a threshold unit cannot give each value of this column."""
    activation = network.activation(signal)
    values = set(Scaled(np.unique(wanted.numerators)[None], wanted.denominator).row(0))
    if not (impossible := values - {activation.least, 1}):
        return None
    problem = (
        f"the claims want {short_number(min(impossible))} of '{network.name(signal)}',"
        f" and {activation} gives only {activation.least} and 1"
    )
    return problem, f"write 'activation: {_activation_for(values)}' in it"


def _activation_for(values: Iterable[Number]) -> Activation:
    fitting = (each for each in (Activation.STEP_GE, Activation.SIGN) if {each.least, 1}.issuperset(values))
    return next(fitting, Activation.IDENTITY)


def inseparable(network: Network, signal: int, inputs: Scaled, fires: Array) -> NotSeparable | None:
    """The proof, if no weights on the unit's sources make it fire on just those of these rows."""
    sources = network.unit(signal).sources
    points = exact_values(network, sources, inputs)
    found = separate(points.numerators, fires)
    if not isinstance(found, Balance):
        return None
    return NotSeparable.of(network.name(signal), list(map(network.name, sources)), points, found)


def proof_text(proof: NotSeparable) -> str:
    if len(text := str(proof)) <= _LONGEST_PROOF:
        return text
    rows = counted(len(proof.must_fire) + len(proof.must_not_fire), "row")
    return f"{text.splitlines()[0]}\n\nThe proof, on {rows}, was checked exactly, but is too long to show."
