"""What kind of file a path names, and what to do with one that is of no use where it was given."""

import os
import re
from enum import Enum

from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.base.files import LIBRARY_PREFIX


class FileKind(Enum):
    """Each value is how a message names the kind."""

    SPEC = "a spec"
    TABLE = "a table"
    BLIF = "a BLIF circuit"
    ONNX = "an ONNX model"
    VNNLIB = "a VNN-LIB property"
    SMTLIB = "an SMT-LIB script"
    ARRAY = "a numpy array"
    SPREADSHEET = "a spreadsheet"
    DATA_FRAME = "a binary data file"
    LATEX = "a LaTeX file"
    ABC_TRUTH = "an ABC truth file"
    VERILOG = "a Verilog file"
    NETLIST = "an AIGER, BENCH or EQN netlist"
    SCHEMATIC = "a circuit simulator's project"
    PICKLE = "a pickle or PyTorch checkpoint"
    SAVED_MODEL = "a model in a framework's own format"
    PYTHON = "Python code"
    DOT = "a Graphviz graph"
    PICTURE = "a picture or PDF"
    DOCUMENT = "a word processor's document"
    ARCHIVE = "a compressed archive"
    PAGE = "an HTML page"
    REPORT = "a report"
    UNKNOWN = "a file of unknown kind"


_SUFFIXES = {
    FileKind.SPEC: ".yaml .yml .json",
    FileKind.TABLE: ".csv .tsv .pla .cmp",
    FileKind.BLIF: ".blif .eblif",
    FileKind.ONNX: ".onnx",
    FileKind.VNNLIB: ".vnnlib",
    FileKind.SMTLIB: ".smt2",
    FileKind.ARRAY: ".npy .npz",
    FileKind.SPREADSHEET: ".xlsx .xlsm .xlsb .xls .ods .numbers",
    FileKind.DATA_FRAME: ".parquet .feather .mat .rds",
    FileKind.LATEX: ".tex",
    FileKind.ABC_TRUTH: ".truth",
    FileKind.VERILOG: ".v .sv",
    FileKind.NETLIST: ".aig .aag .bench .eqn",
    FileKind.SCHEMATIC: ".circ .dig",
    FileKind.PICKLE: ".pt .pth .pkl .pickle .joblib .ckpt",
    FileKind.SAVED_MODEL: ".h5 .hdf5 .keras .safetensors .tflite .pb",
    FileKind.PYTHON: ".py .ipynb",
    FileKind.DOT: ".dot .gv",
    FileKind.PICTURE: ".svg .png .pdf .jpg .jpeg .gif",
    FileKind.DOCUMENT: ".docx .doc .odt .rtf .pages",
    FileKind.ARCHIVE: ".zip .gz .tgz .bz2 .xz .7z .rar .tar",
    FileKind.PAGE: ".html .htm",
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

# How a file starts. No spec or table starts so, and so these outweigh such a name as t.csv on a workbook.
_SIGNATURES = {
    FileKind.SPREADSHEET: rb"\xd0\xcf\x11\xe0|PK\x03\x04(?s:.*)(xl/|opendocument\.spreadsheet)",
    FileKind.ARCHIVE: rb"PK\x03\x04|\x1f\x8b",
    FileKind.ARRAY: rb"\x93NUMPY",
    FileKind.PICKLE: rb"\x80[\x02-\x05]",
    FileKind.PICTURE: rb"\x89PNG|\xff\xd8\xff|%PDF-",
    FileKind.DOCUMENT: rb"\{\\rtf",
    FileKind.PAGE: rb"(?i)\s*<(!doctype html|html)",
    FileKind.REPORT: rb'\{"results": \[|\{"homework": |\{"score": .*"extra_data": \{"undecided"'
    rb'|<\?xml.*\s<testsuites name="pspec"',
}
# For a name that says nothing, such as one that ends in .txt or has no suffix. The first match counts.
_CONTENTS = {
    FileKind.REPORT: rb"\A([^\n#\"]+: (verified|refuted|invalid|undecided): |::(error|warning) file=|[\d,]+ specs?\b)"
    rb"|\A((un)?sat|timeout|unknown|error)\r?\n(\(\(X_0 |\Z)|\Astudent  .* total\r?\n",
    FileKind.PYTHON: rb'\A""".*exported by pspec',
    FileKind.SPEC: rb"(?m)\A(?=(#.*\n|\s)*(---|[{%]|\S+ *:))(?s:.*)(^|[{,]) *[\"']?(inputs|units)[\"']? *:",
    FileKind.BLIF: rb"(?m)^\.(inputs|outputs) ",
    FileKind.LATEX: rb"\A(%.*\n|\s)*\\(begin|documentclass)",
    FileKind.VERILOG: rb"\A(/[/*].*\n|\s)*module \S+ *[(;]",
    FileKind.DOT: rb"\Adigraph ",
    FileKind.TABLE: rb"(?m)^\.i +\d|\A(.*\n){0,2}[ |]*-?\d[\d./]*([ \t,;|]+-?\d[\d./]*)+[ |\r]*$",
}
_HEAD_BYTES = 2**14

_IMPORT = "make a spec of it with `pspec import {path} -o NAME.yaml`"
_WAYS_FORWARD = {
    FileKind.SPEC: "give it to `pspec verify` as it is, or write its table with `pspec table {path} -o NAME.csv`",
    FileKind.TABLE: "make a spec with `pspec synth {path}`, or check one with `pspec verify SPEC --against {path}`",
    FileKind.BLIF: _IMPORT,
    FileKind.ONNX: _IMPORT,
    FileKind.VNNLIB: "check a network against it with `pspec verify NETWORK --against {path}`",
    FileKind.ARRAY: "give it to a layer as `weights_by_unit: {{file: {path}}}`, or save it as CSV with a header;"
    " a table may also be an .npz with an array for each port, given as `truth_table: {{file: ...}}`"
    " or to `pspec verify --against`",
    FileKind.SPREADSHEET: "save the sheet as CSV",
    FileKind.DATA_FRAME: "save the table in it as CSV",
    FileKind.LATEX: "save the rows as CSV, with commas in place of & and none of the commands",
    FileKind.ABC_TRUTH: "save it as a PLA, with ABC's `read_truth -xf {path}; collapse; write_pla NAME.pla`",
    FileKind.VERILOG: "save it as BLIF, with yosys's `read_verilog {path}; synth -flatten; write_blif NAME.blif`",
    FileKind.NETLIST: "save it as BLIF, with ABC's `read {path}; write_blif NAME.blif`",
    FileKind.SCHEMATIC: "export its truth table from the simulator, as text or CSV",
    FileKind.PICKLE: "it can run code and is never loaded, so export it to ONNX, or save its weights with numpy.savez",
    FileKind.SAVED_MODEL: "export it to ONNX, or save its weights with numpy.savez",
    FileKind.DOCUMENT: "save it as plain text",
    FileKind.ARCHIVE: "unpack it, and name what is inside",
    FileKind.PAGE: "save the raw file, not the page that shows it",
}


def kind_of_name(path: str | os.PathLike[str]) -> FileKind:
    """What the suffix alone says, as for a file that is yet to be written."""
    return _BY_SUFFIX.get(os.path.splitext(path)[1].lower(), FileKind.UNKNOWN)


def is_spec_name(path: str | os.PathLike[str]) -> bool:
    """For finding specs in a folder, and naming new ones. A spec may be JSON, but most JSON is something else."""
    return kind_of_name(path) is FileKind.SPEC and not os.fspath(path).lower().endswith(".json")


def is_npz(path: str | os.PathLike[str]) -> bool:
    """Named arrays, which may be weights or a table."""
    return os.fspath(path).lower().endswith(".npz")


def kind_of(path: str | os.PathLike[str]) -> FileKind:
    """By its name and its first bytes. `std/NAME` is a spec. A pipe is judged by name alone, and is not read."""
    if os.fspath(path).startswith(LIBRARY_PREFIX) and not os.path.lexists(path):
        return FileKind.SPEC
    named = kind_of_name(path)
    if named not in (FileKind.SPEC, FileKind.TABLE, FileKind.UNKNOWN) or not os.path.isfile(path):
        return named
    try:
        with open(path, "rb") as stream:
            head = stream.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return named  # Whoever reads the file says why it cannot be read.
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head):
            return kind
    if named is not FileKind.UNKNOWN:
        return named
    return next((kind for kind, pattern in _CONTENTS.items() if re.search(pattern, head)), named)


def require_kind(path: str | os.PathLike[str], *usable: FileKind, shown: str | None = None) -> FileKind:
    """Which of the usable kinds to read the file as. Raises a Problem that names any other kind and the way forward.

    Tables have too many layouts to be told by sight. So a file of unknown kind is read as a table where one will do,
    and otherwise as a spec, and that reader says what is wrong with it.
    """
    kind, shown = kind_of(path), shown or os.fspath(path)
    if is_npz(path) and FileKind.TABLE in usable:
        return FileKind.TABLE
    for candidate in (FileKind.TABLE, FileKind.SPEC) if kind is FileKind.UNKNOWN else (kind,):
        if candidate in usable:
            return candidate
    *others, last = (each.value for each in usable)
    wanted = f"{', '.join(others)} or {last}" if others else last
    suffixes = " or ".join(_SUFFIXES[each].split()[0] for each in usable)
    argument = f'"{shown}"' if " " in shown else shown
    remedy = _WAYS_FORWARD[kind].format(path=argument) if kind in _WAYS_FORWARD else f"name a {suffixes} file"
    raise Problem("unknown-format", f"{shown} is {kind.value}, not {wanted}", remedy)
