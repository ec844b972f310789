"""Reading another tool's file as a spec, and saving that spec."""

import io
import os
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from perceptron_spec.base import files, limits
from perceptron_spec.base.diagnostics import Location, Problem
from perceptron_spec.base.extras import require_extra
from perceptron_spec.base.file_kinds import FileKind, is_spec_name, kind_of_name, require_kind
from perceptron_spec.base.output_file import OutputFile
from perceptron_spec.interop.imported import Imported
from perceptron_spec.loader.load import PathLike, placed
from perceptron_spec.model.definition import Definition


def read_foreign(
    path: PathLike, *, domain: object = None, until: Sequence[str] = (), keep_order: bool = False
) -> Imported:
    """The network in an ONNX or BLIF file. `domain` and `until` are for ONNX. Raises SpecError.

    In BLIF, ports such as `a[3]` become buses wherever they stand. With `keep_order` the flat inputs and outputs are
    in the file's own order, as matching by position needs, and a bus that would change it stays scalars (`a_3`).
    """
    shown = os.fspath(path)
    with placed(Location(shown)):
        require_kind(shown, FileKind.ONNX, FileKind.BLIF)
        return parse_foreign(files.read_bytes(shown), shown, domain, until, keep_order)


def parse_foreign(
    data: bytes, shown: str, domain: object = None, until: Sequence[str] = (), keep_order: bool = False
) -> Imported:
    with placed(Location(shown)):
        if kind_of_name(shown) is not FileKind.ONNX:
            from perceptron_spec.interop.blif.importer import import_blif

            if until or domain not in (None, "binary", "exported"):
                raise Problem("bad-value", "a circuit is binary, and is imported whole", "drop --domain and --until")
            return import_blif(data, shown, keep_order)
        require_extra("onnx", "reading ONNX")
        from perceptron_spec.interop.onnx.importer import import_onnx

        return import_onnx(data, shown, domain, [until] if isinstance(until, str) else until)


def import_file(
    path: PathLike,
    output: PathLike | None = None,
    *,
    domain: object = None,
    until: Sequence[str] = (),
    keep_order: bool = False,
    force: bool = False,
) -> Definition:
    """`read_foreign` for a caller in Python: it is saved if `output` is given, and a warning is a UserWarning."""
    imported = read_foreign(path, domain=domain, until=until, keep_order=keep_order)
    definition = imported.definition()
    if output is not None:
        save_imported(imported, output, force)
    for found in imported.warnings:
        if found.severity == "warning":
            warnings.warn(str(found), stacklevel=3)
    return definition


def require_spec_name(path: PathLike) -> PathLike:
    if not is_spec_name(path):
        raise Problem("unknown-format", f"{os.fspath(path)} is not the name of a spec", "end it with .yaml")
    return path


def save_imported(imported: Imported, path: PathLike, force: bool = False) -> list[str]:
    """Write the spec, and its large weights in an `.npz` beside it. Gives the paths written."""
    from perceptron_spec.loader.dump import to_yaml

    spec_path = Path(require_spec_name(path))
    weights_path = spec_path.with_name(f"{spec_path.stem}.npz")
    arrays: dict[str, Any] = {}

    def filed(unit: str, key: str, value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        name = f"{unit}.{key.removesuffix('_by_unit')}"
        arrays[name] = value
        return {"file": weights_path.name, "key": name}

    units = {
        name: {key: filed(name, key, value) for key, value in entry.items()}
        for name, entry in imported.data["units"].items()
    }
    contents = {spec_path: to_yaml(imported.data | {"units": units}).encode()}
    if len(contents[spec_path]) > limits.YAML_BYTES:
        raise limits.too_large("the spec for this file", limits.YAML_BYTES // 2**20, "MB", "import a smaller part")
    if arrays:
        packed = io.BytesIO()
        np.savez(packed, **arrays)
        contents[weights_path] = packed.getvalue()
    outputs = {OutputFile(target, None, force): data for target, data in contents.items()}
    # Neither file is renamed into position until both are on the disk.
    with ExitStack() as stack:
        for output, data in outputs.items():
            stream = stack.enter_context(output.open())
            stream.write(data)
            stream.flush()
    return list(map(str, contents))
