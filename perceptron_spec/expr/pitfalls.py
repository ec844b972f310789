"""Expressions that parse, but almost surely do not mean what was intended."""

import re
from collections.abc import Container

from perceptron_spec.base.diagnostics import Problem, quoted
from perceptron_spec.base.numbers import UNSIGNED_NUMBER, plain_text
from perceptron_spec.expr import syntax as s

_NUMBER = rf"(?>{UNSIGNED_NUMBER})(?:/[0-9]+)?+"
_NO_COMMA = re.compile(rf"(?:^|[,\[(])\s*+[-+]?{_NUMBER}\s++[-+]?{_NUMBER}(?:$|[,\])]|\s++[-+]?[0-9.])")
_PRINTED_ARRAY = re.compile(r"(?:(?:np|numpy)\.\w+|array|tensor)\(")
_TIGHT_POWER = re.compile(r"(?<![\w.])2\^")


def _caret(text: str) -> Problem:
    return Problem("caret", f"'^' in {quoted(text)} is XOR, not a power", "write ** for a power, as in 2**n")


def check_number_text(text: str) -> None:
    """Slips in a weight, a bias or a param."""
    text = plain_text(text)
    if "^" in text:
        raise _caret(text)
    if _PRINTED_ARRAY.match(text):
        problem = f"{quoted(text)} is how Python prints an array or a numpy number"
        raise Problem("not-a-number", problem, "convert it with .tolist() before writing it")
    if _NO_COMMA.search(text):
        remedy = "separate numbers with commas, as in [0.7, -0.8]; to subtract, put a space on both sides of '-'"
        raise Problem("missing-comma", f"{quoted(text)} has no comma between its numbers", remedy)


def check_power(text: str, tree: object, constants: Container[str]) -> None:
    """Refuse `2^n`, but not `sum(a) % 2 ^ b`, where the 2 only happens to stand before the XOR."""
    if "^" not in plain_text(text):
        return
    if _TIGHT_POWER.search(plain_text(text)):
        raise _caret(text)
    for node in s.walk(tree):
        if isinstance(node, s.Chain) and node.rest[0][0] == "^":
            left = node.first
            for _, right in node.rest:
                by_constant = right != s.Literal(1) and all(name in constants for name in s.names_in(right))
                if left == s.Literal(2) or (_last_operand(left) == s.Literal(2) and by_constant):
                    raise _caret(text)
                left = right


def _last_operand(node: s.Syntax) -> s.Syntax:
    while isinstance(node, s.Chain):
        node = node.rest[-1][1]
    return node


def check_precedence(text: str, tree: s.Syntax) -> None:
    """Refuse `y == a or b`, which reads as `(y == a) or b` and so holds where it should not."""
    for node in s.walk(tree):
        joined = _joined(node)
        if any(map(_is_bare, joined)) and not all(map(_is_comparison, joined)):
            word = node.operator if isinstance(node, s.Logic) else "if"
            form = "a if c else b" if word == "if" else f"a {word} b"
            problem = f"in {quoted(text)}, '{word}' joins a comparison with something that is not one"
            remedy = (
                f"add parentheses: round the comparison, as in (y == a){form[1:]}, or round the rest: y == ({form})"
            )
            raise Problem("precedence", problem, remedy)


def _joined(node: object) -> tuple[s.Syntax, ...]:
    if isinstance(node, s.Conditional):
        return (*(value for _, value in node.branches), node.otherwise)
    return node.operands if isinstance(node, s.Logic) else ()


def _is_bare(node: s.Syntax) -> bool:
    if isinstance(node, s.Unary) and node.operator == "not":
        return _is_bare(node.operand)
    return isinstance(node, s.Comparison) or any(map(_is_bare, _joined(node)))


def _is_comparison(node: s.Syntax) -> bool:
    if isinstance(node, s.Group):
        return _is_comparison(node.inner)
    if isinstance(node, s.Unary) and node.operator == "not":
        return _is_comparison(node.operand)
    if isinstance(node, s.Call) and node.function in ("all", "any") and len(node.arguments) == 1:
        return isinstance(node.arguments[0], s.Generator) and _is_comparison(node.arguments[0].element)
    joined = _joined(node)
    return all(map(_is_comparison, joined)) if joined else isinstance(node, s.Comparison)
