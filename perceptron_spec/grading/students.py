"""The students of a class, and the file that each handed in for each exercise."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from perceptron_spec.base.diagnostics import Problem, listing
from perceptron_spec.base.file_kinds import FileKind, kind_of_name
from perceptron_spec.grading.homework import Exercise, Homework

_MOST_FILES_SEARCHED = 2000


class Student(NamedTuple):
    name: str
    folder: str
    """Its real path."""
    handed_in: Mapping[str, str]
    """The path of the file for each exercise that has one."""


class Roll(NamedTuple):
    students: Sequence[Student]
    passed_over: Sequence[str] = ()
    """What else the class's folder holds, each with the reason."""


def find_students(
    path: str | os.PathLike[str], homework: Homework, leaving_out: Sequence[str] = (), is_one: bool = False
) -> Roll:
    """`leaving_out` are the teacher's own files and folders. With `is_one`, even an empty folder is a student."""
    path = os.fspath(path)
    if not os.path.isdir(path):
        raise Problem(
            "not-a-folder", f"{path} is not a folder", "name the folder of a class, unpacked, or of a student"
        )
    own = [*homework.files, *map(os.path.realpath, leaving_out)]
    itself, students, passed_over = _student(path, homework), [], []
    for entry in _entries(path):
        real = os.path.realpath(entry.path)
        if entry.is_dir(follow_symlinks=False):
            student = _student(entry.path, homework)
            if student.handed_in or not any(PurePath(each).is_relative_to(real) for each in own):
                students.append(student)
            else:
                passed_over.append(f"{entry.path}: passed over: it holds the homework's files or the results")
        elif real not in own:
            reason = "links to folders are not followed" if entry.is_dir() else "it is in no student's folder"
            passed_over.append(f"{entry.path}: passed over: {reason}")
    with_work = [student for student in students if student.handed_in]
    if itself.handed_in or (is_one and not with_work):
        held = listing(map(os.path.basename, itself.handed_in.values()))
        reason = f"{path} itself holds {held}, and so is one student"
        return Roll([itself], [f"{os.path.join(path, each.name)}: passed over: {reason}" for each in with_work])
    if not students:
        problem = f"{path} holds no student's folder, and {why_missing(itself, homework.exercises[0], homework)}"
        raise Problem("no-students", problem, "give each student a folder, with a file named for each exercise")
    if is_one and len(students) > 1:
        problem = f"this format is for one student, and {path} has {len(students):,}"
        raise Problem("several-students", problem, f"name one folder, such as {os.path.join(path, with_work[0].name)}")
    return Roll(students, passed_over)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    """Without what is hidden, or what a zip made on a Mac adds."""
    with os.scandir(folder) as listed:
        entries = [entry for entry in listed if not entry.name.startswith(".") and entry.name != "__MACOSX"]
    return sorted(entries, key=lambda entry: (_natural_order(entry.name), entry.name))


def _natural_order(name: str) -> list[str | int]:
    """student-2 comes before student-10, and an accent does not send a name to the end."""
    letters = (each for each in unicodedata.normalize("NFD", name.casefold()) if not unicodedata.combining(each))
    parts = re.split("([0-9]+)", "".join(letters))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _composed(name: str) -> str:
    """A Mac may store an accent as a character of its own."""
    return unicodedata.normalize("NFC", name)


def _student(path: str, homework: Homework) -> Student:
    """Names are compared here, not by the file system, so that letter case counts on every machine."""
    folder = os.path.realpath(path)
    try:
        paths = {_composed(entry.name): entry.path for entry in _entries(folder) if not os.path.isdir(entry.path)}
    except OSError:
        # Opening each file will say what is wrong.
        paths = {each.file_name: os.path.join(folder, each.file_name) for each in homework.exercises}
    found = {each.name: paths.get(each.file_name) for each in homework.exercises}
    handed_in = {name: file for name, file in found.items() if file and file not in homework.files}
    return Student(os.path.basename(os.path.abspath(path)), folder, handed_in)


def why_missing(student: Student, exercise: Exercise, homework: Homework) -> str:
    """It names what may have been meant, which is never graded in the file's place."""
    wanted, taken = exercise.file_name, {*student.handed_in.values(), *homework.files}
    others = [
        PurePath(_composed(os.path.relpath(path, student.folder)))
        for path in islice(_files_under(student.folder), _MOST_FILES_SEARCHED)
        if path not in taken
    ]
    has_name = re.compile(rf"(?<![^\W_]){re.escape(exercise.name)}(?![^\W_])", re.IGNORECASE)
    causes = {
        "is in a folder of its own": [path for path in others if path.name == wanted],
        "has another name": [path for path in others if has_name.search(path.name)],
        "is not unpacked": [path for path in others if kind_of_name(path) is FileKind.ARCHIVE],
    }
    found = (f": {paths[0].as_posix()} {cause}" for cause, paths in causes.items() if paths)
    return f"{wanted} is missing{next(found, '')}"


def _files_under(top: str) -> Iterator[str]:
    """The nearest first."""
    folders = [top]
    for folder in islice(folders, _MOST_FILES_SEARCHED):
        try:
            entries = _entries(folder)
        except OSError:
            continue
        folders += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
        yield from (entry.path for entry in entries if not entry.is_dir(follow_symlinks=False))
