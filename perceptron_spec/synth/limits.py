"""The limits that a synthesized network must keep."""

import math
from typing import NamedTuple

from perceptron_spec.base.numbers import Number, parse_number
from perceptron_spec.model.budget import Measure
from perceptron_spec.model.claims import Claims


class Limits(NamedTuple):
    """Also what a network or a gate needs. The fields are named as the keys of `budget`."""

    fan_in: float = math.inf
    weight: float = math.inf
    depth: float = math.inf

    @classmethod
    def of(cls, claims: Claims) -> "Limits":
        """Weights are found as integers. Under a limit below 1, a unit is scaled down as it is written."""
        given = claims.most("fan_in"), claims.most("weight"), claims.most("depth")
        fan_in, weight, depth = (math.inf if most is None else max(math.floor(most), most > 0) for most in given)
        return cls(fan_in, weight, depth)

    def allow(self, needed: "Limits") -> bool:
        return needed.fan_in <= self.fan_in and needed.weight <= self.weight and needed.depth <= self.depth


def given_limits(fan_in: object = None, weight: object = None, depth: object = None) -> dict[Measure, Number]:
    """The keys of a budget, from numbers or their text. None is no limit."""
    given: dict[Measure, object] = {"fan_in": fan_in, "weight": weight, "depth": depth}
    return {key: limit_of(key, value) for key, value in given.items() if value is not None}


def limit_of(key: Measure, value: object) -> Number:
    most = parse_number(str(value))
    if most is None or most <= 0 or (key != "weight" and most.denominator != 1):
        kind = "number" if key == "weight" else "whole number"
        raise ValueError(f"the limit on {key.replace('_', '-')} is {value!r}, but it must be a {kind} above 0")
    return most
