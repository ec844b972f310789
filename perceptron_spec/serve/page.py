"""The page as parts: the HTML inside each element, by its id."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import PurePath

from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.base.numbers import Number
from perceptron_spec.claims.tabulation import tabulated
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.ports import count_rows
from perceptron_spec.model.result import Result
from perceptron_spec.render.captions import Entry, add_key
from perceptron_spec.render.colours import INK
from perceptron_spec.render.markup import Html, joined, picture, style_sheet, tag
from perceptron_spec.render.notebook import claims_html, description_html, table_html
from perceptron_spec.render.plot import plane_scene, scene_of
from perceptron_spec.render.row_table import row_table
from perceptron_spec.render.scene import MARGIN, Box, Point, Scene, Shape, rounded
from perceptron_spec.render.verdicts import badge, cut, explanation, headline
from perceptron_spec.runner.check import guarded
from perceptron_spec.serve import controls
from perceptron_spec.serve.rule_panel import rule_panel
from perceptron_spec.serve.session import CHANGED_PATH, Session

Parts = dict[str, str]

CHECKING: Parts = {"verdict": tag("span.status.checking", "… checking"), "explanation": ""}
_PIXELS, _MOST_CLAIMED_ROWS = 500, 4096
_SECONDS_FOR_A_PART = 3.0
_HEAD = Html(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    '<link rel="icon" href="data:,">'
)


def skeleton(path: str) -> str:
    def part(name: str, element: str = "div", **attributes: str) -> Html:
        return tag(element, id=name, **attributes)

    linked = Html('<link rel="stylesheet" href="page.css"><script src="page.js" defer></script>')
    head = tag("head", _HEAD, tag("title", f"{cut(path)} · pspec"), style_sheet("parts"), linked)
    stopped = tag("p", "pspec serve has stopped, so this page no longer follows the spec.", id="stopped", role="alert")
    header = tag("header", part("name", "h1"), part("verdict", "p", role="status"), stopped, part("actions"))
    side = tag(
        "aside", part("params"), tag("div.of-file", part("inputs"), part("weights")), **{"aria-label": "Controls"}
    )
    texts = tag("div.texts", part("table"), part("explanation"), part("about"))
    views = tag("div.views", part("regions"), part("network"), texts, part("rule"))
    main = tag("main", part("errors", role="alert"), part("outdated"), views)
    body = tag("body.pspec", header, side, main, part("notice", "p", role="alert"))
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n"


def verdict_parts(result: Result | None) -> Parts:
    if result is None:
        return CHECKING
    # The lines of a changed spec are not those of the file.
    details = tag("div.unsaved" if result.path == CHANGED_PATH else "div", explanation(result))
    summary = tag("span", headline(result), title=cut(result.summary))
    return {"verdict": joined([badge(result.status), " ", summary]), "explanation": details}


def failure_parts(result: Result) -> Parts:
    """For when there is no spec to draw: the errors stand above all else."""
    parts = verdict_parts(result)
    return parts | {"errors": parts["explanation"], "explanation": ""}


def spec_parts(session: Session, current: Definition | Result) -> Parts:
    """With no spec to show, the pictures stay as they last were."""
    written = session.written
    parts: Parts = {
        "name": joined([cut(written.name if written else session.source.path, 80)]),
        "actions": _actions(session, can_download=not isinstance(current, Result)),
        "notice": joined([cut(session.notice)]),
        "errors": "",
        "params": controls.param_controls(session),
        "outdated": _outdated(session) if written and isinstance(current, Result) else "",
    }
    if written and session.load_failure is None:
        parts |= {
            "inputs": controls.input_controls(session, written),
            "weights": controls.weight_controls(session, written),
            "rule": rule_panel(session),
            "about": joined([description_html(written), claims_html(written.claims)]),
        }
    if isinstance(current, Result):
        return parts | failure_parts(current)
    count = len(session.inputs)
    has_regions = count == 2 or (count > 2 and bool(session.units))
    if current.has_units and isinstance(guarded(current.path, None, current.runnable), Result):
        return parts | {"regions": "", "network": "", "table": ""}
    parts["regions"] = _attempt("regions", partial(_regions, session, current)) if has_regions else ""
    if not current.has_units:
        return parts | {"network": "", "table": _attempt("table", partial(_claimed_rows, current))}
    return parts | {
        "network": _attempt("picture", partial(_network, session, current)),
        "table": _attempt("table", partial(row_table, current.network, current.claims)),
    }


def _outdated(session: Session) -> Html:
    style = "p.outdated" if session.load_failure is None else "p.outdated.unloaded"
    return tag(style, "Below is the spec as it last loaded.")


def _actions(session: Session, can_download: bool) -> Html:
    file_name = f"{PurePath(session.source.path).stem}-changed.yaml"
    return joined(
        [
            tag("span.changed", "differs from the file" if session.is_changed else ""),
            controls.button("Reset", "reset"),
            tag("a", "Download", href="spec.yaml", download=file_name) if can_download else "",
        ]
    )


def _attempt(what: str, make: Callable[[], Html]) -> Html:
    """A part that fails, or takes too long, is left out with a note."""

    def placed() -> Html:
        try:
            return make()
        except Problem as problem:
            return tag("p.quiet", f"No {what}: {cut(problem.problem)}.")

    made = guarded("", _SECONDS_FOR_A_PART, placed)
    return tag("p.quiet", f"No {what}: {cut(made.summary)}.") if isinstance(made, Result) else made


def _framed(session: Session, name: str, figure: Html, style: str = "", tools: str = "") -> Html:
    is_enlarged = session.enlarged == name
    enlarge = controls.button(f"Enlarge {name}", "enlarge", name, pressed=is_enlarged)
    return tag(f"div.frame.{style}.{'enlarged' if is_enlarged else ''}", tag("div.tools", tools, enlarge), figure)


def _network(session: Session, definition: Definition) -> Html:
    inputs = session.inputs if controls.has_input_controls(definition) else None
    # A box would hide the weights that the sliders move. An argmax is clearer as a box.
    network = definition.network
    expand = bool(session.units) and not any(map(network.is_index, network.unit_signals))
    return _framed(session, "network", picture(scene_of(definition, "network", inputs, expand=expand)))


def _claimed_rows(definition: Definition) -> Html:
    total = count_rows(definition.network.inputs)
    if total is None or total > _MOST_CLAIMED_ROWS:
        return Html()
    inputs, outputs, chunks = tabulated(definition)
    return Html(table_html(inputs, outputs, list(chunks)))


def _mark_inputs(scene: Scene, point: Sequence[Number]) -> None:
    def mark(centre: Point, side: float = 12) -> list[Shape]:
        return [Shape([rounded(Box.around(*centre, side, side), 2)], INK, 1.1, None, (2.5, 2.0))]

    frame = scene.frames[0]
    if all(low <= value <= high for value, (low, high) in zip(point, (frame.across, frame.up), strict=True)):
        scene.add(*mark(frame.locate(*map(float, point)), 28))
    add_key(scene, [[Entry("the inputs as they are set", mark)]], MARGIN, scene.height - MARGIN + 2, scene.width)


def _regions(session: Session, definition: Definition) -> Html:
    fixed = {name: value for name, value in session.inputs.items() if name not in session.axes}
    scene = plane_scene(definition, fixed, session.axes, pixels=_PIXELS)
    if controls.has_input_controls(definition):
        _mark_inputs(scene, [session.inputs[name] for name in session.axes])
    axes = controls.axis_controls(list(session.inputs), session.axes)
    return _framed(session, "regions", picture(scene), "wide" if len(scene.frames) > 1 else "", axes)
