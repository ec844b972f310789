"""The controls, as HTML. Each names the event that it sends, in `data-action` and `data-target`."""

from collections.abc import Iterable, Iterator, Sequence

from perceptron_spec.base.numbers import Number, format_number, ratio
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.ports import Domain, Port, format_value
from perceptron_spec.render.markup import Html, joined, tag
from perceptron_spec.serve.editing import MOST_NUMBERS
from perceptron_spec.serve.scales import Scale
from perceptron_spec.serve.session import Session

_MOST_PORTS, _MOST_INPUTS = 32, 1024
_MOST_TOGGLES, _MOST_INPUT_SLIDERS = 64, 12


def button(text: str, action: str, target: str = "", **states: bool) -> Html:
    """`states` are ARIA's. A disabled button keeps the keyboard's focus, which `disabled` would take from it."""
    aria = {f"aria-{name}": str(state).lower() for name, state in states.items()}
    return tag("button", text, type="button", **_sends(action, target), **aria)


def _sends(action: str, target: str) -> dict[str, str]:
    return {"data-action": action, "data-target": target}


def _input(label: str, action: str, target: str, **attributes: str) -> Html:
    element = tag("input", **attributes, **_sends(action, target), **{"aria-label": label}, autocomplete="off")
    return Html(element.removesuffix("</input>"))


def typed(label: str, action: str, target: str, text: str) -> Html:
    return _input(label, action, target, type="text", value=text, spellcheck="false")


def _slider(caption: str, label: str, action: str, target: str, value: Number, scale: Scale, is_moved: bool) -> Html:
    low, high, step, text = map(format_number, (*scale, value))
    # A browser cannot read a fraction, so the thumb stands at the stop below it.
    stop = format_number(scale.low + (value - scale.low) // scale.step * scale.step)
    attributes = {"min": low, "max": high, "step": step, "value": stop, "aria-valuetext": text}
    return tag(
        "div.control.moved" if is_moved else "div.control",
        tag("span", caption, title=caption),
        _input(label, action, target, type="range", **attributes),
        typed(label, action, target, text),
    )


def _menu(label: str, action: str, target: str, choices: Iterable[str], chosen: str) -> Html:
    options = (tag("option", choice, **({"selected": ""} if choice == chosen else {})) for choice in choices)
    return tag("select", *options, **_sends(action, target), **{"aria-label": label})


def _group(title: str, *parts: str) -> Html:
    return tag("fieldset", tag("legend", title), *parts) if any(parts) else Html()


def param_controls(session: Session) -> Html:
    values = {**(session.written.claims.params if session.written else {}), **session.moved_params}
    sliders = (
        _slider(name, f"param {name}", "param", name, values[name], scale, name in session.moved_params)
        for name, scale in session.param_scales.items()
    )
    return _group("Params", *sliders)


def weight_controls(session: Session, definition: Definition) -> Html:
    if not session.units and definition.has_units and definition.network.units.size:
        return tag("p.quiet", f"Weights have sliders only in a network of up to {MOST_NUMBERS} weights and biases.")
    return joined(_group(name, *_unit_sliders(session, name)) for name in session.units)


def _unit_sliders(session: Session, name: str) -> Iterator[Html]:
    unit, scale = session.units[name], session.unit_scales[name]
    labels = [*(f"weight of {source}" for source in unit.sources), unit.bias_key]
    for index, (caption, value) in enumerate(zip([*unit.sources, unit.bias_key], session.numbers(name), strict=True)):
        is_moved = value != unit.numbers[index]
        yield _slider(caption, f"{name}: {labels[index]}", "weight", f"{name} {index}", value, scale, is_moved)


def has_input_controls(definition: Definition) -> bool:
    network = definition.network
    return definition.has_units and len(network.inputs) <= _MOST_PORTS and len(network.input_names) <= _MOST_INPUTS


def input_controls(session: Session, definition: Definition) -> Html:
    if not has_input_controls(definition):
        return Html()
    return _group("Inputs", *(part for port in definition.network.inputs for part in _port(session, definition, port)))


def _port(session: Session, definition: Definition, port: Port) -> Iterator[Html]:
    """A button for an input of two values, and a slider for any other. A bus can also be typed whole."""
    count = len(definition.network.input_names)
    has_sliders = count <= _MOST_INPUT_SLIDERS
    is_two_valued = [not domain.is_real and domain.size == 2 for domain in port.domains]
    values = [session.inputs[name] for name in port.elements]
    if port.width and (port.shape or not (has_sliders or is_two_valued[0])):
        field = typed(f"input {port.name}", "input", port.name, format_value(port.pack(values)))
        yield tag("div.control.whole", tag("span", port.name, title=port.name), field)
    for name, domain, value, is_toggle in zip(port.elements, port.domains, values, is_two_valued, strict=True):
        if is_toggle and (count <= _MOST_TOGGLES or not port.shape):
            is_high = value == domain.value(1)
            text = f"{name} = {format_number(value)}"
            # The button sends no value, so that two quick presses are two changes.
            yield button(text, "toggle", name, pressed=is_high)
        elif has_sliders and (scale := _input_scale(definition, name, domain)):
            yield _slider(name, f"input {name}", "input", name, value, scale, is_moved=False)
        elif has_sliders:
            choices = (format_number(domain.value(position)) for position in range(domain.size))
            menu = _menu(f"input {name}", "input", name, choices, format_number(value))
            yield tag("div.control.whole", tag("span", name, title=name), menu)


def _input_scale(definition: Definition, name: str, domain: Domain) -> Scale | None:
    """None for a list of values that are not evenly spaced decimals. An unbounded input spans its table's column."""
    low, high = domain.interval
    if not domain.is_real:
        members = domain.members
        if not isinstance(members, range) or "/" in format_number(ratio(1, domain.scale)):
            return None
        return Scale(domain.value(0), domain.value(-1), ratio(members.step, domain.scale))
    if low is not None and high is not None:
        return Scale.between(low, high)
    table, seen = definition.claims.table, [end for end in (low, high) if end is not None]
    if table is not None and table.row_count:
        column = table.inputs.numerators[:, definition.network.input_names.index(name)]
        seen += [ratio(int(end), table.inputs.denominator) for end in (column.min(), column.max())]
    wide = Scale.around(seen)
    return Scale.between(wide.low if low is None else low, wide.high if high is None else high)


def axis_controls(names: Sequence[str], axes: Sequence[str]) -> Html:
    menus = (
        tag("label", f"{which} ", _menu(which, "axis", which, names, chosen))
        for which, chosen in zip(("across", "up"), axes, strict=True)
    )
    return joined(menus) if len(names) > 2 else Html()
