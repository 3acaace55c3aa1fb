"""How much a run differs from the one that it is a change against."""

from typing import NamedTuple

import numpy as np

from perfx.core.columns import Coded, Floats, Ints, Mask
from perfx.core.dimension import Dimension
from perfx.core.experiment import Statistic
from perfx.stats.log_samples import Side
from perfx.stats.measurements import Measurements
from perfx.tables.lineage import NO_RUN
from perfx.tables.rows import Rows


class Changes(NamedTuple):
    shares: Floats
    """NaN where a row has nothing to be compared with."""
    within_noise: Mask
    """Whether `perfx compare` calls the run neither faster nor slower."""


def noise_column(shares: Floats, within_noise: Mask) -> Coded:
    """The column `change_within_noise`, which is unknown where there is no change."""
    return Coded(np.where(np.isnan(shares), 2, within_noise).astype(np.uint8), [False, True, None])


def changes_of(rows: Rows, chosen: Ints, metric: Dimension, statistic: Statistic) -> Changes:
    """Under the median, a change is the very ratio that `perfx compare` gives for the two runs."""
    changes = Changes(np.full(len(chosen), np.nan), np.zeros(len(chosen), bool))
    compared = rows.reference[chosen] != NO_RUN
    if not compared.any():
        return changes
    from perfx.stats.comparison import Pairs, differs  # Only a table with changes pays for its import.

    old, new = rows.reference[chosen[compared]], rows.shown[chosen[compared]]
    ratio, low, high = Pairs(Side(rows.runs, old), Side(rows.runs, new), metric).each_alone()
    if statistic == "median":
        shown = np.where(np.isfinite(ratio), ratio, np.nan)
    else:
        before, after = (Measurements(rows.runs, metric.name, runs).centre(statistic) for runs in (old, new))
        shown = ratios(after, before)
    changes.shares[compared] = shown - 1
    changes.within_noise[compared] = ~np.isnan(shown) & ~differs(ratio, low, high)
    return changes


def ratios(values: Floats, references: Floats) -> Floats:
    """A ratio to a reference that is not positive is unknown."""
    return values / np.where(references > 0, references, np.nan)
