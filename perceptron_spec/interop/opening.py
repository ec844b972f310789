"""Loading a spec for a user: an ONNX or BLIF file serves wherever a spec does, `use:` included."""

from functools import partial

from perceptron_spec.loader import load
from perceptron_spec.loader.load import Converted, LoadOptions, PathLike
from perceptron_spec.loader.paths import Source
from perceptron_spec.model.definition import Definition

_DEFAULTS = LoadOptions()


def open_spec(path: PathLike, options: LoadOptions = _DEFAULTS, keep_order: bool = False) -> Definition:
    """`keep_order` keeps a circuit's ports in the file's own order, as matching by position needs."""
    return load.load_file(path, with_importers(options, keep_order))


def with_importers(options: LoadOptions, keep_order: bool = False) -> LoadOptions:
    return options._replace(convert=partial(_converted, keep_order=keep_order))


def _converted(data: bytes, source: Source, keep_order: bool) -> Converted:
    from perceptron_spec.interop.importing import parse_foreign

    imported = parse_foreign(data, source.shown, domain="exported", keep_order=keep_order)
    warnings = [found for found in imported.warnings if found.code != "ports-reordered"]
    return imported._replace(warnings=warnings).converted()
