"""A table's columns on their way to becoming dimensions: their names, units and the user's corrections."""

import dataclasses
import re
from collections import defaultdict
from typing import Literal, NamedTuple, TypeAlias

from perfx.core.columns import Coded, Mask, Value, as_text
from perfx.core.dimension import Direction, Role
from perfx.core.vocabulary import (
    IDENTIFIERS,
    REPEATS,
    STATISTICS,
    TIME,
    has,
    names_measurement,
    names_samples,
    words,
)
from perfx.readers.source import ColumnRole
from perfx.readers.tabular.cells import Cells
from perfx.readers.tabular.grid import Grid, filled
from perfx.readers.tabular.headings import QUANTITIES, Heading, read_heading
from perfx.readers.tabular.notation import is_gap, known_unit, read_status, split_deviation

_ExportUse: TypeAlias = Literal["annotation", "computed", "version order"]
Use: TypeAlias = Literal[Role, "ignore", "uid", "status", "started", "repeat", "remark", "part", _ExportUse]
"""A `part` has gone into another field, as its unit or one of its statistics."""

_NUMBERED = re.compile(r"(.*?)[-_ .#(\[]*([0-9]{1,6})[)\]]?((?:[-_ .]\D*)?)")
_ORDINAL = re.compile(r"()([0-9]{1,6})(?:st|nd|rd|th)( \D*)", re.I)


class Values(NamedTuple):
    column: Coded
    unit: str = ""
    unreadable: Mask | bool = False
    """The rows whose cell could not be read."""


@dataclasses.dataclass(eq=False)
class Field:
    heading: str
    name: str
    cells: Cells
    unit: str = ""
    """The unit of its numbers, as the file or the user spells it."""
    better: Direction | None = None
    use: Use | None = None
    label: str = ""
    stem: Heading | None = None
    """What the heading says if the column turns out to be measured."""
    repeats: list["Field"] = dataclasses.field(default_factory=list)
    """The further columns that hold samples of the same metric."""
    statistics: dict[str, "Field"] = dataclasses.field(default_factory=dict)
    """The columns that summarise it, itself perhaps among them."""
    deviation: Cells | None = None
    """What its cells have after a ±."""
    stated_role: ColumnRole | None = None
    """The role that the user or an export's heading has given it."""
    negative_fails: bool = False
    """Whether a negative number marks a failed sample."""

    @property
    def measured(self) -> bool:
        return self.use in ("metric", "counter")

    @property
    def base_unit(self) -> str:
        unit = known_unit(spelled := self.unit or self.cells.unit)
        return unit.base if unit else spelled

    @property
    def members(self) -> list["Field"]:
        return list(dict.fromkeys([self, *self.repeats, *self.statistics.values()]))

    def values(self, grid: Grid) -> Values:
        """Read the cells as the values of a parameter or an environment fact."""
        if (lists := self.cells.longest_list) > 1:
            raise grid.source.error(
                f"{self.heading} holds lists of up to {lists} numbers, so it cannot be a parameter. "
                f"Give it the role metric or ignore with --role."
            )
        if self.stated_role == "version":
            return Values(self.cells.texts().map(lambda text: None if is_gap(text) else text))
        if self.name == "host" or has(self.name, IDENTIFIERS):
            return Values(self.cells.texts())
        column, unit, unreadable = self.cells.values(self.unit)
        self.report(grid, unreadable)
        return Values(column, unit, unreadable)

    def report(self, grid: Grid, bad: Mask) -> None:
        if bad.any():
            places = grid.places(bad, self.cells.distinct)
            grid.messages.append(f"{self.heading}: not a number, so left unknown, in {places}.")


def use_of(role: ColumnRole) -> Use:
    """Workloads and versions tell rows apart as parameters do, so they are read as such."""
    if role == "workload" or role == "version":
        return "parameter"
    return role


def used_as(fields: list[Field], *uses: Use) -> list[Field]:
    return [field for field in fields if field.use in uses]


def read_fields(grid: Grid) -> list[Field]:
    """Make a field of each column that is not empty."""
    maxima = any(has(text, frozenset({"max", "maximum"})) for text in grid.headings)
    fields, untimed = [], None
    for position, (text, column) in enumerate(zip(grid.headings, grid.columns, strict=True), 1):
        heading = read_heading(text, beside_maximum=maxima)
        field = Field(text, heading.name or f"column_{position}", Cells(column), heading.unit, heading.better)
        _split_deviation(field)
        if not heading.sure or (heading.unit and not field.cells.has_numbers):
            field.name, field.unit, field.stem = " ".join(text.split()), "", heading
        if filled(column).any():
            fields.append(field)
        if heading.name.lower() == "time" and _all_failed(field):
            untimed = dataclasses.replace(field, name="time", unit=heading.unit, stem=None, use="metric")
    if untimed and not any(
        field.cells.has_numbers and (field.unit or names_measurement(field.name)) for field in fields
    ):
        # Nothing succeeded. Without its time, a parameter would pass for the metric.
        fields = [*(field for field in fields if field.heading != untimed.heading), untimed]
    settle_decimal_marks(grid, fields)
    return fields


def settle_decimal_marks(grid: Grid, fields: list[Field]) -> None:
    marks = [field.cells.marks() for field in fields]
    everywhere = set().union(*marks)
    for field, own in zip(fields, marks, strict=True):
        field.cells.decimal_comma = _decimal_mark(grid, field, own, everywhere) == ","


def _all_failed(field: Field) -> bool:
    cells = field.cells
    return not cells.has_numbers and all(v is None or is_gap(v) or read_status(v) for v in cells.text.levels)


def _split_deviation(field: Field) -> None:
    text = field.cells.text
    signed = (level for level in text.levels if isinstance(level, str) and ("±" in level or "+" in level))
    found: dict[Value, tuple[str, str]] = {
        level: pair for level in signed if (pair := split_deviation(level))
    }
    if found:
        values = Cells(text.map(lambda level: found[level][0] if level in found else level))
        if values.is_numeric:
            field.cells = values
            field.deviation = Cells(text.map(lambda level: found[level][1] if level in found else None))


def _decimal_mark(grid: Grid, field: Field, own: set[str], everywhere: set[str]) -> str:
    """Tell the mark by the column's other cells, or else by the other columns, or else by the separator.

    Beside decimal points, the `4,5` of a parameter is rather a list than a number.
    """
    seen = own if own == {"."} or (own and names_samples(field.heading)) else everywhere
    commas, points = field.cells.two_ways(","), field.cells.two_ways(".")
    if len(seen) == 1:
        [mark] = seen
        if not own and (thousands := points if mark == "," else commas).any():
            cell = field.cells.text.at(int(thousands.argmax()))
            grid.messages.append(f"{field.heading}: {cell} is read as thousands, to match the other columns.")
        return mark
    if not commas.any():
        return "."
    if grid.semicolons and not points.any():
        return ","
    cell = as_text(field.cells.text.at(row := int(commas.argmax())))
    ways = f"{cell.replace(',', '')} or {cell.replace(',', '.')}"
    raise grid.error(f"{cell} in {field.heading} could be {ways}. Write it in one of those ways.", row)


def join_repeats(fields: list[Field]) -> list[Field]:
    """`Run1`, `Run2`… and `power 1`, `power 2`… become one field each."""
    families: dict[tuple[str, ...], dict[int, Field]] = defaultdict(dict)
    for field in fields:
        name = field.stem.name if field.stem else field.name
        match = _ORDINAL.fullmatch(name) or _NUMBERED.fullmatch(name)
        if match and (field.cells.has_numbers or has(name, REPEATS)):
            families[words(f"{match[1]} {match[3]}")].setdefault(int(match[2]), field)
    joined: set[Field] = set()
    for stem, members in families.items():
        rest = [word for word in stem if word not in REPEATS and word != "measurement"]
        counted_from_one = len(members) > 1 and sorted(members) == [*range(min(members), max(members) + 1)]
        is_time = min(members) < 2 and (stem in (("t",), ("r",)) or has(" ".join(stem), TIME))
        first, *others = sorted(members.values(), key=lambda field: not field.cells.has_numbers)
        is_statistic = any(word in STATISTICS for word in rest)
        if (
            not first.cells.has_numbers
            or is_statistic
            or not (len(rest) < len(stem) or (is_time and counted_from_one))
        ):
            continue
        for field in members.values():
            field.unit, field.stem = field.stem.unit if field.stem else field.unit, None
        for field in (first, *others):
            field.unit = field.unit or next((other.unit for other in members.values() if other.unit), "")
        first.name = (
            "_".join(rest) if len("".join(rest)) > 1 else QUANTITIES.get(first.base_unit or "s", "value")
        )
        first.repeats, first.use = others, "metric"
        joined.update(others)
    return [field for field in fields if field not in joined]
