"""The choice among finished networks, which is where the limits decide."""

from collections.abc import Sequence

from perceptron_spec.synth.limits import Limits
from perceptron_spec.synth.netlist import Netlist


class Candidates:
    """A network is a gate for each indicator, and then one for each of `summed`, which identity units read."""

    def __init__(self, netlist: Netlist, limits: Limits, summed: Sequence[int], has_sums: bool) -> None:
        self._netlist, self.summed = netlist, summed
        self.limits = limits._replace(depth=limits.depth - has_sums)
        """For the gates, which leave a level to any identity units."""
        self._best: tuple[tuple[bool, float, int], list[int]] | None = None

    def offer(self, gates: list[int]) -> None:
        """The indicators' gates, with the others as they were first built."""
        whole = [*gates, *self.summed]
        self.offer_whole(whole, self._netlist.needs(whole))

    def offer_whole(self, gates: list[int], needs: Limits) -> None:
        """Of networks that are too deep, the shallowest is kept, to say how near it came. The first of equals stays."""
        is_narrow = self.limits.allow(needs._replace(depth=self.limits.depth))
        rank = not is_narrow, max(needs.depth - self.limits.depth, 0), self._netlist.size(gates)
        if self._best is None or rank < self._best[0]:
            self._best = rank, gates

    def amend(self, gates: list[int]) -> None:
        """Put a tidier form of the chosen network in its place."""
        assert self._best
        self._best = (*self._best[0][:2], self._netlist.size(gates)), gates

    @property
    def chosen(self) -> tuple[list[int], bool]:
        """The best, and whether it keeps the limits."""
        assert self._best
        (is_wide, excess, _), gates = self._best
        return gates, not is_wide and not excess

    def has_fewer_than(self, size: int) -> bool:
        gates, fits = self.chosen
        return fits and self._netlist.size(gates) < size
