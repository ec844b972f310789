"""The limits that a synthesized network must keep."""

import math
from typing import NamedTuple

from perceptron_spec.model.claims import Claims


class Limits(NamedTuple):
    """Also what a network or a gate needs. The fields are named as the keys of `budget`."""

    fan_in: float = math.inf
    weight: float = math.inf
    depth: float = math.inf

    @classmethod
    def of(cls, claims: Claims) -> "Limits":
        given = claims.most("fan_in"), claims.most("weight"), claims.most("depth")
        return cls(*(math.inf if most is None else math.floor(most) for most in given))

    def allow(self, needed: "Limits") -> bool:
        return needed.fan_in <= self.fan_in and needed.weight <= self.weight and needed.depth <= self.depth
