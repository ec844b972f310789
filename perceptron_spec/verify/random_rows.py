"""Random rows of finite domains, for settling questions before anything is proved."""

from collections.abc import Sequence

import numpy as np

from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.exact import INT64_SAFE, Array, integer_array
from perceptron_spec.model.ports import Domain

_LEANS = (0.5, 0.5, 0.5, 0.5, 0.2, 0.8, 0.05, 0.95)


def random_rows(domains: Sequence[Domain], count: int, chance: np.random.Generator) -> Rows:
    """The least row, the greatest, then random ones. Half lean low or high, which wakes wide gates."""
    leans = np.resize(_LEANS, count)[:, None]
    leans[:2, 0] = (0, 1)[:count]
    is_high = chance.random((count, len(domains))) < leans
    lows, highs = (integer_array([domain.members[end] for domain in domains]) for end in (0, -1))
    values = np.where(is_high, highs, lows)
    inner = np.flatnonzero((leans[:, 0] == 0.5) | ((chance.random(count) < 0.5) & (np.arange(count) > 1)))
    for place, domain in enumerate(domains):
        if domain.size > 2:
            values[inner, place] = _members(domain, len(inner), chance)
    return Rows(values)


def _members(domain: Domain, count: int, chance: np.random.Generator) -> Array:
    members, size = domain.members, domain.size
    if size >= INT64_SAFE or not isinstance(members, range):
        draws = (int.from_bytes(chance.bytes(size.bit_length() // 8 + 4)) for _ in range(count))
        return integer_array([members[draw % size] for draw in draws])
    dtype = integer_array([members[0], members[-1]]).dtype
    values: Array = chance.integers(size, size=count).astype(dtype) * members.step + members[0]
    return values
