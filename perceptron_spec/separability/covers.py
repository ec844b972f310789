"""Sums of products: making one short, and finding the one step unit that computes it, if there is one."""

from collections.abc import Iterator, Sequence

from perceptron_spec.circuit.patterns import variable_tables
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.separability.unate import separating_weights

_MOST_TABLE_INPUTS = 16
_ZEROS_AS_ONES = str.maketrans("01-", "100")

Cube = tuple[int, int]
"""The variables that must be 1 and those that must be 0, as masks."""


def parse_cube(text: str) -> Cube:
    bits = text[::-1]
    return int("0" + bits.replace("-", "0"), 2), int("0" + bits.translate(_ZEROS_AS_ONES), 2)


def _set_bits(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def product_gate(cube: Cube) -> LinearForm:
    ones, zeros = cube
    return LinearForm(
        {index: 1 if ones >> index & 1 else -1 for index in _set_bits(ones | zeros)}, 1 - ones.bit_count()
    )


def simplified(cubes: Sequence[Cube], width: int) -> LinearForm | list[Cube]:
    """One gate if one can compute the OR of the cubes; else those cubes, or fewer that do the same."""
    cubes = list(dict.fromkeys(cubes))
    if len(cubes) == 1:
        return product_gate(cubes[0])
    if _negated_variables(cubes) is None and width <= _MOST_TABLE_INPUTS:
        # Rows such as 01, 10 and 11 hide an OR. In prime cubes a variable takes both signs only if it must.
        table = _table(cubes, width)
        primes = irredundant(table, table, width)[0]
        if len(primes) < len(cubes) or _negated_variables(primes) is not None:
            cubes = primes
    negated = _negated_variables(cubes)
    alone = {cube for cube in cubes if (cube[0] | cube[1]).bit_count() <= 1}
    if not cubes or any(cube[::-1] in alone for cube in alone):  # Never true, or always: `x or not x`.
        return LinearForm({}, int(bool(cubes)))
    found = None if negated is None else separating_weights([list(_set_bits(ones | zeros)) for ones, zeros in cubes])
    if found is None or negated is None:
        return cubes
    weights, least = found
    signed = {index: -weight if negated >> index & 1 else weight for index, weight in sorted(weights.items())}
    return LinearForm(signed, 1 - least - sum(weight for weight in signed.values() if weight < 0))


def _negated_variables(cubes: Sequence[Cube]) -> int | None:
    """The variables that stand negated; None if one stands both ways."""
    plain = negated = 0
    for ones, zeros in cubes:
        plain |= ones
        negated |= zeros
    return None if plain & negated else negated


def _table(cubes: Sequence[Cube], width: int) -> int:
    """Bit `row` is the value on that row."""
    columns, every, table = variable_tables(width), (1 << (1 << width)) - 1, 0
    for ones, zeros in cubes:
        rows = every
        for index, column in enumerate(columns):
            if ones >> index & 1:
                rows &= column
            elif zeros >> index & 1:
                rows &= ~column
        table |= rows
    return table


def irredundant(least: int, most: int, width: int) -> tuple[list[Cube], int]:
    """Prime cubes that cover the table `least` and stay within `most` (Minato and Morreale), and their table."""
    if not least:
        return [], 0
    if most == (1 << (1 << width)) - 1:
        return [(0, 0)], most
    width -= 1
    half = variable = 1 << width
    lower = (1 << half) - 1
    least_off, least_on, most_off, most_on = least & lower, least >> half, most & lower, most >> half
    if_off, off = irredundant(least_off & ~most_on, most_off, width)
    if_on, on = irredundant(least_on & ~most_off, most_on, width)
    either, both = irredundant(least_off & ~off | least_on & ~on, most_off & most_on, width)
    cubes = [(ones, zeros | variable) for ones, zeros in if_off] + [(ones | variable, zeros) for ones, zeros in if_on]
    return cubes + either, off | both | (on | both) << half
