"""A point's runs, each beside the one that it is a change against."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Column, Value, values_of
from perfx.core.dimension import Dimension
from perfx.core.experiment import Statistic
from perfx.core.records import Environment, Run, environment_name
from perfx.core.run_table import RunTable
from perfx.stats.measurements import Measurements, could_be_noise
from perfx.tables.cells import Cell, measured_cell, show_value


class Entry(NamedTuple):
    run: Run
    cell: Cell
    reference: Run | None
    """The previous successful run in this environment, or else the latest in the point's first one."""
    change: float | None
    within_noise: bool = False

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
        if self.run.status != "ok":
            return outcome
        change = (
            "" if self.change is None else f"{self.change:+.1%}" + " (could be noise)" * self.within_noise
        )
        return "  ".join(filter(None, (str(self.cell), change, "" if outcome == "ok" else outcome)))


def environment_difference(old: Environment, new: Environment) -> list[tuple[str, Value, Value]]:
    """Each fact that differs, with its old and new value."""
    return [(fact, old.get(fact), new.get(fact)) for fact in old | new if old.get(fact) != new.get(fact)]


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


def history(runs: Sequence[Run], metric: Dimension, statistic: Statistic) -> list[Entry]:
    """For runs that are oldest first. A stand-in is only ever a change against the same stand-in."""
    table = RunTable.of(runs)
    measured = run_cells(table, metric, statistic)
    first = next((run.environment for run in runs if "stand_in" not in run.environment), None)
    every = Measurements(table, metric.name)
    spreads, sizes = every.spread("median"), every.size()
    latest: dict[frozenset[tuple[str, Value]], int] = {}
    entries = []
    for number, (run, (centre, cell)) in enumerate(zip(runs, measured, strict=True)):
        key = frozenset(run.environment.items())
        earlier = latest.get(key)
        if earlier is None and first is not None and "stand_in" not in run.environment:
            earlier = latest.get(frozenset(first.items()))
        entry = Entry(run, cell, None if earlier is None else runs[earlier], None)
        if earlier is not None and measured[earlier][0] > 0 and not math.isnan(centre):
            change, pair = centre / measured[earlier][0] - 1, [[earlier], [number]]
            doubtful = could_be_noise(np.array([change]), spreads[pair], sizes[pair])
            entry = entry._replace(change=change, within_noise=bool(doubtful[0]))
        entries.append(entry)
        if run.status == "ok":
            latest[key] = number
    return entries
