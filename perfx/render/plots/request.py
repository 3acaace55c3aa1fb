"""What a plot is asked to show."""

import dataclasses
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Coded, Floats, Ints, as_text, coded, numbers_of, values_of
from perfx.core.errors import PerfxError
from perfx.core.uid import id_text
from perfx.render.plots.figure import Axis, Series
from perfx.render.plots.scale import Scale
from perfx.tables.cells import cells, is_numeric
from perfx.tables.frame import Frame
from perfx.tables.groups import Grouping
from perfx.tables.layout import varying_parameters
from perfx.tables.ordering import level_ranks
from perfx.tables.sheet import Sheet
from perfx.tables.table import Table

_WIDE = 100
_LONGEST_NAME = 30
_MOST_NAMING = 3
"""With more parameters that vary, a point goes by its UID."""


@dataclasses.dataclass(frozen=True)
class Request:
    sheet: Sheet
    cursor: int | None = None
    """A position in the sheet's rows. Plots of one point take the first row where there is none."""
    x: str = ""
    y: str = ""
    log_x: bool | None = None
    log_y: bool | None = None
    """None leaves the choice to the plot."""
    room: int = 40
    """How many strips fit."""
    color: str = ""
    """The dimension that colours a scatter's points."""

    @property
    def table(self) -> Table:
        return self.sheet.table

    @cached_property
    def row(self) -> int:
        """The table row under the cursor; for a group, its first."""
        if not len(self.sheet.rows):
            raise PerfxError("No point matches, so there is nothing to plot.")
        row, frame = self.sheet.rows[self.cursor or 0], self.sheet.frame
        return int(frame.first[row] if isinstance(frame, Grouping) else row)

    @property
    def highlighted(self) -> Ints:
        """The cursor's table row, or none."""
        return np.array([self.row] if self.cursor is not None and self.sheet.frame is self.table else [], int)

    @cached_property
    def comparable(self) -> Ints:
        """The matching table rows of the cursor's environment and program, in every workload."""
        points = self.sheet.points
        if self.table.one_cohort:
            return points
        key = self.table.key()
        return np.compress(key[points] == key[self.row], points)

    @cached_property
    def cohort(self) -> Ints:
        """The matching table rows that may be ranked with the cursor's: `comparable`, in its workload."""
        rows = self.comparable
        return rows[self.table.cohort[rows] == self.table.cohort[self.row]] if self.table.workloads else rows

    @property
    def scope(self) -> str:
        """For a caption: which environment and version are drawn, where others are left out."""
        if len(self.comparable) == len(self.sheet.points):
            return ""
        version = self.table.version_name(self.row) if self.table.rows.several_programs else None
        where = self.table.where_measured(self.row)
        return f"only {where}, version {version}" if version else f"only {where}"

    def less_waits(self, *names: str) -> "tuple[Request, str]":
        """For a plot that ranks or divides times: the request with their waits taken off, and a caption."""
        numeric = [name for name in names if is_numeric(self.table, name)]
        if not self.table.held_up(numeric, self.sheet.points).corrected:
            return self, ""
        table = self.table.less_waits()
        frame = table if self.sheet.frame is self.table else self.sheet.frame
        sheet = dataclasses.replace(self.sheet, table=table, frame=frame)
        return dataclasses.replace(self, sheet=sheet), "waits for a core taken off"

    def quantity(self) -> str:
        """The numeric column to plot: `y`, or else the main metric."""
        name = self.table.resolve(self.y) if self.y else self.table.main_metric
        if not name or not is_numeric(self.table, name):
            raise PerfxError(f"{name} is text, not a number." if name else "This experiment has no metric.")
        return name

    def metric(self) -> str:
        """The column to plot, which must have samples."""
        if not self.table.has_spread(name := self.quantity()):
            raise PerfxError(f"{name} has no samples to plot.")
        return name

    def cursor_mark(self, x: Floats, y: Floats) -> Series:
        """The highlighted row, if there is one, named in the legend."""
        label = id_text(self.table.uids[self.row])[:8] if len(x) and not np.isnan(x + y).all() else ""
        return Series(x, y, "marks", label, "cursor", self.highlighted)

    def errors(self, name: str, rows: Ints) -> Floats | None:
        """The standard deviation of each row's samples, which the table shows, if the column has one."""
        if not self.table.has_spread(name):
            return None
        statistic = "mean" if self.table.statistic == "min" else self.table.statistic
        measured = self.table.measurements(name, rows)
        return measured.spread(statistic) * np.abs(measured.centre(statistic))

    def varying_parameters(self) -> list[str]:
        return varying_parameters(self.table)

    def axis(self, name: str, log: bool | None, *data: Floats, wide: float = _WIDE) -> Axis:
        """Where `log` is None, the axis is logarithmic if the data span a wide range."""
        axis = Axis(name, self.table.unit(name), bool(log))
        if log is None and data:
            scale = Scale(axis, data)
            return replace(axis, log=scale.high > wide * scale.low > 0)
        return axis

    def placed(self, name: str, rows: Ints, log: bool | None) -> tuple[Floats, Axis]:
        """Any column as numbers on an axis. Texts take places 0, 1, 2 and so on."""
        column = self.table.take(name, rows)
        if not is_numeric(self.table, name):
            return categories(coded(column), name, self.table)
        return (numbers := numbers_of(column)), self.axis(name, log, numbers)

    def _parameter_texts(self, rows: Ints) -> list[str]:
        """The varying parameters that each row has. It is empty for every row if many vary."""
        names = self.varying_parameters()
        words: list[list[str]] = [[] for _ in rows]
        if len(names) <= _MOST_NAMING:
            for name in names:
                values, texts = values_of(self.table.take(name, rows)), named_values(self.table, name, rows)
                for own, value, text in zip(words, values, texts, strict=True):
                    if value is not None:
                        own.append(text)
        return [" ".join(own) for own in words]

    def _short_uids(self, rows: Ints) -> list[str]:
        return [id_text(uid)[:8] for uid in self.table.uids[rows]]

    def short_names(self, rows: Ints) -> list[str]:
        """Each row's parameters if they are few and short, and else its UID."""
        texts, uids = self._parameter_texts(rows), self._short_uids(rows)
        if any(len(text) > _LONGEST_NAME for text in texts):
            return uids
        return [text or uid for text, uid in zip(texts, uids, strict=True)]

    def labels(self, rows: Ints, *, brief: bool = False) -> list[str]:
        """Each row's UID, its host and version if they differ, and its parameters if they are few.

        A `brief` label leaves the UID out where the parameters name the point.
        """
        table, texts, uids = self.table, self._parameter_texts(rows), self._short_uids(rows)
        parts = [["" if brief and text else uid for text, uid in zip(texts, uids, strict=True)]]
        if len(np.unique(table.rows.environment.codes[rows])) > 1:
            parts.append([f"@{table.where_measured(row)}" for row in rows.tolist()])
        if len(np.unique(table.rows.program[rows])) > 1:
            parts.append([f"@{table.version_name(row) or '–'}" for row in rows.tolist()])
        return [" ".join(filter(None, words)) for words in zip(*parts, texts, strict=True)]


def named_values(frame: Frame, name: str, rows: Ints) -> list[str]:
    """A text speaks for itself, but a number needs its name."""
    prefix = f"{name}=" if is_numeric(frame, name) else ""
    return [f"{prefix}{cell}" for cell in cells(frame, name, rows)]


def categories(column: Coded, name: str, frame: Frame | None = None) -> tuple[Floats, Axis]:
    """The frame, if given, may have an order of its own for the column's values."""
    column = column.pruned()
    ranks = level_ranks(coded(frame.sort_key(name, column)) if frame else column).astype(float)
    ticks = {rank: as_text(level) or "–" for rank, level in zip(ranks.tolist(), column.levels, strict=True)}
    return ranks[column.codes], Axis(name, ticks=dict(sorted(ticks.items())))


def captioned(*parts: str) -> str:
    return " · ".join(filter(None, parts))
