"""The text of a combinational BLIF file, as one flat list of covers."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Diagnostic, Location, SpecError, counted, did_you_mean, error, quoted

_STATEMENTS = (".model", ".inputs", ".outputs", ".names", ".subckt", ".exdc", ".end")
_SEQUENTIAL = frozenset([".latch", ".mlatch", ".flop", ".start_kiss"])
_BUFFERS = frozenset([".conn", ".barbuf"])
_WITHOUT_LOGIC = frozenset(
    f".{default}{word}"
    for default in ("", "default_")
    for word in (
        *("area", "delay", "wire", "wire_load_slope", "and_gate_delay", "cycle", "clock", "clock_event"),
        *("input_arrival", "input_drive", "input_required", "max_input_load"),
        *("output_arrival", "output_load", "output_required", "attr", "attrib", "cname", "param", "spec"),
    )
)


@dataclass(slots=True)
class Cover:
    """`net` is `value` where some cube matches the sources, and the other value elsewhere."""

    net: str
    sources: list[str]
    line: int
    cubes: list[str] = field(default_factory=list)
    value: str = "1"


class _Instance(NamedTuple):
    model: str
    nets: dict[str, str]
    line: int


@dataclass
class Model:
    name: str
    line: int
    inputs: dict[str, int] = field(default_factory=dict)
    """The line on which each is declared, in the file's order."""
    outputs: dict[str, int] = field(default_factory=dict)
    covers: list[Cover] = field(default_factory=list)
    instances: list[_Instance] = field(default_factory=list)


def read_blif(data: bytes, path: str) -> tuple[Model, list[Diagnostic]]:
    """The top model, with every `.subckt` flattened, and any warnings."""
    parser = _BlifParser(path)
    # Bytes that are not UTF-8 are harmless in a comment, and in a name they stay distinct.
    parser.read(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="surrogateescape"))
    if not parser.models:
        raise error("blif-syntax", "this file holds no circuit", "a BLIF file starts with .model", Location(path))
    # The top is the first model that no other uses, as in ABC. If there is none, `size` reports the loop.
    models = list(parser.models.values())
    used = {instance.model for model in models for instance in model.instances if instance.model != model.name}
    top = next((model for model in models if model.name not in used), models[0])
    parser.size(top, ())
    top.covers = list(parser.flattened(top))
    return top, parser.warnings


class _BlifParser:
    def __init__(self, path: str) -> None:
        self.path, self.line = path, 1
        self.models: dict[str, Model] = {}
        self.warnings: list[Diagnostic] = []
        self._open: Model | None = None
        self._sizes: dict[str, int] = {}

    def fail(self, problem: str, remedy: str, code: str = "blif-syntax") -> SpecError:
        return error(code, problem, remedy, Location(self.path, self.line))

    def warn(self, code: str, problem: str, remedy: str) -> None:
        self.warnings.append(Diagnostic(code, problem, remedy, Location(self.path, self.line), "warning"))

    def read(self, text: io.TextIOWrapper) -> None:
        cover = None
        for words in self._statements(text):
            if words[0][0] == ".":
                cover = self._statement(words[0], words[1:])
            elif cover is None:
                problem = f"{quoted(' '.join(words))} is not a BLIF statement, and stands under no .names"
                raise self.fail(problem, "end a line with \\ to continue it, or start a comment with #")
            else:
                self._cube(cover, words)
        if self._open:
            self.warn("blif-no-end", "the file stops with no .end", "check that it was not cut short")

    def _statements(self, text: io.TextIOWrapper) -> Iterator[list[str]]:
        held: list[str] = []
        for number, line in enumerate(text, 1):
            if not number & 0xFFF:
                check_deadline()
            if not held:
                self.line = number
            if "\0" in line:
                raise self.fail("this file is not UTF-8 text", "save it as UTF-8 or ASCII, not UTF-16", "encoding")
            line = line.partition("#")[0].rstrip()
            if line.endswith("\\"):
                held += line[:-1].split()
            elif held or line:
                yield held + line.split()
                held = []
        if held:
            yield held

    def _statement(self, keyword: str, words: list[str]) -> Cover | None:
        """The cover that the rows below belong to, if this opens one."""
        if keyword == ".end":
            self._open = None
            return None
        if keyword == ".model" or not self.models:
            name = " ".join(words) if keyword == ".model" else ""
            if name in self.models:
                raise self.fail(f"the model {quoted(name)} is defined twice", "rename one", "duplicate-name")
            self._open = self.models[name] = Model(name, self.line)
        model = self._open
        if model is None:
            raise self.fail(f"{quoted(keyword)} stands after .end", "move it up, or start another .model")
        if keyword == ".names" and words:
            model.covers.append(Cover(words[-1], words[:-1], self.line))
            return model.covers[-1]
        if keyword in (".inputs", ".outputs"):
            self._declare(model.inputs if keyword == ".inputs" else model.outputs, words)
        elif keyword in _BUFFERS and len(words) == 2:
            model.covers.append(Cover(words[1], words[:1], self.line, ["1"]))
        elif keyword == ".subckt" and words:
            model.instances.append(_Instance(words[0], self._connections(words[1:]), self.line))
        elif keyword == ".exdc":
            self.warn("blif-dont-cares", "the don't-cares under .exdc are not read", "every input counts")
            self._open = Model("", self.line)
        elif keyword != ".model" and keyword not in _WITHOUT_LOGIC:
            raise self._refusal(keyword)
        return None

    def _refusal(self, keyword: str) -> SpecError:
        if keyword in _SEQUENTIAL:
            remedy = "a network has no memory, so make the latches ports first (in ABC: comb)"
            return self.fail(f"{keyword} makes this circuit sequential", remedy, "blif-latch")
        if keyword in (".gate", ".blackbox", ".search"):
            remedy = "write the whole circuit with .names (in ABC: unmap; in yosys: flatten)"
            return self.fail(f"{keyword} stands for logic that is not in this file", remedy, "blif-unsupported")
        if keyword in _STATEMENTS or keyword in _BUFFERS:
            return self.fail(f"this {keyword} has the wrong number of names", "check the line")
        return self.fail(f"{quoted(keyword)} is not a BLIF statement", did_you_mean(keyword, _STATEMENTS))

    def _declare(self, ports: dict[str, int], names: list[str]) -> None:
        for name in names:
            if name in ports:
                raise self.fail(f"the port {quoted(name)} is listed twice", "remove one", "duplicate-name")
            ports[name] = self.line

    def _connections(self, words: list[str]) -> dict[str, str]:
        nets: dict[str, str] = {}
        for word in words:
            port, _, net = word.partition("=")
            if not (port and net) or port in nets:
                raise self.fail(f"{quoted(word)} is not a new connection", "write PORT=NET once for each port")
            nets[port] = net
        return nets

    def _cube(self, cover: Cover, words: list[str]) -> None:
        value = words.pop()
        cube = "".join(words)
        if value not in ("0", "1") or len(cube) != len(cover.sources) or cube.strip("01-"):
            problem = f"this row does not fit the {counted(len(cover.sources), 'input')} of {quoted(cover.net)}"
            raise self.fail(problem, "write one of 0, 1 or - for each input, then a space, then 1 or 0")
        if cover.cubes and value != cover.value:
            problem = f"the rows of {quoted(cover.net)} end in both 1 and 0"
            raise self.fail(problem, "list only the rows that give 1, or only those that give 0")
        cover.value = value
        cover.cubes.append(cube)

    def size(self, model: Model, outer: tuple[str, ...]) -> int:
        """Check a model's instances, and count what they expand to before any is copied."""
        if model.name not in self._sizes:
            chain, total = (*outer, model.name), 1 + len(model.covers)
            for instance in model.instances:
                total += len(instance.nets) + self.size(self._model_of(instance, chain), chain)
            if total > limits.UNITS:
                raise limits.too_large("this circuit", limits.UNITS, "gates").at(Location(self.path, model.line))
            self._sizes[model.name] = total
        return self._sizes[model.name]

    def _model_of(self, instance: _Instance, chain: tuple[str, ...]) -> Model:
        self.line, model = instance.line, self.models.get(instance.model)
        if model is None:
            remedy = "add its .model, or flatten the circuit; a flip-flop or latch cannot be imported"
            raise self.fail(f"the model {quoted(instance.model)} is not in this file", remedy, "blif-unsupported")
        if model.name in chain:
            raise self.fail(f"the model {quoted(model.name)} holds itself", "remove this .subckt", "use-cycle")
        if len(chain) > limits.USE_DEPTH:
            raise limits.too_large("this nest", limits.USE_DEPTH, "models").at(Location(self.path, self.line))
        for port in instance.nets:
            if port not in model.inputs and port not in model.outputs:
                remedy = did_you_mean(port, [*model.inputs, *model.outputs])
                raise self.fail(f"{quoted(model.name)} has no port {quoted(port)}", remedy, "unknown-name")
        return model

    def flattened(self, model: Model) -> Iterator[Cover]:
        yield from model.covers
        for number, instance in enumerate(model.instances):
            check_deadline()
            # No net in a file has a space in its name, so these are new.
            prefix = f"{instance.model} {number} "
            for cover in self.flattened(self.models[instance.model]):
                net, *sources = (instance.nets.get(name) or prefix + name for name in (cover.net, *cover.sources))
                yield Cover(net, sources, cover.line, cover.cubes, cover.value)
