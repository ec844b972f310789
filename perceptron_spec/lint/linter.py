"""Every check on one spec, and on the specs that it uses."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from perceptron_spec.base.deadline import OutOfTime, no_time_limit, seconds_left, time_limit
from perceptron_spec.base.diagnostics import Diagnostic, Problem, SpecError, counted, listing
from perceptron_spec.lint.context import LintContext, is_library
from perceptron_spec.lint.findings import UNFINISHED, Finding, grouped
from perceptron_spec.lint.first_witness import FirstWitnessRule
from perceptron_spec.lint.rule import LintRule
from perceptron_spec.lint.rule_runner import OUT_OF_TIME, RuleRunner
from perceptron_spec.lint.rules.collapsible_layers import collapsible_layers
from perceptron_spec.lint.rules.constant_units import ConstantUnits
from perceptron_spec.lint.rules.duplicate_units import DuplicateUnits
from perceptron_spec.lint.rules.duplicate_uses import duplicate_uses
from perceptron_spec.lint.rules.float_flips import FloatFlips
from perceptron_spec.lint.rules.idle_inputs import IdleInputs
from perceptron_spec.lint.rules.idle_weights import IdleWeights
from perceptron_spec.lint.rules.ties import Ties
from perceptron_spec.lint.rules.unread_units import unread_units
from perceptron_spec.lint.simulation import Simulation
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.network import Network

DEFAULT_TIMEOUT = 30.0


def lint(definition: Definition, timeout: float | None = DEFAULT_TIMEOUT) -> list[Diagnostic]:
    """Warnings in the order of the file, then what could not be settled. Raises SpecError if there is no network."""
    network, report = definition.runnable(), _Report()
    with time_limit(timeout):
        try:
            report.check(LintContext(network, definition.claims), is_used=False)
            for used in _used_specs(network):
                report.check(_used_context(definition, used), is_used=True)
        except OutOfTime:
            reason, remedy = OUT_OF_TIME
            problem = f"{reason} before every check had run"
            report.caveats.append(Diagnostic(UNFINISHED, problem, remedy, network.origin, "warning"))
        except Problem as problem:
            raise problem.at(network.origin) from None
    return grouped(report.findings, definition.path) + list(dict.fromkeys(report.caveats))


def _used_specs(network: Network) -> Iterator[Network]:
    """Each is looked at once and on its own: a unit that one use leaves idle is no fault of the used file."""
    queue, seen = [network], {network}
    for each in queue:
        for part in each.names.parts:
            if part.used and part.used not in seen and not is_library(part.used):
                seen.add(part.used)
                queue.append(part.used)
                yield part.used


def _used_context(definition: Definition, used: Network) -> LintContext:
    """Its properties count as reading units. If they are invalid, that is no fault of the spec that uses it."""
    if load_alone := definition.used_with_properties.get(used):
        with suppress(SpecError):
            alone = load_alone()
            return LintContext(alone.network, alone.claims)
    return LintContext(used, Claims(used.origin))


class _Report:
    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.caveats: list[Diagnostic] = []

    def check(self, context: LintContext, is_used: bool) -> None:
        for wiring_rule in unread_units, collapsible_layers, duplicate_uses:
            self.findings += wiring_rule(context)
        simulation = Simulation(context)
        # Ties and rounding depend on what a used spec is fed, so they are looked for in the whole network only.
        threshold_rules: list[FirstWitnessRule] = []
        if not is_used:
            flips = (FloatFlips(context, simulation, dtype) for dtype in (np.float32, np.float64))
            threshold_rules = [Ties(context, simulation), *flips]
        kinds = ConstantUnits, IdleInputs, IdleWeights, DuplicateUnits
        rules: list[LintRule[Any]] = [*(kind(context, simulation) for kind in kinds), *threshold_rules]
        runner = RuleRunner(context, simulation, rules)
        try:
            runner.simulate()
            if runner.saw_every_row:
                for each in threshold_rules:
                    each.clear_all()
            for index, rule in enumerate(rules):
                is_last = not any(later.pending() for later in rules[index + 1 :])
                with suppress(OutOfTime), time_limit(None if is_last else seconds_left() / 2):
                    runner.prove(rule)
        finally:
            with no_time_limit():
                self.findings += (finding for rule in rules for finding in rule.findings())
        with no_time_limit():
            self.caveats += filter(None, (_unfinished(rule, runner) for rule in rules))
        if listed_only := sorted({signal for rule in threshold_rules for signal in rule.listed_only()}):
            names = listing((f"'{context.network.name(signal)}'" for signal in listed_only), 4)
            rows = f"only on the table's {counted(runner.listed_rows, 'row')}" if runner.listed_rows else "on no row"
            problem = f"a real sum can land on any threshold, so ties and rounding in {names} were checked {rows}"
            remedy = "list the rows that matter in a truth_table"
            self.caveats.append(Diagnostic("listed-rows-only", problem, remedy, context.network.origin, "note"))


def _unfinished(rule: LintRule[Any], runner: RuleRunner) -> Diagnostic | None:
    signals = list(dict.fromkeys(map(rule.signal, rule.pending())))
    if not signals:
        return None
    network, (reason, remedy) = rule.network, runner.obstacles.get(rule, OUT_OF_TIME)
    names = listing((f"'{network.name(signal)}'" for signal in signals), 4)
    location = network.origin if signals[0] < network.first_unit else rule.context.location(signals[0])
    return Diagnostic(UNFINISHED, f"it is not known {rule.topic}: {names} ({reason})", remedy, location, "warning")
