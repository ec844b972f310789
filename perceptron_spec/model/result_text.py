"""A result as the text that a person reads."""

from perceptron_spec.model.ports import format_row
from perceptron_spec.model.result import Result


def result_text(result: Result) -> str:
    place = result.location if result.status == "refuted" else None
    if place is None or place.path != result.path:
        lines = [f"{result.path}: {result.status}: {result.summary}"]
    else:
        lines = [f"{place}: {result.status}: {result.summary}"]
    for counterexample in result.counterexamples:
        lines.append(f"  {format_row(counterexample.inputs)}: {'; '.join(text for text, _ in counterexample.failures)}")
        width = max((len(text) for text, _ in counterexample.sums), default=0)
        lines += [f"    {text:{min(width, 72)}}    {at.path}:{at.line}" for text, at in counterexample.sums]
    for diagnostic in result.diagnostics:
        is_aside = diagnostic.severity in ("hint", "note")
        lines.append(f"  {diagnostic.severity}: {diagnostic.message}" if is_aside else str(diagnostic))
    return "\n".join(lines)
