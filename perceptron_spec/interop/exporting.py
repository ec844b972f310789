"""Writing a spec's network in another tool's format."""

import os
from pathlib import PurePath
from typing import NamedTuple

from perceptron_spec.base.diagnostics import Diagnostic, Problem, listing
from perceptron_spec.base.extras import require_extra
from perceptron_spec.base.file_kinds import FileKind
from perceptron_spec.base.output_file import OutputFile
from perceptron_spec.interop.blif.exporter import blif_circuit
from perceptron_spec.interop.dot_export import dot_graph
from perceptron_spec.interop.matrix_form import MANTISSA_BITS
from perceptron_spec.interop.numpy_export import numpy_module
from perceptron_spec.interop.verilog.exporter import verilog_module
from perceptron_spec.loader.load import PathLike, placed
from perceptron_spec.model.definition import Definition

KINDS = {
    "onnx": FileKind.ONNX,
    "verilog": FileKind.VERILOG,
    "blif": FileKind.BLIF,
    "dot": FileKind.DOT,
    "py": FileKind.PYTHON,
    "smt2": FileKind.SMTLIB,
}
FORMATS = tuple(KINDS)
_SUFFIXES = {
    ".onnx": "onnx",
    ".v": "verilog",
    ".sv": "verilog",
    ".blif": "blif",
    ".dot": "dot",
    ".gv": "dot",
    ".py": "py",
    ".smt2": "smt2",
}
_TEXT_WRITERS = {"verilog": verilog_module, "blif": blif_circuit, "dot": dot_graph}


class Exported(NamedTuple):
    data: bytes
    warnings: list[Diagnostic]
    """Why the result is not exact, where `inexact` allowed that."""


def format_of(path: PathLike) -> str:
    found = _SUFFIXES.get(PurePath(path).suffix.lower())
    if found is None:
        problem = f"the name {os.fspath(path)} does not say which format to write"
        raise Problem("unknown-format", problem, f"end it with one of {listing(_SUFFIXES)}, or give the format")
    return found


def exported(definition: Definition, format: str, *, inexact: bool = False, dtype: str | None = None) -> Exported:
    """The bytes of the file. `dtype` is for ONNX, which otherwise takes the narrowest float type that is exact."""
    if format not in FORMATS:
        raise Problem("unknown-format", f"{format!r} is not a format", f"choose one of {listing(FORMATS)}")
    if dtype is not None and (format != "onnx" or dtype not in MANTISSA_BITS):
        raise Problem("bad-value", f"{format} cannot be written as {dtype}", "only ONNX has a type, float32 or float64")
    network, name = definition.runnable(), definition.name
    with placed(network.origin):
        if format == "smt2":
            from perceptron_spec.interop.smtlib_export import smtlib_script

            return Exported(smtlib_script(network, definition.claims, name).encode(), [])
        if format == "onnx":
            require_extra("onnx", "writing ONNX")
            from perceptron_spec.interop.onnx.exporter import onnx_model

            return Exported(*onnx_model(network, name, inexact, dtype))
        if format == "py":
            text, warnings = numpy_module(network, name, inexact)
            return Exported(text.encode(), warnings)
        return Exported(_TEXT_WRITERS[format](network, name).encode(), [])


def export_file(
    definition: Definition,
    path: PathLike,
    format: str | None = None,
    *,
    inexact: bool = False,
    dtype: str | None = None,
    force: bool = False,
) -> list[Diagnostic]:
    """Write the file whole, in the format that its suffix names, and return any warnings."""
    format = format or format_of(path)
    result = exported(definition, format, inexact=inexact, dtype=dtype)
    OutputFile(path, KINDS[format], force, definition.files).write(result.data)
    return result.warnings
