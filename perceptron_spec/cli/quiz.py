"""Asking on a terminal for the inputs that were not given."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import click

from perceptron_spec.checking.reports import printable
from perceptron_spec.engines.inputs import Checker, from_ports
from perceptron_spec.model.definition import Definition, Label
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import BINARY, BIPOLAR, Port, PortValue, format_value
from perceptron_spec.numbers import normal_name, plain_text

Answer = str | list[str]


def parsed_value(text: str) -> Answer:
    """One value, or a list of them."""
    return [item.strip("[] ") for item in text.split(",")] if text.startswith("[") or "," in text else text


def ask_for_missing(definition: Definition, given: Mapping[str, Answer]) -> dict[str, Answer]:
    """The answers, by name. A wrong value among those given is a ValueError, raised before any question."""
    network = definition.network
    missing = list(_missing(definition, {normal_name(name) or name for name in given}))
    if missing:
        _check(network, {**{port.name: _any_value(port) for port in missing}, **given})
    answers = {}
    for number, port in enumerate(missing, 1):
        label = " ".join(definition.labels.get(port.name, Label()).text.split())
        count = f"({number}/{len(missing)}) " * (len(missing) > 1)
        question = printable(f"{count}{label or port.name} [{_choices(port)}]")
        answers[port.name] = _ask(replace(network, inputs=(port,)), question)
    return answers


def conclusions(definition: Definition, outputs: Mapping[str, PortValue]) -> Iterator[str]:
    """What the labels say of these outputs."""
    for port in definition.network.outputs:
        value = outputs[port.name]
        named = [(port.name, value)]
        if port.shape:
            elements = value if isinstance(value, list) else [value // 2**place % 2 for place in range(port.width)]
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
    """A bus is asked for whole, unless some element has a label or a value of its own."""
    for port in definition.network.inputs:
        if port.name in given or not port.width:
            continue
        if any(name in given or name in definition.labels for name in port.elements):
            yield from (Port.declared(name, (), port.domain) for name in port.elements if name not in given)
        else:
            yield port


def _any_value(port: Port) -> Answer:
    value = "0" if port.domain.is_real else format_value(port.domain.value(0))
    return [value] * port.width if port.shape and not port.is_word else value


def _choices(port: Port) -> str:
    if port.is_word:
        return f"0 to {2**port.width - 1}" if port.width <= 16 else f"a number of {port.width} bits"
    each = "y/n" if port.domain in (BINARY, BIPOLAR) else "a number" if port.domain.is_real else str(port.domain)
    return f"{port.width} values with commas between, each {each}" if port.shape else each


def _check(network: Network, answers: Mapping[str, Answer]) -> None:
    matrix, shape = from_ports(network, answers)
    if shape:
        raise ValueError("only a bus takes a list, which has one value for each element")
    Checker(network).rows(matrix)


def _ask(one_input: Network, question: str) -> Answer:
    (port,) = one_input.inputs
    while True:
        text = plain_text(click.prompt(question, "", show_default=False, prompt_suffix=" ", err=True)).strip()
        answer = parsed_value(text)
        if port.shape and not port.is_word and isinstance(answer, str):
            answer = answer.split()
        try:
            _check(one_input, {port.name: answer})
        except ValueError:
            wanted = _choices(port).replace("y/n", "y or n")
            click.echo(f"Please answer {wanted}{'' if wanted.endswith('...') else '.'}", err=True)
        else:
            return answer
