"""Verifying in a process of its own, so that a long proof neither holds up the page nor outlives its spec."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from perceptron_spec.base.solver_process import SolverProcess, messages
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.result import Result
from perceptron_spec.runner.check import guarded
from perceptron_spec.verify.verifier import verify

_GRACE_SECONDS = 1.0
"""A proof that nobody wants any more may take this long, since a new process is slow to start too."""


def verdicts(timeout: float | None) -> Iterator[Result]:
    """Runs in that process."""
    for network, claims, path, name in messages():
        yield guarded(path, timeout, partial(verify, network, claims, path=path, name=name))


class Checker:
    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self._process = self._started()
        self._running: Definition | None = None
        self._running_since = 0.0
        self._latest: tuple[Definition, Result] | None = None

    def _started(self) -> SolverProcess:
        return SolverProcess(f"{__name__}:{verdicts.__name__}", (self._timeout,))

    def verdict(self, definition: Definition, seconds: float) -> Result | None:
        """The verdict on this very definition, or None if it does not come in time. The work goes on between calls."""
        network, end = guarded(definition.path, None, definition.runnable), time.monotonic() + seconds
        if isinstance(network, Result):
            return network
        while self._latest is None or self._latest[0] is not definition:
            if self._running is None:
                self._process.send((network, definition.claims, definition.path, definition.name))
                self._running, self._running_since = definition, time.monotonic()
            result = guarded(definition.path, None, lambda: self._process.answer(end - time.monotonic()))
            if result is None:
                self.drop_all_but(definition)
                return None
            self._latest, self._running = (self._running, result), None
            if self._process.has_ended:
                self._process = self._started()
        return replace(self._latest[1], diagnostics=[*self._latest[1].diagnostics, *definition.notes])

    def drop_all_but(self, definition: Definition | None) -> None:
        """End a long proof of any other."""
        is_unwanted = self._running is not None and self._running is not definition
        if is_unwanted and time.monotonic() - self._running_since > _GRACE_SECONDS:
            self._process.close()
            self._process, self._running = self._started(), None

    def close(self) -> None:
        self._process.close()
