"""Which run each table row shows. A row is a point in one environment, and shows its newest version."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from perfx.core.columns import Coded, Floats, Ints, Mask, Value
from perfx.core.records import Environment
from perfx.core.run_table import RunTable, environment_of
from perfx.core.version import Version
from perfx.tables.lineage import NO_RUN, Lineage, VersionOrder
from perfx.tables.ordering import sort_rows


class Rows:
    """Each array has an entry per row. `shown`, `latest` and `reference` are positions in `runs`."""

    def __init__(
        self,
        runs: RunTable,
        versions: Sequence[Version] = (),
        *,
        all_versions: bool = False,
        showing: Mask | None = None,
        environment_order: Sequence[Value] = (),
        repository: Path | None = None,
    ) -> None:
        """With `showing`, the rows are just the marked runs, one each, whatever their status.

        Where the runs are only part of an experiment, give the `environment_order` of the whole.
        """
        self.runs, self.all_versions = runs, all_versions
        self.versions = VersionOrder(runs, versions)
        self.repository = repository
        """The folder on this machine where git can tell how the versions' commits are related."""
        self._given_versions, self._given_order = tuple(versions), environment_order
        self.environments: list[Environment] = [environment_of(key) for key in runs.environment.levels]
        self._stands_in = np.array(["stand_in" in facts for facts in self.environments], bool)
        ordered = np.sort(runs.uid)
        repeated = ordered[1:] == ordered[:-1]
        self.one_run_each = not repeated.any() and showing is None
        """If so, row `i` is run `i`."""

        self.shown: Ints = np.arange(len(runs), dtype=np.int32)
        """The run that the row shows, by the rule of `Lineage.shown`."""
        self.latest: Ints = self.shown
        """The latest run of the newest version, whatever became of it."""
        self.run_count: Ints = np.broadcast_to(np.int32(1), len(runs))
        self.original: Ints = self.shown
        """The row of the same point in the environment where it was measured first."""
        self.reference: Ints = np.broadcast_to(np.int32(NO_RUN), len(runs))
        """The run that the row is a change against, by the rule of `Lineage.references`."""
        if showing is not None and len(runs):
            self._show_only(showing)
        elif repeated.any():
            by_uid = sort_rows(self.shown, runs.uid)
            self._fold(by_uid[np.r_[repeated, False] | np.r_[False, repeated]])

    def __len__(self) -> int:
        return len(self.shown)

    def arranged(self, versions: Sequence[Version], *, all_versions: bool) -> "Rows":
        """The same runs under this order of versions, with or without a row per version."""
        if (tuple(versions), all_versions) == (self._given_versions, self.all_versions):
            return self
        return Rows(
            self.runs,
            versions,
            all_versions=all_versions,
            environment_order=self._given_order,
            repository=self.repository,
        )

    def part(self, runs: RunTable, showing: Mask | None = None) -> "Rows":
        """Rows for some of the experiment's runs, with its order of versions and of environments."""
        return Rows(
            runs,
            self._given_versions,
            showing=showing,
            environment_order=self.environment_order,
            repository=self.repository,
        )

    @cached_property
    def environment(self) -> Coded:
        """Its codes are positions in `environments`."""
        return self.runs.environment if self.one_run_each else self.runs.environment[self.shown]

    @cached_property
    def stand_in(self) -> Mask:
        return self._stands_in[self.environment.codes] if self._stands_in.any() else np.zeros(len(self), bool)

    @cached_property
    def environment_rank(self) -> Ints:
        """Per environment: undated first, then by first use, and stand-ins last."""
        if not self._given_order:
            return rank_environments(self.runs.environment, self.runs.started)
        places = {key: place for place, key in enumerate(self._given_order)}
        first_use = np.array([places.get(key, np.inf) for key in self.runs.environment.levels], float)
        return _ranks(first_use, self._stands_in)

    @property
    def environment_order(self) -> list[Value]:
        """The environments' keys, by rank."""
        return [self.runs.environment.levels[code] for code in np.argsort(self.environment_rank).tolist()]

    @cached_property
    def version(self) -> Ints:
        """The place in `versions` of the row's version."""
        return self.versions.of_run if self.one_run_each else self.versions.of_run[self.shown]

    @cached_property
    def program(self) -> Ints:
        """A number that is equal for versions of the same content, and higher for newer ones."""
        if len(self.runs.version.levels) == 1 and len(self):
            return np.broadcast_to(self.versions.programs[self.version[0]], len(self))
        return self.versions.programs[self.version]

    @cached_property
    def several_programs(self) -> bool:
        return len(self.runs.version.levels) > 1 and bool((self.program != self.program[:1]).any())

    @cached_property
    def outdated(self) -> Mask:
        """Whether the experiment has a newer program than the row's.

        Where no run of an environment has a version, as after an import, nothing says that it is older.
        """
        if not self.several_programs:
            return np.zeros(len(self), bool)
        counted = ~self.runs.excluded[self.shown]
        versioned = np.zeros(len(self.environments), bool)
        versioned[self.environment.codes[counted & (self.program > 0)]] = True
        own, of_stand_ins = (
            self.program[counted & kind].max(initial=0) for kind in (~self.stand_in, self.stand_in)
        )
        newest = np.where(self.stand_in, of_stand_ins, own)
        return np.asarray((self.program < newest) & versioned[self.environment.codes])

    @cached_property
    def twin_set(self) -> Ints:
        """A number that twins share: points with one binary, environment and program. Others have 0."""
        numbers = np.zeros(len(self), np.int32)
        if not self.runs.fingerprint.any():
            return numbers
        fingerprint = self.runs.fingerprint[self.shown]
        rows = np.flatnonzero(fingerprint)
        parts = (fingerprint[rows], self.environment.codes[rows], self.program[rows])
        keys = np.column_stack([part.astype(np.uint64) for part in parts])
        _, firsts, number = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        uids = self.runs.uid[self.shown[rows]]
        shared = np.isin(number, number[uids != uids[firsts][number]])
        numbers[rows[shared]] = number[shared] + 1
        return numbers

    def _lineage(self, chosen: Ints) -> Lineage:
        return Lineage(self.runs, chosen, self.versions, self.environment_rank, self._stands_in)

    def _show_only(self, showing: Mask) -> None:
        lineage = self._lineage(sort_rows(self.shown, self.runs.uid))
        marked = showing[lineage.order]
        places = np.flatnonzero(marked)
        places = places[np.argsort(lineage.order[places])]
        self.shown = self.latest = lineage.order[places]
        self.reference = lineage.references(places)
        self.run_count = places - lineage.environment_start[places] + 1
        self.original = _originals(lineage, places, np.arange(len(places)))

    def _fold(self, repeats: Ints) -> None:
        """Join the runs that share a row. Only the repeated points are sorted."""
        lineage = self._lineage(repeats)
        start = lineage.version_start if self.all_versions else lineage.environment_start
        firsts = start[start == np.arange(len(start), dtype=start.dtype)]
        lasts = np.append(firsts[1:], np.int32(len(start))) - 1
        latest = lineage.latest(firsts, lasts)
        shown = lineage.shown(firsts, latest)

        # A row keeps the place of its first run.
        kept = np.ones(len(self.runs), bool)
        kept[repeats] = False
        first_runs = lineage.order[firsts]
        kept[first_runs] = True
        row = np.cumsum(kept, dtype=np.int32)[first_runs] - 1
        self.shown = np.flatnonzero(kept).astype(np.int32)
        self.latest, self.original = self.shown.copy(), np.arange(len(self.shown), dtype=np.int32)
        self.run_count, self.reference = np.ones_like(self.shown), np.full_like(self.shown, NO_RUN)
        self.shown[row], self.latest[row] = lineage.order[shown], lineage.order[latest]
        self.run_count[row], self.reference[row] = lasts - firsts + 1, lineage.references(shown)
        self.original[row] = _originals(lineage, shown, row)


def rank_environments(environment: Coded, started: Floats) -> Ints:
    """From each run's environment and start, what `Rows.environment_rank` is for those runs."""
    first_use = np.full(len(environment.levels), np.inf)
    if len(first_use) > 1:
        np.minimum.at(first_use, environment.codes, np.nan_to_num(started, nan=-np.inf))
    return _ranks(
        first_use, np.array(["stand_in" in environment_of(key) for key in environment.levels], bool)
    )


def _ranks(first_use: Floats, stands_in: Mask) -> Ints:
    return np.lexsort((first_use, stands_in)).argsort().astype(np.min_scalar_type(len(first_use)))


def _originals(lineage: Lineage, shown: Ints, rows: Ints) -> Ints:
    """For the rows that show the runs at these places, the row that each follows, or else itself."""
    row_at = np.full(len(lineage.order), NO_RUN, rows.dtype)
    row_at[shown] = rows
    first = lineage.in_first_environment(shown, row_at != NO_RUN)
    return np.where(first == NO_RUN, rows, row_at[first])
