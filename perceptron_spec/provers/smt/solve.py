"""Z3's side. This runs in a process of its own: see `base/solver_process.py`."""

from collections.abc import Iterator
from itertools import count

import z3

_FIRST_MILLISECONDS = 500

Script = tuple[str, list[str]]
"""Declarations, and formulas to try one at a time."""


def solve(scripts: list[Script], inputs: list[str], megabytes: int) -> Iterator[tuple[int, list[str] | None]]:
    """It stops answering once it outgrows the memory."""
    z3.set_param("memory_max_size", megabytes)
    try:
        yield from _answers(scripts, inputs)
    except z3.Z3Exception as failure:
        if "memory" not in str(failure):
            raise


def _answers(scripts: list[Script], inputs: list[str]) -> Iterator[tuple[int, list[str] | None]]:
    """For each formula, counted through all the scripts: the inputs' values in a model, or None if there is none.

    A hard one is put off, so that it does not keep the others waiting.
    """
    waiting, numbers = [], count()
    for declarations, formulas in scripts:
        text = declarations + "".join(f"(assert {formula})" for formula in formulas)
        common = list(z3.parse_smt2_string(text))
        own = [common.pop() for _ in formulas][::-1]
        waiting += [(next(numbers), [*common, formula]) for formula in own]
    milliseconds = _FIRST_MILLISECONDS
    while waiting:
        later = []
        for number, assertions in waiting:
            solver = z3.Solver()
            if len(waiting) > 1:
                solver.set(timeout=milliseconds)
            solver.add(assertions)
            answer = solver.check()
            if answer == z3.unsat:
                yield number, None
            elif answer == z3.sat:
                model = solver.model()
                yield number, [model.eval(z3.Real(name), model_completion=True).as_string() for name in inputs]
            elif "memory" in solver.reason_unknown():
                return
            elif len(waiting) > 1:
                later.append((number, assertions))
        waiting, milliseconds = later, 4 * milliseconds
