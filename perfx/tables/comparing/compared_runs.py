"""One side of a comparison."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Coded, Ints, Mask, Value
from perfx.core.errors import PerfxError
from perfx.core.experiment import Experiment
from perfx.core.records import STATUSES, Environment, Run
from perfx.core.run_table import RunTable, environment_of
from perfx.core.texts import Spliced, Texts
from perfx.core.uid import id_text
from perfx.core.version import versions_called
from perfx.stats.log_samples import Side
from perfx.tables.cells import spelled
from perfx.tables.filtering import passing_rows
from perfx.tables.lineage import NO_RUN, VersionOrder
from perfx.tables.rows import Rows
from perfx.tables.table import Table

BROKEN = [
    code for code, status in enumerate(STATUSES) if status not in ("ok", "cancelled", "lost", "running")
]
"""The statuses that are the program's own fault."""


class ComparedRuns(NamedTuple):
    """Some runs of an experiment. `rows`, `references` and `latest` are positions in `runs`."""

    name: str
    experiment: Experiment
    runs: RunTable
    versions: VersionOrder
    rows: Ints
    references: Ints
    """For each of `rows`, the run that its change is against."""
    latest: Ints
    """For each of `rows`, the point's latest run, which may have failed since."""
    place: str = ""
    """The environment's name, where `name` leaves several possible."""

    @classmethod
    def of_rows(cls, name: str, table: Table, rows: Ints) -> "ComparedRuns":
        of = table.rows
        shown = of.shown[rows].astype(np.intp)  # Else numpy widens them anew for each column.
        return cls(name, table.experiment, of.runs, of.versions, shown, of.reference[rows], of.latest[rows])

    @classmethod
    def of_runs(cls, name: str, experiment: Experiment, runs: Sequence[Run]) -> "ComparedRuns":
        table, rows = RunTable.of(runs), np.arange(len(runs))
        versions = VersionOrder(table, experiment.versions)
        return cls(name, experiment, table, versions, rows, np.full(len(rows), NO_RUN), rows)

    def with_runs(self, rows: Ints) -> "ComparedRuns":
        return self._replace(rows=rows, references=np.full(len(rows), NO_RUN), latest=rows)

    def only(self, place: int) -> "ComparedRuns":
        one = slice(place, place + 1)
        return self._replace(rows=self.rows[one], references=self.references[one], latest=self.latest[one])

    def where(self, condition: str) -> "ComparedRuns":
        """Keep the runs that match a filter."""
        own = self.runs.take(self.rows)
        table = Table(self.experiment, Rows(own, self.experiment.versions, showing=np.ones(len(own), bool)))
        kept = passing_rows(condition, table)
        if not kept.any():
            raise PerfxError(f"No point of {self.title} matches {condition}.")
        return self._replace(rows=self.rows[kept], references=self.references[kept], latest=self.latest[kept])

    def versioned(self) -> "ComparedRuns":
        """With the version in its name, if the experiment has several and the name gives none."""
        places = np.flatnonzero(np.bincount(self.versions.of_run[self.rows])).tolist()
        if self.names_version or len(self.experiment.versions) < 2 or places == [0]:
            return self
        if len(set(self.versions.programs[places].tolist())) > 1:
            return self._replace(name=f"{self.name} (each point's version before)")
        return self._replace(name=f"{self.name}@{self.versions.names[self.version]}")

    def has_same_runs(self, other: "ComparedRuns") -> bool:
        same_ids = np.array_equal(self.runs.id[self.rows], other.runs.id[other.rows])
        return same_ids and self.experiment.name == other.experiment.name

    def in_environment(self, environments: Coded) -> Mask:
        """Which of these environments are this side's."""
        own = self.runs.environment.at(self.rows[0])
        return environments.where(lambda key: key == own)

    @property
    def names_version(self) -> bool:
        return any(versions_called(self.experiment.versions, part) for part in self.name.split("@")[1:])

    @property
    def side(self) -> Side:
        return Side(self.runs, self.rows)

    @property
    def title(self) -> str:
        if self.place:
            return f"{self.name} ({self.place})"
        return f"{self.name} (stand-in {self.facts['stand_in']})" if "stand_in" in self.facts else self.name

    @property
    def facts(self) -> Environment:
        return environment_of(self.runs.environment.at(self.rows[0]))

    @property
    def version(self) -> int:
        """The place of its newest version."""
        return int(self.versions.of_run[self.rows].max())

    @property
    def program(self) -> int:
        return int(self.versions.programs[self.version])

    @property
    def started(self) -> float:
        return float(np.fmax.reduce(self.runs.started[self.rows], initial=0))

    def labels(self, rows: Iterable[int], names: Sequence[str]) -> Spliced:
        """For each run, its values of these parameters, or else the start of its UID."""
        places = rows if isinstance(rows, np.ndarray) else np.fromiter(rows, int)
        parts, bare = [], np.ones(len(places), bool)
        for name in names:
            if name in self.runs.parameters:
                values = Texts.shown(self.runs.parameters[name][places], partial(_spelled, name))
                spaced = values.map(lambda text: text and f" {text}")
                parts.append(values if bare.all() else spaced.but(bare, values.take(bare)))
                if bare.any():
                    bare &= values.empty
        uids = Texts.of([id_text(uid)[:8] for uid in self.runs.uid[places[bare]].tolist()])
        return Spliced(*parts, Texts.constant("", len(places)).but(bare, uids))

    def failures(self, rows: Sequence[int], names: Sequence[str]) -> list[str]:
        statuses = (STATUSES[self.runs.status[row]] for row in rows)
        return [
            f"{label} ({status})" for label, status in zip(self.labels(rows, names), statuses, strict=True)
        ]


def _spelled(name: str, value: Value) -> str:
    return spelled(name, value) or ""
