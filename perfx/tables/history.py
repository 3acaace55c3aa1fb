"""A point's runs, each beside the one that it is a change against."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Column, Value, values_of
from perfx.core.dimension import STANDARD_METRICS, Dimension
from perfx.core.experiment import Statistic
from perfx.core.records import Environment, Run, environment_name
from perfx.core.run_table import RunTable
from perfx.core.uid import id_text
from perfx.stats.measurements import Measurements
from perfx.tables.cells import Cell, measured_cell, show_value
from perfx.tables.change import changes_of
from perfx.tables.lineage import NO_RUN
from perfx.tables.table import MACHINE, Table

_ROUNDING = 0.0005


class Entry(NamedTuple):
    run: Run
    cell: Cell
    reference: Run | None
    """The run that the change is against, as in the table."""
    change: float | None
    within_noise: bool = False
    version: str = ""
    """The name of the run's version, as `reference_version` is of the reference's."""
    reference_version: str = ""
    twins: tuple[str, ...] = ()
    """The UIDs of the other points that have this run's binary."""
    corrected: bool = False
    """Whether the change is not that of the two cells, since drift or waits for a core were taken off."""
    time_unit: str = "s"
    """That of the run's `time`, which an imported file may not give."""

    @property
    def stand_in(self) -> bool:
        return "stand_in" in self.run.environment

    @property
    def when(self) -> str:
        started = self.run.started
        try:
            return "undated" if started is None else f"{datetime.fromtimestamp(started):%Y-%m-%d %H:%M}"
        except (ValueError, OverflowError, OSError):
            return "undated"

    @property
    def where(self) -> str:
        return environment_name(self.run.environment)

    @property
    def result(self) -> str:
        outcome = self.run.outcome
        if self.run.excluded:
            return f"{outcome}, excluded"
        if self.run.status != "ok":
            return outcome
        parts = [str(self.cell)]
        if self.change is not None:
            remarks = {"corrected for drift or waits": self.corrected, "could be noise": self.within_noise}
            remark = ", ".join(text for text, applies in remarks.items() if applies)
            parts.append(f"{self.change:+.1%} ({remark})" if remark else f"{self.change:+.1%}")
        if self.run.disturbed:
            parts.append("disturbed")
        if outcome != "ok":
            parts.append(outcome)
        return "  ".join(parts)


def environment_difference(old: Environment, new: Environment) -> list[tuple[str, Value, Value]]:
    """Each fact that differs, with its old and new value. The machine's hash is a last resort."""
    changed = [(fact, old.get(fact), new.get(fact)) for fact in old | new if old.get(fact) != new.get(fact)]
    return [change for change in changed if change[0] != MACHINE] or changed


def run_cells(runs: RunTable, metric: Dimension, statistic: Statistic) -> list[tuple[float, Cell]]:
    """Per run, the metric's statistic and its cell."""
    measured = Measurements(runs, metric.name)
    centres = measured.centre(statistic)
    parts: list[Column] = [measured.spread(statistic), measured.size(), measured.summarised(statistic)]
    qualifiers = map(values_of, parts)
    return [
        (
            centre,
            show_value(None, metric)
            if math.isnan(centre)
            else measured_cell(show_value(centre, metric), *rest),
        )
        for centre, *rest in zip(centres.tolist(), *qualifiers, strict=True)
    ]


def entries_of(table: Table, runs: Sequence[Run], metric: str = "") -> list[Entry]:
    """An entry for each of a point's runs, in the given order. The default metric is the table's main one."""
    name = metric or table.main_metric
    dimension = table.dimension(name) if name else STANDARD_METRICS["time"]
    own = RunTable.of(runs)
    rows = table.rows.part(own, showing=np.ones(len(own), bool))
    changes = changes_of(rows, np.arange(len(rows)), dimension, table.statistic)
    versions = [rows.versions.names[place] or "" for place in rows.version.tolist()]
    in_table = np.flatnonzero(table.uids == own.uid[0]).tolist()
    twins = {id_text(table.runs.id[table.rows.shown[row]]): table.twins(row) for row in in_table}
    entries = []
    measured = run_cells(own, dimension, table.statistic)
    for place, (centre, cell) in enumerate(measured):
        reference, change = int(rows.reference[place]), float(changes.shares[place])
        before = measured[reference][0]
        entries.append(
            Entry(
                runs[place],
                cell,
                reference=None if reference == NO_RUN else runs[reference],
                change=None if math.isnan(change) else change,
                within_noise=bool(changes.within_noise[place]),
                version=versions[place],
                reference_version="" if reference == NO_RUN else versions[reference],
                twins=tuple(twins.get(runs[place].id, ())),
                corrected=abs(centre - before - change * abs(before)) > _ROUNDING * abs(before),
                time_unit=table.unit("time") if "time" in table.dimensions else "",
            )
        )
    return entries
