"""Values as people read them, for every kind of table: screen, terminal, Markdown and report."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Coded, Ints, Value, as_text, coded, numbers_of, values_of
from perfx.core.dimension import Dimension
from perfx.core.text import printable
from perfx.core.texts import distinct_rows, shown_once
from perfx.core.units import FRACTION, format_quantity
from perfx.tables.frame import Frame

UNKNOWN = "–"


class Cell(NamedTuple):
    """`5.405 s ± 0.2% (2)` in its parts, so that a table can align each."""

    text: str
    unit: str = ""
    spread: str = ""
    size: str = ""
    """`(2)`, or `(2, min†)` where the source gave a summary and no samples."""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.text, self.unit, self.spread and f"± {self.spread}", self.size)))


def is_change(dimension: Dimension) -> bool:
    return dimension.unit == FRACTION and (dimension.name == "change" or dimension.name.endswith("_rel"))


def show_value(value: Value, dimension: Dimension) -> Cell:
    if value is None:
        return Cell(UNKNOWN)
    if isinstance(value, (str, bool)) or not (dimension.measured or dimension.unit):
        return Cell(printable(as_text(value)))
    if is_change(dimension):
        return Cell(f"{value:+.1%}")
    number, _, unit = printable(format_quantity(value, dimension.unit)).partition(" ")
    return Cell(number, unit)


def spelled(name: str, value: Value) -> str | None:
    """A parameter's value for a label. A text speaks for itself, but a number needs its name."""
    return value if value is None or isinstance(value, str) else f"{name}={as_text(value)}"


def measured_cell(
    cell: Cell, spread: Value, count: Value, summary: Value = None, *, lone: bool = False
) -> Cell:
    """`lone` says to show a count of one too. A share of zero would mean nothing, so zero has no spread."""
    size = f"{count:.0f}" if isinstance(count, (float, int)) and (count > 1 or lone) else ""
    if summary:
        size = f"{size}, {summary}†" if size else f"{summary}†"
    spread_text = f"{spread:.1%}" if isinstance(spread, float) and cell.text != "0" else ""
    return Cell(cell.text, cell.unit, spread_text, f"({size})" if size else "")


class CodedCells(NamedTuple):
    """Row `i` has the cell `levels[codes[i]]`."""

    codes: Ints
    levels: list[Cell]

    def tolist(self) -> list[Cell]:
        return [self.levels[code] for code in self.codes.tolist()]


def cells(frame: Frame, name: str, rows: Ints) -> list[Cell]:
    values, qualifiers = halves_of_cells(frame, name, rows)
    if qualifiers is None:
        return values.tolist()
    pairs = zip(values.tolist(), qualifiers.tolist(), strict=True)
    return [Cell(value.text, value.unit, more.spread, more.size) for value, more in pairs]


def halves_of_cells(frame: Frame, name: str, rows: Ints) -> tuple[CodedCells, CodedCells | None]:
    """Return the values with their units, and apart from them any spreads with their counts.

    Each half is made once, however many rows have it.
    """
    dimension, column = frame.dimension(name), frame.take(name, rows)
    if name == "uid":
        return CodedCells(np.arange(len(rows)), [Cell(str(uid)) for uid in values_of(column)]), None
    if isinstance(column, Coded) or not (dimension.measured or dimension.unit):
        used = coded(column).pruned()
        codes, plain = used.codes, [show_value(value, dimension) for value in used.levels]
    else:
        codes, plain = shown_once(column, lambda value: show_value(value, dimension))
    companions = frame.companions.get(name, [])
    if companions == ["change_within_noise"]:
        doubtful = coded(frame.take(companions[0], rows)).where(bool)
        both = [*plain, *(cell._replace(unit="~") for cell in plain)]
        return CodedCells(codes + len(plain) * doubtful, both), None
    values = CodedCells(codes, plain)
    return values, _qualifiers(frame, name, rows, values) if frame.has_spread(name) else None


def _qualifiers(frame: Frame, name: str, rows: Ints, values: CodedCells) -> CodedCells:
    numbers = numbers_of(frame.take(name, rows))
    # Of a value, it matters only whether it is unknown, zero or anything else.
    kinds = Coded(np.isfinite(numbers) * (1 + (numbers != 0)), [None, 0, 1])
    spread, *rest = (frame.take(part, rows) for part in frame.companions[name])
    spreads = numbers_of(spread)
    # Spreads that read the same count as one, but one that reads 0.0% is still not none.
    rounded = np.where(spreads > 0, np.maximum(spreads.round(3), 1e-9), spreads)
    parts = [kinds, *map(coded, (rounded, *rest))]
    firsts, codes = distinct_rows(parts)
    main, levels = name == frame.main_metric, []
    by_level = zip(firsts.tolist(), *(part[firsts].tolist() for part in parts), strict=True)
    for row, kind, share, count, *summary in by_level:
        # A size or a frequency that never moved reads better bare.
        if kind is None or not (main or (kind and (share or any(summary)))):
            levels.append(Cell(""))
        else:
            whole = measured_cell(values.levels[values.codes[row]], share, count, *summary, lone=main)
            levels.append(Cell("", "", whole.spread, whole.size))
    return CodedCells(codes, levels)


def aligner(column: Sequence[Cell]) -> Callable[[Cell], str]:
    """Pads cells so that their numbers, units, spreads and counts line up."""
    text, unit, spread, count = (max(map(len, part)) for part in zip(*column, Cell(""), strict=True))

    def align(cell: Cell) -> str:
        parts = (
            cell.text.rjust(text),
            cell.unit.ljust(unit),
            f"{'±' if cell.spread else ' '} {cell.spread.rjust(spread)}" if spread else "",
            cell.size.ljust(count),
        )
        return " ".join(filter(None, parts))

    return align


def is_numeric(frame: Frame, name: str) -> bool:
    column = frame.take(name, np.zeros(0, int))
    return column.is_numeric if isinstance(column, Coded) else name != "uid"
