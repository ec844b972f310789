"""A table file as the reference. It is read for each submission's ports, since only they say how wide a bus is."""

import io
from collections.abc import Mapping, Sequence
from functools import cached_property

from perceptron_spec import files
from perceptron_spec.checking.alignment import Ports, declared, key_location
from perceptron_spec.checking.implied_domains import with_implied_domains
from perceptron_spec.checking.options import CheckOptions
from perceptron_spec.checking.reference import Reference
from perceptron_spec.diagnostics import Diagnostic, Location, Problem, SpecError, listing
from perceptron_spec.loader.load import placed
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.ports import BINARY, REAL, Port, element_names
from perceptron_spec.model.table import Table
from perceptron_spec.tables.columns import Signals
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.header import open_table
from perceptron_spec.tables.infer import divider, infer_ports
from perceptron_spec.tables.read import TableOptions, open_columns, table_from_bytes
from perceptron_spec.tables.text import file_blocks

_FAULTS_OF_THE_FILE = ("encoding", "empty-table", "empty-cell", "row-length", "bad-pla")
_FAULTS_OF_THE_PORTS = ("unknown-column", "missing-column", "duplicate-column", "column-count", "cell-too-wide")
_MOST_READINGS_KEPT = 4


class TableReference(Reference):
    def __init__(self, path: str, options: CheckOptions) -> None:
        super().__init__(path, options)
        with placed(Location(path)):
            self.data = files.read_bytes(path)
        self.table_options = TableOptions(
            encoding=options.load.encoding, unlisted=options.unlisted_rows, by_position=options.match == "position"
        )
        self._readings: dict[Ports, Table] = {}

    def require_usable(self) -> None:
        """The ports are only a guess here, so only faults that no ports could mend count."""
        try:
            inferred = infer_ports(self.data, self.path, encoding=self.table_options.encoding)
            table_from_bytes(self.data, self.path, *inferred[:3])
        except SpecError as failure:
            if _faults(failure, _FAULTS_OF_THE_FILE):
                raise

    def demands(self, submission: Definition) -> tuple[Ports, Claims]:
        network = submission.network
        try:
            table = self._table(Ports(network.inputs, network.outputs))
        except SpecError as failure:
            misfits = _faults(failure, _FAULTS_OF_THE_PORTS)
            if not misfits:
                raise
            raise self._misfit(submission, misfits[0].problem, misfits[0].location) from None
        if not table.has_column.all():
            names = zip(element_names(network.outputs), table.has_column, strict=True)
            extra = listing(name for name, has_column in names if not has_column)
            raise self._misfit(submission, f"the table has no column for the output {extra}", table.location)
        ports = Ports(with_implied_domains(table, network.inputs), network.output_layout)
        return ports, Claims(table.location, table=table, ports_only=True)

    def _table(self, own: Ports) -> Table:
        """Read so that the submission's domains have little say: a bus holds bits if the cells allow it."""
        as_bits, as_declared = (Ports(*(_loosened(side, bits) for side in own)) for bits in (True, False))
        try:
            return self._reading(as_bits)
        except SpecError as failure:
            if _faults(failure, _FAULTS_OF_THE_PORTS):
                raise
            if as_declared != as_bits:
                return self._reading(as_declared)
            if not _faults(failure, ["outside-domain"]):
                raise
            # So that the verdict is about the submission's narrow domain, and not about a cell of the table.
            return self._reading(Ports(tuple(port._replace(domain=REAL) for port in own.inputs), as_bits.outputs))

    def _reading(self, ports: Ports) -> Table:
        if ports not in self._readings:
            if len(self._readings) == _MOST_READINGS_KEPT:
                self._readings.popitem()
            try:
                self._readings[ports] = self._read(ports, self.table_options)
            except SpecError as failure:
                if not _faults(failure, ["unknown-column"]):
                    raise
                names = {port.name for port in (*ports.inputs, *ports.outputs)}
                columns = {name: headers for name, headers in self._odd_headers.items() if name in names}
                self._readings[ports] = self._read(ports, self.table_options._replace(columns=columns))
        return self._readings[ports]

    @cached_property
    def _odd_headers(self) -> Mapping[str, Sequence[str]]:
        """Headers such as `carry in`, which no port can have, by the name that `pspec synth` gives them."""
        try:
            columns = infer_ports(self.data, self.path, encoding=self.table_options.encoding)[2].columns
        except SpecError:
            return {}
        return {name: headers for name, headers in columns.items() if not headers[0].isidentifier()}

    def _read(self, ports: Ports, options: TableOptions) -> Table:
        table = table_from_bytes(self.data, self.path, *ports, options)
        if not table.free_wins:  # A PLA says for itself which columns are outputs.
            self._require_divider_kept(ports, options)
        return table

    def _require_divider_kept(self, ports: Ports, options: TableOptions) -> None:
        """A submission may not take an answer as one of its inputs."""
        errors = Errors(Location(self.path))
        signals = Signals(*ports, options, errors)
        first, second = (file_blocks(io.BytesIO(self.data), self.path, options.encoding) for _ in range(2))
        opening = open_table(first, errors, None if options.by_position else signals.known)
        before = divider(opening)
        sides = [column is not None and column.is_output for column in open_columns(second, signals, options)[0]]
        if before is not None and (len(set(sides[:before])) > 1 or len(set(sides[before:])) > 1):
            problem = Problem("column-count", "the table's divider parts its inputs from its outputs elsewhere", "")
            raise errors.fatal(opening.first.number, problem)

    def _misfit(self, submission: Definition, reason: str, at: Location) -> SpecError:
        network = submission.network
        ports = f"{declared(network.inputs)} -> {declared(network.output_layout)}"
        problem = f"the ports {ports} do not fit {at.path}:{at.line}: {reason}"
        remedy = "declare the table's inputs and outputs"
        if self.options.match == "name":
            remedy += ", or pair them in order with --match position"
        return SpecError([Diagnostic("ports-differ", problem, remedy, key_location(submission, "inputs"))])


def _faults(failure: SpecError, codes: Sequence[str]) -> list[Diagnostic]:
    return [found for found in failure.diagnostics if found.code in codes]


def _loosened(ports: Sequence[Port], buses_as_bits: bool) -> tuple[Port, ...]:
    return tuple(
        port._replace(domain=BINARY if port.shape and (buses_as_bits or port.is_word) else REAL) for port in ports
    )
