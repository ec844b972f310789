"""YAML to a located tree, built from the parser's events so that no scalar is ever guessed at."""

import re
from itertools import islice
from typing import Any

import yaml

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Diagnostic, Location, SpecError, error, quoted
from perceptron_spec.base.lookalikes import lookalike_remedy
from perceptron_spec.model.document import Entries, Items, Node, Scalar, items_of


class _PythonParser(yaml.BaseLoader):
    """For a PyYAML built without libyaml. It refuses what libyaml does, such as an escape that is no character."""

    def get_event(self) -> Any:
        event = None
        try:
            event = super().get_event()  # type: ignore[no-untyped-call]
            getattr(event, "value", "").encode()  # fails on a surrogate
        except (ValueError, OverflowError):
            mark = event.start_mark if event else self.get_mark()
            raise yaml.MarkedYAMLError(problem="an escape or a number is out of range", problem_mark=mark) from None
        return event


_Parser = getattr(yaml, "CBaseLoader", _PythonParser)

_ODD_SPACE = "retype its spaces: pasting left no-break or full-width ones, which YAML takes for letters"
_SYNTAX_REMEDIES = (
    (r"^ *\t", "indent with spaces, not tabs"),
    (r"^ *[\xa0\u3000]|:[\xa0\u3000]", _ODD_SPACE),
    (r"^\s*```", "remove the ``` lines, which are Markdown's and not part of the spec"),
    (
        r"\[\s*\[\s*[-+.\d]+\s+[-+.\d]|\]\s+\[|^\s*\[\s*[-+.\d]+\s+[-+.\d]",
        "put commas between the numbers and the rows",
    ),
    (
        r"[\[{].*\w\[",
        "YAML forbids brackets inside [...] and {...}: drop the outer ones and write one string, as in"
        ' inputs: a[8], b[8], or quote each item, as in ["a[8]", "b[8]"]',
    ),
    (r":\s+[*&%@`|>\[\"']\S*.*\S|:\s.*:\s", "if this is an expression or text, put all of it in quotes"),
)


def parse_yaml(data: bytes | str, path: str, errors: list[Diagnostic]) -> Node:
    """The tree of the one document. Duplicate keys are added to `errors`; anything worse raises SpecError."""
    builder = _TreeBuilder(path, errors)
    try:
        root = builder.document(_Parser(_as_bytes(data)))
    except yaml.MarkedYAMLError as failure:
        broken = _syntax_error(failure, data, path)
        # `{x[0]: 1}` first looks like an x with no value.
        others = (
            found for found in errors if (found.code, found.location.line) != ("empty-value", broken.location.line)
        )
        raise SpecError([*others, broken]) from None
    except yaml.reader.ReaderError as failure:
        line = _as_bytes(data)[: failure.position].count(b"\n") + 1
        problem = f"this is not UTF-8 text ({failure.reason})"
        raise error("bad-encoding", problem, "save the file as UTF-8", Location(path, line)) from None
    except UnicodeError:
        raise error("bad-encoding", "this text is not valid Unicode", "save it as UTF-8", Location(path)) from None
    if root is None:
        raise error("empty-spec", "the file is empty", "write inputs, units and outputs", Location(path))
    if any(found.code != "duplicate-key" for found in errors):
        raise SpecError(errors)
    return root


def _too_deep(location: Location) -> SpecError:
    return limits.too_large("this", limits.NESTING, "levels of nesting", "flatten it").at(location)


def _as_bytes(data: bytes | str) -> bytes:
    return data.encode() if isinstance(data, str) else data


def _syntax_error(failure: yaml.MarkedYAMLError, data: bytes | str, path: str) -> Diagnostic:
    marks = [mark for mark in (failure.problem_mark, failure.context_mark) if mark]
    lines = _as_bytes(data).decode(errors="replace").split("\n")
    if marks and "nesting depth" in str(failure.problem):
        return _too_deep(Location(path, marks[0].line + 1, marks[0].column + 1)).diagnostics[0]
    suspects = [line for mark in marks for line in lines[mark.line : mark.line + 1]]
    # An odd space spoils the line that it is on, and YAML often notices only on the next.
    suspects += [line for line in lines[: marks[0].line if marks else 0][-1:] if re.search("[\xa0\u3000]", line)]
    if marks and (cause := _plain_cause(failure, lines, path)):
        return cause
    remedies = (remedy for pattern, remedy in _SYNTAX_REMEDIES if any(re.search(pattern, s[:300]) for s in suspects))
    begun = f" {failure.context} that starts on line {marks[1].line + 1}" if len(marks) > 1 else ""
    remedy = next(remedies, "check the indentation, the brackets and the quotes")
    if "simple key" in str(failure.context) and remedy.startswith("check"):
        remedy = "if this line belongs to the key above, as a table's rows do, indent it; if not, it needs a ': '"
    if re.search("escape|hexdecimal", str(failure.problem)):  # as libyaml spells it
        remedy = "a backslash starts an escape inside double quotes, so use single quotes"
    location = Location(path, marks[0].line + 1, marks[0].column + 1) if marks else Location(path)
    return Diagnostic("yaml-syntax", f"this is not valid YAML ({failure.problem}{begun})", remedy, location)


def _code(line: str) -> str:
    """With blanks in place of quoted text and a comment."""
    return re.sub(r"""(?<![\w)\]])(?:"[^"]*"|'[^']*')|(?<!\S)#.*""", lambda found: " " * len(found[0]), line)


def _plain_cause(failure: yaml.MarkedYAMLError, lines: list[str], path: str) -> Diagnostic | None:
    """YAML notices these slips after the place where they were made, and names something else."""
    context, noticed = str(failure.context), failure.problem_mark or failure.context_mark
    assert noticed
    start = failure.context_mark if failure.context_mark and "block" not in context else noticed

    def at(line: int, column: int, problem: str, remedy: str) -> Diagnostic:
        return Diagnostic("yaml-syntax", problem, remedy, Location(path, line + 1, column + 1))

    if "quoted scalar" in context and "end of stream" in str(failure.problem):
        return at(start.line, start.column, "this quote is never closed", "close it at the end of the text")
    earlier = (number for number in reversed(range(min(start.line, len(lines)))) if _code(lines[number]).strip())
    # With no ASCII colon, the line before is not a key, and runs on into this one.
    suspects = [*(number for number in islice(earlier, 1) if ": " not in lines[number]), start.line, noticed.line]
    for number in (number for number in suspects if number < len(lines)):
        code = _code(lines[number][:300])
        if remedy := lookalike_remedy(code, only_punctuation=True):
            return at(number, code.index(remedy[1]), "YAML takes only ASCII punctuation", remedy)
    rest = "".join(map(_code, lines[start.line :]))[start.column if "flow" in context else 0 :]
    for opener, closer, name in (("[", "]", "bracket"), ("{", "}", "brace")):
        if "flow" in context and rest.count(opener) > rest.count(closer):
            problem = f"a '{opener}' is never closed"
            return at(start.line, start.column, problem, f"close the {name} with '{closer}'")
        if "flow" not in context and rest[noticed.column :].startswith(closer) and "block" in context:
            return at(
                noticed.line, noticed.column, f"this '{closer}' closes nothing", f"remove it, or add its '{opener}'"
            )
    return None


class _TreeBuilder:
    def __init__(self, path: str, errors: list[Diagnostic]) -> None:
        self.path, self.errors = path, errors
        self.anchors: dict[str, tuple[Node, int, int] | None] = {}
        """Each anchor's node, with its size and height once aliases are expanded. None while it is still open."""
        self.size = 0
        self.deepest = 0

    def document(self, parser: Any) -> Node | None:
        self.next_event = parser.get_event
        root = None
        while not isinstance(event := self.next_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and not _is_empty(node := self.node(event, 0)):
                if root is not None:
                    problem = "a second YAML document starts here"
                    raise error("second-document", problem, "put each spec in a file of its own", node.location)
                root = node
        return root

    def report(self, code: str, problem: str, remedy: str, node: Node) -> None:
        self.errors.append(Diagnostic(code, problem, remedy, node.location))
        if len(self.errors) >= limits.ERRORS:
            raise SpecError(self.errors)

    def node(self, event: Any, depth: int) -> Node:
        mark, kind = event.start_mark, type(event)
        if kind is yaml.ScalarEvent and event.anchor is None and event.tag is None:
            return Scalar(event.value, event.style, self.path, mark.line + 1, mark.column + 1)
        where = self.path, mark.line + 1, mark.column + 1
        if kind is yaml.AliasEvent:
            return self.aliased(event.anchor, depth, Location(*where))
        if (event.tag or "").startswith("tag:yaml.org,2002:python/"):
            remedy = "convert arrays and numpy numbers with .tolist() and tuples with list(), and use yaml.safe_dump"
            raise error("yaml-tag", "this is a dumped Python object, not a plain value", remedy, Location(*where))
        check_deadline()
        outer_size, outer_deepest = self.size, self.deepest
        self.deepest = 0
        self.descend(depth, where)
        if event.anchor:
            self.anchors[event.anchor] = None
        node: Node
        if kind is yaml.ScalarEvent:
            node = Scalar(event.value, event.style, *where)
        elif kind is yaml.SequenceStartEvent:
            node = self.fill_items(Items([], *where), depth + 1)
        else:
            node = self.fill_entries(Entries(*where), depth + 1)
        if event.tag is not None:
            remedy = "remove it; to negate, write 'not' or '~'"
            self.report("yaml-tag", f"YAML reads {quoted(event.tag)} as a tag and would drop it", remedy, node)
        if event.anchor:
            self.anchors[event.anchor] = node, self.size - outer_size, self.deepest - depth
        self.deepest = max(self.deepest, outer_deepest)
        return node

    def descend(self, depth: int, where: tuple[str, int, int]) -> None:
        if depth > limits.NESTING:
            raise _too_deep(Location(*where))
        self.deepest = max(self.deepest, depth)

    def aliased(self, anchor: str, depth: int, location: Location) -> Node:
        if anchor not in self.anchors:
            remedy = f"define &{anchor} above it, or put the value in quotes"
            raise error("yaml-alias", f"the alias *{anchor} has no anchor", remedy, location)
        known = self.anchors[anchor]
        if known is None:
            raise error("yaml-alias", f"the alias *{anchor} stands inside its own anchor", "write it out", location)
        node, size, height = known
        self.descend(depth + height, location)
        self.size += size
        if self.size > limits.WEIGHTS:
            raise limits.too_large("this file, with its aliases expanded,", limits.WEIGHTS, "values").at(location)
        return node

    def fill_items(self, node: Items, depth: int) -> Items:
        next_event, items = self.next_event, node.items
        while type(event := next_event()) is not yaml.SequenceEndEvent:
            item = self.node(event, depth)
            if type(item) is Scalar and not item.text and not item.style:
                self.report("empty-value", "this list item is empty", 'fill it in, or write "-" in quotes', item)
            items.append(item)
            if not len(items) % 4096:
                check_deadline()
        self.size += len(items)
        return node

    def fill_entries(self, node: Entries, depth: int) -> Entries:
        next_event, keys, values = self.next_event, node.keys, node.values
        merged: list[Node] = []
        while type(event := next_event()) is not yaml.MappingEndEvent:
            key, value = self.node(event, depth), self.node(next_event(), depth)
            if type(key) is not Scalar:
                self.report("bad-key", "a key must be one name", "put it in quotes if it is an expression", key)
            elif not key.text.isascii() and not key.style and re.search("^[\xa0\u3000]|:[\xa0\u3000]", key.text):
                self.report("bad-key", f"{quoted(key.text)} is not a key as it looks to be", _ODD_SPACE, key)
            elif type(value) is Scalar and not value.text and not value.style:
                self.report("empty-value", f"{quoted(key.text)} has no value", _empty_remedy(key, node), key)
            elif key.text in keys:
                problem = f"{quoted(key.text)} is given twice, on lines {keys[key.text].line} and {key.line}"
                self.report("duplicate-key", problem, "remove or rename one", key)
            elif key.text == "<<" and not key.style:
                merged += items_of(value)
            else:
                keys[key.text], values[key.text] = key, value
        self.size += len(keys)
        for other in merged:
            if not isinstance(other, Entries):
                self.report("wrong-type", "'<<' can merge only mappings", "give it an alias of one", other)
                continue
            check_deadline()
            for name in [name for name in other.keys if name not in keys]:
                keys[name], values[name] = other.keys[name], other.values[name]
        return node


def _is_empty(node: Node) -> bool:
    return isinstance(node, Scalar) and not node.text and not node.style


def _empty_remedy(key: Scalar, parent: Entries) -> str:
    before = next(reversed(parent.values.values()), None)
    if ":" in key.text or "：" in key.text:
        cause = "put a space after the colon" if ":" in key.text else "that is a full-width colon, so write"
        return f"{cause}: {re.sub('[:：] *', ': ', key.text, count=1)}"
    starts_line = parent.column == key.column and key.text not in ("bias", "threshold", "activation", "description")
    if starts_line:
        return f"indent the lines that belong to it further than {quoted(key.text)}, give it a value, or remove it"
    if not isinstance(before, Scalar) or before.line != key.line or key.text in ("bias", "threshold", "activation"):
        return "give it a value, or remove it"
    if before.text.count("(") > before.text.count(")"):
        return (
            "inside {...} YAML splits at every comma and the parentheses are left unbalanced, so quote the expression"
        )
    if key.text[:1].isdigit() and before.text[-1:].isdigit():
        return f"write a decimal point, not a decimal comma: {before.text}.{key.text}"
    return f'inside {{...}} a comma ends the value, so write [{before.text}, {key.text}] or "{before.text}, {key.text}"'
