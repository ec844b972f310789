"""Espresso's PLA format."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Problem, counted, quoted
from perceptron_spec.base.numbers import plain_text
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.ports import Port
from perceptron_spec.model.table import FREE, GIVEN, SILENT, Table, Unlisted
from perceptron_spec.tables.columns import Column, Signals, element_columns
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.options import TableOptions
from perceptron_spec.tables.rows import CellDomains, check_table_size
from perceptron_spec.tables.text import TextBlock

UNLISTED: dict[str, Unlisted] = {"f": 0, "fd": 0, "fr": "skip", "fdr": "skip", "r": 1, "dr": 1}
"""Each type, named for the sets that it lists (f on, r off, d don't-care), with what it leaves unsaid."""

_HINTS_TO_THE_MINIMISER = (".phase", ".pair", ".model", ".name")
_SYNONYMS = bytes.maketrans(b"243xX", b"-1~--")
_CUBE = re.compile("[-0-4~xX]+")
_COMPLEMENTED = re.compile(r"#\s*\.phase\s[\s1]*0[\s01]*$")
_SPACING = str.maketrans("", "", " \t\n\f\v|")


class Directive(NamedTuple):
    line: int
    words: list[str]


class Pla(NamedTuple):
    directives: dict[str, Directive]
    inputs: Array
    """The letters `0 1 -` of each cube."""
    outputs: Array
    """The letters `0 1 - ~` of each cube."""
    lines: Array

    @property
    def type(self) -> str:
        return self.directives[".type"].words[0] if ".type" in self.directives else "fd"

    def names(self, is_output: bool, errors: Errors) -> Directive | None:
        """`.ilb` or `.ob`, if the file has it."""
        key, size, letters = (".ob", ".o", self.outputs) if is_output else (".ilb", ".i", self.inputs)
        names = self.directives.get(key)
        if names and len(names.words) != letters.shape[1]:
            problem = (
                f"{key} gives {counted(len(names.words), 'name')}, "
                f"but {size} on line {self.directives[size].line} says that there are {letters.shape[1]}"
            )
            remedy = f"name every column, or remove {key} to match them by position"
            raise errors.fatal(names.line, Problem("bad-pla", problem, remedy))
        return names


def default_names(is_output: bool, count: int) -> list[str]:
    """What columns with no names are called."""
    return [f"{'y' if is_output else 'x'}{index}" for index in range(count)]


def parse_pla(blocks: Iterable[TextBlock], errors: Errors) -> Pla:
    directives: dict[str, Directive] = {}
    cubes: list[str] = []
    lines: list[int] = []
    width, unfinished, ended = 0, False, None
    for number, line in chain.from_iterable(enumerate(block.text.split("\n"), block.line) for block in blocks):
        if "#" in line and _COMPLEMENTED.search(line):
            problem = "by this comment, Espresso wrote the complement of each output that has a 0 in it"
            remedy = "minimise again without .phase, -epos or -Dopo; or remove the line, to take the cubes as they are"
            raise errors.fatal(number, Problem("bad-pla", problem, remedy))
        if "#" in line:
            # A name may end in #, which marks it as active low.
            gives_names = line.lstrip().startswith((".ilb", ".ob")) or _unfinished_names(directives)
            line = re.split(r"(?<!\S)#|#(?=[^\W\d])" if gives_names else "#", line, maxsplit=1)[0]
        line = plain_text(line)
        letters = line.translate(_SPACING)
        if not letters:
            continue
        try:
            if ended:
                if letters[0] == "." or _CUBE.fullmatch(letters):
                    raise Problem("bad-pla", f"this line comes after .e on line {ended}", "move .e to the end")
            elif letters[0] == ".":
                key, *words = line.split()
                ended = number if key in (".e", ".end") else None
                _add_directive(directives, key, Directive(number, words))
            elif unfinished:
                cubes[-1] += letters
            elif not cubes and not _CUBE.fullmatch(letters) and (names := _unfinished_names(directives)):
                names.words.extend(line.split())
            elif ".i" in directives and ".o" in directives:
                width = width or _size(directives, ".i") + _size(directives, ".o")
                cubes.append(letters)
                lines.append(number)
            elif directives or _CUBE.fullmatch(letters):  # Otherwise it is a title.
                raise Problem("bad-pla", f"{quoted(line.strip())} comes before .i and .o", "start the file with those")
        except Problem as problem:
            raise errors.fatal(number, problem) from None
        unfinished = bool(cubes) and len(cubes[-1]) < width
        if cubes and len(cubes[-1]) > width:
            break
    if cubes and len(cubes[-1]) != width:
        text = f"the cube that starts here does not have the {width} letters that .i and .o call for"
        raise errors.fatal(lines[-1], Problem("bad-pla", text, "write one letter for each input and output"))
    return _checked(directives, cubes, np.array(lines, np.intp), errors)


def _size(directives: dict[str, Directive], key: str) -> int:
    return int(directives[key].words[0])


def _unfinished_names(directives: dict[str, Directive]) -> Directive | None:
    """The `.ilb` or `.ob` just read, if its names go on to the next line."""
    last = next(reversed(directives), "")
    size = {".ilb": ".i", ".ob": ".o"}.get(last, "")
    return directives[last] if size in directives and len(directives[last].words) < _size(directives, size) else None


def _add_directive(directives: dict[str, Directive], key: str, directive: Directive) -> None:
    argument = " ".join(directive.words)
    if key in (".i", ".o", ".p"):
        if not re.fullmatch("[0-9]{1,12}", argument):
            raise Problem("bad-pla", f"{key} is followed by {quoted(argument)}", "write one whole number")
        if key != ".p" and int(argument) > limits.INPUTS:
            raise limits.too_large(f"{key} {argument}", limits.INPUTS, "columns")
    elif key == ".type":
        if argument not in UNLISTED:
            raise Problem("bad-pla", f"{quoted(argument)} is not a PLA type", f"write one of: {', '.join(UNLISTED)}")
    elif key not in (".ilb", ".ob", ".e", ".end", *_HINTS_TO_THE_MINIMISER):
        remedy = "only two-valued PLAs are read, with .i, .o, .ilb, .ob, .p, .type and .e"
        raise Problem("bad-pla", f"the directive {quoted(key)} is not supported", remedy)
    if directives.setdefault(key, directive).words != directive.words:
        raise Problem("bad-pla", f"{key} differs from the one on line {directives[key].line}", "keep one of them")


def _checked(directives: dict[str, Directive], cubes: list[str], lines: Array, errors: Errors) -> Pla:
    if ".i" not in directives or ".o" not in directives:
        problem = Problem("bad-pla", "this PLA lacks .i or .o", "give the numbers of inputs and outputs, as in `.i 2`")
        raise errors.fatal(errors.location.line, problem)
    if ".p" in directives and _size(directives, ".p") != len(cubes):
        text = f".p says that there are {counted(_size(directives, '.p'), 'cube')}, but the file has {len(cubes):,}"
        errors.add(
            directives[".p"].line, Problem("bad-pla", text, "see that the file is whole, then correct or remove .p")
        )
    split = _size(directives, ".i")
    data = "".join(cubes).encode("ascii", "replace").translate(_SYNONYMS)
    letters = np.frombuffer(data, np.uint8).reshape(len(cubes), split + _size(directives, ".o"))
    allowed = (letters == ord("0")) | (letters == ord("1")) | (letters == ord("-"))
    allowed[:, split:] |= letters[:, split:] == ord("~")
    for row in np.flatnonzero(~allowed.all(axis=1))[: limits.ERRORS]:
        field = int(allowed[row].argmin())
        side, choices = ("an input", "0, 1 or -") if field < split else ("an output", "0, 1, - or ~")
        errors.add(lines[row], Problem("bad-cell", f"{cubes[row][field]!r} is no value for {side}", f"write {choices}"))
    pla = Pla(directives, letters[:, :split], letters[:, split:], lines)
    if "r" in pla.type:  # In the other types, 0 and ~ both say nothing.
        problem = Problem(
            "ambiguous-cell", "an output 3 is 0 to Espresso's reader, but ~ in its manual", "write 0 or ~"
        )
        for line, cube in zip(lines, cubes, strict=True):
            if "3" in cube[split:]:
                errors.add(line, problem)
    errors.raise_any()
    return pla


def table_from_pla(
    pla: Pla, inputs: Sequence[Port], outputs: Sequence[Port], options: TableOptions, errors: Errors
) -> Table:
    signals = Signals(inputs, outputs, options, errors)
    input_columns, output_columns = (_columns(pla, signals, is_output) for is_output in (False, True))
    signals.require(input_columns + output_columns, pla.directives.get(".ilb", pla.directives[".i"]).line)
    try:
        given, _ = _in_declared_order(pla.inputs, input_columns, inputs)
        expected, has_column = _in_declared_order(pla.outputs, output_columns, outputs)
    except Problem as problem:
        raise errors.fatal(errors.location.line, problem) from None
    values, wild = Scaled((given == ord("1")).view(np.int8)), given == ord("-")
    CellDomains(inputs, errors).check(values, wild, pla.lines)
    errors.raise_any()
    says = np.full(expected.shape, SILENT, np.uint8)
    for listed, letter, meaning in (("f", "1", GIVEN), ("r", "0", GIVEN), ("d", "-", FREE)):
        if listed in pla.type:
            says[expected == ord(letter)] = meaning
    ones = Scaled(((expected == ord("1")) & (says == GIVEN)).view(np.int8))
    unlisted = UNLISTED[pla.type] if options.unlisted is None else options.unlisted
    return Table(
        values, wild if wild.any() else None, ones, says, has_column, pla.lines, errors.location, unlisted, True
    )


def _columns(pla: Pla, signals: Signals, is_output: bool) -> list[Column | None]:
    ports, errors = signals.outputs if is_output else signals.inputs, signals.errors
    names = pla.names(is_output, errors)
    if names:
        return signals.by_name(names.words, names.line, side=is_output)
    key, noun = (".o", "output") if is_output else (".i", "input")
    columns, size = element_columns(ports, is_output), _size(pla.directives, key)
    kept = [not signals.is_ignored(name) for name in default_names(is_output, size)]
    if sum(kept) != len(columns):
        problem = f"the PLA has {counted(size, noun)}, but the spec has {len(columns):,}"
        errors.add(
            pla.directives[key].line, Problem("column-count", problem, "columns with no names match by position")
        )
    in_order = iter(columns)
    return [next(in_order, None) if is_kept else None for is_kept in kept]


def _in_declared_order(letters: Array, columns: list[Column | None], ports: Sequence[Port]) -> tuple[Array, Array]:
    """The letters under the ports' elements, and which elements have a column."""
    fields = np.full(sum(port.width for port in ports), -1)
    check_table_size(len(letters) * len(fields))
    for field, column in enumerate(columns):
        if column:
            fields[column.span.start] = field
    has_column = fields >= 0
    return letters.take(fields, axis=1) * has_column, has_column
