"""A training run as Python and notebooks show it."""

from typing import TYPE_CHECKING, Any

from perceptron_spec.training import history

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class History(history.History):
    __slots__ = ()

    def plot(self, *, ax: "Axes | None" = None) -> Any:
        """The wrong rows by epoch and, for two inputs, the line as it moved: as a figure, or drawn in `ax`."""
        from perceptron_spec.render.figure import drawn
        from perceptron_spec.render.training import training_scene

        return drawn(training_scene(self), ax)

    def _repr_html_(self) -> str:
        from perceptron_spec.render.notebook import history_html

        return history_html(self)

    def __repr__(self) -> str:
        return f"<History {self.name}: {self.summary}>"
