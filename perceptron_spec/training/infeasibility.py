"""Why no weights could meet the claims, where that can be known."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import OutOfTime, time_limit
from perceptron_spec.base.diagnostics import SpecError, counted, error
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.ports import row_text
from perceptron_spec.separability.certificate import NotSeparable
from perceptron_spec.training.constraints import Constraints
from perceptron_spec.verify.verifier import verify
from perceptron_spec.verify.wiring import activation_mismatch, inseparable, proof_text

UNGUIDED = "this property reads too many learned signals to guide training"
_CLAIMS_SECONDS, _PROOF_SECONDS = 0.3, 5.0


def require_trainable(definition: Definition, needs_marks: bool) -> None:
    """Refuse at once what would be invalid whatever the weights."""
    network, claims = definition.network, definition.claims
    if (needs_marks or not definition.has_units) and not any(part.learns for part in network.names.parts):
        remedy = "write 'weights: learn' in a unit; `pspec synth` finds a network from claims alone"
        if definition.has_units:
            remedy = "write 'weights: learn' in a unit, or start the perceptron rule from these weights with --rule"
        raise error("nothing-to-learn", "this spec has no weights to learn", remedy, definition.document.location)
    # The weights are stand-ins until they are learned, so only then can they be too great.
    claims = claims._replace(budgets=tuple(budget for budget in claims.budgets if budget.key != "weight"))
    # A fault that takes longer than this to find is found when the trained network is verified.
    with time_limit(_CLAIMS_SECONDS):
        result = verify(network, claims)
    if faults := [found for found in result.diagnostics if result.status == "invalid" or found.code == "over-budget"]:
        raise SpecError(faults)


class Diagnosis(NamedTuple):
    text: str = ""
    proof: NotSeparable | None = None


def hopeless_rows(constraints: Constraints) -> Diagnosis:
    rows = np.flatnonzero(constraints.hopeless)
    network, (_, (cells, denominator), cares) = constraints.network, constraints.examples
    text = f"no weights can get {counted(len(rows), 'row')} right, such as "
    text += row_text(network.inputs, constraints.inputs.row(rows[0]))
    for column, signal in enumerate(network.output_signals):
        wanted = Scaled(cells[cares[:, column], column], denominator)
        is_threshold = signal >= network.first_unit and network.activation(signal).is_threshold
        if is_threshold and (mismatch := activation_mismatch(network, signal, wanted)):
            return Diagnosis(f"{text}: {'; '.join(mismatch)}")
    cause = "the claims want a value there that an output's activation, the fixed weights or another claim rules out"
    return Diagnosis(f"{text}: {cause}")


def single_units(constraints: Constraints, learns_bias: Mapping[int, bool], can_synthesise: bool) -> Diagnosis:
    """Decide exactly, for each claimed threshold unit that reads only known values, whether it can do its job."""
    network, possible = constraints.network, []
    with time_limit(_PROOF_SECONDS), suppress(OutOfTime):
        for signal, signs in constraints.signs.items():
            sources, rows = network.unit(signal).sources, np.flatnonzero(signs)
            if signal in learns_bias and sources and constraints.affected.isdisjoint(sources):
                if proof := inseparable(network, signal, constraints.inputs.take(rows), signs[rows] > 0):
                    other_way = ", or let `pspec synth` build one" if can_synthesise else ""
                    return Diagnosis(f"{proof_text(proof)}\n\nGive it a hidden layer{other_way}.", proof)
                possible.append(signal)
    if not possible or len(possible) < len(constraints.signals) or constraints.choices:
        return Diagnosis()
    if all(learns_bias[signal] for signal in possible):
        text = "one unit for each output can get these rows right; `pspec synth` finds such weights exactly"
        return Diagnosis(text if can_synthesise else "")
    return Diagnosis("one unit for each output can get these rows right if its bias is free; leave the bias out")
