"""A network with its claims as an SMT-LIB script, which is unsatisfiable just when they hold."""

from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.claims.goal import Goal
from perceptron_spec.expr import build
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.legal_names import ascii_name
from perceptron_spec.model.network import Network
from perceptron_spec.provers.smt.encoding import Encoding, signal_name
from perceptron_spec.verify.vacuity import require_claims


def smtlib_script(network: Network, claims: Claims, name: str) -> str:
    """An input on which an expression has no value also satisfies it."""
    goal = Goal(network, claims)
    require_claims(goal)
    if claims.min_accuracy < 1:
        problem = "min_accuracy counts rows, which a script that asks for one wrong row cannot do"
        raise Problem("bad-value", problem, "remove it, or export another format")
    encoding = Encoding(goal.network, [build.any_of([goal.wrong(), goal.is_undefined])])
    inputs = zip(network.input_signals, network.input_names, strict=True)
    lines = [
        f"; {ascii_name(name)}, exported by pspec. unsat: every claim holds. sat: the model is a counterexample.",
        *(f"; {signal_name(signal)} is the input {ascii(text)[1:-1]}" for signal, text in inputs),
        "(set-logic ALL)",
        *encoding.lines,
        f"(assert {encoding.truths[0]})",
        "(check-sat)",
    ]
    return "\n".join(lines) + "\n"
