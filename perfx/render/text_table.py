"""Tables as aligned text."""

from collections.abc import Callable, Sequence
from itertools import accumulate, chain, groupby
from operator import itemgetter
from typing import TYPE_CHECKING

from rich.cells import cell_len

from perfx.core.text import counted, fit
from perfx.render.document import Grid, GridColumn
from perfx.render.styled import Piece, Styled, joined, painted, styled_printable, wrapped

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


def _filled(column: GridColumn) -> list[str]:
    """Return the heading and the cells, with their colours, padded to the width of the widest."""
    texts, width = [column.heading, *column.cells], column_width(column)
    plain = padded(column, width)
    for place, text in enumerate(texts):
        if isinstance(text, Styled):
            space = " " * (width - cell_len(text))
            plain[place] = Styled(space, text) if column.numeric else Styled(text, space)
    return plain


def _aligned(columns: Sequence[GridColumn]) -> list[str]:
    return [joined(row, _GAP) for row in zip(*map(_filled, columns), strict=True)]


def grid_rows(grid: Grid, width: int | None = None) -> list[list[str]]:
    """Return the lines of the headings, and then those of each row. Nothing is cut or left out.

    To fit `width`, the text at the end of a row wraps. If that leaves it too little room,
    a first column of labels goes on lines of its own, above the other cells.
    """
    columns = [
        GridColumn(styled_printable(heading), list(map(styled_printable, cells)), numeric)
        for heading, cells, numeric in grid.columns
    ]
    lines = _aligned(columns)
    if width is None or all(cell_len(line) <= width for line in lines):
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
    for *before, text in zip(*map(_filled, leading), [last.heading, *last.cells], strict=True):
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
    headings = _GAP.join(cells.pop(0) for cells in texts).rstrip()
    painters = [cell_painter(sheet, column.heading) if coloured else None for column in columns]
    above, below = (
        [line for text in lines for line in (wrapped(text, width) if width else [text])]
        for lines in ([caption], footnotes)
    )
    return [
        *(painted(line, "heading").pieces for line in above),
        [(headings, "strong")],
        *_painted_rows(texts, painters),
        *(painted(line, "faint").pieces for line in below),
    ]


def _painted_rows(
    columns: list[list[str]], painters: Sequence[Callable[[str], list[Piece]] | None]
) -> list[list[Piece]]:
    """A table may be huge, so plain neighbours are joined first, and each distinct cell is painted once."""
    parts: list[list[list[Piece]]] = []
    runs = [
        (paint, [cells for cells, _ in run])
        for paint, run in groupby(zip(columns, painters, strict=False), itemgetter(1))
    ]
    for place, (paint, run) in enumerate(runs, 1):
        texts = list(map(_GAP.join, zip(*run, strict=True)))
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
