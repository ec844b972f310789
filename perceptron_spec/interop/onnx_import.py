"""An ONNX multilayer perceptron as a spec, with every weight at its exact value."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import onnx
import yaml
from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]

from perceptron_spec import limits
from perceptron_spec.diagnostics import Diagnostic, Location, Problem, SpecError, did_you_mean, quoted
from perceptron_spec.interop.affine import Affine, Layers
from perceptron_spec.interop.imported import Imported, heading
from perceptron_spec.interop.layer_entries import spec_entries
from perceptron_spec.interop.names import Namer, legal_name
from perceptron_spec.interop.onnx_graph import needed_nodes, run_graph
from perceptron_spec.interop.onnx_ports import recorded_ports
from perceptron_spec.interop.onnx_tensors import NO_EXACT_VALUE, packed, sums_of
from perceptron_spec.interop.ports import declaration, domain_text
from perceptron_spec.loader.load import load_data
from perceptron_spec.model.ports import Port, element_domains, spans

_Shapes = Mapping[str, tuple[int, ...]]


class _Run(NamedTuple):
    layers: Layers
    inputs: tuple[Port, ...]
    outputs: dict[str, list[Affine]]
    left_out: dict[str, Problem]
    namer: Namer


def import_onnx(data: bytes, path: str, domain: object, until: Sequence[str]) -> Imported:
    try:
        model = onnx.load_model_from_string(data)
    except (DecodeError, UnicodeDecodeError):
        model = onnx.ModelProto()
    # protobuf gives a name that is not UTF-8 as bytes.
    if not model.graph.output or any(
        isinstance(port.name, bytes) for port in (*model.graph.input, *model.graph.output)
    ):
        raise Problem("bad-onnx", f"{path} is not a whole ONNX model", "export it again, in the binary format")
    return _Importer(model, path, domain, until).imported()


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
            self._warn("domain-widened", problem, "keep that with --domain exported", "note")
        return "real"

    def imported(self) -> Imported:
        run = self._on_one_row({entry.name: _shape(entry) for entry in self.inputs})
        for name, refusal in run.left_out.items():
            self._warn("output-left-out", f"the output {quoted(name)} is left out: {refusal.problem}", "")
        domains = {port.name: domain_text(port.domain) for port in run.inputs}
        spec = heading(self.path) | {
            "inputs": ", ".join(declaration(port.name, port.shape) for port in run.inputs),
            "domain": domains if len(set(domains.values())) > 1 else domains[run.inputs[0].name],
        }
        spec |= spec_entries(run.layers, run.inputs, self._output_ports(run), run.namer)
        return Imported(self.path, spec, {}, self.warnings)

    def _on_one_row(self, shapes: _Shapes) -> _Run:
        """An exporter may fix the batch at its example's size. That is one network for each row, so one is enough."""
        leading = {shape[0] if len(shape) > 1 else 1 for shape in shapes.values()}
        declared = (output.type.tensor_type.shape.dim for output in self.model.graph.output)
        leading |= {dims[0].dim_value if dims else 1 for dims in declared}
        batch = leading.pop()
        if batch > 1 and not leading:
            try:
                return self._run({name: (1, *shape[1:]) for name, shape in shapes.items()}, batch)
            except Problem:
                pass  # That axis is no batch after all.
        return self._run(shapes, 1)

    def _run(self, shapes: _Shapes, batch: int) -> _Run:
        namer = Namer(legal_name)
        ports = self._input_ports({name: math.prod(shape) for name, shape in shapes.items()}, namer)
        layers, tensors, start = Layers(element_domains(ports)), {}, 0
        for name, shape in shapes.items():
            tensors[name] = packed((Affine({start + place: 1}) for place in range(math.prod(shape))), shape)
            start += math.prod(shape)
        folder = os.path.dirname(os.path.abspath(self.path))
        run = _Run(layers, ports, {}, {}, namer)
        for name, tensor in zip(
            self.outputs, run_graph(self.model, tensors, self.outputs, layers, folder, batch), strict=True
        ):
            try:
                if isinstance(tensor, Problem):
                    raise tensor
                if not tensor.size or tensor.dtype.kind == "U" or (batch > 1 and tensor.shape[:1] != (1,)):
                    raise Problem("bad-onnx", f"the output {quoted(name)} holds no numbers", "export the model again")
                run.outputs[name] = sums_of(tensor)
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
            domain = dict.fromkeys(names, "real") | {legal_name(str(name)): each for name, each in domain.items()}
        declared = [declaration(name, port.shape) for name, port in zip(names, ports, strict=True)]
        stand_in = {"inputs": declared, "domain": domain, "outputs": "_".join([max(names, key=len), "y"])}
        try:
            return load_data(stand_in).network.inputs
        except SpecError as failure:
            raise _bad_domain(failure.diagnostics[0].problem) from None

    def _output_ports(self, run: _Run) -> dict[Port, list[Affine]]:
        values = [value for tensor in run.outputs.values() for value in tensor]
        values = run.layers.held(values, [value.signal is None and not _is_constant_bit(value) for value in values])
        recorded = recorded_ports(self.metadata, "outputs", len(values)) if self.is_whole_model else None
        ports: list[Port] = []
        for port in recorded or [_port(name, len(tensor)) for name, tensor in run.outputs.items()]:
            ports += [port] if len(port.shape) < 2 else map(Port.declared, port.elements)
        inputs = {(port.name, *range(span.start, span.stop)) for port, span in spans(run.inputs)}
        found = {}
        for port, span in spans(ports):
            is_an_input = (port.name, *(value.signal for value in values[span])) in inputs
            found[Port.declared(port.name if is_an_input else run.namer.name(port.name), port.shape)] = values[span]
        return found


def _is_constant_bit(value: Affine) -> bool:
    return not value.weights and value.constant in (0, 1)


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
    remedy = "write binary, bipolar, real, range(0, 4), [0, 0.5, 1], or one for each input as in {x: binary}"
    return Problem("bad-domain", problem, remedy)
