"""Reading a homework, and the reference of each of its exercises."""

import os
import re
import unicodedata
from collections.abc import Sequence
from functools import partial
from pathlib import PurePath
from typing import NamedTuple, cast

from perceptron_spec.base import files, limits
from perceptron_spec.base.deadline import OutOfTime, time_limit
from perceptron_spec.base.diagnostics import Diagnostic, Location, Problem, SpecError, did_you_mean, error, quoted
from perceptron_spec.base.file_kinds import is_spec_name
from perceptron_spec.base.numbers import Number, parse_number
from perceptron_spec.claims.free_units import stand_in
from perceptron_spec.claims.goal import Goal
from perceptron_spec.grading.credit import Share, shares_of
from perceptron_spec.loader import schema
from perceptron_spec.loader.interface import key_name
from perceptron_spec.loader.load import LoadOptions, PathLike, placed
from perceptron_spec.loader.paths import Source
from perceptron_spec.loader.yaml_tree import parse_yaml
from perceptron_spec.model.document import Entries, Items, Node, Scalar, text_of
from perceptron_spec.provers.search import TIMED_OUT
from perceptron_spec.runner.check import reference_of
from perceptron_spec.runner.options import CheckOptions, Match, unlisted_rows_of
from perceptron_spec.runner.reference import Reference
from perceptron_spec.verify.contradiction import contradiction
from perceptron_spec.verify.vacuity import Undecided

_MOST_POINTS = 10**6
_FILE_STEM = re.compile(r'[^\s./\\:*?"<>|][^/\\:*?"<>|]*')
_OPTION = re.compile(r"--(outputs|ignore|encoding|unlisted-rows)\b")


class Exercise(NamedTuple):
    name: str
    points: Number
    reference: Reference
    shares: Sequence[Share]

    @property
    def file_name(self) -> str:
        return f"{self.name}.yaml"


class Homework(NamedTuple):
    name: str
    exercises: Sequence[Exercise]
    files: Sequence[str]
    """The real paths of the homework and all that its references read, the library aside."""

    @property
    def points(self) -> Number:
        return sum(exercise.points for exercise in self.exercises)


def load_homework(path: PathLike, root: PathLike | None = None, timeout: float | None = None) -> Homework:
    """Raises SpecError with the faults of every exercise. A reference has at least the usual time limit."""
    shown, errors = os.fspath(path), list[Diagnostic]()
    with placed(Location(shown)):
        document = _document(shown)
        exercises: list[Exercise] = []
        for key, entry in document.entries("exercises"):
            assert isinstance(entry, Entries)
            try:
                name, points = _name(key, exercises), _points(entry.values["points"])
                with time_limit(timeout and max(timeout, limits.DEFAULT_TIMEOUT)):
                    exercises.append(Exercise(name, points, *_reference(entry, root)))
            except SpecError as failure:
                errors += failure.diagnostics
        if errors:
            raise SpecError(errors)
    read = (file for exercise in exercises for file in exercise.reference.files if os.path.lexists(file))
    own = [file for file in map(os.path.realpath, (shown, *read)) if not PurePath(file).is_relative_to(files.LIBRARY)]
    return Homework(document.text("name", PurePath(shown).stem), exercises, list(dict.fromkeys(own)))


def _document(path: str) -> Entries:
    if os.path.isdir(path):
        raise Problem("not-a-file", f"{path} is a folder", "name the homework's file first, and then the class")
    errors: list[Diagnostic] = []
    try:
        document = parse_yaml(files.read_bytes(path, limits.YAML_BYTES), path, errors)
    except SpecError as failure:
        raise SpecError(
            found._replace(remedy="write 'exercises'") if found.code == "empty-spec" else found
            for found in failure.diagnostics
        ) from None
    if isinstance(document, Entries) and "inputs" in document.keys and "exercises" not in document.keys:
        remedy = "name it in one, as in exercises: {NAME: {against: REF, points: 1}}"
        raise Problem("missing-key", f"{path} is a spec, not a homework", remedy)
    errors += (found.diagnostic for found in schema.violations(document, files.HOMEWORK_SCHEMA_FILE, "the homework"))
    if errors:
        raise SpecError(errors)
    assert isinstance(document, Entries)
    return document


def _name(key: Scalar, earlier: Sequence[Exercise]) -> str:
    name = unicodedata.normalize("NFC", key.text)
    if not (_FILE_STEM.fullmatch(name) and name.isprintable()):
        problem, remedy = "cannot start a file's name on every system", "use letters, digits, - and _"
    elif is_spec_name(name):
        problem, remedy = "is a file's name", "leave out the suffix"
    elif name.casefold() in ("student", "total"):
        problem, remedy = "is a column of the gradebook", "rename the exercise"
    elif any(name.casefold() == other.name.casefold() for other in earlier):
        problem, remedy = "differs from another exercise only in letter case", "rename one"
    else:
        return name
    raise error("bad-name", f"{quoted(name)} {problem}", remedy, key.location)


def _number(node: Node) -> Number:
    with placed(node.location):
        if (number := parse_number(text_of(node))) is None:
            raise Problem("not-a-number", f"{quoted(text_of(node))} is not a number", "write one such as 4 or 2.5")
    return number


def _points(node: Node) -> Number:
    if not 0 <= (points := _number(node)) <= _MOST_POINTS:
        problem = f"'points' cannot be {quoted(text_of(node))}"
        raise error("bad-value", problem, f"write a number from 0 to {_MOST_POINTS}", node.location)
    return points


def _headers(entry: Entries, key: str) -> list[str]:
    node = entry.values.get(key)
    if isinstance(node, Items):
        return list(map(text_of, node.items))
    return [] if node is None else [header.strip() for header in text_of(node).split(",")]


def _options(entry: Entries, root: PathLike | None) -> CheckOptions:
    against, node = entry.text("against").replace("\\", "/"), entry.values["against"]
    path = against if against.startswith(files.LIBRARY_PREFIX) else os.path.join(os.path.dirname(node.path), against)
    with placed(node.location):
        if not os.path.isfile(Source.named(path).path):
            raise Problem(
                "file-not-found", f"{quoted(against)} is not a file", "give its path from the homework's folder"
            )
    try:
        unlisted = unlisted_rows_of(entry.text("unlisted_rows") if "unlisted_rows" in entry.values else None)
    except ValueError as failure:
        raise error("bad-value", str(failure), "", entry.values["unlisted_rows"].location) from None
    return CheckOptions(
        LoadOptions(
            {key_name(key): _number(value) for key, value in entry.entries("params")},
            root,
            encoding=entry.text("encoding") or None,
        ),
        against=path,
        match=cast(Match, entry.text("match", "name")),
        unlisted_rows=unlisted,
        outputs=_headers(entry, "outputs") or None,
        ignore=_headers(entry, "ignore"),
    )


def _reference(entry: Entries, root: PathLike | None) -> tuple[Reference, list[Share]]:
    options, location = _options(entry, root), entry.values["against"].location
    try:
        with placed(location):
            reference = reference_of(options)
            interface = reference.interface
            goal = Goal(stand_in(interface.inputs, interface.outputs, location), reference.claims)
            if found := contradiction(goal, ()):
                raise SpecError([found._replace(severity="error")])
    except (OutOfTime, Undecided) as doubt:
        code, problem, remedy = doubt.obstacle if isinstance(doubt, Undecided) else TIMED_OUT
        raise error(code, f"this reference could not be checked: {problem}", remedy, location) from None
    except SpecError as failure:
        raise SpecError(map(partial(_in_exercise, location), failure.diagnostics)) from None
    for key, _ in entry.entries("params"):
        if key_name(key) not in reference.params:
            remedy = did_you_mean(key.text, reference.params, "" if reference.params else "remove it")
            raise error("unknown-param", f"the reference has no param {quoted(key.text)}", remedy, key.location)
    return reference, shares_of(reference)


def _in_exercise(location: Location, found: Diagnostic) -> Diagnostic:
    """What `pspec verify` takes as an option is a key of the exercise here."""
    for option in dict.fromkeys(_OPTION.findall(found.remedy)):
        found = found.within(f"for --{option}, give the exercise the key '{option.replace('-', '_')}'")
    return found.within(f"named at {location.path}:{location.line}")
