"""The entries under `units`. They may stand in any order, so all are declared before any is wired."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, Protocol

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Problem, SpecError, counted, did_you_mean, error, listing, quoted
from perceptron_spec.base.files import LIBRARY_PREFIX
from perceptron_spec.base.numbers import Number, format_number, normal_name
from perceptron_spec.expr.parse import parse_clauses
from perceptron_spec.expr.values import Value
from perceptron_spec.loader import weights
from perceptron_spec.loader.fields import Fields
from perceptron_spec.loader.interface import indexed_name, key_name
from perceptron_spec.loader.linking import Wiring
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.argmax import argmax_size, argmax_units
from perceptron_spec.model.document import Entries, Items, Node, Scalar, flow_text, items_of, text_of
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.names import Bus, Wire
from perceptron_spec.model.network import Network, Part, PartKind

ACTIVATION_NAMES = {str(activation): activation for activation in Activation}
_SET_ITS_PARAMS = "; if a param sizes it, set that under 'params'"
_CONNECTION_REMEDY = f"give one for each element, element 0 first, as in '1, 0, 0, 0'{_SET_ITS_PARAMS}"


class Files(Protocol):
    """What entries need from other files."""

    def open_used(self, node: Node) -> None: ...
    def used(self, node: Node, params: Mapping[str, Number]) -> Network: ...
    def array(self, node: Entries) -> Scaled: ...


class _Copy(NamedTuple):
    part: Part
    loop_values: dict[str, Value]
    matrix: weights.Matrix | None = None


class _Pending(NamedTuple):
    """An argmax, whose size is known only once its bus is declared."""

    key: Scalar
    entry: Entries
    copy: _Copy
    wire: Wire


class UnitReader:
    def __init__(self, fields: Fields, files: Files, wiring: Wiring, default: Activation) -> None:
        self.fields, self.files, self.wiring, self.default = fields, files, wiring, default
        self.elements: dict[str, dict[tuple[int, ...], tuple[Value, Scalar]]] = {}
        self.copies: list[tuple[Entries, list[_Copy]]] = []
        self.pending: list[_Pending] = []

    def read(self, units: list[tuple[Scalar, Node]], spoiled: set[str]) -> None:
        fields = self.fields
        for key, entry in units:
            if key.text in spoiled or fields.attempt(key, partial(self._declare, key, entry)) is None:
                fields.broken.add(key_name(key).partition("[")[0])
        for name, elements in self.elements.items():
            bus = (
                None
                if name in fields.broken
                else fields.attempt(fields.declared_at[name], partial(_bus, name, elements))
            )
            if bus is None:
                fields.broken.add(name)
            else:
                fields.names[name] = bus
        for pending in self.pending:
            fields.attempt(pending.key, partial(self._declare_argmax, pending))
        for entry, copies in self.copies:
            fields.attempt(entry, partial(self._wire_all, entry, copies))

    def _in_loop(self, loop_values: Mapping[str, Value], node: Node, action: Callable[[], Any]) -> Any:
        """Run an action for one copy, so that its errors give the loop values."""
        try:
            return action()
        except (Problem, SpecError) as failure:
            found = (failure.at(node.location) if isinstance(failure, Problem) else failure).diagnostics
            shown = [
                f"{name}={format_number(value)}" for name, value in loop_values.items() if isinstance(value, Number)
            ]
            raise SpecError(each.within(f"where {', '.join(shown)}") if shown else each for each in found) from None

    def _passes(self, entry: Entries) -> Iterator[dict[str, Value]]:
        """The loop values of each copy, which are in scope until the next is asked for."""
        node = entry.values.get("for")
        if node is None:
            yield {}
            return
        binder = self.fields.binder
        try:
            clauses = parse_clauses(text_of(node))
            for clause in clauses:
                if isinstance(binder.names.get(clause.variable), Wire | Bus):
                    raise Problem("duplicate-name", f"the loop variable '{clause.variable}' is an input", "rename one")
            if binder.passes_exceed(clauses, limits.UNITS):
                self.wiring.check_room(limits.UNITS + 1)
            for _ in binder.loop(clauses):
                yield {clause.variable: binder.names[clause.variable] for clause in clauses}
        except Problem as problem:
            raise problem.at(node.location) from None

    def _declare(self, key: Scalar, entry: Node) -> bool:
        assert isinstance(entry, Entries)
        check_deadline()
        is_plain = key.text.isascii() and key.text.isidentifier()
        name, indices = (key.text, []) if is_plain else self.fields.bound(key, indexed_name)
        if name not in self.elements:
            self.fields.declare(name, key)
        elements = self.elements.setdefault(name, {})
        if "use" in entry.values:
            self.files.open_used(entry.values["use"])
        copies: list[_Copy] = []

        def declare_copy() -> None:
            position = tuple([self.fields.binder.whole(index, "an index") for index in indices])
            value = self._declare_copy(
                Part(name, position, "unit", key.location, 0, 1), key, entry, loop_values, copies
            )
            if position in elements or min(position, default=0) < 0:
                raise _misplaced(name, position, key, elements)
            elements[position] = value, key

        for loop_values in self._passes(entry):
            self._in_loop(loop_values, key, declare_copy)
            if len(copies) == 1 and (used := copies[0].part.used) and _same_in_every_copy(entry, "params", loop_values):
                self._check_room_for_copies(entry, used)
        self.copies.append((entry, copies))
        return True

    def _check_room_for_copies(self, entry: Entries, used: Network) -> None:
        """Refuse at the first copy what the last would be refused for."""
        clauses = parse_clauses(entry.text("for"))
        more = 0 if clauses[-1].conditions else self.fields.binder.passes(clauses) - 1
        self.wiring.check_room(more * used.units.size, more * len(used.units.sources))

    def _declare_copy(
        self, part: Part, key: Scalar, entry: Entries, loop_values: dict[str, Value], copies: list[_Copy]
    ) -> Value:
        given = entry.values
        if "argmax" in given:
            self.pending.append(_Pending(key, entry, _Copy(part, loop_values), Wire(0)))
            return self.pending[-1].wire
        if "use" in given:
            params = {key_name(name): self.fields.number(value) for name, value in entry.entries("params")}
            used = self.files.used(given["use"], params)
            if entry.text("use").startswith(LIBRARY_PREFIX):
                part = part._replace(library_name=entry.text("use").removesuffix(".yaml"))
            copies.append(_Copy(self.wiring.allot(part, "use", used.signal_count, used), loop_values))
            return copies[-1].part
        matrix, size = None, self.fields.count(given["size"], least=1) if "size" in given else None
        learns: Literal["", "weights", "weights and bias"] = ""
        if "weights" not in given:
            orientation = next(name for name in weights.MATRIX_KEYS if name in given)
            matrix = weights.read_matrix(entry, orientation, self.fields, self.files.array)
        elif entry.text("weights") == "learn":
            learns = "weights" if "bias" in given or "threshold" in given else "weights and bias"
        elif any(isinstance(row, Items) for row in items_of(given["weights"])):
            raise weights.matrix_under_weights(given["weights"], self._sources_if_known(entry))
        if size is not None and not learns and (matrix is None or size != len(matrix.rows)):
            remedy = "remove it: only a layer with 'weights: learn' needs one"
            raise error("wrong-shape", "this size is not that of the weights", remedy, given["size"].location)
        size = len(matrix.rows) if matrix else size
        kind: PartKind = "unit" if size is None else "layer"
        part = part._replace(has_threshold="threshold" in given)
        part = self.wiring.allot(part, kind, size or 1, None, learns, matrix.key if matrix else "")
        copies.append(_Copy(part, loop_values, matrix))
        return Wire(part.first) if size is None else Bus([Wire(part.first + offset) for offset in range(size)])

    def _sources_if_known(self, entry: Entries) -> int | str:
        try:
            return len(self.fields.signals(entry.values["from"]))
        except (KeyError, SpecError):
            return "sources"

    def _declare_argmax(self, pending: _Pending) -> None:
        def declare() -> None:
            classes = len(self.fields.signals(pending.entry.values["argmax"]))
            if not classes:
                raise Problem("wrong-length", "this argmax has nothing to choose from", "give it a bus")
            part = self.wiring.allot(pending.copy.part, "argmax", argmax_size(classes))
            pending.wire.number = part.first + part.size - 1
            self.copies.append((pending.entry, [pending.copy._replace(part=part)]))

        self._with_values(pending.copy, pending.key, declare)

    def _with_values(self, copy: _Copy, node: Node, action: Callable[[], None]) -> None:
        names = self.fields.names
        shadowed = {name: names[name] for name in copy.loop_values if name in names}
        names.update(copy.loop_values)
        try:
            self._in_loop(copy.loop_values, node, action)
        finally:
            for name in copy.loop_values:
                del names[name]
            names.update(shadowed)

    def _wire_all(self, entry: Entries, copies: list[_Copy]) -> None:
        reads_all = "from" in entry.values and "sources_by_unit" not in entry.values
        if len(copies) > 1 and reads_all and _same_in_every_copy(entry, "from", copies[0].loop_values):
            units = sum(1 if copy.part.used else copy.part.size for copy in copies)
            self.wiring.check_room(0, units * len(self.fields.signals(entry.values["from"])))
        for copy in copies:
            check_deadline()
            if copy.loop_values:
                self._with_values(copy, entry, partial(self._wire, entry, copy))
            else:
                self._wire(entry, copy)

    def _wire(self, entry: Entries, copy: _Copy) -> None:
        part, matrix, fields, wiring = copy.part, copy.matrix, self.fields, self.wiring
        if part.used:
            wiring.connect(part, self._connections(entry, part.used))
        elif part.kind == "argmax":
            for offset, unit in enumerate(argmax_units(fields.signals(entry.values["argmax"]), part.first)):
                check_deadline()
                wiring.add(part.first + offset, *unit)
        else:
            activation = ACTIVATION_NAMES.get(entry.text("activation"), self.default)
            rows: Sequence[tuple[Sequence[int], Sequence[Number]]]
            if matrix and "sources_by_unit" in entry.values:
                sources = fields.signals(entry.values["from"])
                rows = weights.sparse_rows(entry, matrix, sources, fields, self.files.array)
            elif matrix:
                sources = fields.signals(entry.values["from"])
                matrix.check_sources(len(sources))
                rows = [(sources, row) for row in matrix.rows]
            elif part.learns:
                sources = weights.learned_sources(entry, fields)
                rows = [(sources, [1] * len(sources))] * part.size
            else:
                rows = [weights.read_unit(entry, fields)]
            wiring.check_room(0, sum(len(row) for _, row in rows))
            for offset, bias in enumerate(weights.read_biases(entry, fields, part.size, self.files.array)):
                wiring.add(part.first + offset, *rows[offset], bias, activation, matrix.scale if matrix else 1)

    def _connections(self, entry: Entries, used: Network) -> list[int]:
        """What feeds each flat input of a used spec."""
        ports = {port.name: port for port in used.inputs}
        wanted = listing(port.name + "".join(f"[{size}]" for size in port.shape) for port in used.inputs)
        if "from" in entry.values:
            sources = self.fields.signals(entry.values["from"])
            if len(sources) != len(used.input_names):
                problem = f"this gives {counted(len(sources), 'signal')} for {counted(len(used.input_names), 'input')}"
                raise error(
                    "wrong-length",
                    problem,
                    f"the used spec takes {wanted}{_SET_ITS_PARAMS}",
                    entry.values["from"].location,
                )
            return sources
        connected = {}
        for key, node in entry.entries("connect"):
            name = key_name(key)
            if name not in ports:
                problem = f"the used spec has no input {quoted(key.text)}"
                raise error("unknown-name", problem, did_you_mean(name, ports), key.location)
            sources = self.fields.signals(node)
            connected[name] = sources * ports[name].width if sources == [0] else sources
            if len(connected[name]) != ports[name].width:
                problem = f"this gives {counted(len(sources), 'signal')} for '{name}', which has {ports[name].width}"
                raise error("wrong-length", problem, _CONNECTION_REMEDY, node.location)
        missing = [f"'{name}'" for name, port in ports.items() if port.width and name not in connected]
        if missing:
            remedy = f"give 'from' or 'connect' for all of {wanted}"
            raise Problem("unconnected-input", f"nothing feeds {listing(missing)} of the used spec", remedy)
        return [source for name in ports for source in connected.get(name, ())]


def _same_in_every_copy(entry: Entries, key: str, loop_values: Mapping[str, Value]) -> bool:
    """Whether a repeated entry's `key` names no loop variable."""
    node = entry.values.get(key)
    nodes = [] if node is None else node.values.values() if isinstance(node, Entries) else items_of(node)
    words = {normal_name(word) for each in nodes for word in re.findall(r"\w+", flow_text(each))}
    return bool(loop_values) and words.isdisjoint(loop_values)


def _element_name(name: str, position: tuple[int, ...]) -> str:
    return name + "".join(f"[{format_number(index)}]" for index in position)


def _misplaced(
    name: str, position: tuple[int, ...], key: Scalar, elements: Mapping[tuple[int, ...], tuple[Value, Scalar]]
) -> Problem:
    element = _element_name(name, position)
    if position not in elements:
        return Problem("index-out-of-range", f"{element} has a negative index", "count from 0 or more")
    earlier = elements[position][1]
    if earlier is key:
        remedy = f"put every loop variable in the entry's name, as in {name}[i][j]"
        return Problem("duplicate-name", f"this loop defines {element} twice", remedy)
    return Problem(
        "duplicate-name", f"{element} is defined twice, on lines {earlier.line} and {key.line}", "remove one"
    )


def _bus(name: str, elements: Mapping[tuple[int, ...], tuple[Value, Scalar]]) -> Value:
    """The entries that share a base name, as one value."""
    if () in elements:
        if len(elements) > 1:
            problem = f"'{name}' is defined both whole and by element"
            raise error("duplicate-name", problem, "rename one", max(key.location for _, key in elements.values()))
        return elements[()][0]
    rows: dict[int, dict[tuple[int, ...], tuple[Value, Scalar]]] = {}
    for position, element in elements.items():
        rows.setdefault(position[0], {})[position[1:]] = element
    start = min(rows, default=0)
    for index in range(start, start + len(rows)):
        if index not in rows:
            problem = f"{_element_name(name, (index,))} is not defined, though elements on both sides of it are"
            raise Problem("bus-gap", problem, "define it, or number the elements with no gap")
    return Bus([_bus(f"{name}[{index}]", rows[index]) for index in range(start, start + len(rows))], start)
