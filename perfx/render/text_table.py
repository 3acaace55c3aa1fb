"""Tables as aligned text."""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate, chain, groupby
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np
from rich.cells import cell_len

from perfx.core.text import counted, fit, printable
from perfx.core.texts import Texts, joined_rows
from perfx.render.document import Grid, GridColumn
from perfx.render.styled import Piece, Styled, joined, painted, styled_printable, wrapped

if TYPE_CHECKING:
    from perfx.tables.sheet import Sheet

_GAP = "  "
_ONE_CELL_EACH = re.compile("[ -~±µ×–…†]*")
"""The signs in measured values, which are not worth looking up one by one."""
_NARROWEST_WRAPPED = 16
_NARROWEST_CUT = 20
_WIDEST_MARK = 3
_LEADING_COLUMNS = 7  # Text gives way so that this many fit.


def _length(text: str) -> int:
    return len(text) if text.isascii() or _ONE_CELL_EACH.fullmatch(text) else cell_len(text)


def column_width(column: GridColumn) -> int:
    return max(map(_length, [column.heading, *Texts.of(column.cells).levels]))


def padded(column: GridColumn, width: int) -> tuple[str, Texts]:
    """Return the heading and the cells, with their colours, padded or cut to `width`. Numbers align right."""

    def pad(text: str) -> str:
        room = width - _length(text)
        if room < 0:
            return fit(text, width)
        if isinstance(text, Styled):
            return Styled(" " * room, text) if column.numeric else Styled(text, " " * room)
        return " " * room + text if column.numeric else text + " " * room

    return pad(column.heading), Texts.of(column.cells).map(pad)


def _filled(column: GridColumn) -> tuple[str, Texts]:
    return padded(column, column_width(column))


def _aligned(columns: Sequence[GridColumn]) -> list[str]:
    headings, cells = zip(*map(_filled, columns), strict=True)
    lines = list(map(str.rstrip, joined_rows(cells, _GAP)))
    styled = [
        np.array([isinstance(text, Styled) for text in each.levels], bool)[each.codes] for each in cells
    ]
    for row in np.flatnonzero(np.any(styled, axis=0)).tolist():
        lines[row] = joined([each[row] for each in cells], _GAP)
    return [joined(headings, _GAP), *lines]


def grid_rows(grid: Grid, width: int | None = None, *, coloured: bool = True) -> list[list[str]]:
    """Return the lines of the headings, and then those of each row. Nothing is cut or left out.

    To fit `width`, the text at the end of a row wraps. If that leaves it too little room,
    a first column of labels goes on lines of its own, above the other cells.
    """
    shown = styled_printable if coloured else _plain
    columns = [
        GridColumn(shown(heading), Texts.of(cells).map(shown), numeric)
        for heading, cells, numeric in grid.columns
    ]
    lines = _aligned(columns)
    if width is None or all(_length(line) <= width for line in lines):
        return [[line] for line in lines]
    first, *others = columns
    has_labels = not first.numeric and column_width(first) > _WIDEST_MARK and bool(others)
    if not has_labels or (not columns[-1].numeric and width - _indent(columns) >= _NARROWEST_WRAPPED):
        return _with_end_wrapped(columns, width)
    rows = _with_end_wrapped(others, width - len(_GAP))
    return [
        [*wrapped(label, width), *(Styled(_GAP, line) for line in row if line)]
        for label, row in zip([first.heading, *first.cells], rows, strict=True)
    ]


def _plain(text: str) -> str:
    return printable(str(text))


def _indent(columns: list[GridColumn]) -> int:
    """Return where the last column starts."""
    return sum(column_width(column) + len(_GAP) for column in columns[:-1])


def _with_end_wrapped(columns: list[GridColumn], width: int) -> list[list[str]]:
    """Wrap the last column, if it is text: in its place, or below the row where too little room is left."""
    *leading, last = columns
    if last.numeric:
        return [[line] for line in _aligned(columns)]
    indent = _indent(columns)
    if indent > width + len(_GAP) and not leading[-1].numeric:
        texts = zip(*([column.heading, *column.cells] for column in columns[-2:]), strict=True)
        heading, *cells = (joined(filter(None, pair), _GAP) for pair in texts)
        return _with_end_wrapped([*leading[:-1], GridColumn(heading, cells)], width)
    rows, room = [], width - indent
    filled = ([heading, *cells] for heading, cells in map(_filled, leading))
    for *before, text in zip(*filled, [last.heading, *last.cells], strict=True):
        # A word that has no room in its column stays whole below the row, if it can.
        longest = max(map(cell_len, text.split()), default=0)
        breaks_needlessly = room < longest <= width - len(_GAP)
        if cell_len(text) <= room or (room >= _NARROWEST_WRAPPED and not breaks_needlessly):
            head, *rest = wrapped(text, room) or [""]
            below = [Styled(" " * indent, line) for line in rest]
        else:
            head, below = "", [Styled(_GAP, line) for line in wrapped(text, width - len(_GAP))]
        rows.append([joined([*before, head], _GAP), *below])
    return rows


def text_table(sheet: "Sheet", width: int | None = None, *, coloured: bool = True) -> list[list[Piece]]:
    """To fit `width`, long texts are cut and the last columns left out. Numbers are never cut.

    Columns that the user chose are all shown, however wide they are.
    """
    from perfx.render.printed import cell_painter, printed

    caption, columns, footnotes = printed(sheet, aligned=True)
    widths = list(map(column_width, columns))
    if width and not sheet.view.columns:
        widths = _narrowed(columns, widths, width)
        if left_out := [column.heading for column in columns[len(widths) :]]:
            hint = f"{counted(len(left_out), 'more column')} for --columns: {', '.join(left_out)}"
            footnotes.append(fit(hint, width).rstrip())
    # The parts of a sheet's numbers are already padded to line up, so its columns all start at the left.
    texts = [padded(one._replace(numeric=False), size) for one, size in zip(columns, widths, strict=False)]
    headings = _GAP.join(heading for heading, _ in texts).rstrip()
    painters = [cell_painter(sheet, column.heading) if coloured else None for column in columns]
    above, below = (
        [line for text in lines for line in (wrapped(text, width) if width else [text])]
        for lines in ([caption], footnotes)
    )
    return [
        *(painted(line, "heading").pieces for line in above),
        [(headings, "strong")],
        *_painted_rows([cells for _, cells in texts], painters),
        *(painted(line, "faint").pieces for line in below),
    ]


def _painted_rows(
    columns: list[Texts], painters: Sequence[Callable[[str], list[Piece]] | None]
) -> list[list[Piece]]:
    """A table may be huge, so plain neighbours are joined first, and each distinct cell is painted once."""
    parts: list[list[list[Piece]]] = []
    runs = [
        (paint, [cells for cells, _ in run])
        for paint, run in groupby(zip(columns, painters, strict=False), itemgetter(1))
    ]
    for place, (paint, run) in enumerate(runs, 1):
        texts = joined_rows(run, _GAP)
        texts = [text.rstrip() for text in texts] if place == len(runs) else [text + _GAP for text in texts]
        if paint:
            distinct = {text: paint(text) for text in set(texts)}
            parts.append([distinct[text] for text in texts])
        else:
            parts.append([[(text, "plain")] for text in texts])
    return parts[0] if len(parts) == 1 else [list(chain(*row)) for row in zip(*parts, strict=True)]


def _narrowed(columns: list[GridColumn], widths: list[int], width: int) -> list[int]:
    """Return the widths of the columns that are kept."""

    def capped(most: int) -> list[int]:
        return [
            size if column.numeric else min(size, most) for column, size in zip(columns, widths, strict=True)
        ]

    gap, most = len(_GAP), width
    while most > _NARROWEST_CUT and sum(size + gap for size in capped(most)[:_LEADING_COLUMNS]) > width + gap:
        most -= 1
    fitting = sum(end <= width + gap for end in accumulate(size + gap for size in capped(most)))
    return capped(most)[: max(fitting, 4)]
