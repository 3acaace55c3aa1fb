"""Keeping other work on the machine from passing for a step in a history."""

from typing import NamedTuple

import numpy as np

from perfx.core.columns import Floats, Ints, Mask
from perfx.core.experiment import Statistic
from perfx.stats.log_samples import Samples, Side
from perfx.stats.measurements import Segments
from perfx.stats.steps_batches import NO_BATCH


class Unloaded(NamedTuple):
    """The runs of one history, with an entry for each."""

    figures: Floats
    """Its rows are the value, the spread and the number of samples."""
    corrected: Mask
    """Whether the waits for a core were taken off the run's figures."""
    inflated: Mask
    """Whether the run was disturbed by an unknown amount."""
    needed: Mask
    """False where undisturbed runs have since measured all that the run's batch did."""


def without_load(
    side: Side, metric: str, statistic: Statistic, figures: Floats, batch: Ints, version: Ints
) -> Unloaded:
    """Take the waits off the runs, as a comparison does. Where that fails, prefer undisturbed runs.

    A batch is treated as a whole, since its runs compare with each other as they were measured.
    """
    known = ~np.isnan(figures[0])
    disturbed = side.runs.disturbed[side.rows] & known
    batch = np.where(batch == NO_BATCH, NO_BATCH - np.arange(len(batch)), batch)

    def in_batch_with(marked: Mask) -> Mask:
        return np.isin(batch, batch[marked])

    samples = Samples(side, metric)
    corrected = samples.take_off_waits(np.flatnonzero(samples.held_up() & known))
    corrected &= ~in_batch_with(disturbed & ~corrected)
    own_times = Segments(samples.values, samples.counts)
    figures = figures.copy()
    figures[0, corrected] = own_times.centre(statistic)[corrected]
    figures[1, corrected] = own_times.spread("median")[corrected]

    inflated = disturbed & ~corrected
    doubtful = in_batch_with(inflated)
    measured_again = np.isin(version, version[known & ~doubtful])
    return Unloaded(figures, corrected, inflated, ~doubtful | in_batch_with(~measured_again))
