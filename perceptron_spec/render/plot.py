"""From what a user asks for to a picture."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from perceptron_spec.base.diagnostics import Problem, did_you_mean, quoted
from perceptron_spec.base.numbers import Number, normal_name, plain_text, ratio
from perceptron_spec.engines import reference
from perceptron_spec.engines.inputs import as_matrix, bad_input, one_row
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Port, Row, element_domains, element_names, spans
from perceptron_spec.model.table import SILENT
from perceptron_spec.render.claimed_regions import claimed_scene
from perceptron_spec.render.marked_rows import expected_outputs
from perceptron_spec.render.network import network_scene
from perceptron_spec.render.node_labels import Showing
from perceptron_spec.render.plane import Plane
from perceptron_spec.render.regions import FINE, View, regions_scene
from perceptron_spec.render.scene import Scene

Kind = Literal["network", "regions"]


def _by_name(network: Network, inputs: Any) -> Mapping[str, Any]:
    """Inputs come by name, or as one row such as a compiled network takes."""
    if inputs is None or isinstance(inputs, Mapping):
        return inputs or {}
    matrix, _ = as_matrix(network, inputs)
    if len(matrix) != 1:
        raise Problem("bad-input", f"a picture shows one row, not {len(matrix)}", "give one value for each input")
    return dict(zip(network.input_names, matrix[0], strict=True))


def scene_of(
    definition: Definition,
    kind: Kind | None,
    given: Mapping[str, Any] | ArrayLike | None,
    axes: str | Sequence[str] | None = None,
    show: str | None = None,
    expand: bool = False,
) -> Scene:
    """A wrong argument is a ValueError. With no `kind`, a network is drawn as one, and claims alone as regions."""
    kind = kind or ("network" if definition.has_units else "regions")
    network = definition.runnable() if definition.has_units or kind == "network" else definition.network
    inputs = _by_name(network, given)
    if kind not in get_args(Kind):
        raise _bad_option(f"{kind!r} is not a kind of picture", did_you_mean(str(kind), get_args(Kind)))
    if kind == "regions":
        if expand:
            raise _bad_option("expand is for the network picture", "leave it out")
        return plane_scene(definition, inputs, axes, show)
    if axes or show:
        raise _bad_option("axes and show are for the regions picture", "choose the kind 'regions'")
    if not inputs:
        return network_scene(network, definition.name, Showing(definition.labels), expand)
    row = _row(network, inputs)
    showing = Showing(definition.labels, reference.evaluate(network, row), expected_outputs(definition, row))
    return network_scene(network, definition.name, showing, expand)


def plane_scene(
    definition: Definition,
    inputs: Mapping[str, Any],
    axes: str | Sequence[str] | None = None,
    show: str | None = None,
    pixels: int = FINE,
    counterexamples: Sequence[Row] = (),
) -> Scene:
    plane = _plane(definition, {_name(name): value for name, value in inputs.items()}, axes)
    ports = _shown_ports(plane, show)
    names = element_names(plane.network.outputs)
    view = View(plane, ports, [names.index(name) for name in element_names(ports)], counterexamples)
    claims = _about(definition.claims, view) if show else definition.claims
    if not definition.has_units:
        return claimed_scene(definition._replace(claims=claims), view)
    return regions_scene(definition._replace(claims=claims), view, pixels)


def _bad_option(problem: str, remedy: str) -> Problem:
    return Problem("bad-option", problem, remedy)


def _name(given: object) -> str:
    text = str(given)
    return normal_name(text.strip()) or plain_text(text).replace(" ", "")


def _row(network: Network, inputs: Mapping[str, Any]) -> Sequence[Number]:
    try:
        return one_row(network, inputs)
    except ValueError as failure:
        raise bad_input(failure) from None


def _plane(definition: Definition, inputs: Mapping[str, Any], axes: str | Sequence[str] | None) -> Plane:
    """The axes are the first two inputs that have no value, unless they are named."""
    network = definition.network
    given = {name for port in network.inputs for name in port.elements if name in inputs or port.name in inputs}
    free = {name: index for index, name in enumerate(network.input_names) if name not in given}
    if len(network.input_names) < 2:
        remedy = "draw the network instead" if definition.has_units else "`pspec table` lists its rows"
        raise Problem("cannot-plot", "regions need two inputs, and this spec has one", remedy)
    chosen = [_name(name) for name in (axes.split(",") if isinstance(axes, str) else axes)] if axes else list(free)[:2]
    for name in chosen:
        if name in given:
            raise _bad_option(f"'{name}' is an axis, and is also given a value", "leave out one or the other")
        if name not in free:
            raise _bad_option(f"{quoted(name)} is not a single input", did_you_mean(name, network.input_names))
    if len(chosen) != 2 or chosen[0] == chosen[1]:
        remedy = f"name two, as in --axes {','.join(network.input_names[:2])}, and give values only to others"
        raise _bad_option("regions need two different inputs as their axes", remedy)
    row = list(_row(network, {**{name: default_value(definition, index) for name, index in free.items()}, **inputs}))
    row[free[chosen[0]]] = row[free[chosen[1]]] = 0
    return Plane(network, (free[chosen[0]], free[chosen[1]]), row)


def default_value(definition: Definition, index: int) -> Number:
    """For an input that is not given: 0 or its least value; for a real input, its column's median or else nearest 0."""
    domain, table = definition.network.input_domains[index], definition.claims.table
    if domain.is_real and table is not None and table.row_count:
        column = np.sort(table.inputs.numerators[:, index])
        return ratio(int(column[len(column) // 2]), table.inputs.denominator)
    if domain.is_real:
        return domain.bounds.nearest(0)
    return 0 if domain.holds(0) else domain.value(0)


def _shown_ports(plane: Plane, show: str | None) -> Sequence[Port]:
    """Unless one is named, the outputs that make a decision; failing those, the scores."""
    network = plane.network
    if show is None:
        ports = [(port, list(network.output_signals[span])) for port, span in spans(network.outputs) if port.width]
        return [port for port, signals in ports if not plane.is_continuous[signals].any()] or network.outputs
    elements = zip(element_names(network.outputs), element_domains(network.outputs), strict=True)
    choices = {name: Port.declared(name, (), domain) for name, domain in elements}
    choices |= {port.name: port for port in network.outputs if port.width}
    if _name(show) not in choices:
        raise _bad_option(f"{quoted(show)} is not an output", did_you_mean(show, choices))
    return [choices[_name(show)]]


def _about(claims: Claims, view: View) -> Claims:
    """Only what is claimed of the outputs that are shown."""
    table, outputs, names = claims.table, view.plane.network.outputs, set(element_names(view.ports))
    if table is not None:
        is_shown = np.isin(np.arange(len(table.has_column)), view.shown)
        says = np.where(is_shown, table.says, np.uint8(SILENT))
        table = table._replace(has_column=table.has_column & is_shown, says=says)
    names |= {port.name for port in outputs if not names.isdisjoint(port.elements)}
    expect = {name: expression for name, expression in claims.expect.items() if name in names}
    domains = {name: domain for name, domain in claims.output_domains.items() if name in names}
    return claims._replace(table=table, expect=expect, properties=(), output_domains=domains)
