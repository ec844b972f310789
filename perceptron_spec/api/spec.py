"""A loaded spec."""

import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from perceptron_spec.api.compiled import CompiledNetwork
from perceptron_spec.api.result import Result
from perceptron_spec.base.diagnostics import Diagnostic, counted, listing, printable
from perceptron_spec.base.limits import DEFAULT_TIMEOUT
from perceptron_spec.base.numbers import Number
from perceptron_spec.interop.opening import open_spec, with_importers
from perceptron_spec.loader.load import LoadOptions, PathLike, load_data, load_text
from perceptron_spec.model.definition import Definition
from perceptron_spec.provers.prover import Method
from perceptron_spec.runner.check import check_loaded
from perceptron_spec.runner.options import Match

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from perceptron_spec.api.history import History
    from perceptron_spec.api.table import Table


class Spec:
    """A network and its claims. Make one with `load`, `loads` or `from_dict`."""

    def __init__(self, definition: Definition, history: "History | None" = None) -> None:
        self.definition = definition
        self.history = history
        """How it was trained, if `train` made it."""

    def __reduce__(self) -> tuple[type, tuple[Definition, "History | None"]]:
        return Spec, (self.definition, self.history)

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

    def verify(
        self,
        *,
        against: "PathLike | Spec | None" = None,
        match: Match = "name",
        unlisted_rows: object = None,
        method: Method = "auto",
        timeout: float | None = DEFAULT_TIMEOUT,
        encoding: str | None = None,
        outputs: Sequence[str] | None = None,
        ignore: Sequence[str] = (),
    ) -> Result:
        """Check every claim, or those of `against`, on every input. The result is true only if all of them hold."""
        reference = against.definition if isinstance(against, Spec) else against
        return Result.of(
            check_loaded(self.definition, reference, match, unlisted_rows, method, timeout, encoding, outputs, ignore)
        )

    def to_yaml(self) -> str:
        """The spec as one self-contained text, with every number exact."""
        from perceptron_spec.loader.dump import to_data, to_yaml

        return to_yaml(to_data(self.definition))

    def lint(self, *, timeout: float | None = 30) -> list[Diagnostic]:
        """What is valid but suspect: constant or dead units, ties, and rows that floats would flip."""
        from perceptron_spec.lint.linter import lint

        return lint(self.definition, timeout)

    def table(self, *, sums: bool = False) -> "Table":
        """What the network computes on every row; for claims alone, what they require. `sums` adds every unit."""
        from perceptron_spec.api.table import Table
        from perceptron_spec.claims.tabulation import tabulated

        return Table(tabulated(self.definition, sums))

    def plot(
        self,
        kind: Literal["network", "regions"] | None = None,
        inputs: "Mapping[str, Any] | ArrayLike | None" = None,
        *,
        axes: str | Sequence[str] | None = None,
        show: str | None = None,
        expand: bool = False,
        ax: "Axes | None" = None,
    ) -> Any:
        """The network, or how it splits the plane: a matplotlib Figure or, if it is drawn in `ax`, that Axes."""
        from perceptron_spec.render.figure import drawn
        from perceptron_spec.render.plot import scene_of

        return drawn(scene_of(self.definition, kind, inputs, axes, show, expand), ax)

    def export(
        self,
        path: PathLike,
        format: str | None = None,
        *,
        inexact: bool = False,
        dtype: str | None = None,
        force: bool = False,
    ) -> None:
        """Write the network as ONNX, Verilog, BLIF, DOT or Python, as the suffix says. A warning is a UserWarning."""
        from perceptron_spec.interop.exporting import export_file

        for found in export_file(self.definition, path, format, inexact=inexact, dtype=dtype, force=force):
            warnings.warn(str(found), stacklevel=2)

    def _repr_html_(self) -> str:
        from perceptron_spec.render.notebook import definition_html

        return definition_html(self.definition)

    def __repr__(self) -> str:
        units = counted(self.definition.network.units.size, "unit") if self.definition.has_units else "claims only"
        return f"<Spec {printable(self.name)}: {listing(self.inputs)} -> {listing(self.outputs)}; {units}>"


def load(path: PathLike, *, params: Mapping[str, object] | None = None, root: PathLike | None = None) -> Spec:
    """Read a spec from a file, or `std/NAME` from the library. Raises SpecError."""
    return Spec(open_spec(path, LoadOptions(params or {}, root)))


def loads(text: str | bytes, *, params: Mapping[str, object] | None = None, root: PathLike | None = None) -> Spec:
    """Read a spec from YAML text. Paths in it are relative to `root`, or else to the working folder."""
    return Spec(load_text(text, with_importers(LoadOptions(params or {}, root))))


def from_dict(
    data: Mapping[Any, Any], *, params: Mapping[str, object] | None = None, root: PathLike | None = None
) -> Spec:
    """Read a spec from dicts and lists. A float means its shortest decimal form: 0.1 is one tenth."""
    return Spec(load_data(data, with_importers(LoadOptions(params or {}, root))))
