"""Reading another tool's file as a spec."""

import os
from pathlib import PurePath

from perceptron_spec import files
from perceptron_spec.diagnostics import Location, Problem
from perceptron_spec.interop.blif_import import import_blif
from perceptron_spec.interop.imported import Imported
from perceptron_spec.loader.load import PathLike, _placed
from perceptron_spec.model.definition import Definition


def read_foreign(path: PathLike, *, keep_order: bool = False) -> Imported:
    shown = os.fspath(path)
    with _placed(Location(shown)):
        if PurePath(shown).suffix.lower() == ".blif":
            return import_blif(files.read_bytes(shown), shown, keep_order)
        raise Problem("unknown-format", f"{shown} is not a kind of file that pspec imports", "name a .blif file")


def import_definition(path: PathLike, *, keep_order: bool = False) -> Definition:
    """The network in a BLIF file, as a spec with no claims. Raises SpecError.

    Ports such as `a[3]` become buses wherever they stand in the file. With `keep_order` the flat inputs and outputs are
    in the file's own order, as matching by position needs, and a bus that would change it stays scalars (`a_3`).
    """
    imported = read_foreign(path, keep_order=keep_order)
    with _placed(Location(imported.path)):
        return imported.definition()
