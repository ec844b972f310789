"""A spec that is used twice on the same signals."""

from collections.abc import Iterator

from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.findings import Finding
from perceptron_spec.model.network import Part


def duplicate_uses(context: LintContext) -> Iterator[Finding]:
    firsts: dict[object, Part] = {}
    for part in context.network.names.parts:
        if part.used and part.used.units.size:
            sources = tuple(context.network.part_signals(part)[: part.used.first_unit])
            first = firsts.setdefault((part.used, sources), part)
            if first is not part:
                problem = f"'{part.name}' uses the same spec on the same signals as '{first.name}'"
                problem += f" (line {first.location.line})"
                remedy = f"check its connections, or read '{first.name}' in its place"
                yield Finding("duplicate-unit", part.location, part.name, problem, remedy)
