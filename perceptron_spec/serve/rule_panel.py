"""The buttons of the perceptron rule, and its latest steps as the table that a student fills in."""

from collections.abc import Iterable, Iterator

from perceptron_spec.base.diagnostics import listing
from perceptron_spec.base.numbers import Number, format_number
from perceptron_spec.render.markup import Html, joined, row, table, tag
from perceptron_spec.render.text import number_text, shortened
from perceptron_spec.serve.controls import button, typed
from perceptron_spec.serve.rule import RuleRun
from perceptron_spec.serve.session import Session
from perceptron_spec.training.perceptron_rule import Step

_MOST_STEPS = 40


def rule_panel(session: Session) -> Html:
    if not session.units:
        return Html()
    if session.why_no_rule:
        return tag("p.quiet", f"The perceptron rule cannot run here: {session.why_no_rule}.")
    run = session.run
    is_over, is_begun = bool(run and run.is_over), bool(run and run.taken)
    buttons = tag(
        "div.bar",
        button("Step", "rule", "step", disabled=is_over),
        button("Epoch", "rule", "epoch", disabled=is_over),
        button("Back", "rule", "back", disabled=not is_begun),
        button("Zero", "rule", "zero"),
        tag("label", "rate ", typed("rate", "rate", "", format_number(session.rate))),
    )
    status = tag("p", _status(session), role="status")
    # The panel grows upward, so the buttons stay under the pointer. The empty trace keeps their place in the markup.
    trace = _trace(session, run) if run and is_begun else tag("div")
    return joined([tag("h2", "Perceptron rule"), trace, status, buttons])


def _status(session: Session) -> str:
    run = session.run
    if run is None or not run.taken:
        return f"It trains {listing(session.learners)}, starting from the sliders."
    step, rule = run.taken[-1], run.rule
    if not run.is_over:
        outcome = "right, so nothing changes" if step.is_right else "wrong, so the weights move"
        return f"Epoch {step.epoch:,}, row {step.row + 1:,}: {outcome}."
    if rule.ending == "converged":
        return f"Epoch {step.epoch:,} had no mistake, so the rule stops."
    if rule.ending == "cycle":
        earlier = f"after epoch {rule.repeats:,}" if rule.repeats else "at the start"
        return f"A cycle: the weights are as they were {earlier}, so the rule would never end."
    return f"After epoch {step.epoch:,} some rows are still wrong, and the rule is stopped."


def _trace(session: Session, run: RuleRun) -> Html:
    """The newest step stands first, so that it is always in sight."""
    network, rule = run.network, run.rule
    units = {signal: session.units[network.name(signal)] for signal in rule.signals}
    has_threshold = any(unit.bias_key == "threshold" for unit in units.values())
    headings = [
        "epoch",
        shortened(listing(map(network.name, rule.sources), 4)),
        "sum − threshold" if has_threshold else "sum",
        "output",
        "target",
        *(f"{shortened(network.name(signal))}: w; {unit.bias_key}" for signal, unit in units.items()),
    ]

    def cells(step: Step) -> Iterator[str]:
        yield f"{step.epoch:,}"
        yield from map(_listed, (rule.points.row(step.row), step.sums))
        yield ("" if step.is_right else "✗ ") + _listed(step.outputs)
        yield _listed(step.targets)
        for signal, unit in units.items():
            numbers = unit.numbers_of(step.units[signal], network)
            yield f"{_listed(numbers[:-1])}; {number_text(numbers[-1])}"

    latest = reversed(run.taken[-_MOST_STEPS:])
    return table(headings, (row(cells(step), "" if step.is_right else "wrong") for step in latest), "values")


def _listed(numbers: Iterable[Number | None]) -> str:
    return ", ".join("any" if number is None else number_text(number) for number in numbers)
