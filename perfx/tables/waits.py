"""Keeping other work on the machine out of rankings and analyses."""

import copy
import dataclasses

import numpy as np

from perfx.stats.log_samples import Samples, Side
from perfx.tables.rows import Rows


def rows_less_waits(rows: Rows) -> Rows | None:
    """Take the waits for a core off the rows' times, as a comparison does. None if no row is disturbed."""
    runs = rows.runs
    if "time" not in runs.metrics or not runs.disturbed[rows.shown].any():
        return None
    samples = Samples(Side(runs, rows.shown), "time")
    samples.take_off_waits(np.flatnonzero(samples.held_up()))
    own = copy.copy(rows)
    own.runs = dataclasses.replace(runs, metrics=runs.metrics | {"time": samples.whole_column()})
    return own
