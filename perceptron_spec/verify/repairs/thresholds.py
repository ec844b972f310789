"""A threshold written as a bias, or a bias as a threshold."""

from collections.abc import Iterator

from perceptron_spec.base.diagnostics import Location, listing
from perceptron_spec.base.numbers import short_number
from perceptron_spec.verify.repairs.repair import Refutation, Repair

_MOST_UNITS = 200


def threshold_repairs(refutation: Refutation) -> Iterator[Repair]:
    """Each entry with its other sign; then all that have a threshold, and all that have a bias."""
    network = refutation.network
    parts = [part for part in network.names.parts if part.kind in ("unit", "layer")]
    if sum(part.size for part in parts) > _MOST_UNITS:
        return
    units = {signal: network.unit(signal) for part in parts for signal in network.part_signals(part)}
    signals = [signal for signal, unit in units.items() if unit.bias and unit.activation.is_threshold]
    entries: dict[Location, list[int]] = {}
    for signal in signals:
        entries.setdefault(network.location(signal), []).append(signal)
    by_key = ([each for each in signals if network.has_threshold(each) == key] for key in (True, False))
    for chosen in dict.fromkeys(map(tuple, filter(None, [*entries.values(), *by_key]))):
        key, other = ("threshold", "bias") if network.has_threshold(chosen[0]) else ("bias", "threshold")
        names = listing(dict.fromkeys(f"'{network.part(signal)[0].base}'" for signal in chosen))
        suspicion = f"the {key} of {names} may have the wrong sign: a threshold is the bias with its sign changed"
        change = f"'{other}' in place of '{key}'"
        if len(chosen) == 1:
            mended = units[chosen[0]].bias if key == "threshold" else -units[chosen[0]].bias
            change = f"'{key}: {short_number(mended)}'"
        repaired = network.with_units({signal: units[signal]._replace(bias=-units[signal].bias) for signal in chosen})
        yield Repair("threshold-sign", suspicion, change, network.location(chosen[0]), repaired, refutation.claims)
