"""A loaded spec."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, get_args

from perceptron_spec.api.compiled import CompiledNetwork
from perceptron_spec.checking.check import CheckOptions, check_definition
from perceptron_spec.diagnostics import counted, listing
from perceptron_spec.loader.load import LoadOptions, PathLike, load_data, load_file, load_text
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.result import Result
from perceptron_spec.numbers import Number
from perceptron_spec.verify.findings import Method


class Spec:
    """A network and its claims. Make one with `load`, `loads` or `from_dict`."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition

    def __reduce__(self) -> tuple[type, tuple[Definition]]:
        return Spec, (self.definition,)

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def description(self) -> str:
        return self.definition.description

    @property
    def path(self) -> str:
        return self.definition.path

    @property
    def params(self) -> dict[str, Number]:
        return dict(self.definition.claims.params)

    @property
    def inputs(self) -> list[str]:
        return [port.name for port in self.definition.network.inputs]

    @property
    def outputs(self) -> list[str]:
        return [port.name for port in self.definition.network.output_layout]

    @cached_property
    def _compiled(self) -> CompiledNetwork:
        return CompiledNetwork(self.definition.runnable(), self.name)

    def compile(self) -> CompiledNetwork:
        return self._compiled

    def verify(self, *, method: Method = "auto", timeout: float | None = 60) -> Result:
        """Check every claim on every input that it covers. The result is true only if all of them hold."""
        if method not in get_args(Method):
            raise ValueError(f"method is {method!r}, but it must be one of {listing(get_args(Method))}")
        return check_definition(self.definition, CheckOptions(method=method, timeout=timeout))

    def to_yaml(self) -> str:
        """The spec as one self-contained text, with every number exact."""
        from perceptron_spec.loader.dump import to_data, to_yaml

        return to_yaml(to_data(self.definition))

    def __repr__(self) -> str:
        units = counted(self.definition.network.units.size, "unit") if self.definition.has_units else "claims only"
        return f"<Spec {self.name}: {listing(self.inputs)} -> {listing(self.outputs)}; {units}>"


def load(path: PathLike, *, params: Mapping[str, object] | None = None, root: PathLike | None = None) -> Spec:
    """Read a spec from a file, or `std/NAME` from the library. Raises SpecError."""
    return Spec(load_file(path, LoadOptions(params or {}, root)))


def loads(text: str | bytes, *, params: Mapping[str, object] | None = None, root: PathLike | None = None) -> Spec:
    """Read a spec from YAML text. Paths in it are relative to `root`, or else to the working folder."""
    return Spec(load_text(text, LoadOptions(params or {}, root)))


def from_dict(
    data: Mapping[Any, Any], *, params: Mapping[str, object] | None = None, root: PathLike | None = None
) -> Spec:
    """Read a spec from dicts and lists. A float means its shortest decimal form: 0.1 is one tenth."""
    return Spec(load_data(data, LoadOptions(params or {}, root)))
