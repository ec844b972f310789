"""Write a perceptron network in YAML, and prove that it does what it claims."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from perceptron_spec.api.compiled import CompiledNetwork as CompiledNetwork
    from perceptron_spec.api.creation import import_spec as import_spec
    from perceptron_spec.api.creation import synthesize as synthesize
    from perceptron_spec.api.creation import train as train
    from perceptron_spec.api.history import History as History
    from perceptron_spec.api.layers import Layer as Layer
    from perceptron_spec.api.result import Result as Result
    from perceptron_spec.api.spec import Spec as Spec
    from perceptron_spec.api.spec import from_dict as from_dict
    from perceptron_spec.api.spec import load as load
    from perceptron_spec.api.spec import loads as loads
    from perceptron_spec.api.table import Table as Table
    from perceptron_spec.api.trace import Trace as Trace
    from perceptron_spec.base.diagnostics import Diagnostic as Diagnostic
    from perceptron_spec.base.diagnostics import InputError as InputError
    from perceptron_spec.base.diagnostics import InternalError as InternalError
    from perceptron_spec.base.diagnostics import SpecError as SpecError
    from perceptron_spec.base.extras import MissingExtra as MissingExtra
    from perceptron_spec.grading.grader import grade as grade
    from perceptron_spec.model.result import Counterexample as Counterexample
    from perceptron_spec.separability.certificate import NotSeparable as NotSeparable
    from perceptron_spec.synth.synthesis import NotSynthesized as NotSynthesized
    from perceptron_spec.training.outcome import NotTrained as NotTrained

__version__ = "0.1.0"

# Each name is imported when it is first used, so the pytest plugin and the solver's process never load numpy.
_HOMES = {
    "CompiledNetwork": "api.compiled",
    "Counterexample": "model.result",
    "Diagnostic": "base.diagnostics",
    "History": "api.history",
    "InputError": "base.diagnostics",
    "InternalError": "base.diagnostics",
    "Layer": "api.layers",
    "MissingExtra": "base.extras",
    "NotSeparable": "separability.certificate",
    "NotSynthesized": "synth.synthesis",
    "NotTrained": "training.outcome",
    "Result": "api.result",
    "Spec": "api.spec",
    "SpecError": "base.diagnostics",
    "Table": "api.table",
    "Trace": "api.trace",
    "from_dict": "api.spec",
    "grade": "grading.grader",
    "import_spec": "api.creation",
    "load": "api.spec",
    "loads": "api.spec",
    "synthesize": "api.creation",
    "train": "api.creation",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*_HOMES, "__version__"]
