"""Random rows, and rows near others. They can refute a claim or guide a search, and never prove anything."""

import math
from collections.abc import Sequence

import numpy as np

from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.exact import INT64_SAFE, Array, Scaled, integer_array, multiplied
from perceptron_spec.model.ports import Domain, Port, element_domains, spans

_LEANS = (0.5, 0.5, 0.5, 0.5, 0.2, 0.8, 0.05, 0.95)
_REAL_UNIT = 16
_REAL_SIZES = (1, 4, 4, 100, 10**4, 10**9, 10**15)
_MOST_CHANGES = 4


# The generator's type is quoted, since importing numpy.random would add a twentieth to a small verify.
def random_rows(
    domains: Sequence[Domain], count: int, random: "np.random.Generator", real_sizes: Sequence[int] = _REAL_SIZES
) -> Rows:
    """The least row, the greatest, then random ones. Half lean low or high, which wakes wide gates.

    In each row, the real inputs with no bounds are about as large as one of `real_sizes`.
    """
    leans = np.resize(_LEANS, count)[:, None]
    leans[:2, 0] = (0, 1)[:count]
    is_high = random.random((count, len(domains))) < leans
    lows, highs = (integer_array([0 if each.is_real else each.members[end] for each in domains]) for end in (0, -1))
    values = np.where(is_high, highs, lows)
    inner = np.flatnonzero((leans[:, 0] == 0.5) | ((random.random(count) < 0.5) & (np.arange(count) > 1)))
    for column, domain in enumerate(domains):
        if not domain.is_real and domain.size > 2:
            values[inner, column] = _members(domain, len(inner), random)
    is_real = [domain.is_real for domain in domains]
    if not any(is_real):
        return Rows(values)
    bounds = {column: domain.bounds for column, domain in enumerate(domains) if domain.is_real}
    unit = _REAL_UNIT * math.lcm(*{end.denominator for ends in bounds.values() for end in ends if end is not None})
    values = values.astype(object) * unit
    sizes = _REAL_UNIT * np.resize(real_sizes, count)[:, None]
    drawn = (random.standard_normal((count, len(bounds))) * sizes).astype(np.int64)
    drawn[:1] = 0
    values[:, is_real] = drawn.astype(object) * (unit // _REAL_UNIT)
    for column, (low, high) in bounds.items():
        if low is not None and high is not None:
            steps = np.where(is_high[:, column], _REAL_UNIT, 0)
            steps[inner] = random.integers(_REAL_UNIT + 1, size=len(inner))
            values[:, column] = int(low * unit) + steps.astype(object) * int((high - low) * unit // _REAL_UNIT)
    return Rows(integer_array(values), unit)


def _members(domain: Domain, count: int, random: "np.random.Generator") -> Array:
    members, size = domain.members, domain.size
    if size >= INT64_SAFE or not isinstance(members, range):
        draws = (int.from_bytes(random.bytes(size.bit_length() // 8 + 4)) for _ in range(count))
        return integer_array([members[draw % size] for draw in draws])
    dtype = integer_array([members[0], members[-1]]).dtype
    values: Array = random.integers(size, size=count).astype(dtype) * members.step + members[0]
    return values


class Neighbours:
    """Draws rows near given ones. It works on positions: each input's index in its own finite domain."""

    def __init__(self, ports: Sequence[Port], random: "np.random.Generator") -> None:
        domains = element_domains(ports)
        self._words = [span for port, span in spans(ports) if port.is_word and port.width > 1]
        self._domains, self._random = domains, random
        # Positions are int64, so only the verifier finds rows in the far part of a vast domain.
        self._sizes = np.array([min(domain.size, INT64_SAFE) for domain in domains])
        self._columns: dict[Domain, list[int]] = {}
        for column, domain in enumerate(domains):
            self._columns.setdefault(domain, []).append(column)

    def near(self, rows: Scaled, count: int) -> Scaled:
        """Rows that differ from one of these in a few inputs, or by a little arithmetic on a bus."""
        random, every = self._random, np.arange(count)
        positions = self._positions(rows)[random.integers(len(rows.numerators), size=count)]
        changes = random.integers(1, _MOST_CHANGES + 1, size=count)
        if self._words:
            self._change_words(positions[: count // 2])
            changes[: count // 2] //= _MOST_CHANGES
        for change in range(_MOST_CHANGES):
            columns = random.integers(len(self._sizes), size=count)
            sizes = self._sizes[columns]
            steps = (sizes ** random.random(count)).astype(np.int64) * random.choice([-1, 1], size=count)
            positions[every, columns] = (positions[every, columns] + steps * (change < changes)) % sizes
        return self._rows(positions)

    def _change_words(self, positions: Array) -> None:
        """Arithmetic goes wrong where numbers are nearly equal and carries are long, which bit flips seldom reach."""
        random, count = self._random, len(positions)
        for turn in random.permutation(len(self._words)).tolist():
            word = positions[:, self._words[turn]]
            indices = np.arange(word.shape[1])
            fills, copies, counts = random.random((3, count, 1)) < min(0.5, 1 / len(self._words) ** 0.5)
            is_low = indices < random.integers(len(indices) + 1, size=(count, 1))
            np.copyto(word, random.integers(2, size=(count, 1)), where=fills & is_low)
            other = positions[:, self._words[turn - 1]]
            if other.shape == word.shape:
                np.copyto(word, other, where=copies)
            # Adding or subtracting 1 flips a run of equal bits, and the bit after it.
            carries = np.cumprod(word == random.integers(2, size=(count, 1)), axis=1).sum(axis=1, keepdims=True)
            word ^= counts & (indices <= carries)

    def _rows(self, positions: Array) -> Scaled:
        parts = []
        for domain, columns in self._columns.items():
            members, indices = domain.members, positions[:, columns]
            if isinstance(members, range):
                parts.append(multiplied(indices, members.step) + integer_array([members.start]))
            else:
                parts.append(integer_array(members)[indices])
        order = np.argsort([column for columns in self._columns.values() for column in columns])
        return Rows(np.concatenate(parts, axis=1)[:, order]).scaled(self._domains)

    def _positions(self, rows: Scaled) -> Array:
        carried = integer_array(Rows.of(rows, self._domains).values)
        positions = np.empty(carried.shape, dtype=np.int64)
        for domain, columns in self._columns.items():
            members = domain.members
            if isinstance(members, range):
                indices = (carried[:, columns] - integer_array([members.start])) // integer_array([members.step])
            else:
                indices = np.searchsorted(integer_array(members), carried[:, columns])
            positions[:, columns] = np.minimum(indices, INT64_SAFE - 1)
        return positions
