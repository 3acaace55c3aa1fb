"""A table's cells under their headings, whatever kind of file held them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from perfx.core.columns import Coded, Floats, Ints, Mask, Value
from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.readers.source import MOST_COLUMNS, MOST_SAMPLES, Source

_MOST_LISTED = 5


@dataclass
class Grid:
    source: Source
    headings: list[str]
    columns: list[Coded | Floats]
    """Empty cells are unknown. An array with two axes holds a list of samples in each cell."""
    lines: Ints
    """Where each row stands in the file."""
    place: str = "line"
    """The word for what `lines` counts: line, row or record."""
    typed: bool = False
    """Whether the source tells text from numbers."""
    semicolons: bool = False
    """Whether semicolons separate the cells, as they do where the comma is the decimal mark."""
    misfit_lines: list[int] = field(default_factory=list)
    """The lines of aligned text that have more or fewer cells than there are headings."""
    title: str = ""
    messages: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def named_width(self) -> int:
        """How many columns there are up to the last that has a name."""
        return max((position for position, text in enumerate(self.headings, 1) if text), default=0)

    def check_has_rows(self) -> None:
        if not len(self):
            raise self.source.error("the table has no rows under its column names.")

    def drop(self, rows: Mask) -> None:
        if rows.any():
            self.columns = [c[~rows].pruned() if isinstance(c, Coded) else c[~rows] for c in self.columns]
            self.lines = self.lines[~rows]

    def error(self, message: str, row: int) -> PerfxError:
        return PerfxError(f"{self.source.name}, {self.place} {self.lines[row]}: {message}")

    def places(self, rows: Mask, cells: Coded | None = None) -> str:
        """Name the rows, as in `line 4` or `lines 4 ('x'), 9 ('y') and 20 more`."""
        found = np.flatnonzero(rows)
        listed = [
            f"{self.lines[row]}" + (f" ({str(cells.at(row))[:40]!r})" if cells else "")
            for row in found[:_MOST_LISTED]
        ]
        more = f" and {len(found) - _MOST_LISTED:,} more" if len(found) > _MOST_LISTED else ""
        noun = f"{self.place}s" if len(found) > 1 else self.place
        return f"{noun} {', '.join(listed)}{more}"


def filled(column: Coded | Floats) -> Mask:
    if isinstance(column, Coded):
        return column.where(lambda value: value is not None)
    return ~np.isnan(column) if column.ndim == 1 else np.asarray(~np.isnan(column).all(axis=1))


def factorised(cells: Sequence[Any], read: Callable[[Any], Value]) -> Coded:
    """Read each distinct cell once. No two cells may be equal but of different types, as 1 and True are."""
    codes = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    return Coded.from_codes(
        np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells)), map(read, codes)
    )


def check_size(source: Source, rows: int, columns: int) -> None:
    """Refuse a table before its cells exist: short rows under a wide header take more room than the file."""
    if columns > MOST_COLUMNS:
        raise source.error(f"the table has {counted(columns, 'column')}; the limit is {MOST_COLUMNS:,}.")
    if rows * columns > MOST_SAMPLES:
        raise source.error(f"the table has more than {MOST_SAMPLES:,} cells. Split it into several files.")
