"""How the runs of a point follow one another: which one a row shows, and which one a change is against."""

from collections.abc import Sequence

import numpy as np

from perfx.core.columns import Ints, Mask
from perfx.core.records import OK, STATUSES
from perfx.core.run_table import RunTable
from perfx.core.version import Version, version_names
from perfx.stats.log_samples import batches_of

NO_RUN = -1
_INTERRUPTED = [STATUSES.index("cancelled"), STATUSES.index("lost")]


class VersionOrder:
    """Numbers the versions from 1, oldest first. Runs with no version have place 0."""

    def __init__(self, runs: RunTable, versions: Sequence[Version]) -> None:
        listed = {version.id for version in versions}
        unlisted = [str(level) for level in runs.version.levels if level and level not in listed]
        every = [*versions, *(Version(id=level, program=level) for level in unlisted)]
        self.ids = ["", *(version.id for version in every)]
        """The id at each place."""
        self.names: list[str | None] = [None, *version_names(every).values()]
        newest = {version.program: place for place, version in enumerate(every, 1)}
        narrow = np.min_scalar_type(len(self.ids))
        self.programs: Ints = np.array([0, *(newest[version.program] for version in every)], narrow)
        """For each place, the place of the newest version that is the same program."""
        places = {id_: place for place, id_ in enumerate(self.ids)}
        of_level = np.array([places[str(level)] for level in runs.version.levels], narrow)
        self.of_run: Ints = (
            np.broadcast_to(of_level[0], len(runs)) if len(of_level) == 1 else of_level[runs.version.codes]
        )


class Lineage:
    """Some runs, sorted by point, environment, version and time. Other arrays hold places in that order."""

    def __init__(
        self, runs: RunTable, chosen: Ints, versions: VersionOrder, environment_rank: Ints, stands_in: Mask
    ) -> None:
        """`chosen` is sorted by UID. `environment_rank` and `stands_in` have an entry per environment."""
        new_point = _differs_from_previous(runs.uid[chosen])
        environment, version = runs.environment.codes[chosen], versions.of_run[chosen]
        key = np.cumsum(new_point, dtype=np.int64)
        for part, count in (
            (environment_rank[environment], len(environment_rank)),
            (version, len(versions.ids)),
        ):
            key *= count
            key += part
        moves = np.argsort(key, kind="stable")  # This is quick, since runs are mostly added in that order.
        self.order = chosen[moves]
        """The position in `runs` of the run at each place."""
        self._runs, self._places = runs, np.arange(len(chosen), dtype=np.int32)
        environment, version = environment[moves], version[moves]
        self._program = versions.programs[version]
        new_environment = new_point | _differs_from_previous(environment)
        new_version = new_environment | _differs_from_previous(version)
        self.point_start = self._last_marked(new_point)
        self.environment_start = self._last_marked(new_environment)
        self.version_start = self._last_marked(new_version)
        self._order_by_time(np.flatnonzero(~(new_version & np.r_[new_version[1:], True])))
        self.follows: Mask = (self.environment_start != self.point_start) & ~stands_in[environment]
        """Whether the point was measured in another environment first. A stand-in follows nothing."""
        self._counted = ~runs.excluded[self.order]
        self._usable = self._counted & (runs.status[self.order] == OK)
        self._last_usable = self._last_marked(self._usable)
        self._last_calm = self._last_marked(self._usable & ~runs.disturbed[self.order])

    def _order_by_time(self, places: Ints) -> None:
        """Sort the runs that share a point, an environment and a version. In a long history few do."""
        stretch = np.zeros(len(self._runs), np.int32)
        stretch[self.order[places]] = self.version_start[places]
        by_time = self._runs.in_time_order(self.order[places])
        self.order[places] = by_time[np.argsort(stretch[by_time], kind="stable")]

    def latest(self, firsts: Ints, lasts: Ints) -> Ints:
        """For each stretch of places, its newest version's latest run that is not excluded, if any is."""
        counted = self._last_marked(self._counted)[lasts]
        return np.where(counted >= firsts, counted, lasts)

    def shown(self, firsts: Ints, latest: Ints) -> Ints:
        """For each stretch, its newest version's best run, or the latest if none succeeded.

        A version whose runs were all interrupted says nothing of the program, so it takes no row.
        """
        finished = self._counted & ~np.isin(self._runs.status[self.order], _INTERRUPTED)
        last = self._last_marked(finished)[latest]
        last = np.where(last >= firsts, last, latest)
        best = self._best_up_to(last)
        return np.where(best >= self.version_start[last], best, last)

    def _best_up_to(self, places: Ints) -> Ints:
        """The latest successful run, unless it was disturbed and its version has one that was not."""
        usable, calm = self._last_usable[places], self._last_calm[places]
        return np.where((usable != NO_RUN) & (calm >= self.version_start[usable]), calm, usable)

    def references(self, places: Ints) -> Ints:
        """For each of these places, the position in `runs` of the successful run that it is a change against.

        That is a run of the version before, or else the previous run, or else one in the first environment.
        """
        found = self._in_version_before(places)
        for fallback in (self._previous(places), self.in_first_environment(places, self._usable)):
            found = np.where(found == NO_RUN, fallback, found)
        return np.where(found == NO_RUN, NO_RUN, self.order[found])

    def in_first_environment(self, places: Ints, among: Mask) -> Ints:
        """For a run that follows, the last marked run of its program in the first environment, or of any."""
        follows = self.follows[places]
        if not follows.any():
            return np.full_like(places, NO_RUN)
        first = among & (self.environment_start == self.point_start)
        found = self._last_marked(first)[places]
        if (self._program != self._program[0]).any():
            program = self.point_start.astype(np.int64) * (int(self._program.max()) + 1) + self._program
            of_same = _last_with_key(program, first, program[places])
            found = np.where(of_same == NO_RUN, found, of_same)
        return np.where(follows & (found >= self.point_start[places]), found, NO_RUN)

    def _in_version_before(self, places: Ints) -> Ints:
        """The run of the same batch, whose rounds were interleaved with this one's, or else the latest."""
        latest = self._best_before(self.version_start[places])
        exists = latest >= self.environment_start[places]
        if not exists.any():
            return np.full_like(places, NO_RUN)
        batches = batches_of(self._runs, self.order)
        if not any(batches.levels):
            return np.where(exists, latest, NO_RUN)
        version = self.version_start.astype(np.int64) * len(batches.levels)
        interleaved = _last_with_key(
            version + batches.codes,
            self._usable & batches.where(bool),
            version[latest] + batches.codes[places],
        )
        return np.where(exists, np.where(interleaved == NO_RUN, latest, interleaved), NO_RUN)

    def _previous(self, places: Ints) -> Ints:
        previous = self._best_before(places)
        return np.where(previous >= self.version_start[places], previous, NO_RUN)

    def _best_before(self, places: Ints) -> Ints:
        return np.where(places > 0, self._best_up_to(places - 1), NO_RUN)

    def _last_marked(self, marked: Mask) -> Ints:
        """For each place, the last marked place up to and including it."""
        last = np.where(marked, self._places, NO_RUN)
        return np.maximum.accumulate(last, out=last)


def _differs_from_previous(values: Ints) -> Mask:
    return np.asarray(np.r_[True, values[1:] != values[:-1]])


def _last_with_key(keys: Ints, among: Mask, wanted: Ints) -> Ints:
    """For each wanted key, the last marked place that has it."""
    places = np.flatnonzero(among)
    if not len(places):
        return np.full(len(wanted), NO_RUN)
    places = places[np.argsort(keys[places], kind="stable")]
    nearest = places[np.searchsorted(keys[places], wanted, side="right") - 1]
    return np.where(keys[nearest] == wanted, nearest, NO_RUN)
