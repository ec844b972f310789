"""Too many inputs to enumerate: outputs that read only a few of them are searched in groups, each on its own rows."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from perceptron_spec.base.progress import listening, report_progress
from perceptron_spec.engines.rows import RowSpace
from perceptron_spec.model.ports import Domain
from perceptron_spec.synth.best import BestNetwork
from perceptron_spec.synth.gate_values import GateValues, Target
from perceptron_spec.synth.netlist import Netlist
from perceptron_spec.synth.search import NetworkSearch
from perceptron_spec.synth.work_budget import SECOND, WorkBudget

_MOST_ROWS = 2**16
_MOST_WORK = 10 * SECOND


def improve_groups(
    netlist: Netlist, domains: Sequence[Domain], best: BestNetwork, bipolar: Sequence[bool], work_budget: WorkBudget
) -> None:
    groups = _grouped(netlist, domains, best.outputs)

    def improve(inputs: list[int], indices: list[int]) -> None:
        own = [domains[signal] for signal in inputs]
        gate_values = GateValues(netlist, RowSpace(own, _MOST_ROWS).block(0).scaled(own), work_budget, inputs)
        part = BestNetwork(netlist, [best.outputs[index] for index in indices])
        targets = [
            Target(column == 1, np.ones(len(column), dtype=bool)) for column in gate_values.columns(part.outputs).T
        ]
        try:
            with listening(None):
                NetworkSearch(gate_values, targets, [bipolar[index] for index in indices], part).run_one_pass()
        finally:
            best.offer_some(dict(zip(indices, part.outputs, strict=True)))

    def improve_all() -> None:
        for number, (inputs, indices) in enumerate(groups):
            report_progress("searching", number / len(groups))
            if not best.is_least:
                work_budget.within(_MOST_WORK / 4, partial(improve, sorted(inputs), indices))

    work_budget.within(_MOST_WORK, improve_all)


def _grouped(netlist: Netlist, domains: Sequence[Domain], outputs: list[int]) -> list[tuple[set[int], list[int]]]:
    """Inputs, and the outputs that read no others. Groups with fewer inputs come first, and all have hidden units."""
    supports = [netlist.support(gate) for gate in outputs]
    groups: list[tuple[set[int], list[int]]] = []
    for index in sorted(range(len(outputs)), key=lambda index: -len(supports[index])):
        if supports[index] and math.prod(domains[signal].size for signal in supports[index]) <= _MOST_ROWS:
            home = next((indices for inputs, indices in reversed(groups) if supports[index] <= inputs), None)
            if home is None:
                groups.append((supports[index], [index]))
            else:
                home.append(index)
    return [group for group in groups[::-1] if netlist.size([outputs[index] for index in group[1]]) > len(group[1])]
