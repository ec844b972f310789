"""What submissions are held to. A reference is read once, and alone fixes the ports, domains, params and claims."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from perceptron_spec.base.diagnostics import Diagnostic
from perceptron_spec.base.numbers import Number
from perceptron_spec.loader.load import LoadOptions, PathLike
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.definition import Definition
from perceptron_spec.runner.port_matching import Interface, aligned
from perceptron_spec.runner.subject import Subject
from perceptron_spec.runner.submitted_files import network_files, require_own_work


class Reference(NamedTuple):
    path: str
    interface: Interface
    claims: Claims
    files: tuple[str, ...]
    answer_files: tuple[str, ...]
    """Those of its files that no submission may read: all but the specs that it uses, which may be shared parts."""
    notes: Sequence[Diagnostic] = ()

    @property
    def params(self) -> Mapping[str, Number]:
        return self.claims.params

    def load_options(self, given: LoadOptions) -> LoadOptions:
        return given._replace(params={**given.params, **self.params}, spare_params=True, reference=self.path)

    def subject(self, submission: Definition) -> Subject:
        """Raises SpecError for a submission that does not fit, or reads what it may not."""
        own = submission.claims.params
        if submission.reloaded and any(own.get(name, value) != value for name, value in self.params.items()):
            submission = submission.reloaded({**submission.chosen, **self.params})
        submission.runnable()
        require_own_work(submission, self.answer_files)
        network, notes = aligned(submission, self.interface)
        return Subject(network, self.claims, network_files(submission), [*notes, *self.notes])


def path_of(against: PathLike | Definition | Reference) -> str:
    return against.path if isinstance(against, Definition | Reference) else os.fspath(against)
