"""Why no weights could meet the claims, where that can be known."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import OutOfTime, time_limit
from perceptron_spec.base.diagnostics import SpecError, counted, error
from perceptron_spec.engines.layered.evaluator import exact_values
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.ports import format_row, pack_row
from perceptron_spec.separability.certificate import NotSeparable
from perceptron_spec.separability.separation import Balance, separate
from perceptron_spec.training.constraints import Constraints
from perceptron_spec.verify.verifier import verify

UNGUIDED = "this property reads too many learned signals to guide training"
_CLAIMS_SECONDS, _PROOF_SECONDS = 0.3, 5.0
_LONGEST_PROOF = 8000
"""In characters. With many real inputs, a row can count a number of times that has hundreds of digits."""


def require_trainable(definition: Definition) -> None:
    """Refuse at once what would be invalid whatever the weights."""
    network, claims = definition.network, definition.claims
    if not any(part.learns for part in network.names.parts):
        remedy = "write 'weights: learn' in a unit; `pspec synth` finds a network from claims alone"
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
    first = format_row(pack_row(constraints.network.inputs, constraints.inputs.row(rows[0])))
    return Diagnosis(
        f"no weights can get {counted(len(rows), 'row')} right, such as {first}: the claims want a value there that"
        " an output's activation, the fixed weights or another claim rules out"
    )


def _shown(proof: NotSeparable) -> str:
    if len(text := str(proof)) <= _LONGEST_PROOF:
        return text
    rows = counted(len(proof.must_fire) + len(proof.must_not_fire), "row")
    return f"{text.splitlines()[0]}\n\nThe proof, on {rows}, was checked exactly, but is too long to show."


def single_units(constraints: Constraints, learns_bias: Mapping[int, bool], can_synthesise: bool) -> Diagnosis:
    """Decide exactly, for each claimed threshold unit that reads only known values, whether it can do its job."""
    network, possible = constraints.network, []
    with time_limit(_PROOF_SECONDS), suppress(OutOfTime):
        for signal, signs in constraints.signs.items():
            sources, rows = network.unit(signal).sources, np.flatnonzero(signs)
            if signal in learns_bias and sources and constraints.affected.isdisjoint(sources):
                points = exact_values(network, sources, constraints.inputs.take(rows))
                found = separate(points.numerators, signs[rows] > 0)
                if isinstance(found, Balance):
                    proof = NotSeparable.of(network.name(signal), list(map(network.name, sources)), points, found)
                    other_way = ", or let `pspec synth` build one" if can_synthesise else ""
                    return Diagnosis(f"{_shown(proof)}\n\nGive it a hidden layer{other_way}.", proof)
                possible.append(signal)
    if not possible or len(possible) < len(constraints.signals) or constraints.choices:
        return Diagnosis()
    if all(learns_bias[signal] for signal in possible):
        text = "one unit for each output can get these rows right; `pspec synth` finds such weights exactly"
        return Diagnosis(text if can_synthesise else "")
    return Diagnosis("one unit for each output can get these rows right if its bias is free; leave the bias out")
