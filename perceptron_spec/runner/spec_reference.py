"""A spec as the reference. It stands for its claims, or for its network if it makes none about its outputs."""

from collections.abc import Mapping

from perceptron_spec.base.diagnostics import SpecError
from perceptron_spec.claims.free_units import stand_in
from perceptron_spec.claims.goal import Goal
from perceptron_spec.model.claims import Claims, Expression, OutputDomain
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.formula import signals_read
from perceptron_spec.model.ports import BINARY, BIPOLAR, Domain, spans
from perceptron_spec.model.table import GIVEN
from perceptron_spec.runner.options import CheckOptions
from perceptron_spec.runner.port_matching import Interface
from perceptron_spec.runner.reference import Reference
from perceptron_spec.runner.submitted_files import used_specs
from perceptron_spec.verify import vacuity


def spec_reference(definition: Definition, options: CheckOptions) -> Reference:
    network = definition.network
    claims = options.applied_to(definition.claims)._replace(ports_only=True)
    if not claims.about_outputs and definition.has_units:
        claims = claims._replace(equal_to=definition.runnable(), location=definition.key_location("outputs"))
    else:
        claims = claims._replace(output_domains={**_implied_domains(definition, claims), **claims.output_domains})
    if by_position := options.match == "position":
        # Only its name says that such an output is that input, and here names do not count.
        inputs = {port.name for port in network.inputs}.union(network.input_names)
        names = [port.name for port in network.output_layout if port.name in inputs]
        passed_on = {name: Expression(name, definition.key_location("outputs")) for name in names}
        claims = claims._replace(expect={**passed_on, **claims.expect}) if claims.equal_to is None else claims
    try:
        goal = Goal(stand_in(network.inputs, network.output_layout, network.origin), claims)
    except SpecError as failure:
        reason = "a reference's claims can name only inputs and outputs, since each submission has its own units"
        raise SpecError(found._replace(remedy=reason) for found in failure.diagnostics) from None
    if all(signal < goal.network.first_unit for signal in signals_read([goal.is_undefined])):
        vacuity.require_defined(goal, options.method)
    vacuity.require_meaningful(goal, options.method)
    claims = claims._replace(output_domains={**_word_domains(goal), **claims.output_domains})
    interface = Interface(network.inputs, network.output_layout, by_position, by_position)
    answer_files = (definition.path, *sorted(set(definition.files) - used_specs(definition)))
    return Reference(definition.path, interface, claims._replace(is_vetted=True), definition.files, answer_files)


def _word_domains(goal: Goal) -> Mapping[str, OutputDomain]:
    """A bus that must equal one number is made of bits, whatever activation a submission gives it."""
    return {
        name: OutputDomain(BINARY, check.source.location)
        for check in goal.expectations
        if check.port and len(check.expected) != check.port.width
        for name in check.port.elements
    }


def _implied_domains(definition: Definition, claims: Claims) -> Mapping[str, OutputDomain]:
    """Of the outputs that `expect` does not already fix."""
    network, implied = definition.network, {}
    for port, span in spans(network.output_layout):
        for output, name in enumerate(port.elements, span.start):
            if port.name not in claims.expect and name not in claims.expect:
                domain = _unit_domain(definition, output) if definition.has_units else _column_domain(claims, output)
                if domain:
                    implied[name] = OutputDomain(domain, definition.key_location("outputs"))
    return implied


def _unit_domain(definition: Definition, output: int) -> Domain | None:
    network = definition.network
    signal = network.output_signals[output]
    is_discrete = signal < network.first_unit or network.is_discrete(signal)
    # A constant 0 or 1 is a bit that this design happens never to change.
    return (BINARY if signal < network.input_signals.start else network.domain(signal)) if is_discrete else None


def _column_domain(claims: Claims, output: int) -> Domain | None:
    """A tolerance that would let one value pass for both values of a column of bits is meant for another column."""
    table = claims.table
    if table is None or not table.has_column[output]:
        return None
    cells = table.outputs._replace(numerators=table.outputs.numerators[table.says[:, output] == GIVEN, output])
    for domain in (BINARY, BIPOLAR):
        if 2 * claims.tolerance >= domain.value(1) - domain.value(0) and domain.holds_each(cells).all():
            return domain
    return None
