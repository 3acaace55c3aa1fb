"""One experiment of a store."""

from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from perfx.api.analyses import Analyses
from perfx.api.frames import points_frame, samples_frame
from perfx.api.handle import ExperimentHandle
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.experiment import Statistic, View
from perfx.core.points import is_in
from perfx.operations.annotate import Changes, annotate_experiment, annotate_points
from perfx.operations.experiments import rename_experiment
from perfx.operations.export_points import export_points
from perfx.operations.listing import list_versions
from perfx.operations.plot import Plot, PlotOptions, plot
from perfx.operations.show import show_point
from perfx.operations.views import (
    Names,
    OtherViewOptions,
    ViewOptions,
    chosen_sheet,
    delete_view,
    save_view,
    several,
    uid_in,
)


class Experiment(Analyses, ExperimentHandle):
    """Each call reads the store as it is then. Values are in base units: seconds, bytes, watts."""

    def __repr__(self) -> str:
        return f"<perfx experiment {self._store.name_of(self._id) or self._last_name!r}>"

    @property
    def dimensions(self) -> dict[str, Dimension]:
        """The dimensions by name, each with its `role`, `unit` and `better` direction."""
        return {dimension.name: dimension for dimension in self._store.experiment(self.name).dimensions}

    @property
    def notes(self) -> str:
        return self._store.experiment(self.name).notes

    @property
    def credit(self) -> str:
        return self._store.experiment(self.name).credit

    @property
    def views(self) -> dict[str, View]:
        """The saved views, by name."""
        return self._store.experiment(self.name).views

    @property
    def versions(self) -> list[dict[str, Any]]:
        """The versions of the program, oldest first, each with `version`, `id`, `date` and `commit`."""
        return list_versions(self._store, self.name)

    def points(self, where: str = "", **options: Unpack[OtherViewOptions]) -> pd.DataFrame:
        """The rows of `perfx table`: one per point and environment, best first."""
        return points_frame(chosen_sheet(self._store, self.name, {"where": where, **options}))

    def samples(
        self, where: str = "", *, all_runs: bool = False, all_versions: bool = False, at: Names = ()
    ) -> pd.DataFrame:
        """A row per sample of the runs that the table shows, or of all runs. A summary has no samples."""
        sheet = chosen_sheet(self._store, self.name, {"where": where, "all_versions": all_versions, "at": at})
        table = sheet.table
        if all_runs:
            if at:
                raise PerfxError("all_runs takes every host and version, so it does not go with at.")
            runs = table.runs.in_time_order(np.flatnonzero(is_in(table.runs.uid, table.uids[sheet.rows])))
            return samples_frame(table, runs[np.argsort(table.rows.versions.of_run[runs], kind="stable")])
        return samples_frame(table, table.rows.shown[sheet.rows])

    def show(self, uid: str, *, stat: Statistic = "median") -> dict[str, Any]:
        """A point with all its runs, as `perfx show --json` prints it. A unique prefix of the UID will do."""
        name = self.name
        return dict(show_point(self._store, f"{name}:{uid_in(self._store, name, uid)}", stat=stat).data)

    def plot(
        self,
        kind: str = "",
        *,
        x: str = "",
        y: str = "",
        log_x: bool | None = None,
        log_y: bool | None = None,
        uid: str = "",
        color: str = "",
        title: str = "",
        x_label: str = "",
        y_label: str = "",
        **options: Unpack[ViewOptions],
    ) -> Plot:
        """Draw what `perfx plot` draws. A notebook shows the result, which has `svg()` and `save(path)`."""
        drawing = PlotOptions(
            kind=kind,
            x=x,
            y=y,
            log_x=log_x,
            log_y=log_y,
            uid=uid,
            color=color,
            title=title,
            x_label=x_label,
            y_label=y_label,
        )
        return plot(self._store, self.name, drawing, options)

    def export(
        self,
        path: str | PathLike[str],
        where: str = "",
        *,
        uids: Names | None = None,
        format: str = "",
        **options: Unpack[OtherViewOptions],
    ) -> int:
        """Write a file, and return how many points it holds.

        Its ending picks the format: .json or .json.gz for a bundle, .csv, .md, .tex or .html.
        """
        view: ViewOptions = {"where": where, **options}
        chosen = None if uids is None else several(uids)
        file = Path(path).expanduser()
        answer = export_points(self._store, self.name, file, view, uids=chosen, format=format)
        return int(answer.data["points"])

    def save_view(self, title: str, **options: Unpack[ViewOptions]) -> None:
        """Save the view that these arguments of `points` describe, in place of any with this title."""
        save_view(self._store, self.name, title, chosen_sheet(self._store, self.name, options).view)

    def delete_view(self, title: str) -> None:
        delete_view(self._store, self.name, title)

    def rename(self, name: str) -> None:
        rename_experiment(self._store, self.name, name)

    def describe(self, *, notes: str | None = None, credit: str | None = None) -> None:
        """Replace the texts that are given."""
        annotate_experiment(self._store, self.name, Changes(note=notes, credit=credit))

    def annotate(self, uid: Names, *, note: str | None = None, tags: Names = (), untag: Names = ()) -> None:
        """Set the note of one or more points, and add and remove tags. A unique prefix of a UID will do."""
        changes = Changes(note=note, tags=several(tags), untag=several(untag))
        annotate_points(self._store, self.name, several(uid), changes)
