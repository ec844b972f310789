"""Wide covers written in pieces, and joined again. yosys reads no `.names` of more than 12 inputs."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from perceptron_spec.interop.blif.reader import Cover

_MOST_INPUTS = 12
_PIECE = re.compile(r".*\$piece[0-9]+")
"""No name in a spec has a dollar sign."""

_Term = list[tuple[str, str]]
"""The nets that a cube tests, each with the value that it wants."""


def split(cover: Cover) -> list[Cover]:
    """Covers that are narrow enough: ANDs for parts of cubes, ORs for groups of cubes, and last the cover's own net."""
    if len(cover.sources) <= _MOST_INPUTS:
        return [cover]
    pieces: list[Cover] = []

    def piece(terms: Sequence[_Term]) -> _Term:
        pieces.append(_cover(f"{cover.net}$piece{len(pieces)}", terms, cover.line, "1"))
        return [(pieces[-1].net, "1")]

    terms = _terms(cover)
    for term in terms:
        while len(term) > _MOST_INPUTS:
            term[:] = term[_MOST_INPUTS:] + piece([term[:_MOST_INPUTS]])
    while len(_nets(terms)) > _MOST_INPUTS:
        groups: list[list[_Term]] = [[]]
        nets: set[str] = set()
        for term in terms:
            nets.update(_nets([term]))
            if len(nets) > _MOST_INPUTS:
                groups.append([])
                nets = set(_nets([term]))
            groups[-1].append(term)
        terms = list(map(piece, groups))
    return [*pieces, _cover(cover.net, terms, cover.line, cover.value)]


def joined(covers: Sequence[Cover], outputs: Iterable[str]) -> Sequence[Cover]:
    """The covers, with each piece put back in the one that reads it, so that a wide unit is one unit again."""
    if not any(_PIECE.fullmatch(cover.net) for cover in covers):
        return covers
    reads = Counter(chain(outputs, (net for cover in covers for term in _terms(cover) for net, _ in term)))
    readers = Counter(net for cover in covers for net in cover.sources)
    found: dict[str, Cover] = {}
    pieces: dict[str, list[_Term]] = {}
    for cover in covers:
        terms: list[_Term] = []
        for term in _terms(cover):
            expanded: list[_Term] = [[]]
            for net, value in term:
                # An OR within an AND would multiply the cubes, and `split` writes none.
                if value == "1" and net in pieces and (len(term) == 1 or len(pieces[net]) == 1):
                    expanded = [start + rest for start in expanded for rest in pieces[net]]
                    del found[net]
                else:
                    expanded[0].append((net, value))
            terms += expanded
        found[cover.net] = cover
        if not pieces.keys().isdisjoint(cover.sources):
            found[cover.net] = _cover(cover.net, terms, cover.line, cover.value)
        if _PIECE.fullmatch(cover.net) and cover.value == "1" and reads[cover.net] == readers[cover.net] == 1:
            pieces[cover.net] = terms
    return list(found.values())


def without_repeats(cover: Cover) -> Cover:
    """The same cover, with no source in two columns."""
    is_repeated = len(set(cover.sources)) < len(cover.sources)
    return _cover(cover.net, _terms(cover), cover.line, cover.value) if is_repeated else cover


def _terms(cover: Cover) -> list[_Term]:
    return [[pair for pair in zip(cover.sources, cube, strict=True) if pair[1] != "-"] for cube in cover.cubes]


def _nets(terms: Iterable[_Term]) -> list[str]:
    return list(dict.fromkeys(net for term in terms for net, _ in term))


def _cover(net: str, terms: Sequence[_Term], line: int, value: str) -> Cover:
    # A term that wants one net both 0 and 1 never matches.
    terms = [term for term in terms if len(set(term)) == len(dict(term))]
    sources = _nets(terms)
    cubes = ["".join(wanted.get(source, "-") for source in sources) for wanted in map(dict, terms)]
    return Cover(net, sources, line, cubes, value)
