"""Which run each table row shows: a row is a point in one environment."""

from functools import cached_property

import numpy as np

from perfx.core.columns import Coded, Ints, Mask
from perfx.core.records import OK, Environment
from perfx.core.run_table import RunTable, environment_of


class Rows:
    """Each array has an entry per row. `shown`, `latest` and `reference` are positions in `runs`."""

    def __init__(self, runs: RunTable, showing: Mask | None = None) -> None:
        """`showing` marks runs that their rows show even if they failed or are not the latest."""
        self.runs = runs
        self.environments: list[Environment] = [environment_of(key) for key in runs.environment.levels]
        self._stands_in = np.array(["stand_in" in facts for facts in self.environments], bool)
        ordered = np.sort(runs.uid)
        repeated = ordered[1:][ordered[1:] == ordered[:-1]]
        self.one_run_each = not len(repeated)
        """If so, row `i` is run `i`."""

        self.shown: Ints = np.arange(len(runs), dtype=np.int32)
        """The latest successful run, or else the latest."""
        self.latest: Ints = self.shown
        self.run_count: Ints = np.broadcast_to(np.int32(1), len(runs))
        self.original: Ints = self.shown
        """The row of the same point that was measured first."""
        self.reference: Ints = np.broadcast_to(np.int32(-1), len(runs))
        """What the row is a change against: its previous successful run, or the original row's run."""
        if len(repeated):
            self._fold(np.flatnonzero(np.isin(runs.uid, repeated)), showing)

    def __len__(self) -> int:
        return len(self.shown)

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
        first_use = np.full(len(self.environments), np.inf)
        if len(first_use) > 1:
            np.minimum.at(
                first_use, self.runs.environment.codes, np.nan_to_num(self.runs.started, nan=-np.inf)
            )
        return np.lexsort((first_use, self._stands_in)).argsort().astype(np.min_scalar_type(len(first_use)))

    def _fold(self, repeats: Ints, showing: Mask | None) -> None:
        """Join the runs of one point in one environment. Only the repeated points are sorted."""
        runs = self.runs
        repeats = runs.in_time_order(repeats)
        rank = self.environment_rank[runs.environment.codes[repeats]]
        order = np.lexsort((rank, runs.uid[repeats]))
        repeats, rank = repeats[order], rank[order]
        new_point = np.r_[True, runs.uid[repeats][1:] != runs.uid[repeats][:-1]]
        firsts = np.flatnonzero(new_point | np.r_[True, rank[1:] != rank[:-1]])
        lasts = np.r_[firsts[1:], len(repeats)] - 1

        last_good = np.maximum.accumulate(np.where(runs.status[repeats] == OK, np.arange(len(repeats)), -1))
        shown = np.where(last_good[lasts] >= firsts, last_good[lasts], lasts)
        if showing is not None:
            chosen = np.maximum.accumulate(np.where(showing[repeats], np.arange(len(repeats)), -1))[lasts]
            shown = np.where(chosen >= firsts, chosen, shown)
        previous = np.where(shown > firsts, last_good[shown - 1], -1)
        original = np.maximum.accumulate(np.where(new_point[firsts], np.arange(len(firsts)), 0))
        stands_in = self._stands_in[runs.environment.codes[repeats[firsts]]]
        follows = (original != np.arange(len(firsts))) & ~stands_in
        reference = np.where(
            previous >= firsts, repeats[previous], np.where(follows, repeats[shown[original]], -1)
        )

        # A row keeps the place of its first run.
        kept = np.ones(len(runs), bool)
        kept[repeats] = False
        kept[repeats[firsts]] = True
        row = (np.cumsum(kept, dtype=np.int32) - 1)[repeats[firsts]]
        self.shown = np.flatnonzero(kept).astype(np.int32)
        self.latest, self.original = self.shown.copy(), np.arange(len(self.shown), dtype=np.int32)
        self.run_count, self.reference = np.ones_like(self.shown), np.full_like(self.shown, -1)
        self.shown[row], self.latest[row] = repeats[shown], repeats[lasts]
        self.run_count[row], self.reference[row] = lasts - firsts + 1, reference
        self.original[row] = np.where(stands_in, row, row[original])
