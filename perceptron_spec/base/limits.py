"""The sizes past which pspec refuses a spec, before it spends the time or the memory."""

from perceptron_spec.base.diagnostics import Problem

YAML_BYTES = 32 * 2**20
DATA_BYTES = 512 * 2**20
NESTING = 64
USE_DEPTH = 64
INPUTS = 100_000
NUMBER_BITS = 8192
VALUE_BITS = 65_536
"""Exact sums grow with every ReLU or identity layer, so they get more room than a written number."""
UNITS = 2_000_000
WEIGHTS = 50_000_000
LOOP_STEPS = 50_000_000
CLAIM_OPERATIONS = 2_000_000
ERRORS = 100
"""One run stops looking for more errors after this many."""
DEFAULT_TIMEOUT = 60
"""Seconds, for each spec."""
GRADING_TIMEOUT = 10
"""Seconds, for each file of a class. Running out only leaves a mark undecided."""
DEFAULT_EPOCHS = 1000
DEFAULT_RESTARTS = 5


class LimitExceeded(Problem):
    """Unlike other problems this one ends the load, since going on would only spend more."""


def too_large(what: str, limit: int, unit: str, remedy: str = "make it smaller") -> LimitExceeded:
    return LimitExceeded("limit", f"{what} is past the limit of {limit:,} {unit}", remedy)


def check_bits(bits: int, what: str = "this number") -> None:
    if bits > NUMBER_BITS:
        raise too_large(what, NUMBER_BITS, "bits in a number")
