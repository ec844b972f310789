"""An `expect` whose value does not fit its output."""

from collections.abc import Iterator

from perceptron_spec.base.diagnostics import counted, listing
from perceptron_spec.expr.claims import Check
from perceptron_spec.model.ports import BINARY
from perceptron_spec.verify.counterexample import overflows
from perceptron_spec.verify.repairs.repair import Refutation, Repair

_LONGEST_QUOTE = 40


def mask_repairs(refutation: Refutation) -> Iterator[Repair]:
    """Masking what overflows on the known rows, then everything that could overflow."""
    wide = [check for check in refutation.goal.checks if _may_overflow(check)]
    seen = [
        check
        for check in wide
        if check.port and any(overflows(check.port, replay.values(check.expected)) for replay in refutation.replays)
    ]
    if seen:
        yield _masked(refutation, seen)
        if len(wide) > len(seen):
            yield _masked(refutation, seen + [check for check in wide if check not in seen])


def _may_overflow(check: Check) -> bool:
    if check.port is None or check.port.domain != BINARY or len(check.expected) != 1:
        return False
    (term,) = check.expected
    return term.is_integer and (term.top.low < 0 or term.top.high.bit_length() > check.port.width)


def _masked(refutation: Refutation, checks: list[Check]) -> Repair:
    expect, outputs, changes = dict(refutation.claims.expect), [], []
    for port, source in ((check.port, check.source) for check in checks if check.port):
        modulus = f"2**{port.width}" if port.width > 1 else "2"
        expect[port.name] = source._replace(text=f"({source.text}) % {modulus}")
        text = " ".join(source.text.split())
        outputs.append(f"the {counted(port.width, 'bit')} of '{port.name}'")
        changes.append(f"'{port.name}: ({text if len(text) <= _LONGEST_QUOTE else '...'}) % {modulus}'")
    suspicion = f"'expect' is never truncated, and its value may not fit {listing(outputs)}"
    claims = refutation.claims._replace(expect=expect)
    return Repair("missing-mask", suspicion, listing(changes), checks[0].source.location, refutation.network, claims)
