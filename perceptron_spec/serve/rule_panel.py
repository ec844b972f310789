"""The buttons of the perceptron rule, and its latest steps as the table that a student fills in."""

from perceptron_spec.base.diagnostics import listing
from perceptron_spec.base.numbers import format_number
from perceptron_spec.render.markup import Html, joined, tag
from perceptron_spec.render.notebook import steps_html
from perceptron_spec.serve.controls import button, typed
from perceptron_spec.serve.rule import RuleStepper
from perceptron_spec.serve.session import Session
from perceptron_spec.training.rule_table import RuleTable
from perceptron_spec.training.rule_trace import ending_text

_MOST_LINES = 40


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
    trace = _trace(run) if run and is_begun else tag("div")
    return joined([tag("h2", "Perceptron rule"), trace, status, buttons])


def _status(session: Session) -> str:
    run = session.run
    if run is None or not run.taken:
        return f"It trains {listing(session.learners)}, starting from the sliders."
    step, rule = run.taken[-1], run.rule
    if not run.is_over:
        outcome = "right, so nothing changes" if step.is_right else "wrong, so the weights move"
        return f"Epoch {step.epoch:,}, row {step.row + 1:,}: {outcome}."
    return f"{'A cycle' if rule.ending == 'cycle' else 'The end'}: {ending_text(rule)}."


def _trace(run: RuleStepper) -> Html:
    """The newest step stands first, so that it is always in sight."""
    rule_table = RuleTable(run.rule)
    steps = [line for step in reversed(run.taken[-_MOST_LINES:]) for line in rule_table.rows(step)]
    return steps_html(steps[:_MOST_LINES], rule_table.has_thresholds)
