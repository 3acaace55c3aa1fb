"""Setting one setting against another across workloads, whose values are of quite different sizes."""

import numpy as np

from perfx.core.columns import Floats, Ints
from perfx.core.experiment import Statistic
from perfx.stats.measurements import Segments


class SharedWorkloads:
    """Each setting's points, in the workloads where every setting of its family has a value.

    A family is the settings that are set against each other. Arguments have an entry per point.
    """

    def __init__(self, setting: Ints, family: Ints, workload: Ints, known: Floats, count: int) -> None:
        """`setting` is below `count`. A point whose `known` value is NaN is not counted."""
        self._count = count
        points = np.flatnonzero(~np.isnan(known))
        _, family = np.unique(family[points], return_inverse=True)
        kinds, workload = np.unique(workload[points], return_inverse=True)
        cell = setting[points].astype(np.int64) * len(kinds) + workload
        _, firsts, sizes = np.unique(cell, return_index=True, return_counts=True)
        _, job, settings_in_job = np.unique(
            (family * len(kinds) + workload)[firsts], return_inverse=True, return_counts=True
        )
        _, once = np.unique(setting[points], return_index=True)
        shared = settings_in_job[job] == np.bincount(family[once])[family[firsts]]

        self._points = points[np.argsort(cell, kind="stable")][np.repeat(shared, sizes)]
        self._sizes, self._job = sizes[shared], job[shared]
        self._setting = setting[points][firsts][shared].astype(np.int64)
        self._first_points = points[firsts][shared]
        self.counts = np.bincount(self._setting, minlength=count)
        """For each setting, how many workloads are shared."""
        kinds_used = len(np.unique(workload[firsts][shared]))
        self.alike = bool(np.isin(self.counts, (0, kinds_used)).all())
        """Whether all the families share the same workloads, so that their means can stand side by side."""

    def representatives(self) -> list[Ints]:
        """For each setting, a point of each of its shared workloads, in the workloads' order."""
        return np.split(self._first_points, np.cumsum(self.counts)[:-1])

    def mean(self, values: Floats, statistic: Statistic) -> Floats:
        """For each setting, the geometric mean over the workloads of its points' statistic in each."""
        with np.errstate(all="ignore"):
            logs = np.log(self._centres(values, statistic))
            return np.asarray(np.exp(np.bincount(self._setting, logs, self._count) / self.counts))

    def worst(
        self, values: Floats, statistic: Statistic, baseline: Ints, *, higher_is_better: bool
    ) -> tuple[Floats, Ints]:
        """For each setting, its worst ratio to `baseline[setting]`, and a point of that workload."""
        centres = self._centres(values, statistic)
        of_baseline = np.full(self._job.max(initial=0) + 1, np.nan)
        own = baseline[self._setting] == self._setting
        of_baseline[self._job[own]] = np.where(centres[own] > 0, centres[own], np.nan)
        ratios = centres / of_baseline[self._job]
        order = np.lexsort((ratios if higher_is_better else -ratios, self._setting))
        settings, firsts = np.unique(self._setting[order], return_index=True)
        worst, points = np.full(self._count, np.nan), np.full(self._count, -1)
        worst[settings], points[settings] = ratios[order[firsts]], self._first_points[order[firsts]]
        return worst, points

    def _centres(self, values: Floats, statistic: Statistic) -> Floats:
        return Segments(values[self._points], self._sizes).centre(statistic)
