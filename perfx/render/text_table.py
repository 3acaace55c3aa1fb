"""A sheet as aligned plain text."""

from itertools import accumulate

from rich.cells import cell_len

from perfx.core.text import counted, fit
from perfx.render.printed import PrintedColumn, printed
from perfx.tables.sheet import Sheet

_GAP = 2
_LEAST_TEXT = 20
_LEADING_COLUMNS = 7  # Text gives way so that this many fit.


def text_table(sheet: Sheet, width: int | None = None) -> str:
    """To fit a width, long texts are cut and the last columns left out. Numbers are never cut."""
    caption, columns, footnotes = printed(sheet, aligned=True)
    widths = [
        max(len(text) if text.isascii() else cell_len(text) for text in {column.heading, *column.cells})
        for column in columns
    ]
    if width:
        widths = _narrowed(columns, widths, width)
    if left_out := [column.heading for column in columns[len(widths) :]]:
        footnotes.append(
            fit(
                f"{counted(len(left_out), 'more column')} for --columns: {', '.join(left_out)}", width or 0
            ).rstrip()
        )
    padded = [
        _padded([column.heading, *column.cells], size) for column, size in zip(columns, widths, strict=False)
    ]
    return "\n".join(
        [caption, *((" " * _GAP).join(row).rstrip() for row in zip(*padded, strict=True)), *footnotes]
    )


def _narrowed(columns: list[PrintedColumn], widths: list[int], width: int) -> list[int]:
    def capped(most: int) -> list[int]:
        return [
            size if column.numeric else min(size, most) for column, size in zip(columns, widths, strict=True)
        ]

    most = width
    while most > _LEAST_TEXT and sum(size + _GAP for size in capped(most)[:_LEADING_COLUMNS]) > width + _GAP:
        most -= 1
    fitting = sum(end <= width + _GAP for end in accumulate(size + _GAP for size in capped(most)))
    return capped(most)[: max(fitting, 4)]


def _padded(texts: list[str], width: int) -> list[str]:
    distinct = {text: fit(text, width) for text in set(texts)}
    return [distinct[text] for text in texts]
