"""Findings, and their grouping into one warning for each location."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from perceptron_spec.base.diagnostics import Diagnostic, Location, counted, listing

UNFINISHED = "unfinished-check"
MOST_LOCATIONS = 20
"""For each code. The rest are counted."""


class Finding(NamedTuple):
    code: str
    location: Location
    name: str
    """What it is about, to be listed if another finding with this code and location is the one shown."""
    problem: str
    remedy: str


def grouped(findings: Iterable[Finding], path: str) -> list[Diagnostic]:
    """In the order of the file at `path`, then of the files that it uses."""
    groups: dict[tuple[Location, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.location, finding.code), []).append(finding)
    totals, shown = Counter(code for _, code in groups), Counter[str]()
    warnings = []
    for location, code in sorted(groups, key=lambda key: (key[0].path != path, key[0])):
        first, *rest = groups[location, code]
        shown[code] += 1
        if shown[code] <= MOST_LOCATIONS:
            others = list(dict.fromkeys(f"'{each.name}'" for each in rest if each.name != first.name))
            problem = f"{first.problem} (likewise {listing(others, 5)})" if others else first.problem
            warnings.append(Diagnostic(code, problem, first.remedy, location, "warning"))
        elif shown[code] == MOST_LOCATIONS + 1:
            more = counted(totals[code] - MOST_LOCATIONS, "more place")
            problem = f"there is the same finding in {more}, from here on"
            warnings.append(Diagnostic(code, problem, "mend those above to see them", location, "warning"))
    return warnings
