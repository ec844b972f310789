"""What a notebook shows for a spec, a network, a trace and a result: small, and made without matplotlib."""

from collections.abc import Iterator, Sequence
from itertools import islice

from perceptron_spec.base.diagnostics import SpecError, counted, listing
from perceptron_spec.engines.reference import Evaluation
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Port, format_row, row_text, spans
from perceptron_spec.model.result import Result
from perceptron_spec.render.markup import Html, joined, picture, row, style_sheet, table, tag
from perceptron_spec.render.network import network_scene
from perceptron_spec.render.node_labels import Showing
from perceptron_spec.render.row_table import port_cells
from perceptron_spec.render.text import shortened
from perceptron_spec.render.training import training_scene
from perceptron_spec.render.verdicts import badge, cut, explanation, headline
from perceptron_spec.tables.write import Chunk
from perceptron_spec.training.history import History, RuleStep
from perceptron_spec.training.rule_table import step_cells
from perceptron_spec.verify.sums import sum_text

_MOST_SUMS, _MOST_CLAIMS, _MOST_ROWS = 24, 12, 64


def definition_html(definition: Definition) -> str:
    try:
        scene = network_scene(definition.runnable(), definition.name, Showing(definition.labels))
        head = picture(scene)
    except SpecError as failure:
        network = definition.network
        ports = (listing(port.name for port in side) for side in (network.inputs, network.output_layout))
        text = f": {' → '.join(ports)}; {failure.diagnostics[0].problem}"
        head = tag("p", tag("b", cut(definition.name)), cut(text))
    return _cell(head, description_html(definition), claims_html(definition.claims))


def network_html(network: Network, name: str) -> str:
    return _cell(picture(network_scene(network, name, Showing())))


def trace_html(network: Network, evaluation: Evaluation) -> str:
    inputs, outputs = (
        row_text(ports, [evaluation.values[signal] for signal in signals])
        for ports, signals in ((network.inputs, network.input_signals), (network.outputs, network.output_signals))
    )
    scene = network_scene(network, f"{cut(inputs, 48)} → {cut(outputs, 48)}", Showing(evaluation=evaluation))
    latest = (signal for signal in reversed(network.unit_signals) if not network.is_inside_argmax(signal))
    last = list(islice(latest, _MOST_SUMS + 1))
    lines = [tag("div", tag("code", cut(sum_text(network, signal, evaluation)))) for signal in last[:_MOST_SUMS][::-1]]
    if len(last) > _MOST_SUMS:
        lines = [tag("details", tag("summary", f"The last {_MOST_SUMS} sums; print the trace for all"), *lines)]
    return _cell(picture(scene), *lines)


def result_html(result: Result) -> str:
    verdict = tag("p", badge(result.status), " ", tag("b", cut(result.name)), f": {headline(result)}")
    return _cell(verdict, explanation(result))


def table_html(inputs: Sequence[Port], outputs: Sequence[Port], chunks: Sequence[Chunk]) -> str:
    def cells(chunk: Chunk, index: int) -> Iterator[str]:
        yield from port_cells(inputs, chunk.inputs.row(index))
        for (port, span), cell in zip(spans(outputs), port_cells(outputs, chunk.outputs.row(index)), strict=True):
            is_free = chunk.free is not None and chunk.free[index, span].any()
            yield "any" if is_free else cell if port.name.endswith(".sum") else tag("b", cell)

    rows = (row(cells(chunk, index)) for chunk in chunks for index in range(len(chunk.inputs.numerators)))
    headings = [shortened(port.name) for port in (*inputs, *outputs)]
    return _cell(_first_rows(headings, rows, sum(len(chunk.inputs.numerators) for chunk in chunks)))


def history_html(history: History) -> str:
    steps = steps_html(history.steps, history.has_thresholds) if history.steps else ""
    return _cell(picture(training_scene(history)), steps)


def steps_html(steps: Sequence[RuleStep], has_thresholds: bool) -> Html:
    header, cells = step_cells(steps, has_thresholds)
    rows = (
        row((cell.replace("-", "−") for cell in line if cell != "|"), "wrong" if step.error else "")
        for step, line in zip(steps, cells, strict=True)
    )
    return _first_rows([shortened(cell) for cell in header if cell != "|"], rows, len(steps))


def _first_rows(headings: Sequence[str], rows: Iterator[Html], count: int) -> Html:
    note = tag("p.quiet", f"The first {_MOST_ROWS} of {count:,} rows.") if count > _MOST_ROWS else ""
    return joined([table(headings, islice(rows, _MOST_ROWS), "numbers"), note])


def description_html(definition: Definition) -> Html:
    """Text between backticks is set as code."""
    pieces = cut(definition.description, 2000).split("`")
    if not len(pieces) % 2:
        pieces = ["`".join(pieces)]
    text = joined(tag("code", piece) if index % 2 else piece for index, piece in enumerate(pieces))
    return tag("p", text) if text else Html()


def claims_html(claims: Claims) -> Html:
    lines = list(_claims(claims))
    shown = [tag("div", tag("span.quiet", f"{key}: "), tag("code", cut(text))) for key, text in lines[:_MOST_CLAIMS]]
    return joined([*shown, tag("div.quiet", f"and {len(lines) - len(shown):,} more") if lines[_MOST_CLAIMS:] else ""])


def _claims(claims: Claims) -> Iterator[tuple[str, str]]:
    if claims.params:
        yield "params", format_row(dict(claims.params))
    if claims.table is not None:
        yield "truth_table", counted(claims.table.row_count, "row")
    if claims.robust:
        yield "robust", f"within {claims.robust}"
    yield from (("let", f"{name} = {expression.text}") for name, expression in claims.lets.items())
    if claims.assume:
        yield "assume", claims.assume.text
    yield from (("expect", f"{name} = {expression.text}") for name, expression in claims.expect.items())
    if claims.equal_to:
        yield "equals", f"a network of {counted(claims.equal_to.units.size, 'unit')}"
    yield from (("property", expression.text) for expression in claims.properties)
    yield from (("budget", str(budget)) for budget in claims.budgets)


def _cell(*parts: str) -> str:
    # The second class keeps MathJax from reading a user's dollar signs as mathematics.
    return str(tag("div.pspec.tex2jax_ignore.mathjax_ignore", style_sheet("parts"), *parts))
