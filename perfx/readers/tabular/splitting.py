"""Delimited text into columns: by numpy where the table is long and regular, and else row by row."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import numpy as np

from perfx.core.columns import Coded, Floats, Ints
from perfx.core.uid import distinct
from perfx.readers.source import Source
from perfx.readers.tabular.grid import factorised
from perfx.readers.tabular.notation import PLAIN_NUMBER

SAMPLE_ROWS = 1000
_CELLS_AT_ONCE = 2**16
_SHORT = 8  # Texts of fewer bytes are compared as integers.


class Row(NamedTuple):
    cells: list[str]
    line: int
    """The line on which the row starts."""


class Splitter:
    def __init__(self, source: Source, data: bytes, separator: str) -> None:
        """`data` is UTF-8."""
        self._source, self._data, self._separator = source, data, separator
        self.odd_rows: dict[int, int] = {}
        """By line, the number of cells of each row that `columns` filled up or cut."""

    def rows(self) -> Iterator[Row]:
        text = io.TextIOWrapper(io.BytesIO(self._data), "utf-8", newline="")
        reader = csv.reader(text, delimiter=self._separator, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                if reader.line_num > line and cells[-1].endswith("\n") and self._data.count(b'"') % 2:
                    raise csv.Error
                yield Row(cells, line)
                line = reader.line_num + 1
        except csv.Error:
            raise self._source.error("a quote is never closed, or a cell is too long.", line) from None

    def columns(
        self, sample: list[Row], width: int, keep_spelling: bool
    ) -> tuple[list[Coded | Floats], Ints]:
        """Return the columns from the sample's first row on, and each row's line."""
        cells = [{row.cells[i] for row in sample if i < len(row.cells)} - {""} for i in range(width)]
        long = len(sample) > SAMPLE_ROWS // 2
        # So many distinct numbers would take long to read one by one.
        floats = {
            i
            for i, seen in enumerate(cells)
            if long
            and not keep_spelling
            and len(seen) > len(sample) // 8
            and all(PLAIN_NUMBER.fullmatch(t.strip()) for t in seen)
        }
        if long and self._separator != " " and all(len(row.cells) == width for row in sample):
            short = [all(len(text.encode()) < _SHORT - 1 for text in seen) for seen in cells]
            kinds = ["f8" if i in floats else f"S{_SHORT}" if short[i] else "O" for i in range(width)]
            if regular := self._regular(sample[0].line, kinds):
                return regular
        return self._irregular(sample[0].line, width, floats)

    def _regular(self, first: int, kinds: list[str]) -> tuple[list[Coded | Floats], Ints] | None:
        """Return None unless each line is one whole row that fits `kinds`."""
        if b'"' in self._data and b' "' in self._data:  # The first is far quicker to rule out.
            return None
        try:
            table = np.loadtxt(
                io.BytesIO(self._data),
                dtype=[(f"c{i}", kind) for i, kind in enumerate(kinds)],
                delimiter=self._separator,
                comments=None,
                quotechar='"',
                skiprows=first - 1,
                encoding="latin-1",  # Keeps the bytes as they are.
            )
        except ValueError:
            return None
        end = len(self._data) - len(self._data[-4096:]) + len(self._data[-4096:].rstrip())
        if len(table) != self._data.count(b"\n", 0, end) + 2 - first:
            return None
        columns: list[Coded | Floats] = []
        for name, kind in zip(table.dtype.names or (), kinds, strict=True):
            cells = np.ascontiguousarray(table[name])
            if kind == "f8":
                if not _is_exact(cells):
                    return None
                columns.append(cells)
            elif kind == "O":
                columns.append(factorised(cells.tolist(), lambda t: cell(t.encode("latin-1").decode())))
            else:
                numbers = cells.view("<u8")
                levels = distinct(numbers)
                texts = levels.view(kind).tolist()
                if any(len(text) == _SHORT for text in texts):  # It may have been cut.
                    return None
                columns.append(
                    Coded.from_codes(levels.searchsorted(numbers), (cell(t.decode()) for t in texts))
                )
        return columns, np.arange(first, first + len(table), dtype=np.int32)

    def _irregular(self, first: int, width: int, floats: set[int]) -> tuple[list[Coded | Floats], Ints]:
        parts: list[list[Any]] = [[] for _ in range(width)]
        lines: list[int] = []
        rows = (row for row in self.rows() if row.line >= first)
        while batch := list(islice(rows, max(_CELLS_AT_ONCE // width, 100))):
            cells, starts = zip(*batch, strict=True)
            lines += starts
            for row in batch:
                if len(row.cells) < width or "".join(row.cells[width:]).strip():
                    self.odd_rows[row.line] = len(row.cells)
            for index, column in enumerate(islice(zip_longest(*cells, [""] * width, fillvalue=""), width)):
                parts[index].append(
                    _floats(column[:-1]) if index in floats else factorised(column[:-1], cell)
                )
        return [_joined(column) for column in parts], np.array(lines, np.int32)


def cell(text: str) -> str | None:
    return text.strip() or None


def _floats(texts: Sequence[str]) -> Coded | Floats:
    try:
        numbers = np.array([text or "nan" for text in texts], float)
    except ValueError:
        return factorised(texts, cell)
    return numbers if _is_exact(numbers) else factorised(texts, cell)


def _is_exact(numbers: Floats) -> bool:
    """A float cannot hold every larger integer."""
    return not (abs(numbers) >= 2**53).any()


def _joined(parts: list[Any]) -> Coded | Floats:
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)
    return Coded.concat([part if isinstance(part, Coded) else Coded.of(part.tolist()) for part in parts])
