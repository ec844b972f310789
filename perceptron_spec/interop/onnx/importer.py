"""An ONNX multilayer perceptron as a spec, with every weight at its exact value."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import onnx
import yaml
from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Diagnostic, Location, Problem, SpecError, did_you_mean, quoted
from perceptron_spec.interop.domains import domain_value
from perceptron_spec.interop.imported import Imported, heading
from perceptron_spec.interop.onnx.batch_axis import batch_axes
from perceptron_spec.interop.onnx.element_types import element_type
from perceptron_spec.interop.onnx.interpreter import GraphRun, NodeStep, needed_nodes
from perceptron_spec.interop.onnx.layer_entries import spec_entries
from perceptron_spec.interop.onnx.layers import Layers
from perceptron_spec.interop.onnx.port_metadata import recorded_ports
from perceptron_spec.interop.onnx.tensors import NO_EXACT_VALUE, ClassName, Refusal, packed, sums_of, varies
from perceptron_spec.loader.load import load_data
from perceptron_spec.model.declarations import declaration
from perceptron_spec.model.exact import Array
from perceptron_spec.model.interval import UNBOUNDED, Interval
from perceptron_spec.model.legal_names import Namer, legal_name
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.ports import REAL, Port, element_domains, element_names, spans

_Shapes = Mapping[str, tuple[int, ...]]
_ROWS_TRIED = 5
"""The size at which a batch of no fixed size is checked."""


class _Trace(NamedTuple):
    """What running the graph on unknown inputs gave."""

    layers: Layers
    inputs: tuple[Port, ...]
    outputs: dict[str, Array]
    left_out: dict[str, Problem]
    namer: Namer
    steps: Sequence[NodeStep]


def import_onnx(data: bytes, path: str, domain: object, until: Sequence[str]) -> Imported:
    try:
        model = onnx.load_model_from_string(data)
    except (DecodeError, UnicodeDecodeError):
        model = onnx.ModelProto()
    names = [entry.name for entry in (*model.graph.input, *model.graph.output)]
    names += [name for node in model.graph.node for name in (node.op_type, node.name, *node.input, *node.output)]
    # protobuf gives a name that is not UTF-8 as bytes.
    if not model.graph.output or any(isinstance(name, bytes) for name in names):
        raise Problem("bad-onnx", f"{path} is not a whole ONNX model", "export it again, in the binary format")
    try:
        return _Importer(model, path, domain, until).imported()
    except Refusal as refusal:
        # A tensor is suggested only if it can be typed as it is shown, and has been seen to import.
        for name in refusal.tensors:
            if quoted(name, 200) == f"'{name}'" and _imports_until(model, path, domain, name):
                remedy = f"{refusal.remedy}; `pspec import --until '{name}'` takes the model up to this node"
                raise Problem(refusal.code, refusal.problem, remedy) from None
        raise


def _imports_until(model: onnx.ModelProto, path: str, domain: object, tensor: str) -> bool:
    try:
        _Importer(model, path, domain, [tensor]).imported().definition()
    except (Problem, SpecError):
        return False
    return True


class _Importer:
    def __init__(self, model: onnx.ModelProto, path: str, domain: object, until: Sequence[str]) -> None:
        self.model, self.path = model, path
        self.metadata = {entry.key: entry.value for entry in model.metadata_props}
        self.warnings: list[Diagnostic] = []
        tensors = [name for node in model.graph.node for name in node.output]
        for name in until:
            if name not in tensors:
                raise Problem("unknown-name", f"no node gives a tensor {quoted(name)}", did_you_mean(name, tensors))
        self.is_whole_model = not until
        self.outputs = list(dict.fromkeys(until or [output.name for output in model.graph.output]))
        # Older exporters list the weights among the inputs too.
        weights = {tensor.name for tensor in model.graph.initializer}
        self.inputs = [entry for entry in model.graph.input if entry.name not in weights]
        self.domain = self._chosen_domain(domain)

    def _warn(self, code: str, problem: str, remedy: str, severity: str = "warning") -> None:
        self.warnings.append(Diagnostic(code, problem, remedy, Location(self.path), severity))

    def _chosen_domain(self, given: object) -> Any:
        recorded = self.metadata.get("pspec.domain", "real")
        if given is not None:
            return recorded if isinstance(given, str) and given == "exported" else given
        if any(node.op_type == "Round" for node in needed_nodes(self.model, self.outputs)[0]):
            return recorded  # It makes inputs such as 0.1 whole, which has a meaning only on their own domain.
        if recorded != "real":
            problem = f"the inputs are now real, though the model was exported for the domain {quoted(recorded)}"
            self._warn("domain-widened", problem, "keep that with `pspec import --domain exported`", "note")
        return "real"

    def imported(self) -> Imported:
        run = self._on_one_row({entry.name: _shape(entry) for entry in self.inputs})
        for name, refusal in run.left_out.items():
            self._warn("output-left-out", f"the output {quoted(name)} is left out: {refusal.problem}", "")
        spec = heading(self.path) | {
            "inputs": ", ".join(declaration(port.name, port.shape) for port in run.inputs),
            "domain": domain_value(run.inputs),
        }
        outputs = self._output_ports(run)
        spec["description"] = " ".join([str(spec["description"]), *sorted(run.layers.roundings)])
        spec |= spec_entries(run.layers, run.inputs, outputs, run.namer)
        values = (value for tensor in run.outputs.values() for value in tensor.flat)
        pairs = zip(element_names(list(outputs)), values, strict=True)
        if labels := {name: dict(enumerate(value.names)) for name, value in pairs if isinstance(value, ClassName)}:
            spec["labels"] = labels
        return Imported(self.path, spec, {}, self.warnings)

    def _on_one_row(self, shapes: _Shapes) -> _Trace:
        """A first axis is a batch if the model treats each row alone and alike. Then one row is enough."""
        leading = {shape[0] if len(shape) > 1 else 1 for shape in shapes.values()}
        declared = (output.type.tensor_type.shape.dim for output in self.model.graph.output)
        leading |= {dims[0].dim_value if dims else 1 for dims in declared}
        batch = leading.pop()
        if batch > 1 and not leading:
            # An exporter may fix the batch at its example's size.
            with suppress(Problem):
                run = self._run({name: (1, *shape[1:]) for name, shape in shapes.items()}, batch)
                axes = batch_axes(run.steps, shapes, batch)
                if all(axes.get(name) == 0 and len(tensor) == 1 for name, tensor in run.outputs.items()):
                    return run
        run = self._run(shapes, 1)
        axes_of = {entry.name: entry.type.tensor_type.shape.dim for entry in self.inputs}
        if free := [name for name, dims in axes_of.items() if dims and dims[0].dim_value < 1]:
            batch_axes(run.steps, free, _ROWS_TRIED)  # Refuses a model whose rows mix.
        return run

    def _run(self, shapes: _Shapes, batch: int) -> _Trace:
        namer = Namer(_tensor_name)
        ports = self._input_ports({name: math.prod(shape) for name, shape in shapes.items()}, namer)
        domains, tensors = element_domains(ports), {}
        bounds: list[Interval] = []
        for entry in self.inputs:
            signals = range(len(bounds), len(bounds) + math.prod(shapes[entry.name]))
            tensors[entry.name] = packed((LinearForm({signal: 1}) for signal in signals), shapes[entry.name])
            of_type = _type_bounds(entry)
            bounds += [of_type if domains[signal] == REAL else domains[signal].interval for signal in signals]
        layers = Layers(domains, bounds)
        graph = GraphRun(self.model, tensors, layers, os.path.dirname(os.path.abspath(self.path)), batch)
        run = _Trace(layers, ports, {}, {}, namer, graph.steps)
        for name, tensor in zip(self.outputs, graph.tensors(self.outputs), strict=True):
            try:
                if isinstance(tensor, Problem):
                    raise tensor
                if not tensor.size or tensor.dtype.kind not in "Obiuf":
                    raise Problem("bad-onnx", f"the output {quoted(name)} holds no numbers", "export the model again")
                _numbers_of(tensor)
                run.outputs[name] = tensor
            except Problem as refusal:
                if refusal.code != NO_EXACT_VALUE or not self.is_whole_model:
                    raise
                run.left_out[name] = refusal
        if not run.outputs:
            raise next(iter(run.left_out.values()))
        return run

    def _input_ports(self, widths: Mapping[str, int], namer: Namer) -> tuple[Port, ...]:
        total = sum(widths.values())
        if total > limits.INPUTS:
            raise limits.too_large("this model", limits.INPUTS, "inputs")
        if not total:
            raise Problem("no-inputs", "this model has no inputs", "export it again")
        ports = recorded_ports(self.metadata, "inputs", total) or [_port(*pair) for pair in widths.items()]
        names = namer.names([port.name for port in ports])
        domain = self.domain
        try:
            domain = yaml.load(domain, yaml.BaseLoader) if isinstance(domain, str) else domain
        except yaml.YAMLError:
            raise _bad_domain(f"{quoted(domain)} is not a domain") from None
        if isinstance(domain, Mapping):
            domain = dict.fromkeys(names, "real") | {_domain_key(str(name)): each for name, each in domain.items()}
        declared = [declaration(name, port.shape) for name, port in zip(names, ports, strict=True)]
        inputs_only = {"inputs": declared, "domain": domain, "outputs": "_".join([max(names, key=len), "y"])}
        try:
            return load_data(inputs_only).network.inputs
        except SpecError as failure:
            raise _bad_domain(failure.diagnostics[0].problem) from None

    def _output_ports(self, run: _Trace) -> dict[Port, list[LinearForm]]:
        values = [value for tensor in run.outputs.values() for value in _numbers_of(tensor)]
        values = run.layers.held(values, [value.signal is None and not _is_constant_bit(value) for value in values])
        recorded = recorded_ports(self.metadata, "outputs", len(values)) if self.is_whole_model else None
        ports: list[Port] = []
        for port in recorded or [_port(name, tensor.size) for name, tensor in run.outputs.items()]:
            ports += [port] if len(port.shape) < 2 else map(Port.declared, port.elements)
        inputs = {(port.name, *range(span.start, span.stop)) for port, span in spans(run.inputs)}
        found = {}
        for port, span in spans(ports):
            is_an_input = (port.name, *(value.signal for value in values[span])) in inputs
            found[Port.declared(port.name if is_an_input else run.namer.name(port.name), port.shape)] = values[span]
        return found


def _tensor_name(text: str) -> str:
    """A slash at the start opens a path of scopes, as in `/fc/Gemm_output_0`, and is no negation."""
    return legal_name(text.lstrip("/"))


def _domain_key(text: str) -> str:
    """A tensor's name, or that of one of its elements, as the spec has it."""
    element = re.fullmatch(r"(.+?)((?:\[[0-9]+\])+)", text)
    return _tensor_name(element[1]) + element[2] if element else _tensor_name(text)


def _numbers_of(tensor: Array) -> list[LinearForm]:
    if varies(tensor):
        tensor = packed((value.index if isinstance(value, ClassName) else value for value in tensor.flat), tensor.shape)
    return sums_of(tensor)


def _type_bounds(entry: onnx.ValueInfoProto) -> Interval:
    code = entry.type.tensor_type.elem_type
    if code not in onnx.helper.get_all_tensor_dtypes() or (dtype := element_type(code)).kind in "OUc":
        remedy = "export the model from where its inputs are numbers"
        raise Problem("onnx-unsupported", f"the input {quoted(entry.name)} does not hold real numbers", remedy)
    if dtype.kind in "iu":
        return Interval(np.iinfo(dtype.name).min, np.iinfo(dtype.name).max)
    return Interval(0, 1) if dtype.kind == "b" else UNBOUNDED


def _is_constant_bit(value: LinearForm) -> bool:
    return not value.weights and value.bias in (0, 1)


def _port(name: str, width: int) -> Port:
    return Port.declared(name, (width,) if width > 1 else ())


def _shape(entry: onnx.ValueInfoProto) -> tuple[int, ...]:
    """With a batch of any size taken as one row."""
    tensor = entry.type.tensor_type
    sizes = [dim.dim_value for dim in tensor.shape.dim]
    if not tensor.HasField("shape") or min(sizes[1:], default=1) < 1:
        remedy = "export it with a size for every axis but the batch"
        raise Problem("onnx-unsupported", f"the input {quoted(entry.name)} has no fixed width", remedy)
    return tuple(max(size, 1) for size in sizes)


def _bad_domain(problem: str) -> Problem:
    remedy = (
        "write binary, bipolar, real, real(0, 1), range(0, 4), [0, 0.5, 1], or one for each input as in {x: binary}"
    )
    return Problem("bad-domain", problem, remedy)
