"""CSV as benchmarking tools write it."""

from collections.abc import Iterator

from perfx.core.columns import as_text, values_of
from perfx.readers.source import Source
from perfx.readers.tabular.delimited import read_delimited
from perfx.readers.values import as_number


def csv_rows(source: Source) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line, and its cells by heading. The file may have been through a spreadsheet."""
    _, grid = read_delimited(source)
    for line, *cells in zip(grid.lines.tolist(), *map(values_of, grid.columns), strict=True):
        yield line, {heading: as_text(cell) for heading, cell in zip(grid.headings, cells, strict=True)}


def local_number(text: str) -> float | None:
    """Tools write no separators of thousands, so a comma is the decimal mark of the user's locale."""
    return as_number(text.replace(",", "."))
