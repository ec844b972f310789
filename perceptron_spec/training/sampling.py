"""Rows drawn from a domain that is too large to enumerate: at random, and near rows that were hard."""

from collections.abc import Sequence

import numpy as np

from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.exact import INT64_SAFE, Array, Scaled, integer_array, multiplied
from perceptron_spec.model.ports import Domain, Port, element_domains, spans

_MOST_CHANGES = 4


class Sampler:
    """Works on positions: each input's place in its own domain."""

    def __init__(self, ports: Sequence[Port], random: np.random.Generator) -> None:
        domains = element_domains(ports)
        self._words = [span for port, span in spans(ports) if port.is_word and port.width > 1]
        self._domains, self._random = domains, random
        # Positions are int64, so only the verifier finds rows in the far part of a vast domain.
        self._sizes = np.array([min(domain.size, INT64_SAFE) for domain in domains])
        self._columns: dict[Domain, list[int]] = {}
        for column, domain in enumerate(domains):
            self._columns.setdefault(domain, []).append(column)

    def anywhere(self, count: int) -> Scaled:
        """Half the rows are uniform. Each other leans to low or high values, so that rare corners are seen too."""
        leanings = np.exp(self._random.normal(0, 2, (count, 1)) * (np.arange(count) % 2)[:, None])
        shares = self._random.random((count, len(self._sizes))) ** leanings
        return self._rows(np.minimum((shares * self._sizes).astype(np.int64), self._sizes - 1))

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
            places = np.arange(word.shape[1])
            fills, copies, counts = random.random((3, count, 1)) < min(0.5, 1 / len(self._words) ** 0.5)
            is_low = places < random.integers(len(places) + 1, size=(count, 1))
            np.copyto(word, random.integers(2, size=(count, 1)), where=fills & is_low)
            other = positions[:, self._words[turn - 1]]
            if other.shape == word.shape:
                np.copyto(word, other, where=copies)
            # Adding or subtracting 1 flips a run of equal bits, and the bit after it.
            carries = np.cumprod(word == random.integers(2, size=(count, 1)), axis=1).sum(axis=1, keepdims=True)
            word ^= counts & (places <= carries)

    def _rows(self, positions: Array) -> Scaled:
        parts = []
        for domain, columns in self._columns.items():
            members, places = domain.members, positions[:, columns]
            if isinstance(members, range):
                parts.append(multiplied(places, members.step) + integer_array([members.start]))
            else:
                parts.append(integer_array(members)[places])
        order = np.argsort([column for columns in self._columns.values() for column in columns])
        return Rows(np.concatenate(parts, axis=1)[:, order]).scaled(self._domains)

    def _positions(self, rows: Scaled) -> Array:
        carried = integer_array(Rows.of(rows, self._domains).values)
        positions = np.empty(carried.shape, dtype=np.int64)
        for domain, columns in self._columns.items():
            members = domain.members
            if isinstance(members, range):
                places = (carried[:, columns] - integer_array([members.start])) // integer_array([members.step])
            else:
                places = np.searchsorted(integer_array(members), carried[:, columns])
            positions[:, columns] = np.minimum(places, INT64_SAFE - 1)
        return positions
