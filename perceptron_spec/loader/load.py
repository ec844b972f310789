"""Loading a spec and everything that it names."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import NamedTuple

from perceptron_spec.base import files, limits
from perceptron_spec.base.collector import collector_paused
from perceptron_spec.base.diagnostics import Diagnostic, Location, Problem, SpecError, error
from perceptron_spec.base.file_kinds import FileKind, kind_of, kind_of_name, require_kind
from perceptron_spec.base.numbers import Number, format_number, normal_name, parse_number
from perceptron_spec.expr.loops import Steps
from perceptron_spec.loader import interface, schema
from perceptron_spec.loader.claims import CLAIM_KEYS, read_claims
from perceptron_spec.loader.elaborate import elaborate
from perceptron_spec.loader.equals import lined_up
from perceptron_spec.loader.fields import Fields
from perceptron_spec.loader.paths import Source
from perceptron_spec.loader.python_tree import python_tree
from perceptron_spec.loader.value_names import with_value_names
from perceptron_spec.loader.yaml_tree import parse_yaml
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.document import Entries, Node, Scalar, text_of
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.network import Network

FORMAT_VERSION = 1
_FOREIGN = FileKind.ONNX, FileKind.BLIF
_STEPS_PER_USED_SPEC = 5000
"""Elaborating a used spec with new params counts as this many loop steps, so uses that double must end."""

PathLike = str | os.PathLike[str]


class Converted(NamedTuple):
    """Another tool's file as a spec's document, which needs no checking."""

    document: Entries
    arrays: Mapping[Node, Scaled]
    """What each node that stands for an array's file holds."""
    warnings: Sequence[Diagnostic]


class LoadOptions(NamedTuple):
    params: Mapping[str, object] = {}
    """Numbers, or their text, in place of the spec's defaults."""
    root: PathLike | None = None
    spare_params: bool = False
    """Whether `params` may name some that the spec does not have."""
    encoding: str | None = None
    """Of the tables and CSV weights that name none."""
    reference: PathLike | None = None
    """Load a submission to be held to this file: it may not read it, or leave its folder. Its claims are dropped."""
    convert: Callable[[bytes, Source], Converted] | None = None
    """Reads ONNX and BLIF. `interop.opening` sets it; without it, only specs can be loaded and used."""
    off_limits: Sequence[PathLike] = ()
    """More files that a submission may not read."""


_DEFAULTS = LoadOptions()


def load_file(path: PathLike, options: LoadOptions = _DEFAULTS) -> Definition:
    """`path` may be `std/NAME`."""
    with placed(Location(os.fspath(path))):
        source = Source.named(path, options.root) if options.reference is None else Source.submitted(path)
        load = _Load(options)
        return load.definition(source, partial(load.parsed, source))


def load_converted(converted: Converted, shown: str) -> Definition:
    with placed(Location(shown)):
        load = _Load(_DEFAULTS)
        load.files_read[shown] = None
        return load.definition(Source.of_text(shown), lambda _: load.adopted(converted))


def load_text(text: str | bytes, options: LoadOptions = _DEFAULTS, shown: str = "<string>") -> Definition:
    with placed(Location(shown)):
        if len(text) > limits.YAML_BYTES:
            raise limits.too_large("this text", limits.YAML_BYTES // 2**20, "MB", "put large weights in a .npz file")
        source = Source.of_text(shown, options.root)
        return _Load(options).definition(source, lambda errors: parse_yaml(text, shown, errors))


def load_data(data: object, options: LoadOptions = _DEFAULTS, shown: str = "<dict>") -> Definition:
    with placed(Location(shown)):
        source = Source.of_text(shown, options.root)
        return _Load(options).definition(source, lambda _: python_tree(data, shown))


def _reloaded(source: Source, document: Entries, options: LoadOptions, params: Mapping[str, Number]) -> Definition:
    with placed(Location(source.shown)):
        load = _Load(options._replace(params=params, spare_params=True))
        load.files_read[source.shown] = None
        return load.definition(source, lambda _: document)


@contextmanager
def placed(location: Location) -> Iterator[None]:
    """Give stray problems a location, and put errors in order."""
    try:
        with collector_paused():
            yield
    except Problem as problem:
        raise problem.at(location) from None
    except SpecError as failure:
        in_order = sorted(
            dict.fromkeys(failure.diagnostics), key=lambda found: (found.path != location.path, found.location)
        )
        raise SpecError(in_order[: limits.ERRORS]) from None


@contextmanager
def _naming_params(chosen: Mapping[str, Number]) -> Iterator[None]:
    """A spec that is right at its defaults can be wrong at other params, so its errors say which were set."""
    try:
        yield
    except SpecError as failure:
        shown = ", ".join(f"{name}={format_number(value)}" for name, value in chosen.items())
        raise SpecError(found.within(f"with {shown}") if chosen else found for found in failure.diagnostics) from None


def exact_params(params: Mapping[str, object]) -> dict[str, Number]:
    exact = {}
    for name, value in params.items():
        node = python_tree(int(value) if isinstance(value, bool) else value, "params")
        number = parse_number(node.text) if isinstance(node, Scalar) else None
        if number is None:
            raise Problem("bad-value", f"the param '{name}' cannot be {value!r}", "give it a number")
        exact[normal_name(name) or name] = number
    return exact


class _Checked(NamedTuple):
    source: Source
    document: Entries
    spoiled_units: set[str]
    has_readable_claims: bool
    with_properties: Entries | None = None
    """If it has properties that were dropped, the document with those put back."""


class _Load:
    """One load: its caches and limits are shared by every file that it reads."""

    def __init__(self, options: LoadOptions) -> None:
        self.options = options
        self.steps = Steps()
        self.files_read: dict[str, None] = {}
        self.attachments: dict[Node, Entries | Scaled] = {}
        self.chain: list[Source] = []
        """The files being elaborated, outermost first."""
        self._documents: dict[object, _Checked] = {}
        self._used: dict[Node, _Checked] = {}
        self._with_properties: dict[Network, Callable[[], Definition]] = {}
        self._networks: dict[object, Network] = {}
        self._arrays: dict[object, Scaled] = {}
        self._converted: dict[Node, Converted] = {}

    def parsed(self, source: Source, errors: list[Diagnostic]) -> Node:
        convert = self.options.convert
        if convert and kind_of(source.shown if os.path.lexists(source.shown) else source.path) in _FOREIGN:
            return self.adopted(convert(self.read(source, *_FOREIGN), source))
        return parse_yaml(self.read(source, FileKind.SPEC), source.shown, errors)

    def adopted(self, converted: Converted) -> Entries:
        self._converted[converted.document] = converted
        self.attachments |= converted.arrays
        return converted.document

    def _checked(self, source: Source, root: Node, errors: list[Diagnostic], keeps_claims: bool) -> _Checked:
        if root in self._converted:
            return _Checked(source, self._converted[root].document, set(), has_readable_claims=False)
        return _validated(source, root, errors, keeps_claims)

    def read(self, source: Source, *usable: FileKind) -> bytes:
        if os.path.isfile(source.path):
            require_kind(source.shown if os.path.islink(source.shown) else source.path, *usable, shown=source.shown)
        limit = limits.YAML_BYTES if FileKind.SPEC in usable else limits.DATA_BYTES
        data = files.read_bytes(source.path, limit, source.shown)
        reference = self.options.reference
        for other in () if reference is None else (Source.named(reference).path, *self.options.off_limits):
            if os.path.exists(other) and os.path.samefile(source.path, other):
                problem = f"{source.shown} is the reference that this is checked against"
                raise Problem("reads-reference", problem, "a submission must build its own network")
        self.files_read[source.shown] = None
        return data

    def definition(self, source: Source, tree: Callable[[list[Diagnostic]], Node]) -> Definition:
        errors: list[Diagnostic] = []
        checked = self._checked(source, tree(errors), errors, keeps_claims=self.options.reference is None)
        document, chosen = checked.document, exact_params(self.options.params)
        if not self.options.spare_params:
            interface.check_params_known(chosen, document, "this spec")
        fields = Fields(self.steps, errors)
        self.chain.append(source)
        with _naming_params({name: value for name, value in chosen.items() if name in interface.param_names(document)}):
            network, params, output_domains = elaborate(document, checked.spoiled_units, chosen, fields, self)
        ports = (*network.inputs, *network.output_layout)
        labels = fields.attempt(document, lambda: interface.read_labels(document, fields, ports))
        network = with_value_names(network, labels or {})
        claims = Claims(document.location, params, output_domains=output_domains)
        if checked.has_readable_claims:
            claims = read_claims(document, fields, network, claims, self._data_file, self.options.encoding)
        fields.stop_if_errors()
        if other := document.values.get("equals"):
            self.open_used(other)
            equal_to = self.used(other, {})
            with placed(other.location):
                claims = claims._replace(equal_to=lined_up(equal_to, network))
        name = document.text("name", os.path.splitext(os.path.basename(source.shown))[0].strip("<>"))
        description, read = document.text("description").strip(), tuple(self.files_read)
        found = source.shown, name, description, network, claims, labels or {}, document, self.attachments, read
        reloaded = partial(_reloaded, source, document, self.options._replace(params={}))
        is_imported = document in self._converted
        # A spec that loads has not asked for any output that a model it uses lacks.
        warnings = (warning for each in self._converted.values() for warning in each.warnings)
        notes = [warning for warning in warnings if is_imported or warning.code != "output-left-out"]
        return Definition(*found, chosen, None if is_imported else reloaded, notes, is_imported, self._with_properties)

    def _data_file(self, node: Node, *also_usable: FileKind) -> tuple[bytes, str]:
        try:
            source = self.chain[-1].neighbour(text_of(node))
            return self.read(source, FileKind.TABLE, *also_usable), source.shown
        except Problem as problem:
            raise problem.at(node.location) from None

    def array(self, node: Entries) -> Scaled:
        from perceptron_spec.tables.arrays import read_array

        if isinstance(known := self.attachments.get(node), Scaled):
            return known
        header = node.text("header").lower() == "true" if "header" in node.values else None
        is_text = kind_of_name(node.text("file")) is not FileKind.ARRAY
        details = (
            node.text("key") or None,
            header,
            node.text("encoding") or (self.options.encoding if is_text else None),
        )
        identity = self.chain[-1].path.parent, node.text("file"), details
        if identity not in self._arrays:
            try:
                data, shown = self._data_file(node.values["file"], FileKind.ARRAY)
                self._arrays[identity] = read_array(data, shown, *details)
            except Problem as problem:
                raise problem.at(node.location) from None
        self.attachments[node] = self._arrays[identity]
        return self._arrays[identity]

    def open_used(self, node: Node) -> None:
        """Read and check the spec that a `use` names, even if no copy of it turns out to be placed."""
        with self._using(node):
            is_written_here = isinstance(node, Entries)
            source = self.chain[-1] if is_written_here else self.chain[-1].used(text_of(node))
            if not is_written_here and source.path in (outer.path for outer in self.chain):
                circle = " uses ".join(outer.shown for outer in [*self.chain, source])
                raise Problem("use-cycle", f"a spec cannot use itself: {circle}", "use another file here")
            identity = node if is_written_here else source.path
            if identity not in self._documents:
                errors: list[Diagnostic] = []
                root = node if is_written_here else self.parsed(source, errors)
                checked = self._checked(source, root, errors, keeps_claims=False)
                if errors:
                    raise SpecError(errors)
                if isinstance(root, Entries) and "properties" in root.values:
                    others = [key for key in CLAIM_KEYS if key not in ("let", "properties")]
                    checked = checked._replace(with_properties=root.without(others))
                self._documents[identity] = checked
            self._used[node] = self._documents[identity]
            self.attachments[node] = self._used[node].document

    def used(self, node: Node, params: Mapping[str, Number]) -> Network:
        source, document, *_, with_properties = self._used[node]
        identity = document, frozenset(params.items())
        if identity not in self._networks:
            with self._using(node):
                self.steps.spend(_STEPS_PER_USED_SPEC)
                if len(self.chain) > limits.USE_DEPTH:
                    raise limits.too_large("this chain of uses", limits.USE_DEPTH, "files")
                interface.check_params_known(params, document, source.shown)
                fields = Fields(self.steps, [])
                self.chain.append(source)
                try:
                    network = elaborate(document, set(), params, fields, self).network
                finally:
                    self.chain.pop()
                fields.stop_if_errors()
                stand_in = Definition(source.shown, "", "", network, Claims(document.location), {}, document, {}, ())
                self._networks[identity] = stand_in.runnable()
                if with_properties:
                    options = self.options._replace(params={})
                    self._with_properties[network] = partial(_reloaded, source, with_properties, options, params)
        return self._networks[identity]

    @contextmanager
    def _using(self, node: Node) -> Iterator[None]:
        try:
            yield
        except Problem as problem:
            raise problem.at(node.location) from None
        except SpecError as failure:
            raise SpecError(found.within(f"used at {node.path}:{node.line}") for found in failure.diagnostics) from None


def _validated(source: Source, root: Node, errors: list[Diagnostic], keeps_claims: bool) -> _Checked:
    """Validate a document, leaving in `errors` those faults that the load can go on after."""
    if isinstance(root, Entries):
        _check_version(root)
        if not keeps_claims:
            root = root.without(CLAIM_KEYS)
    found = list(islice(schema.violations(root), limits.ERRORS))
    errors += [violation.diagnostic for violation in found]
    spoiled = [violation.spoils for violation in found if violation.spoils]
    if not isinstance(root, Entries) or len(found) == limits.ERRORS:
        raise SpecError(errors)
    if any(len(keys) == 1 and keys[0] not in CLAIM_KEYS for keys in spoiled):
        raise SpecError(errors)
    return _Checked(
        source, root, {keys[1] for keys in spoiled if len(keys) == 2}, all(len(keys) == 2 for keys in spoiled)
    )


def _check_version(document: Entries) -> None:
    node = document.values.get("version")
    version = parse_number(node.text) if isinstance(node, Scalar) else None
    if node is None or version == FORMAT_VERSION:
        return
    if isinstance(version, int) and version > FORMAT_VERSION:
        problem = f"this spec is in format version {version}, and this pspec reads up to {FORMAT_VERSION}"
        raise error("newer-version", problem, "upgrade pspec", node.location)
    raise error(
        "bad-value", "'version' is the format's version", f"write {FORMAT_VERSION}, or leave it out", node.location
    )
