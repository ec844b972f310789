"""Asking on a terminal for the inputs that were not given."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace

import click

from perceptron_spec.base.diagnostics import listing, printable
from perceptron_spec.base.numbers import normal_name
from perceptron_spec.engines.inputs import one_row
from perceptron_spec.model.definition import Definition, Label
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import BINARY, BIPOLAR, REAL, Port, PortValue, format_value
from perceptron_spec.tables.values import ValueReader, domain_of


def ask_for_missing(definition: Definition, given: Mapping[str, str]) -> dict[str, str]:
    """The answers, by name. A wrong value among those given is a ValueError, raised before any question."""
    network = definition.network
    missing = list(_missing(definition, {normal_name(name) or name for name in given}))
    if missing:
        one_row(network, {**{port.name: _any_value(port) for port in missing}, **given})
    answers = {}
    for number, port in enumerate(missing, 1):
        label = " ".join(definition.labels.get(port.name, Label()).text.split())
        count = f"({number}/{len(missing)}) " if len(missing) > 1 else ""
        question = printable(f"{count}{label or port.name} [{_choices(port)}]")
        answers[port.name] = _ask(replace(network, inputs=(port,)), question)
    return answers


def conclusions(definition: Definition, outputs: Mapping[str, PortValue]) -> Iterator[str]:
    """What the labels say of these outputs."""
    for port in definition.network.outputs:
        value = outputs[port.name]
        named = [(port.name, value)]
        if port.shape:
            elements = value if isinstance(value, list) else [value // 2**bit % 2 for bit in range(port.width)]
            named += zip(port.elements, elements, strict=True)
        for name, each in named:
            text, words = definition.labels.get(name, Label())
            said = None if isinstance(each, list) else words.get(each)
            if text and not said:
                is_yes_or_no = port.domain in (BINARY, BIPOLAR) and name in port.elements
                said = ("yes" if each == 1 else "no") if is_yes_or_no else format_value(each)
            if said:
                yield printable(f"{text}{' ' if text.endswith(('?', '？', ':')) else ': '}{said}" if text else said)


def _missing(definition: Definition, given: set[str]) -> Iterator[Port]:
    """A bus is asked for whole, unless some element has a label, a domain or a value of its own."""
    for port in definition.network.inputs:
        if port.name in given or not port.width:
            continue
        if port.own_domains or any(name in given or name in definition.labels for name in port.elements):
            yield from (_element(port, name) for name in port.elements if name not in given)
        else:
            yield port


def _element(port: Port, name: str) -> Port:
    """One element as an input of its own."""
    names = tuple((name, *each) for each in ValueReader.of(port, name).names)
    return Port.declared(name, (), domain_of(port, name))._replace(value_names=names)


def _any_value(port: Port) -> str:
    value = format_value(port.domain.bounds.nearest(0) if port.domain.is_real else port.domain.value(0))
    return f"[{','.join([value] * port.width)}]" if port.shape else value


def _choices(port: Port) -> str:
    names = ValueReader.of(port, port.name).usable_names
    if port.is_word:
        each = f"0 to {2**port.width - 1}" if port.width <= 16 else f"a number of {port.width} bits"
    elif port.domain in (BINARY, BIPOLAR):
        each = "y/n" if not names else str(port.domain)
    else:
        each = "a number" if port.domain == REAL else str(port.domain)
    if names:
        each = f"{listing(names)}, or {each}"
    return f"{port.width} values with commas between, each {each}" if port.shape and not port.is_word else each


def _ask(one_input: Network, question: str) -> str:
    (port,) = one_input.inputs
    while True:
        # Not click.prompt, which in some versions writes the question's last space to standard output.
        click.echo(f"{question} ", nl=False, err=True)
        answer = sys.stdin.readline()
        if not answer:
            raise click.Abort
        try:
            one_row(one_input, {port.name: answer})
        except ValueError:
            wanted = printable(_choices(port)).replace("y/n", "y or n")
            click.echo(f"Please answer {wanted}{'' if wanted.endswith('...') else '.'}", err=True)
        else:
            return answer
