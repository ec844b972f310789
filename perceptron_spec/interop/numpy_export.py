"""A network as a Python module that needs only numpy."""

import textwrap
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from perceptron_spec.base.diagnostics import Diagnostic, listing
from perceptron_spec.interop.domains import declared_domains
from perceptron_spec.interop.matrix_form import (
    Parameters,
    integer_parameters,
    matrix_steps,
    rounded_parameters,
    rounding_warnings,
    why_inexact,
)
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.interval import UNBOUNDED
from perceptron_spec.model.legal_names import ascii_name
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import element_names

_WIDTH = 116
_MOST_LISTED_VALUES = 16
_EXACT_IN_FLOATS = "Every weight and sum is a whole number that float64 holds, so ties fall exactly."
_EXACT_IN_PYTHON = "It computes in Python's integers and fractions, so ties fall exactly."
_ROUNDED = "Its sums are rounded to float64, so one close to 0 may fall on the other side."

_CHECKED = '''
def exact(value):
    try:
        return Fraction(np.asarray(value).item())
    except (OverflowError, ValueError):
        raise ValueError(f"an input cannot be {{value}}") from None


def is_nearest_float(value, number):
    return isinstance(value, (float, np.floating)) and value == type(value)(number)


def bounded(reals, values, name, low, high):
    """A float just outside the bounds may stand for one of them."""
    inside = np.clip(reals.astype(object), low, high)
    moved = inside != reals
    for value, bound in zip(values[moved], inside[moved]):
        if not is_nearest_float(value, bound):
            raise ValueError(f"{{name}} cannot be {{value}}")
    return inside


def checked(values, name, allowed, scale, bounds):
    """An input times its scale, which must be one of `allowed`. A float such as 0.1 may stand for one tenth."""
    if allowed is None:
        reals = {real}
        return bounded(reals, values, name, *bounds) if bounds else reals
    distinct, indices = np.unique(values, return_inverse=True)
    wholes = [round(exact(value) * scale) for value in distinct]
    for value, whole in zip(distinct, wholes):
        if whole not in allowed or not (exact(value) * scale == whole or is_nearest_float(value, whole / scale)):
            raise ValueError(f"{{name}} cannot be {{value}}")
    return {finite}[indices].reshape(values.shape)

'''
_CHECK_EACH = """\
    for name, start, stop, allowed, scale, bounds in PORTS:
        signals[start:stop] = checked(rows[start:stop], name, allowed, scale, bounds)"""
_CHECK_ALL = """\
    if not np.isin(rows, {values}).all():
        raise ValueError("every input must be one of {values}")
    signals[: len(INPUTS)] = rows.astype(int)"""
_RUN = '''
def run(inputs):
    """From an array of shape (..., {inputs}) to one of shape (..., {outputs}). Buses are flat, element 0 first."""
    inputs = np.asarray(inputs, dtype={given})
    if inputs.shape[-1:] != (len(INPUTS),):
        raise ValueError(f"the last axis must have {{len(INPUTS)}} values, but the shape is {{inputs.shape}}")
    rows = inputs.reshape(-1, len(INPUTS)).T
    signals = np.zeros(({signals}, rows.shape[1]), dtype={dtype})
{check}
    start = len(INPUTS)
    for activation, sources, weights, biases in LAYERS:
        sums = np.array(weights, dtype={dtype}) @ signals[sources] + np.array(biases, dtype={dtype})[:, None]
        signals[start : start + len(sums)] = activation(sums)
        start += len(sums)
    outputs = signals[OUTPUT_SIGNALS].T{divided}
    return outputs.astype({result}).reshape(*inputs.shape[:-1], len(OUTPUTS))
'''


def numpy_module(network: Network, name: str, inexact: bool) -> tuple[str, list[Diagnostic]]:
    """The module is exact. Where floats are not, that takes Python's own numbers, unless `inexact` allows rounding."""
    reason = why_inexact(network, "float64")
    is_rounded = reason is not None and inexact
    parameters = rounded_parameters(network, "float64") if is_rounded else integer_parameters(network)
    dtype = "object" if reason and not inexact else "np.float64"
    remark = _ROUNDED if is_rounded else _EXACT_IN_PYTHON if reason else _EXACT_IN_FLOATS
    shared_values = _shared_values(network)
    layers, slots, activations = _layers(network, parameters)
    lines = [f'"""{ascii_name(name)}, exported by pspec. Call `run`.\n\n{remark}\n"""', ""]
    lines += [] if shared_values else ["from fractions import Fraction", ""]
    lines += ["import numpy as np", ""]
    lines += _assigned("INPUTS", network.input_names) + _assigned("OUTPUTS", element_names(network.output_layout))
    lines += [] if shared_values else _ports(network)
    for activation in sorted(activations, key=str):
        lines += ["", "", f"def {activation}(sums):", f"    return {_activation_code(activation)}"]
    lines += ["", "", "# Signals are numbered from 0: the inputs, then each layer's units."]
    lines += ["# A layer is its activation, the signals that it reads, a row of weights for each unit, and the biases."]
    lines += ["LAYERS = [", *layers, "]"]
    lines += _assigned("OUTPUT_SIGNALS", [slots[signal] for signal in network.output_signals])
    scales = [parameters.scales[signal] for signal in network.output_signals]
    is_scaled = set(scales) != {1}
    lines += _assigned("OUTPUT_SCALES", scales) if is_scaled else []
    text = "\n".join(lines) + "\n\n"
    if not shared_values:
        real = "np.vectorize(exact, [object])(values)" if dtype == "object" else "np.asarray_chkfinite(values, float)"
        finite = "np.array([whole / scale for whole in wholes])" if is_rounded else f"np.array(wholes, dtype={dtype})"
        text += _CHECKED.format(real=real, finite=finite)
    text += _RUN.format(
        inputs=len(network.input_names),
        outputs=len(scales),
        dtype=dtype,
        # Values are checked as they were given, since a float may not hold a member of the domain.
        given=dtype if shared_values else "None if isinstance(inputs, np.ndarray) else object",
        signals=len(slots),
        check=_CHECK_ALL.format(values=shared_values) if shared_values else _CHECK_EACH,
        divided=f" / np.array(OUTPUT_SCALES, dtype={dtype})" if is_scaled else "",
        result=_result_type(network, is_rounded),
    )
    return text, rounding_warnings(reason) if inexact else []


def _shared_values(network: Network) -> list[int] | None:
    """The few small whole values that every input takes, if there are such."""
    domain, *others = set(network.input_domains)
    if others or domain.is_real or domain.scale != 1 or domain.size > _MOST_LISTED_VALUES:
        return None
    return list(domain.members) if max(map(abs, domain.members)) < 2**24 else None


def _result_type(network: Network, is_rounded: bool) -> str:
    form, outputs = network.integers, network.output_signals
    numeric = [signal for signal in outputs if signal < network.first_unit or not network.is_discrete(signal)]
    if any(is_rounded or form.real[signal] or form.scales[signal] != 1 for signal in numeric):
        return "np.float64"
    return "np.int64" if all(max(-form.lows[signal], form.highs[signal]) < 2**63 for signal in numeric) else "object"


def _ports(network: Network) -> list[str]:
    lines = [
        "# Each input's name, its columns, the values that it takes once multiplied by its scale, and that scale.",
        "# A real input lists no values, and may have bounds.",
        "PORTS = [",
    ]
    start = 0
    for port in network.inputs:
        for name, domain in declared_domains(port).items():
            stop = start + (1 if port.own_domains else port.width)
            bounds = None if domain.bounds == UNBOUNDED else domain.bounds
            lines.append(f"    {_text((name, start, stop, domain.numerators, domain.scale, bounds))},")
            start = stop
    return [*lines, "]"]


def _activation_code(activation: Activation) -> str:
    if activation.is_threshold:
        return f"np.where(sums {'>=' if activation.fires_at_zero else '>'} 0, 1, {activation.least})"
    return "sums" if activation.least is None else f"np.maximum(sums, {activation.least})"


def _layers(network: Network, parameters: Parameters) -> tuple[list[str], dict[int, int], set[Activation]]:
    """The lines of `LAYERS`, each signal's number in the module, and the activations used."""
    slots = {signal: slot for slot, signal in enumerate(network.input_signals)}
    lines: list[str] = []
    steps = list(matrix_steps(network, parameters))
    for signals, activation, sources, weights, biases in steps:
        reads = [slots[source] for source in sources]
        first = len(slots)
        slots.update((signal, slot) for slot, signal in enumerate(signals, first))
        numbered = str(first) if len(signals) == 1 else f"{first} to {len(slots) - 1}"
        lines.append(f"    # {numbered}: {listing(map(network.name, signals))}")
        rows, bias_text = [f"{_text(row)}," for row in weights.tolist()], _text(biases.tolist())
        line = f"    ({activation}, {_text(reads)}, [{' '.join(rows)[:-1]}], {bias_text}),"
        if len(line) <= _WIDTH:
            lines.append(line)
        else:
            lines += ["    (", f"        {activation},", *_wrapped(f"{_text(reads)},", 8), "        ["]
            lines += [line for row in rows for line in _wrapped(row, 12)]
            lines += ["        ],", *_wrapped(f"{bias_text},", 8), "    ),"]
    return lines, slots, {step.activation for step in steps}


def _text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(_text, value))})"
    if isinstance(value, Fraction):
        return f"Fraction{_text(value.as_integer_ratio())}"
    if isinstance(value, range):
        return f"range{_text((value.start, value.stop, value.step))}"
    # Python refuses a decimal literal of more than 4,300 digits.
    return hex(value) if isinstance(value, int) and value.bit_length() > 14_000 else repr(value)


def _assigned(name: str, values: Sequence[Any]) -> list[str]:
    line = f"{name} = {_text(values)}"
    return [line] if len(line) <= _WIDTH else [f"{name} = [", *_wrapped(_text(values)[1:-1] + ",", 4), "]"]


def _wrapped(text: str, indent: int) -> list[str]:
    margin = " " * indent
    return textwrap.wrap(
        text, _WIDTH, initial_indent=margin, subsequent_indent=margin, break_long_words=False, break_on_hyphens=False
    )
