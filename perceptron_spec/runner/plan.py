"""Verifying many files: each gets one result, in order."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from perceptron_spec.base import files, limits
from perceptron_spec.base.diagnostics import Problem, SpecError, did_you_mean, listing
from perceptron_spec.loader.interface import key_name
from perceptron_spec.loader.load import PathLike, exact_params
from perceptron_spec.loader.paths import Source
from perceptron_spec.loader.yaml_tree import parse_yaml
from perceptron_spec.model.document import Entries
from perceptron_spec.model.result import Result
from perceptron_spec.runner.check import check_file, guarded, reference_of, with_reference_loaded
from perceptron_spec.runner.discovery import find_specs
from perceptron_spec.runner.options import CheckOptions


class Plan(NamedTuple):
    specs: list[str]
    passed_over: list[str]
    options: CheckOptions
    """As each spec is checked: with the reference loaded, and sparing the params that only other specs have."""
    reference_files: tuple[str, ...] = ()
    broken_reference: Result | None = None
    """If there is one, it is the only result, since no submission is to blame."""

    def results(self, jobs: int = 1) -> Generator[Result, None, None]:
        check = partial(check_file, options=self.options)
        # Submissions always get a process that can be ended, since one of them may exhaust the memory.
        is_isolated = len(self.specs) > 1 and (jobs > 1 or self.options.against is not None)
        if self.broken_reference is not None:
            yield self.broken_reference
        elif is_isolated:
            from perceptron_spec.runner.workers import in_processes

            yield from in_processes(check, self.specs, jobs, self.options.timeout)
        else:
            yield from map(check, self.specs)


def plan_checks(paths: Iterable[PathLike], options: CheckOptions) -> Plan:
    """Raises Problem for a param that none of several specs has."""
    if options.against is not None:
        return _plan_grading(list(paths), options)
    found = find_specs(paths)
    if len(found.specs) > 1:
        require_params_known(options.load.params, found.specs)
        options = options._replace(load=options.load._replace(spare_params=True))
    return Plan(*found, options)


def _plan_grading(paths: list[PathLike], options: CheckOptions) -> Plan:
    from perceptron_spec.runner.reference import path_of

    def plan() -> Plan:
        shared = with_reference_loaded(options)
        reference = reference_of(shared)
        found = find_specs(paths, leaving_out=reference.answer_files)
        return Plan(*found, shared, reference.files)

    assert options.against is not None
    path = path_of(options.against)
    planned = guarded(path, options.timeout, plan)
    if isinstance(planned, Result):
        return Plan([], [], options, (path,), planned)
    require_params_known(options.load.params, planned.specs, reference_of(planned.options).params)
    return planned


def require_params_known(params: Mapping[str, object], specs: Sequence[str], known_too: Iterable[str] = ()) -> None:
    """A param that nothing takes is a slip, which would leave every spec checked at its default."""
    wanted, known = exact_params(params), dict.fromkeys(known_too)
    for path in specs:
        if wanted.keys() <= known.keys():
            return
        known |= dict.fromkeys(_declared_params(path, wanted))
    for name in wanted:
        if specs and name not in known:
            remedy = did_you_mean(name, known, f"their params are {listing(known)}" if known else "they have none")
            raise Problem("unknown-param", f"none of these specs has a param '{name}'", remedy)


def _declared_params(path: str, wanted: Iterable[str]) -> list[str]:
    data = b""
    try:
        data = files.read_bytes(Source.named(path).path, limits.YAML_BYTES)
        document = parse_yaml(data, path, [])
    except (Problem, SpecError):
        # A broken file may be the one that has the param, and then its own error is the one to show.
        return [name for name in wanted if b"params" in data and name.encode(errors="replace") in data]
    return [key_name(key) for key, _ in document.entries("params")] if isinstance(document, Entries) else []
