"""Keeping the drift between batches from passing for a step. Only the runs of one batch were interleaved."""

import math
from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Floats, Ints
from perfx.stats.comparison import TOLERANCE
from perfx.stats.steps import Step
from perfx.stats.steps_noise import FEWEST_VERSIONS, QUARTILE, median
from perfx.stats.student import ALPHA, student_quantile

NO_BATCH = -1
_FREEDOM = 10
"""The degrees of freedom of these intervals: few, since the noise is estimated from the history itself."""
_SMALL_BATCH = 5
"""A batch of more versions shows its own steps in the history, and needs no pairing."""
_PLAIN = 5
"""A single pair of runs shows a step if they lie this many standard errors apart."""
_SURE = 1.5
"""A step must clear its interval by this factor, since it was picked as the likeliest of many places."""


class Measured(NamedTuple):
    """The runs of one history, in the order of their versions."""

    place: Ints
    """Of the run's version in the history."""
    batch: Ints
    value: Floats
    """A logarithm, as for `find_steps`, and `error` is its standard error or NaN."""
    error: Floats

    @property
    def one_run_each(self) -> bool:
        """Whether no version was measured twice, so that no two batches share one."""
        return bool(self.place[-1] + 1 == len(self.place))


def batch_offsets(runs: Measured) -> Floats:
    """How much higher each run's batch measured than the batches before it, on the versions that they share.

    An offset that is small beside its own error is shrunk, so that errors do not add up along a long chain.
    """
    offsets = np.zeros(len(runs.value))
    if runs.one_run_each:
        return offsets
    batches = defaultdict(list)
    for run, batch in enumerate(runs.batch.tolist()):
        if batch != NO_BATCH:
            batches[batch].append(run)
    places, values = runs.place.tolist(), runs.value.tolist()
    variances = (np.nan_to_num(runs.error) ** 2).tolist()
    known: dict[int, tuple[float, float]] = {}  # The level and its variance, by place.
    for members in _each_after_one_it_overlaps(list(batches.values()), places):
        offset = doubt = 0.0
        if shared := [run for run in members if places[run] in known]:
            gap = fmean(values[run] - known[places[run]][0] for run in shared)
            doubt = fmean(variances[run] + known[places[run]][1] for run in shared) / len(shared)
            offsets[members] = offset = gap**3 / (gap**2 + doubt) if gap else 0.0
        for run in members:
            known.setdefault(places[run], (values[run] - offset, variances[run] + doubt))
    return offsets


def _each_after_one_it_overlaps(batches: list[list[int]], places: list[int]) -> list[list[int]]:
    """The batches, starting from the largest, so that each follows one that shares a version, if any does."""
    at_place = defaultdict(list)
    for number, members in enumerate(batches):
        for run in members:
            at_place[places[run]].append(number)
    ordered: dict[int, None] = {}
    for first in sorted(range(len(batches)), key=lambda number: -len(batches[number])):
        waiting = [first]
        while waiting:
            if (number := waiting.pop()) not in ordered:
                ordered[number] = None
                waiting += [other for run in batches[number] for other in at_place.pop(places[run], ())]
    return [batches[number] for number in ordered]


def within_batches(step: Step, runs: Measured, deviation: float) -> tuple[Step | None, bool]:
    """The step as the batches that lie across it show it, or None if they refute it; and whether any does."""
    near = (runs.place >= step.start) & (runs.place < step.end)
    before, after = near & (runs.place < step.place), near & (runs.place >= step.place)
    across = set(runs.batch[before].tolist()) & set(runs.batch[after].tolist()) - {NO_BATCH}
    if not across or not deviation or not np.ptp(runs.batch[near]):
        return step, bool(across)
    shifts, weights = [], []
    for batch in across:
        old, new = (runs.value[side & (runs.batch == batch)] for side in (before, after))
        shifts.append(median(new) - median(old))
        weights.append(1 / (1 / len(old) + 1 / len(new)))
    shift = float(np.average(shifts, weights=weights))
    reach = float(student_quantile(_FREEDOM, ALPHA)) * deviation / math.sqrt(sum(weights))
    holds = shift * step.shift > 0 and abs(shift) > _SURE * reach
    return (step._replace(shift=shift, reach=reach) if holds else None), True


def paired_steps(runs: Measured) -> list[Step]:
    """The steps between neighbouring versions that small batches measured together, as CI jobs do.

    A chain of such batches wanders, and that can hide a step that the batch across it shows plainly.
    """
    if runs.one_run_each:
        return []
    order = np.lexsort((runs.place, runs.batch))
    place, batch, value, error = (column[order] for column in runs)
    _, number, sizes = np.unique(batch, return_inverse=True, return_counts=True)
    small = (batch != NO_BATCH) & (sizes[number] <= _SMALL_BATCH)
    later = np.flatnonzero(small[1:] & (np.diff(batch) == 0) & (np.diff(place) == 1)) + 1
    if len(later) < FEWEST_VERSIONS:
        return []
    jumps = value[later] - value[later - 1]
    errors = np.fmax(np.hypot(error[later], error[later - 1]), median(np.abs(jumps)) / QUARTILE)
    steps = []
    for at in np.unique(place[later][np.abs(jumps) > _PLAIN * errors]).tolist():
        here = place[later] == at
        shift, doubt = median(jumps[here]), median(errors[here])
        if abs(shift) > max(_PLAIN * doubt, TOLERANCE):
            steps.append(Step(at, shift, float(student_quantile(_FREEDOM, ALPHA)) * doubt, at - 1, at + 1))
    return steps
