"""How far a sum of products in floats can be from the true one."""

import math

import numpy as np


def rounding_share(terms: int, dtype: type[np.floating] = np.float64) -> float:
    """A bound on the error, as a share of the sum of the terms' magnitudes, in any order of addition.

    It allows for rounding each factor as well, but not for underflow.
    """
    roundings = (terms + 4) * float(np.finfo(dtype).eps) / 2
    return roundings / (1 - roundings) if roundings < 0.25 else math.inf
