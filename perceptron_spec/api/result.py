"""A result as Python and notebooks show it."""

from perceptron_spec.model import result
from perceptron_spec.model.result_text import result_text


class Result(result.Result):
    @classmethod
    def of(cls, verdict: result.Result) -> "Result":
        return cls(**vars(verdict))

    def __str__(self) -> str:
        return result_text(self)

    def _repr_html_(self) -> str:
        from perceptron_spec.render.notebook import result_html

        return result_html(self)
