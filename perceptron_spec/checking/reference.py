"""What submissions are held to. The reference fixes the ports, the domains, the params and the claims."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping

from perceptron_spec.checking.alignment import Ports, aligned, key_location
from perceptron_spec.checking.options import CheckOptions
from perceptron_spec.checking.submitted_files import network_files, require_own_work, used_specs
from perceptron_spec.deadline import time_limit
from perceptron_spec.diagnostics import Diagnostic, SpecError
from perceptron_spec.loader.load import LoadOptions, PathLike, load_file
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.network import Network
from perceptron_spec.numbers import Number
from perceptron_spec.claims.goal import Goal
from perceptron_spec.verify.vacuity import require_claims, require_properties_that_can_fail
from perceptron_spec.verify.verifier import verify

_SPEC_SUFFIXES = (".yaml", ".yml", ".json", "")
_TRIAL_SECONDS = 2
"""Faults in claims show before the proof begins, and the proof of the reference itself is not needed."""


class Reference(ABC):
    def __init__(self, path: str, options: CheckOptions) -> None:
        self.path, self.options = path, options._replace(against=None)
        self.params: Mapping[str, Number] = {}
        self.files: tuple[str, ...] = (path,)
        self.answer_files: tuple[str, ...] = (path,)
        """Those of its files that no submission may read: all but the specs that it uses, which may be shared parts."""
        self.notes: list[Diagnostic] = []

    @abstractmethod
    def demands(self, submission: Definition) -> tuple[Ports, Claims]: ...

    @abstractmethod
    def require_usable(self) -> None:
        """Raise SpecError for a fault that would make every submission invalid."""

    def load_options(self, given: LoadOptions) -> LoadOptions:
        return given._replace(params={**given.params, **self.params}, spare_params=True, reference=self.path)

    def hold(self, submission: Definition) -> tuple[Network, Claims, tuple[str, ...], list[Diagnostic]]:
        """The network and claims to verify, the files that the network was made from, and notes."""
        own = submission.claims.params
        if submission.reloaded and any(own.get(name, value) != value for name, value in self.params.items()):
            submission = submission.reloaded({**submission.chosen, **self.params})
        submission.runnable()
        require_own_work(submission, self.answer_files)
        ports, claims = self.demands(submission)
        network, notes = aligned(submission, ports, self.options.match)
        return network, claims, network_files(submission), notes + self.notes


class SpecReference(Reference):
    """A spec stands for its claims, or for its network if it makes none about its outputs."""

    def __init__(self, definition: Definition, options: CheckOptions) -> None:
        super().__init__(definition.path, options)
        self.network = definition.network
        self.claims = options.applied_to(definition.claims)._replace(ports_only=True)
        self.params, self.files = self.claims.params, definition.files
        self.answer_files = (self.path, *sorted(set(self.files) - used_specs(definition)))
        self.has_units = definition.has_units
        if not self.claims.about_outputs and definition.has_units:
            self.claims = self.claims._replace(
                equal_to=definition.runnable(), location=key_location(definition, "outputs")
            )
        else:
            self._require_every_output_claimed()

    def _require_every_output_claimed(self) -> None:
        """This is settled on the reference alone, since a submission's wiring can make a property fold away."""
        try:
            by_name = Goal(self.network, self.claims)
        except SpecError as failure:
            reason = "a reference's claims can name only inputs and outputs, since each submission has its own units"
            raise SpecError(found._replace(remedy=reason) for found in failure.diagnostics) from None
        # Stand-in outputs are bits. A property that no bit can meet is about a number, and no longer reads them.
        is_about_numbers = not self.has_units and any(check.holds.constant == 0 for check in by_name.checks)
        goal = by_name if is_about_numbers else Goal(self.network, self.claims._replace(ports_only=False))
        require_claims(goal)
        require_properties_that_can_fail(goal)

    def demands(self, submission: Definition) -> tuple[Ports, Claims]:
        return Ports(self.network.inputs, self.network.output_layout), self.claims

    def require_usable(self) -> None:
        # Without units the outputs are stand-ins, of which a property can make no sense.
        if self.claims.equal_to is None and (self.has_units or not self.claims.properties):
            with time_limit(_TRIAL_SECONDS):
                trial = verify(self.network, self.claims)
            if trial.status == "invalid":
                raise SpecError(trial.diagnostics)


def path_of(against: PathLike | Definition | Reference) -> str:
    return against.path if isinstance(against, Definition | Reference) else os.fspath(against)


def reference_of(options: CheckOptions) -> Reference:
    """`options.against`, loaded unless it is already. Raises SpecError."""
    against = options.against
    assert against is not None
    if isinstance(against, Reference):
        return against
    if isinstance(against, Definition):
        return SpecReference(against, options)
    path = os.fspath(against)
    suffix = os.path.splitext(path)[1].lower()
    if suffix in _SPEC_SUFFIXES:
        return SpecReference(load_file(path, options.load._replace(spare_params=True)), options)
    if suffix in (".blif", ".onnx"):
        from perceptron_spec.interop.importing import read_foreign

        domain = "exported" if suffix == ".onnx" else None
        imported = read_foreign(path, domain=domain, keep_order=options.match == "position")
        reference = SpecReference(imported.definition(), options)
        reference.notes += imported.warnings
        return reference
    from perceptron_spec.checking.table_reference import TableReference

    return TableReference(path, options)
