"""What a training run did, as data that a picture can be drawn from."""

from typing import Literal, NamedTuple

from perceptron_spec.model.exact import Array

Method = Literal["perceptron rule", "Newton steps", "backpropagation"]


class Boundary(NamedTuple):
    """The unit fires where `weights . inputs + bias` is above 0."""

    epoch: int
    weights: tuple[float, float]
    bias: float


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
