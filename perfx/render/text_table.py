"""Tables as aligned text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, groupby
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

from perfx.core.text import counted, fit, printable
from perfx.core.texts import Spliced, Texts, width_of
from perfx.render.document import Grid, GridColumn
from perfx.render.styled import Piece, Styled, joined, painted, pieces_of, styled_printable, wrapped

if TYPE_CHECKING:
    from perfx.tables.sheet import Sheet

_GAP = "  "
_NARROWEST_WRAPPED = 16
_NARROWEST_CUT = 20
_WIDEST_MARK = 3
_LEADING_COLUMNS = 7  # Text gives way so that this many fit.


def column_width(column: GridColumn) -> int:
    return int(Spliced.of(column.cells).widths.max(initial=width_of(column.heading)))


def padded(column: GridColumn, width: int) -> tuple[str, Spliced]:
    """Return the heading and the cells, padded or cut to `width`. Numbers align right."""

    def pad(cells: Spliced) -> Spliced:
        if cells.widths.max(initial=0) > width:
            cells = Spliced.of([fit(text, width) if width_of(text) > width else text for text in cells])
        room = width - cells.widths
        least = int(room.min(initial=width))
        spaces = Texts(room - least, [" " * count for count in range(least, room.max(initial=0) + 1)])
        return Spliced(spaces, *cells.parts) if column.numeric else Spliced(*cells.parts, spaces)

    return _with_colours(pad(Spliced.of([column.heading])))[0], pad(Spliced.of(column.cells))


def _with_colours(cells: Spliced) -> list[str]:
    """Return the rows, which are `Styled` where one of their parts is."""
    rows, styled = list(cells), np.zeros(len(cells), bool)
    for part in cells.parts:
        styled |= np.array([isinstance(text, Styled) for text in part.levels], bool)[part.codes]
    for row in np.flatnonzero(styled).tolist():
        rows[row] = Styled(*(part[row] for part in cells.parts))
    return rows


def _filled(column: GridColumn) -> tuple[str, Spliced]:
    return padded(column, column_width(column))


def _side_by_side(columns: Sequence[GridColumn]) -> tuple[str, Spliced]:
    headings, cells = zip(*map(_filled, columns), strict=True)
    return joined(headings, _GAP), Spliced.beside(cells, _GAP)


def _aligned(columns: Sequence[GridColumn]) -> list[str]:
    headings, rows = _side_by_side(columns)
    return [headings, *(joined([row]) for row in _with_colours(rows))]


def _plain_lines(rows: Spliced) -> Iterator[list[Piece]]:
    """Rows without colour come many to a piece, since a table may be huge."""
    lines = Spliced.beside([rows.rstripped()], "", end="\n")
    return ([(batch.removesuffix("\n"), "plain")] for batch in lines.end_to_end())


def grid_lines(grid: Grid, width: int | None = None, *, coloured: bool = True) -> Iterator[list[Piece]]:
    """Return the lines of the headings, and then those of the rows. Nothing is cut or left out."""
    shown = styled_printable if coloured else _plain

    def safe(part: Texts) -> Texts:
        return part if "".join(part.levels).isprintable() else part.map(shown)

    columns = [
        GridColumn(shown(heading), Spliced.of(cells).map_parts(safe), numeric)
        for heading, cells, numeric in grid.columns
    ]
    body: Iterable[list[Piece]]
    if width is None and not coloured:
        heading, cells = _side_by_side(columns)
        headings, body = [heading], _plain_lines(cells)
    else:
        headings, *rows = _fitted(columns, width)
        body = map(pieces_of, chain(*rows))
    above: list[list[Piece]] = [[(line, "faint")] for line in headings if line]
    return chain(above, body)


def _fitted(columns: list[GridColumn], width: int | None) -> list[list[str]]:
    """Return the lines of each row, of which the first has the headings.

    To fit `width`, the text at the end of a row wraps. If that leaves it too little room,
    a first column of labels goes on lines of its own, above the other cells.
    """
    lines = _aligned(columns)
    if width is None or all(width_of(line) <= width for line in lines):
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
    filled = ([heading, *_with_colours(cells)] for heading, cells in map(_filled, leading))
    for *before, text in zip(*filled, [last.heading, *last.cells], strict=True):
        # A word that has no room in its column stays whole below the row, if it can.
        longest = max(map(width_of, text.split()), default=0)
        breaks_needlessly = room < longest <= width - len(_GAP)
        if width_of(text) <= room or (room >= _NARROWEST_WRAPPED and not breaks_needlessly):
            head, *rest = wrapped(text, room) or [""]
            below = [Styled(" " * indent, line) for line in rest]
        else:
            head, below = "", [Styled(_GAP, line) for line in wrapped(text, width - len(_GAP))]
        rows.append([joined([*before, head], _GAP), *below])
    return rows


def text_table(sheet: "Sheet", width: int | None = None, *, coloured: bool = True) -> Iterator[list[Piece]]:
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
    cells = [own for _, own in texts]
    rows: Iterable[list[Piece]]
    if coloured:
        rows = _painted_rows(cells, [cell_painter(sheet, column.heading) for column in columns])
    else:
        rows = _plain_lines(Spliced.beside(cells, _GAP))
    above, below = (
        [line for text in lines for line in (wrapped(text, width) if width else [text])]
        for lines in ([caption], footnotes)
    )
    yield from (painted(line, "heading").pieces for line in above)
    yield [(headings, "strong")]
    yield from rows
    yield from (painted(line, "faint").pieces for line in below)


def _painted_rows(
    columns: list[Spliced], painters: Sequence[Callable[[str], list[Piece]] | None]
) -> list[list[Piece]]:
    """A table may be huge, so plain neighbours are joined first, and each distinct cell is painted once."""
    parts: list[list[list[Piece]]] = []
    runs = [
        (paint, [cells for cells, _ in run])
        for paint, run in groupby(zip(columns, painters, strict=False), itemgetter(1))
    ]
    for place, (paint, run) in enumerate(runs, 1):
        spaced = Spliced.beside(run, _GAP, end=_GAP)
        texts = list(map(str.rstrip, spaced) if place == len(runs) else spaced)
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
