"""What a training run did, as data that a picture can be drawn from."""

from typing import Literal, NamedTuple

from perceptron_spec.base.diagnostics import counted
from perceptron_spec.base.numbers import Number
from perceptron_spec.model.exact import Array

Method = Literal["perceptron rule", "Newton steps", "backpropagation"]


class Boundary(NamedTuple):
    """The unit fires where `weights . inputs + bias` is above 0."""

    epoch: int
    weights: tuple[float, float]
    bias: float
    mistake: tuple[float, ...] = ()
    """Under the perceptron rule, the inputs of the wrong row that moved the line here."""
    number: int = 0
    """How many lines came before this one."""


class RuleStep(NamedTuple):
    """What one unit did with one row under the perceptron rule, in exact numbers."""

    epoch: int
    unit: str
    inputs: dict[str, Number]
    sum: Number
    """With the bias, and before the update."""
    output: Number
    target: Number | None
    """None where any output will do."""
    weights: dict[str, Number]
    """After the update, as is `bias`."""
    bias: Number

    @property
    def error(self) -> Number | None:
        return None if self.target is None else self.target - self.output


class BoundaryHistory(NamedTuple):
    """The rows of a spec with two inputs and, where one learned unit reads them, its line as it moved."""

    input_names: tuple[str, str]
    points: Array
    """Floats of shape (rows, 2)."""
    classes: Array
    """For each row, its index in `class_names`."""
    class_names: tuple[str, ...]
    """What the claims want, such as `y=0` and `y=1`."""
    lines: tuple[Boundary, ...] = ()
    """In order, the last being the result. At most about 50, picked evenly. Both weights of a line may be 0."""
    fires_at_zero: bool = False


class History(NamedTuple):
    name: str
    method: Method
    """The last that was used."""
    rows: int
    """How many rows were learned from, in the end."""
    errors: tuple[int, ...]
    """The wrong rows at the start (epoch 0) and after each epoch, through every restart."""
    restarts: tuple[int, ...] = ()
    """The indices in `errors` at which training began again from new weights."""
    plane: BoundaryHistory | None = None
    has_thresholds: bool = False
    """Whether the units that learn are written with a threshold, and so are to be shown with one."""
    steps: tuple[RuleStep, ...] = ()
    """Where the rule ran alone, each step; of a very long run, the first."""
    repeats: int | None = None
    """Where it ended in a cycle, the earlier epoch that ended on the same weights; 0 for the start."""

    @property
    def summary(self) -> str:
        epochs = counted(len(self.errors) - 1, "epoch")
        return f"{self.method}: {self.errors[-1]:,} of {counted(self.rows, 'row')} wrong after {epochs}"
