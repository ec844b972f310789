"""How a training run ends."""

from fractions import Fraction
from typing import Any, NamedTuple

from perceptron_spec.base.diagnostics import Explained, SpecError
from perceptron_spec.loader.dump import to_yaml
from perceptron_spec.loader.load import load_text
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.ports import row_text
from perceptron_spec.model.result import Result
from perceptron_spec.separability.certificate import NotSeparable
from perceptron_spec.training.history import History
from perceptron_spec.verify.verifier import verify


class Trained(NamedTuple):
    definition: Definition
    """Loaded from `text`, so that what was verified is what is written."""
    text: str
    result: Result
    history: History


class NotTrained(Explained):
    """Training ended without a verified spec."""

    def __init__(
        self, message: str, accuracy: Fraction, history: History, proof: NotSeparable | None, result: Result | None
    ) -> None:
        super().__init__(message, accuracy, history, proof, result)
        self.message, self.history = message, history
        self.accuracy = accuracy
        """The greatest share of the rows learned from that any weights got right."""
        self.proof = proof
        """Why no weights get every row right, where a single unit would have to."""
        self.result = result
        """The verifier's verdict on the last weights that fitted those rows, if any did."""

    def __str__(self) -> str:
        return self.message

    @property
    def is_undecided(self) -> bool:
        return self.result is not None and self.result.status == "undecided"


def verified(untrained: Definition, document: dict[str, Any]) -> tuple[Definition, str, Result]:
    """The trained document as it loads from its text, that text, and the verdict on it."""
    text = to_yaml(document)
    trained = load_text(text, shown=f"<trained {untrained.name}>")
    result = verify(trained.runnable(), trained.claims, path=trained.path, name=trained.name)
    if result.status == "invalid":
        # The claims as first read give the same error, with its line in the user's own file.
        raise SpecError(verify(trained.network, untrained.claims).diagnostics or result.diagnostics)
    return trained, text, result


def verdict_lines(definition: Definition, result: Result) -> list[str]:
    """For weights that fit the rows learned from, and are not verified."""
    return [
        f"the weights that fit those rows are {result.status}: {result.summary}",
        *(f"  such as {row_text(definition.network.inputs, each.row)}" for each in result.counterexamples[:1]),
        *(f"  {found.remedy}" for found in result.diagnostics if found.remedy),
    ]
