"""Loading a spec, and noticing when it or any file that it reads is saved."""

import os
import time
from collections.abc import Iterable, Mapping

from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.base.numbers import Number
from perceptron_spec.interop.opening import open_spec
from perceptron_spec.loader.load import LoadOptions
from perceptron_spec.loader.paths import Source
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.result import Result
from perceptron_spec.runner.check import guarded

_QUIET_SECONDS = 0.05
"""An editor may empty a file, or move it away, just before it writes the new one."""
_RETRY_SECONDS, _RETRY_TIMES_THE_LOAD = 0.5, 10

_Stamps = dict[str, tuple[int, ...]]


def _stamps(paths: Iterable[str]) -> _Stamps:
    """Files are looked up by name each time, so one that is replaced by another is followed."""
    stamps: _Stamps = {}
    for path in paths:
        try:
            status = os.stat(Source.named(path).path)
            stamps[path] = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        except (OSError, Problem):
            stamps[path] = ()
    return stamps


class WatchedSpec:
    def __init__(self, path: str, options: LoadOptions, timeout: float | None) -> None:
        self.path, self.timeout, self._options = path, timeout, options
        self._read: _Stamps = {path: ()}
        self._seen, self._seen_at = self._read, 0.0
        self._failure: tuple[Mapping[str, Number], Result] | None = None
        self._retry_at = 0.0

    def load(self, params: Mapping[str, Number]) -> Definition | Result:
        """The spec, or the result that says why there is none."""
        while True:
            before = _stamps(self._read)
            loaded = self.trial(params, self.timeout)
            if isinstance(loaded, Result):
                self._read = _stamps(found.path for found in loaded.diagnostics) | before
                self._failure = (dict(params), loaded) if loaded.status == "invalid" else None
                return loaded
            self._read, self._failure = {path: before.get(path, ()) for path in loaded.files}, None
            # A file that had no stamp before it was read may have been saved since, so it is read again.
            if before.keys() >= self._read.keys():
                return loaded

    def trial(self, params: Mapping[str, Number], timeout: float | None) -> Definition | Result:
        """A load that has no bearing on what is watched."""
        options, started = self._options._replace(params={**self._options.params, **params}), time.monotonic()
        loaded = guarded(self.path, timeout, lambda: open_spec(self.path, options))
        self._retry_at = time.monotonic() + max(_RETRY_SECONDS, _RETRY_TIMES_THE_LOAD * (time.monotonic() - started))
        return loaded

    def is_saved(self) -> bool:
        """Whether a file has changed since it was read, and has now been left alone for a moment."""
        stamps = _stamps(self._read)
        if stamps != self._seen:
            self._seen, self._seen_at = stamps, time.monotonic()
        if stamps != self._read:
            return time.monotonic() - self._seen_at >= _QUIET_SECONDS
        # A load that fails does not say all that it read or looked for, so it is tried again now and then.
        if self._failure is not None and time.monotonic() >= self._retry_at:
            params, failure = self._failure
            return self.trial(params, self.timeout) != failure
        return False
