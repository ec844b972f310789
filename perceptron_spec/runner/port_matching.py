"""Giving a submission the ports of its reference."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import Diagnostic, Problem, SpecError, counted, error, listing
from perceptron_spec.base.file_kinds import FileKind, is_npz, kind_of_name
from perceptron_spec.model.declarations import declaration
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.legal_names import ascii_name, signal_name
from perceptron_spec.model.names import port_value
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import REAL, Port, element_domains, element_names, spans
from perceptron_spec.model.table import Table
from perceptron_spec.model.units import FIRST_INPUT
from perceptron_spec.tables.npz import fits


class Interface(NamedTuple):
    """The ports that a reference asks for."""

    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    inputs_by_position: bool
    outputs_by_position: bool
    table: Table | None = None
    """The reference, if it is a table. Its headers forgive letter case, and its real inputs need only its cells."""
    free_outputs: Sequence[int] = ()
    """The flat outputs that the table never fixes."""
    notes_wider: bool = True
    """Whether a submission that takes more inputs than are checked is worth a note."""


def aligned(submission: Definition, wanted: Interface) -> tuple[Network, list[Diagnostic]]:
    """The submission's network with the wanted ports, in their order and on their domains, and notes on that."""
    network = submission.runnable()
    notes: list[Diagnostic] = []
    if kind_of_name(submission.path) is FileKind.ONNX:
        network, notes = _without_spare_outputs(submission, wanted)
    sides = {
        "inputs": (network.inputs, wanted.inputs, wanted.inputs_by_position),
        "outputs": (network.output_layout, wanted.outputs, wanted.outputs_by_position),
    }
    paired = {side: _paired(*ports, wanted.table) for side, ports in sides.items()}
    inputs, outputs = paired.values()
    if inputs is None or outputs is None:
        raise SpecError(
            _ports_differ(submission, side, *sides[side], wanted.table).at(submission.key_location(side)).diagnostics[0]
            for side, indices in paired.items()
            if indices is None
        )
    notes += _compare_domains(submission, wanted, inputs)
    if wanted.table:
        if wanted.inputs_by_position:
            wanted = wanted._replace(inputs=_renamed(wanted.inputs, network.inputs))
        if wanted.outputs_by_position:
            wanted = wanted._replace(outputs=network.output_layout)
        names = element_names(wanted.outputs)
        if free := listing(f"'{names[output]}'" for output in wanted.free_outputs):
            problem = f"the table leaves {free} free on every row, so that is not checked"
            notes.append(Diagnostic("free-output", problem, "", submission.key_location("outputs"), "note"))
    return _rewired(network, wanted, inputs, outputs), notes


def _without_spare_outputs(submission: Definition, wanted: Interface) -> tuple[Network, list[Diagnostic]]:
    """A model's exporter chose its outputs, so it may have scores beside the label that the reference asks for."""
    network, width = submission.network, len(element_names(wanted.outputs))
    ports = network.output_layout
    if wanted.outputs_by_position:
        # Position decides only where just one run of whole ports is as wide as the reference's.
        starts = {start: index for index, start in enumerate(accumulate((port.width for port in ports), initial=0))}
        runs = [ports[index : starts[start + width]] for start, index in starts.items() if start + width in starts]
        kept = runs[0] if len(runs) == 1 else ()
    else:
        names = {port.name.casefold() for port in wanted.outputs}
        kept = tuple(port for port in ports if port.name.casefold() in names)
    if len(kept) == len(ports) or _paired(kept, wanted.outputs, wanted.outputs_by_position, wanted.table) is None:
        return network, []
    signals = tuple(signal for port, span in spans(ports) if port in kept for signal in network.output_signals[span])
    spare = listing(f"'{port.name}'" for port in ports if port not in kept)
    problem = f"the reference says nothing of {spare}, so that is not checked"
    note = Diagnostic("spare-output", problem, "", submission.key_location("outputs"), "note")
    return replace(network, output_layout=kept, output_signals=signals), [note]


def _declared(ports: Sequence[Port]) -> str:
    return listing((declaration(port.name, port.shape) for port in ports), 12)


def _renamed(wanted: tuple[Port, ...], own: tuple[Port, ...]) -> tuple[Port, ...]:
    """The wanted domains under the submission's own names, which mean more to its author."""
    domains = element_domains(wanted)
    return tuple(port.with_domains(domains[span]) for port, span in spans(own))


def _paired(own: Sequence[Port], wanted: Sequence[Port], by_position: bool, table: Table | None) -> list[int] | None:
    """For each wanted element, its index among the submission's. None if they do not pair off."""
    names, wanted_names = element_names(own), element_names(wanted)
    if len(names) != len(wanted_names):
        return None
    if by_position:
        return None if any(map(_is_negation, wanted_names, names)) else list(range(len(names)))
    by_port = {port.name: (port, span) for port, span in spans(own)}
    of_arrays = table is not None and is_npz(table.location.path)
    indices: list[int | None] = []
    for port in wanted:
        alike = [name for name in by_port if name.casefold() == port.name.casefold()] if of_arrays else []
        is_forgiven = len(alike) == 1 and all(other.name != alike[0] for other in wanted)
        namesake, span = by_port.get(alike[0] if is_forgiven else port.name, (None, slice(0)))
        # A bus of one element is its element, and a bus may be indexed from any number.
        is_same = namesake and (namesake.shape == port.shape or namesake.width == port.width == 1)
        is_same = is_same or (namesake and of_arrays and fits(port.shape, namesake.shape))
        indices += range(span.start, span.stop) if is_same else [None] * port.width
    # Other formats cannot spell every name: `fa.sum` comes back from BLIF as `fa_sum`.
    spellings: list[Callable[[str], str]] = [str, ascii_name]
    if table is not None:
        spellings += [signal_name, lambda name: signal_name(name.casefold())]
    for spelt in spellings:
        unpaired = {index: spelt(name) for index, name in enumerate(wanted_names) if indices[index] is None}
        spare = {index: spelt(names[index]) for index in set(range(len(names))).difference(indices)}
        counts = Counter([*unpaired.values(), *spare.values()])
        only = {name: index for index, name in spare.items() if counts[name] == 2}
        for index, name in unpaired.items():
            indices[index] = only.get(name)
    found = [index for index in indices if index is not None]
    return found if len(set(found)) == len(names) else None


def _is_negation(wanted: str, own: str) -> bool:
    """A file's `~y` is read as `not_y`, and `ȳ` as itself."""
    letters = unicodedata.normalize("NFD", wanted.casefold())
    unmarked = re.sub("^not_|[\u0304\u0305]", "", letters)
    return unmarked != letters and unmarked == unicodedata.normalize("NFD", own.casefold())


def _label_remedy(submission: Definition, scores: Port, label: Port) -> str:
    start = "if those are the scores of classes, "
    if not submission.is_imported:
        return f"{start}add the unit `{label.name}: {{argmax: {scores.name}}}` and make it the only output"
    inputs = submission.network.inputs
    file = json.dumps(PurePath(submission.path).name, ensure_ascii=False)
    use = f"use: {file}, from: [{', '.join(port.name for port in inputs)}]"
    lines = [
        f"inputs: {', '.join(declaration(port.name, port.shape) for port in inputs)}",
        *(["domain: real"] if all(port.domain == REAL for port in inputs) else []),
        f"units: {{model: {{{use}}}, label: {{argmax: model}}}}",
        "outputs: label",
    ]
    written = ", ".join(f"`{line}`" for line in lines)
    return f"{start}write a spec beside it with the lines {written}, and verify that with --match position"


def _ports_differ(
    submission: Definition,
    side: str,
    own: Sequence[Port],
    wanted: Sequence[Port],
    by_position: bool,
    table: Table | None,
) -> Problem:
    own_count, wanted_count = len(element_names(own)), len(element_names(wanted))
    problem = f"the {side} are {_declared(own)}, but the reference's are {_declared(wanted)}"
    remedy = "give the reference the same" if submission.is_imported else "declare the same"
    if (
        side == "outputs"
        and own_count > wanted_count
        and kind_of_name(submission.path) is FileKind.ONNX
        and len(own) > 1
    ):
        remedy = "give the reference the names of the outputs to check, and match by name"
        remedy += "" if by_position else ", or try --match position"
    for theirs, ours in zip(element_names(wanted), element_names(own), strict=False):
        if own_count == wanted_count and _is_negation(theirs, ours):
            return Problem("ports-differ", problem, f"compute the negation of '{ours}', and call it {theirs}")
    if by_position:
        problem += f": {counted(own_count, 'signal')} against {wanted_count:,}"
    elif own_count == wanted_count:
        whose = "the reference's" if submission.is_imported else "them"
        remedy = f"rename {whose}, or pair them in order with --match position"
    if table is not None and own_count != wanted_count:
        columns = {port.name: port.width for port in wanted}
        bus = next((port for port in own if port.shape and columns.get(port.name, port.width) != port.width), None)
        if bus and not is_npz(table.location.path):
            remedy += f", or, if the table means that bus, head its column {declaration(bus.name, bus.shape)}"
        else:
            remedy += ", or choose the table's columns with --outputs and --ignore"
    is_word = submission.network.outputs[0].is_word
    if side == "outputs" and wanted_count == 1 == len(own) and own_count > 1 and not is_word:
        remedy += f"; {_label_remedy(submission, own[0], wanted[0])}"
    return Problem("ports-differ", problem, remedy)


def _compare_domains(submission: Definition, wanted: Interface, indices: list[int]) -> list[Diagnostic]:
    """Raises SpecError for a domain that is narrower than the reference's, and gives a note on any that is wider."""
    network, at = submission.network, submission.key_location("domain")
    owners = [name if port.own_domains else port.name for port in network.inputs for name in port.elements]
    wider: dict[str, None] = {}
    covered: set[tuple[str, int]] = set()
    for column, (index, domain) in enumerate(zip(indices, element_domains(wanted.inputs), strict=True)):
        name, own = owners[index], network.input_domains[index]
        if own is domain or (name, id(domain)) in covered:
            continue
        if domain.is_real and wanted.table:
            cells = wanted.table.inputs
            if own.holds_each(cells._replace(numerators=cells.numerators[:, column])).all():
                continue
        if not own.covers(domain):
            theirs = "other values" if domain.is_real and wanted.table else domain
            problem = f"'{name}' takes only {own}, but the reference gives it {theirs}"
            remedy = "declare the reference's domain"
            if submission.is_imported:
                remedy = "keep the reference to those values, as a file of claims does with `domain`"
            raise error("narrower-domain", problem, remedy, at)
        covered.add((name, id(domain)))
        if own != domain:
            wider[name] = None
    problem = f"only the reference's values of {listing(wider)} are checked, though this spec allows more"
    return [Diagnostic("wider-domain", problem, "", at, "note")] if wider and wanted.notes_wider else []


def _rewired(network: Network, wanted: Interface, inputs: list[int], outputs: list[int]) -> Network:
    moved = np.arange(network.signal_count, dtype=np.int32)
    moved[FIRST_INPUT + np.array(inputs)] = network.input_signals
    signal_of = moved[network.names.signal_of]
    # An input's written number is its signal, so the inputs are named afresh.
    signal_of[: network.first_unit] = np.arange(network.first_unit)
    scope = dict(network.names.scope)
    for port in network.inputs:
        scope.pop(port.name, None)
    scope |= {port.name: port_value(port, network.input_signals[span]) for port, span in spans(wanted.inputs)}
    return replace(
        network,
        inputs=wanted.inputs,
        units=network.units._replace(sources=moved[network.units.sources]),
        output_layout=wanted.outputs,
        output_signals=tuple(moved[[network.output_signals[index] for index in outputs]].tolist()),
        names=network.names._replace(scope=scope, signal_of=signal_of),
    )
