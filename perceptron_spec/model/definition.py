"""Everything that loading a spec gives."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from perceptron_spec.base.diagnostics import Diagnostic, Location, error
from perceptron_spec.base.numbers import Number
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.document import Entries, Node
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.network import Network


class Label(NamedTuple):
    text: str = ""
    values: Mapping[Number, str] = {}
    """For an output, the text of each value."""


class Definition(NamedTuple):
    path: str
    name: str
    description: str
    network: Network
    """In a file of claims alone, or with `weights: learn`, this holds stand-ins: see `runnable`."""
    claims: Claims
    labels: Mapping[str, Label]
    document: Entries
    attachments: Mapping[Node, Entries | Scaled]
    """What each reference to a used file or an array file, at any depth, was found to hold."""
    files: tuple[str, ...]
    """Every file that was read, this one first."""
    chosen: Mapping[str, Number] = {}
    """The params that the caller set."""
    reloaded: "Callable[[Mapping[str, Number]], Definition] | None" = None
    """Gives the same document at other params, passing over those that it does not have."""
    notes: Sequence[Diagnostic] = ()
    """From reading another tool's file, as this spec or as one that it uses."""
    is_imported: bool = False
    used_with_properties: Mapping[Network, Callable[[], "Definition"]] = {}
    """For each used spec that has properties, at any depth: loads it alone, with those as its only claims."""

    @property
    def has_units(self) -> bool:
        return "units" in self.document.values

    def key_location(self, key: str) -> Location:
        """Where a top-level key is written, or else the inputs."""
        return self.document.keys.get(key, self.document.keys["inputs"]).location

    def runnable(self) -> Network:
        """The network, or a SpecError that says why this spec has none to run."""
        if not self.has_units:
            remedy = "add 'units', or use this file with `pspec verify --against` or `pspec synth`"
            raise error("no-units", "this file has claims but no network", remedy, self.document.location)
        for part in self.network.names.parts:
            if part.learns:
                problem = f"the weights of '{part.name}' are still to be learned"
                raise error("untrained", problem, "run `pspec train` on this spec first", part.location)
        return self.network
