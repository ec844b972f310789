"""A result, its counterexamples and its diagnostics, as HTML."""

from collections.abc import Iterable, Iterator

from perceptron_spec.base.diagnostics import Diagnostic, Location, counted
from perceptron_spec.base.numbers import format_count
from perceptron_spec.model.ports import grid_lines
from perceptron_spec.model.result import Counterexample, Result, Status
from perceptron_spec.model.result_text import MORE_SUMS, change_text
from perceptron_spec.model.source_lines import source_line
from perceptron_spec.render.markup import Html, grid_html, joined, tag
from perceptron_spec.runner.reports import errors_of

_SIGNS = {"verified": "✓", "refuted": "✗", "invalid": "!", "undecided": "?"}
_MOST_DIAGNOSTICS, _LONGEST_TEXT = 25, 600


def cut(text: str, most: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def badge(status: Status, count: int | None = None) -> Html:
    return tag(f"span.status.{status}", f"{_SIGNS[status]} {'' if count is None else f'{count:,} '}{status}")


def headline(result: Result) -> str:
    """The summary, unless the errors below would only repeat it."""
    errors = errors_of(result)
    return counted(len(errors), "error") if errors else cut(result.summary)


def explanation(result: Result) -> Html:
    """What stands under the verdict."""
    items = [_counterexample(each, result.path) for each in result.counterexamples]
    unshown = (result.rows_wrong or 0) - len(items)
    if items and unshown > 0:
        items.append(tag("li.quiet", f"and {format_count(unshown)} more wrong {'row' if unshown == 1 else 'rows'}"))
    return joined([tag("ul", *items) if items else "", diagnostics(result.diagnostics, result.path)])


def diagnostics(found: list[Diagnostic], path: str) -> Html:
    items = [tag(f"li.{each.severity}", *_diagnostic(each, path)) for each in found[:_MOST_DIAGNOSTICS]]
    if len(found) > len(items):
        items.append(tag("li.quiet", f"and {len(found) - len(items):,} more"))
    return tag("ul", *items) if items else Html()


def _location(location: Location, path: str) -> Html:
    return tag("small", f" line {location.line}" if location.path == path else f" {location.path}:{location.line}")


def _diagnostic(found: Diagnostic, path: str) -> Iterator[str]:
    is_aside = found.severity in ("hint", "note")
    yield tag("b", f"{found.severity}: " if is_aside else f"{found.severity}[{found.code}]: ")
    yield cut(found.message)
    if found.details:
        yield tag("pre", "\n".join(found.details).strip("\n"))
    if found.severity != "note":
        yield tag("div", tag("code.quiet", source_line(found.location)), _location(found.location, path))


def _counterexample(example: Counterexample, path: str) -> Html:
    def lines(remarks: Iterable[tuple[str, Location]], element: str) -> list[Html]:
        return [tag("div", tag(element, cut(text)), _location(location, path)) for text, location in remarks]

    heading = tag("code", tag("b", cut(change_text(example) or example.inputs_text)))
    return tag(
        "li.wrong",
        heading,
        *(grid_html(grid) for grid in example.grids.values() if grid_lines(grid)),
        *lines(example.failures[:_MOST_DIAGNOSTICS], "span"),
        *lines(example.sums, "code.quiet"),
        tag("div.quiet", MORE_SUMS.replace("`", "")) if example.has_more_sums else "",
    )
