"""A network with the claims that it is held to, which may be another file's."""

from collections.abc import Sequence
from typing import NamedTuple

from perceptron_spec.base.diagnostics import Diagnostic
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.network import Network


class Subject(NamedTuple):
    """What is really verified. Under a reference, the network has the reference's ports and domains."""

    network: Network
    claims: Claims
    files: tuple[str, ...]
    notes: Sequence[Diagnostic] = ()
