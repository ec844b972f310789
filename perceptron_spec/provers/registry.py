"""Every prover, in the order in which they get their turns. Each is imported only when a search reaches it."""

from collections.abc import Iterator
from importlib import import_module

from perceptron_spec.provers.prover import Method, Prover, Query

# The module, the class, and the values of --method besides `auto` that allow it.
PROVERS: list[tuple[str, str, tuple[Method, ...]]] = [
    ("enumeration.layered", "LayeredEnumeration", ("enumerate",)),
    ("enumeration.bit_parallel", "BitParallelEnumeration", ("enumerate",)),
    ("enumeration.allowed_rows", "AllowedRows", ("enumerate",)),
    ("hashing", "StructuralHashing", ("sat",)),
    ("simulation", "RandomSimulation", ("enumerate", "sat")),
    ("slopes", "Slopes", ()),
    ("bounds.local_search", "LocalSearch", ()),
    ("bounds.input_splitting", "InputSplitting", ()),
    ("bounds.unit_splitting", "UnitSplitting", ()),
    ("sampling", "Sampling", ("enumerate", "sat")),
    ("intervals", "IntervalArithmetic", ()),
    ("smt.prover", "Smt", ()),
    ("algebra.prover", "Algebra", ()),
    ("sat.prover", "Sat", ("sat",)),
    ("bdd.prover", "DecisionDiagrams", ()),
]


def provers_for(query: Query, method: Method) -> Iterator[Prover]:
    for module, name, methods in PROVERS:
        if method == "auto" or method in methods:
            yield getattr(import_module(f"{__package__}.{module}"), name)(query)
