"""One experiment of a store."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
from msgspec.structs import replace

from perfx.api.analyses import Analyses, several
from perfx.api.frames import points_frame, samples_frame
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.experiment import Statistic, View
from perfx.operations import exporting, manage
from perfx.storage.address import locate
from perfx.storage.store import Store
from perfx.tables.loading import open_sheet, saved_view


class Experiment(Analyses):
    """Each call reads the store as it is then. Values are in base units: seconds, bytes, watts."""

    def __init__(self, store: Store, name: str) -> None:
        self._store = store
        self.name = store.experiment(name).name

    def __repr__(self) -> str:
        return f"<perfx experiment {self.name!r}>"

    @property
    def dimensions(self) -> dict[str, Dimension]:
        """By name, each with its `role`, `unit` and `better` direction."""
        return {dimension.name: dimension for dimension in self._store.experiment(self.name).dimensions}

    @property
    def notes(self) -> str:
        return self._store.experiment(self.name).notes

    @property
    def credit(self) -> str:
        return self._store.experiment(self.name).credit

    def points(
        self,
        where: str = "",
        *,
        columns: str | Sequence[str] = (),
        sort: str | Sequence[str] = (),
        stat: Statistic | None = None,
        group_by: str | Sequence[str] = (),
        pareto: str | Sequence[str] = (),
        derive: Mapping[str, str] | None = None,
        view: str = "",
        limit: int | None = None,
    ) -> pd.DataFrame:
        """The rows of `perfx table`: one per point and environment, best first."""
        if stat and stat not in get_args(Statistic):
            raise PerfxError(f"No statistic is called {stat}. {did_you_mean(stat, get_args(Statistic))}")
        base = saved_view(self._store.experiment(self.name), view) if view else View()
        lists = {"columns": columns, "sort": sort, "group_by": group_by, "pareto": pareto}
        given = {part: several(names) for part, names in lists.items() if names}
        chosen = replace(
            base,
            where=where or base.where,
            statistic=stat or base.statistic,
            derived={**base.derived, **(derive or {})},
            **given,
        )
        return points_frame(open_sheet(self._store, self.name, chosen, limit))

    def samples(self, where: str = "", *, all_runs: bool = False) -> pd.DataFrame:
        """A row per sample of the runs that the table shows, or of all runs. A summary has no samples."""
        sheet = open_sheet(self._store, self.name, View(where=where))
        table = sheet.table
        if all_runs:
            runs = table.runs.in_time_order(np.flatnonzero(np.isin(table.runs.uid, table.uids[sheet.rows])))
            return samples_frame(table, runs)
        return samples_frame(table, table.rows.shown[sheet.rows])

    def export(self, path: str | PathLike[str], where: str = "") -> None:
        """As a bundle, table or report, by the ending: .json, .json.gz, .csv, .md, .tex or .html."""
        exporting.export(self._store, self.name, Path(path).expanduser(), view=View(where=where))

    def rename(self, name: str) -> None:
        self._store.rename(self.name, name)
        self.name = name

    def describe(self, *, notes: str | None = None, credit: str | None = None) -> None:
        manage.describe(self._store, self.name, notes=notes, credit=credit)

    def annotate(
        self,
        uid: str,
        *,
        note: str | None = None,
        tags: str | Sequence[str] = (),
        untag: str | Sequence[str] = (),
    ) -> None:
        """Set a point's note, and add and remove its tags. A unique prefix of the UID will do."""
        whole = locate(self._store, f"{self.name}:{uid}").uid
        manage.annotate(self._store, self.name, [whole], note=note, tags=several(tags), untag=several(untag))
