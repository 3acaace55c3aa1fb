"""Tables as aligned plain text."""

import textwrap
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from rich.cells import cell_len

from perfx.core.text import counted, fit, printable
from perfx.render.document import Grid, GridColumn

if TYPE_CHECKING:
    from perfx.tables.sheet import Sheet

_GAP = "  "
_NARROWEST_WRAPPED = 16
_NARROWEST_CUT = 20
_WIDEST_MARK = 3
_LEADING_COLUMNS = 7  # Text gives way so that this many fit.


def column_width(column: GridColumn) -> int:
    return max(len(text) if text.isascii() else cell_len(text) for text in {column.heading, *column.cells})


def padded(column: GridColumn, width: int) -> list[str]:
    """Return the heading and the cells, each padded or cut to `width`. Numbers align right."""
    texts = [column.heading, *column.cells]
    if column.numeric:
        distinct = {text: " " * (width - cell_len(text)) + text for text in set(texts)}
    else:
        distinct = {text: fit(text, width) for text in set(texts)}
    return [distinct[text] for text in texts]


def _aligned(columns: Sequence[GridColumn], widths: Sequence[int]) -> list[str]:
    return [_GAP.join(row).rstrip() for row in zip(*map(padded, columns, widths), strict=True)]


def grid_rows(grid: Grid, width: int | None = None) -> list[list[str]]:
    """Return the lines of the headings, and then those of each row. Nothing is cut or left out.

    To fit `width`, the text at the end of a row wraps. If that leaves it too little room,
    a first column of labels goes on lines of its own, above the other cells.
    """
    columns = [
        GridColumn(printable(heading), list(map(printable, cells)), numeric)
        for heading, cells, numeric in grid.columns
    ]
    widths = list(map(column_width, columns))
    lines = _aligned(columns, widths)
    if width is None or all(cell_len(line) <= width for line in lines):
        return [[line] for line in lines]
    first, *others = columns
    has_labels = not first.numeric and widths[0] > _WIDEST_MARK and bool(others)
    if not has_labels or (not columns[-1].numeric and width - _indent(columns) >= _NARROWEST_WRAPPED):
        return _with_end_wrapped(columns, width)
    rows = _with_end_wrapped(others, width - len(_GAP))
    return [
        [*_wrapped(label, width), *(_GAP + line for line in row if line)]
        for label, row in zip([first.heading, *first.cells], rows, strict=True)
    ]


def _indent(columns: list[GridColumn]) -> int:
    """Return where the last column starts."""
    return sum(column_width(column) + len(_GAP) for column in columns[:-1])


def _with_end_wrapped(columns: list[GridColumn], width: int) -> list[list[str]]:
    """Wrap the last column, if it is text: in its place, or below the row where too little room is left."""
    *leading, last = columns
    if last.numeric:
        return [[line] for line in _aligned(columns, list(map(column_width, columns)))]
    indent = _indent(columns)
    if indent > width + len(_GAP) and not leading[-1].numeric:
        texts = zip(*([column.heading, *column.cells] for column in columns[-2:]), strict=True)
        heading, *cells = (_GAP.join(pair).strip() for pair in texts)
        return _with_end_wrapped([*leading[:-1], GridColumn(heading, cells)], width)
    rows, room = [], width - indent
    for *before, text in zip(*map(padded, columns, map(column_width, columns)), strict=True):
        if room >= _NARROWEST_WRAPPED or cell_len(text.rstrip()) <= room:
            head, *rest = _wrapped(text, room) or [""]
            below = [" " * indent + line for line in rest]
        else:
            head, below = "", [_GAP + line for line in _wrapped(text, width - len(_GAP))]
        rows.append([_GAP.join([*before, head]).rstrip(), *below])
    return rows


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, max(width, 1), break_on_hyphens=False)


def text_table(sheet: "Sheet", width: int | None = None) -> str:
    """To fit `width`, long texts are cut and the last columns left out. Numbers are never cut."""
    from perfx.render.printed import printed

    caption, columns, footnotes = printed(sheet, aligned=True)
    widths = list(map(column_width, columns))
    if width:
        widths = _narrowed(columns, widths, width)
        if left_out := [column.heading for column in columns[len(widths) :]]:
            hint = f"{counted(len(left_out), 'more column')} for --columns: {', '.join(left_out)}"
            footnotes.append(fit(hint, width).rstrip())
    # The parts of a sheet's numbers are already padded to line up, so its columns all start at the left.
    columns = [column._replace(numeric=False) for column in columns]
    return "\n".join([caption, *_aligned(columns, widths), *footnotes])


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
