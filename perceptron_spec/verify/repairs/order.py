"""Things written in the wrong order: a square matrix, the bits of a bus, or two outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np

from perceptron_spec.base.diagnostics import Location, listing
from perceptron_spec.model.exact import Array
from perceptron_spec.model.network import Network, Part
from perceptron_spec.model.ports import Port, element_names, spans
from perceptron_spec.model.units import FIRST_INPUT, Unit
from perceptron_spec.verify.repairs.repair import Refutation, Repair

_MOST_OUTPUTS = 16

_Layer = tuple[Part, list[int]]


def transposed_repairs(refutation: Refutation) -> Iterator[Repair]:
    """Each square layer's entry, then all of them. A matrix that is not square loads only one way round."""
    network = refutation.network
    entries: dict[Location, tuple[Part, dict[int, Unit]]] = {}
    for part, signals in _layers(network):
        if changed := _transposed(network, signals):
            entries.setdefault(part.location, (part, {}))[1].update(changed)
    every = list(entries.values())
    for chosen in [[entry] for entry in every] + [every] * (len(every) > 1):
        parts = [part for part, _ in chosen]
        names = listing(f"'{part.base}'" for part in parts)
        suspicion = f"the {'matrix' if len(parts) == 1 else 'matrices'} of {names} may be transposed"
        changed = {signal: unit for _, units in chosen for signal, unit in units.items()}
        repaired = network.with_units(changed)
        yield Repair("transposed", suspicion, _other_key(parts), parts[0].location, repaired, refutation.claims)


def _other_key(parts: Sequence[Part]) -> str:
    keys = {part.matrix_key for part in parts}
    if keys == {"weights_by_unit"}:
        return "weights_by_input (a row per source) in place of weights_by_unit"
    if keys == {"weights_by_input"}:
        return "weights_by_unit (a row per unit) in place of weights_by_input"
    return "weights_by_input and weights_by_unit exchanged in each"


def _layers(network: Network) -> list[_Layer]:
    """Every layer with its signals, those of used specs too."""

    @cache
    def within(network: Network) -> list[_Layer]:
        found: list[_Layer] = []
        for part in network.names.parts:
            if part.kind == "layer":
                found.append((part, network.part_signals(part)))
            elif part.used and within(part.used):
                placed = network.part_signals(part)
                found += [(layer, [placed[signal] for signal in signals]) for layer, signals in within(part.used)]
        return found

    return within(network)


def _transposed(network: Network, signals: list[int]) -> dict[int, Unit]:
    """Nothing if the matrix is not square, or is its own transpose."""
    if (network.units.fan_ins[np.array(signals) - network.first_unit] != len(signals)).any():
        return {}
    units = [network.unit(signal) for signal in signals]
    columns = zip(*(unit.weights for unit in units), strict=True)
    changed = [unit._replace(weights=list(column)) for unit, column in zip(units, columns, strict=True)]
    return {} if changed == units else dict(zip(signals, changed, strict=True))


def bit_order_repairs(refutation: Refutation) -> Iterator[Repair]:
    """Every bus, each bus alone, every input bus, and every output bus. A grid is first reversed as a whole."""
    network = refutation.network
    if any(port.is_grid for port in (*network.inputs, *network.outputs)):
        yield from _reversed_buses(refutation, whole_grids=True)
    yield from _reversed_buses(refutation, whole_grids=False)


def _reversed_buses(refutation: Refutation, whole_grids: bool) -> Iterator[Repair]:
    network = refutation.network
    inputs, outputs = (
        [port for port in ports if _is_reversible(port, whole_grids)] for ports in (network.inputs, network.outputs)
    )
    choices: list[tuple[tuple[Port, ...], tuple[Port, ...]]] = [
        *(((), (port,)) for port in outputs),
        *(((port,), ()) for port in inputs),
        (tuple(inputs), tuple(outputs)),
        (tuple(inputs), ()),
        ((), tuple(outputs)),
    ]
    if len(inputs) + len(outputs) > 2:
        choices.insert(0, choices[-3])
    for chosen_inputs, chosen_outputs in dict.fromkeys(choices):
        if chosen := [*chosen_inputs, *chosen_outputs]:
            names = listing(dict.fromkeys(f"'{port.name}'" for port in chosen))
            suspicion = f"the order of {names} may be reversed: element 0 comes first"
            if all(port.is_word for port in chosen):
                suspicion += " and is the least significant bit"
                if whole_grids:
                    suspicion += f", so a string of bits starts at {chosen[0].elements[-1]}"
                    suspicion += f", where a list of rows such as [[1,0],[0,1]] starts at {chosen[0].elements[0]}"
            moved = np.arange(network.signal_count, dtype=np.int32)
            moved[network.input_signals] = FIRST_INPUT + _reversal(network.inputs, chosen_inputs, whole_grids)
            signals = moved[list(network.output_signals)][_reversal(network.outputs, chosen_outputs, whole_grids)]
            units = network.units._replace(sources=moved[network.units.sources])
            repaired = replace(network, units=units, output_signals=tuple(signals.tolist()))
            change = f"{'that bus' if len(chosen) == 1 else 'those buses'} the other way round"
            location = network.origin
            if not chosen_inputs:
                location = _entry_of(network, network.output_signals[dict(spans(network.outputs))[chosen[0]]][0])
            yield Repair("bit-order", suspicion, change, location, repaired, refutation.claims)


def swap_repairs(refutation: Refutation) -> Iterator[Repair]:
    """Each two flat outputs that differ on a wrong row. A bus of two is left to `bit_order_repairs`."""
    network = refutation.network
    names, signals = element_names(network.outputs), network.output_signals
    if not refutation.fixes_a_real_function or len(names) > _MOST_OUTPUTS:
        return
    values, buses = refutation.replays[0].evaluation.values, {port.elements for port in network.outputs}
    for first, second in combinations(range(len(names)), 2):
        if values[signals[first]] != values[signals[second]] and (names[first], names[second]) not in buses:
            swapped = list(signals)
            swapped[first], swapped[second] = signals[second], signals[first]
            suspicion = f"the outputs '{names[first]}' and '{names[second]}' may be swapped"
            repaired, change = replace(network, output_signals=tuple(swapped)), "each computed as the other is now"
            location = _entry_of(network, signals[first])
            yield Repair("swapped-outputs", suspicion, change, location, repaired, refutation.claims)


def _is_reversible(port: Port, whole_grids: bool) -> bool:
    return port.width > 1 and (port.is_grid if whole_grids else port.shape[-1] > 1)


def _entry_of(network: Network, signal: int) -> Location:
    """The entry of this file that gives a signal."""
    return network.origin if signal < network.first_unit else network.part(signal)[0].location


def _reversal(ports: Sequence[Port], chosen: Sequence[Port], whole: bool) -> Array:
    """The flat places of the ports, with the chosen ones reversed: whole, or word by word."""
    places = np.arange(sum(port.width for port in ports))
    for port, span in spans(ports):
        if port in chosen:
            places[span] = places[span].reshape(-1, port.width if whole else port.shape[-1])[:, ::-1].ravel()
    return places
