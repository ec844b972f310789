"""One HTML page for many results. It holds no script, and its policy forbids fetching anything."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, get_args

from perceptron_spec.base.diagnostics import Problem, counted, listing
from perceptron_spec.engines import reference
from perceptron_spec.lint.linter import lint
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.result import Result, Status
from perceptron_spec.render.markup import Html, joined, picture, row, style_sheet, table, tag
from perceptron_spec.render.network import network_scene
from perceptron_spec.render.node_labels import Showing
from perceptron_spec.render.notebook import claims_html, description_html
from perceptron_spec.render.plot import plane_scene
from perceptron_spec.render.regions import COARSE, FINE
from perceptron_spec.render.row_table import row_table
from perceptron_spec.render.verdicts import badge, cut, diagnostics, explanation, headline
from perceptron_spec.runner.check import guarded, load_for_check, subject_of
from perceptron_spec.runner.options import CheckOptions

_HEAD = Html(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy"'
    " content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">"
    '<link rel="icon" href="data:,">'
)
_FEW_SPECS = 3
"""With more, the verified ones start folded and the regions are drawn more coarsely."""
_SECONDS_FOR_A_PART = 10.0


class Section(NamedTuple):
    result: Result
    details: Html
    warnings: int | None = None
    """How many warnings lint gave; None where it did not run."""


def section_of(result: Result, options: CheckOptions, spec_count: int) -> Section:
    """The spec is read again, for its lint findings, table and pictures. A part that fails is left out, with a note."""
    seconds = min(options.timeout or _SECONDS_FOR_A_PART, _SECONDS_FOR_A_PART)

    def attempt(what: str, make: Callable[[], Html]) -> Html:
        made = guarded(result.path, seconds, make)
        if not isinstance(made, Result):
            return made
        return Html() if made.status == "invalid" else tag("p.quiet", f"No {what}: {cut(made.summary)}.")

    # A result names its files only if they loaded, and then loading them again is safe.
    own = (
        guarded(result.path, options.timeout, partial(load_for_check, result.path, options)) if result.files else result
    )
    if isinstance(own, Result):
        return Section(result, explanation(result))
    subject = guarded(result.path, options.timeout, partial(subject_of, own, options))
    held = own if isinstance(subject, Result) else own._replace(network=subject.network, claims=subject.claims)
    used = [path for path in result.files if path != result.path]
    parts = [description_html(own), explanation(result), claims_html(held.claims)]
    if used:
        parts.append(tag("div", tag("span.quiet", "uses: "), tag("code", listing(used, 40))))
    if isinstance(runnable := guarded(result.path, None, own.runnable), Result):
        return Section(result, joined(parts))
    pictures = [attempt("picture", partial(_network_picture, held, result))]
    if len(runnable.input_names) == 2:
        pictures.append(
            attempt("regions", partial(_regions_picture, held, result, FINE if spec_count <= _FEW_SPECS else COARSE))
        )
    parts.append(tag("div.pictures", *pictures))
    if rows := attempt("table", partial(row_table, held.network, held.claims)):
        parts += [tag("h3", "What it computes"), rows]
    findings = guarded(result.path, None, partial(lint, own, seconds))
    if isinstance(findings, Result):
        return Section(result, joined([*parts, tag("p.quiet", f"No lint: {cut(findings.summary)}.")]))
    parts += [tag("h3", "Lint"), diagnostics(findings, result.path) or tag("p.quiet", "No findings.")]
    return Section(result, joined(parts), sum(found.severity == "warning" for found in findings))


def _network_picture(definition: Definition, result: Result) -> Html:
    """A refuted network is shown at work on its first wrong row."""
    network, name, showing = definition.network, definition.name, Showing(definition.labels)
    if result.counterexamples:
        example = result.counterexamples[0]
        remark = f"The first wrong row: {'; '.join(dict.fromkeys(text for text, _ in example.failures))}"
        showing = Showing(definition.labels, reference.evaluate(network, example.row), example.expected, remark)
    return picture(network_scene(network, name, showing))


def _regions_picture(definition: Definition, result: Result, pixels: int) -> Html:
    rows = [example.row for example in result.counterexamples]
    try:
        return picture(plane_scene(definition, {}, pixels=pixels, counterexamples=rows))
    except Problem as problem:
        return tag("p.quiet", f"No regions: {problem.problem}.")


def report_html(sections: Sequence[Section], title: str, against: str | None, passed_over: Sequence[str]) -> str:
    body = [
        *_summary(sections, against, passed_over),
        *(_section(number, section, len(sections)) for number, section in enumerate(sections, 1)),
    ]
    return page_html(title, body)


def page_html(title: str, body: Sequence[Html]) -> str:
    head = tag("head", _HEAD, tag("title", cut(title)), style_sheet("parts"), style_sheet("page"))
    return f"<!DOCTYPE html>\n{tag('html', head, tag('body.pspec', tag('h1', cut(title)), *body), lang='en')}\n"


def _summary(sections: Sequence[Section], against: str | None, passed_over: Sequence[str]) -> Iterator[Html]:
    if against is not None:
        yield tag("p", "Held to the claims of ", tag("code", against), ".")
    if len(sections) > 1:
        counts = Counter[str](section.result.status for section in sections)
        badges = (
            part for status in get_args(Status) if counts[status] for part in (" ", badge(status, counts[status]))
        )
        yield tag("p", f"{counted(len(sections), 'spec')}:", *badges)
        rows = (_overview(number, section) for number, section in enumerate(sections, 1))
        yield table(["Spec", "Verdict", "Summary", "Units", "Depth", "Lint"], rows, "overview")
    if passed_over:
        yield tag("p", "Passed over, as not .yaml or .yml: ", tag("code", listing(passed_over, 200)))


def _overview(number: int, section: Section) -> Html:
    result = section.result
    counts = (result.units, result.depth, section.warnings)
    link = tag("a", result.path, href=f"#spec-{number}")
    return row([link, badge(result.status), cut(result.summary, 160), *("" if n is None else f"{n:,}" for n in counts)])


def _section(number: int, section: Section, count: int) -> Html:
    result = section.result
    heading = tag("summary", badge(result.status), " ", tag("h2", result.path))
    # A link to what lies inside a folded section unfolds it.
    verdict = tag("p", tag("b", headline(result)), id=f"spec-{number}")
    state = {"open": ""} if count <= _FEW_SPECS or not result.ok else {}
    return tag("details", heading, verdict, section.details, **state)
