"""Grading a class. Every file is marked in a process that can be ended, so that it costs only its own mark."""

from collections.abc import Mapping
from functools import partial

from perceptron_spec.base.deadline import checked_timeout
from perceptron_spec.base.limits import GRADING_TIMEOUT
from perceptron_spec.engines.threads import core_count
from perceptron_spec.grading.homework import Exercise, Homework, load_homework
from perceptron_spec.grading.marking import mark_file, stopped_mark
from perceptron_spec.grading.marks import Gradebook, Mark
from perceptron_spec.grading.students import Roll, find_students, why_missing
from perceptron_spec.loader.load import PathLike
from perceptron_spec.model.result import Result
from perceptron_spec.runner.check import OUT_OF_MEMORY
from perceptron_spec.runner.workers import in_processes

_MOST_JOBS = 8
"""By default, since each may need much memory."""


def grade(
    homework: PathLike,
    folder: PathLike,
    *,
    timeout: float | None = GRADING_TIMEOUT,
    jobs: int | None = None,
    root: PathLike | None = None,
) -> Gradebook:
    """The marks of a class, or of one student. A broken homework or reference raises SpecError."""
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs is {jobs!r}, but it must be 1 or more")
    loaded = load_homework(homework, root, checked_timeout(timeout))
    return grade_roll(loaded, find_students(folder, loaded), timeout, jobs)


def grade_roll(homework: Homework, roll: Roll, timeout: float | None, jobs: int | None) -> Gradebook:
    exercises = {exercise.name: exercise for exercise in homework.exercises}
    exercise_of = {path: exercises[name] for student in roll.students for name, path in student.handed_in.items()}
    found = _mark_files(exercise_of, homework, timeout, jobs or min(core_count(), _MOST_JOBS))
    marks = {
        student.name: {
            name: found[student.handed_in[name]]
            if name in student.handed_in
            else Mark("missing", why_missing(student, exercise, homework))
            for name, exercise in exercises.items()
        }
        for student in roll.students
    }
    return Gradebook(homework.name, {name: each.points for name, each in exercises.items()}, marks, roll.passed_over)


def _mark_files(
    exercise_of: Mapping[str, Exercise], homework: Homework, timeout: float | None, jobs: int
) -> dict[str, Mark]:
    mark, patience = partial(_mark, exercise_of, homework, timeout), timeout and 2 * timeout
    outcomes = in_processes(mark, list(exercise_of), jobs, patience)
    found = dict(zip(exercise_of, map(_as_mark, outcomes), strict=True))
    # It may have been another student's file that took the memory, so these are tried again alone.
    starved = [path for path in found if jobs > 1 and _lacked_memory(found[path])]
    return found | dict(zip(starved, map(_as_mark, in_processes(mark, starved, 1, patience)), strict=True))


def _lacked_memory(mark: Mark) -> bool:
    return any(found.code == "worker-died" or found.problem == OUT_OF_MEMORY.problem for found in mark.for_teacher)


def _as_mark(outcome: Mark | Result) -> Mark:
    return stopped_mark(outcome) if isinstance(outcome, Result) else outcome


def _mark(exercise_of: Mapping[str, Exercise], homework: Homework, timeout: float | None, path: str) -> Mark:
    return mark_file(path, exercise_of[path], homework, timeout)
