"""The two ways in which Logisim writes a bus that would otherwise be misread."""

import re
from collections.abc import Iterable, Iterator, Sequence

from perceptron_spec.base.diagnostics import Problem, quoted
from perceptron_spec.tables.cells import CellGrid
from perceptron_spec.tables.columns import split_notation, split_width
from perceptron_spec.tables.errors import Errors

_RANGE = re.compile(r"(.+)\[([0-9]{1,9})(\.\.|:)([0-9]{1,9})\]")
_BIT = re.compile(r"[01x*-]|true|false", re.IGNORECASE)


def spread_buses(headers: list[str], row: list[str]) -> list[str]:
    """Logisim's CSV heads only the first of a bus's columns: `a[1..0],,y` over `0,1,1` is `a[1],a[0],y`."""
    headers = list(headers)
    for field, header in enumerate(headers[: min(len(row), len(headers)) - 1]):
        name, width = split_width(split_notation(header)[0])
        if width is None or headers[field + 1] or not all(map(_BIT.fullmatch, row[field : field + 2])):
            continue
        match, rest = _RANGE.fullmatch(header), slice(field + 1, field + width)
        has_room = field + width <= min(len(row), len(headers)) and not any(headers[rest]) and all(row[rest])
        if match and has_room:
            headers[field : field + width] = [f"{name}[{int(match[2]) - bit}]" for bit in range(width)]
        elif width > 1 and f"{name}[0]" not in headers:
            problem = f"the bus {quoted(header)} is followed by a column with no header, which may be one of its bits"
            raise Problem("unknown-column", problem, f"give each column a header, such as {name}[1] and {name}[0]")
    return headers


def refusing_bare_hex(grids: Iterable[CellGrid], headers: Sequence[str], errors: Errors) -> Iterator[CellGrid]:
    """In Logisim's text, each cell under `a[7..0]` is eight bits or two hexadecimal digits, so `10` is sixteen."""
    matches = enumerate(map(_RANGE.fullmatch, headers))
    widths = {field: int(match[2]) + 1 for field, match in matches if match and match[3] == ".." and int(match[2]) > 3}
    doubts: dict[int, tuple[int, str]] = {}
    for grid in grids:
        for field, width in list(widths.items()):
            cells = grid.column(field).cells
            first, is_hex = cells.byte(0), cells.lengths == -(-width // 4)
            is_number = (first >= ord("1")) & (first <= ord("9"))
            is_hex &= first < ord("0") + 2 ** (width % 4 or 4)  # The first digit may have fewer than four bits.
            if (is_number & ~is_hex & (cells.lengths != width)).any():
                del widths[field]  # Logisim would refuse this column, so it is in decimal.
            elif (doubtful := is_number & is_hex).any():
                doubts.setdefault(field, (grid.lines[doubtful.argmax()], cells.text(doubtful.argmax())))
        yield grid
    for field in sorted(doubts.keys() & widths.keys()):
        line, text = doubts[field]
        problem = f"{quoted(text)} under {headers[field]} is hexadecimal to Logisim, but has no 0x"
        remedy = f"write such cells as 0x{text}, or head the column {headers[field]}:dec if it is decimal"
        errors.add(line, Problem("ambiguous-cell", problem, remedy))
