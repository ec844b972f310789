"""The best network so far, and what is known about how good it is."""

import math
from collections.abc import Mapping

from perceptron_spec.synth.netlist import Netlist

_MOST_MIXING = 4_000_000
"""Outputs times units. Mixing walks each output's cone, which is quadratic in a long adder."""


class BestNetwork:
    def __init__(self, netlist: Netlist, outputs: list[int], deepest: float = math.inf) -> None:
        """`outputs` holds a gate for each target. A network within `deepest` beats any that is not."""
        self._netlist, self.deepest = netlist, deepest
        self.outputs = outputs
        self.is_too_deep, self.size = self._rank(outputs)
        self.least = len(outputs)
        """It is proved that no network has fewer units."""
        self.lightest: set[int] = set()
        """Gates over the inputs whose weights have the least sum of magnitudes."""

    def _rank(self, outputs: list[int]) -> tuple[bool, int]:
        is_too_deep = self.deepest < math.inf and self._netlist.depth(outputs) > self.deepest
        return is_too_deep, self._netlist.size(outputs)

    @property
    def is_least(self) -> bool:
        return self.size <= self.least and not self.is_too_deep

    def offer(self, outputs: list[int]) -> None:
        """A network that is no worse replaces the best."""
        rank = self._rank(outputs)
        if rank <= (self.is_too_deep, self.size):
            self.outputs, (self.is_too_deep, self.size) = outputs, rank

    def offer_some(self, gates: Mapping[int, int]) -> None:
        """New gates for some of the targets."""
        self.offer([gates.get(index, gate) for index, gate in enumerate(self.outputs)])

    def offer_and_mix(self, outputs: list[int]) -> None:
        """A network as a whole, and then a mix with whichever gate is smaller for each target."""
        pairs, both = zip(outputs, self.outputs, strict=True), self.size + self._netlist.size(outputs)
        self.offer(outputs)
        if len(outputs) * both <= _MOST_MIXING:
            self.offer([min(pair, key=lambda gate: self._rank([gate])) for pair in pairs])
