"""Keeping other work on the machine out of rankings and analyses."""

import copy
import dataclasses
from typing import NamedTuple

import numpy as np

from perfx.core.text import counted
from perfx.stats.log_samples import Samples, Side
from perfx.tables.rows import Rows


class HeldUp(NamedTuple):
    """How many of the points behind some figures were held up by other programs."""

    corrected: int = 0
    """Their waits for a core were taken off."""
    inflated: int = 0
    """Their waits are unknown, and stay in."""

    def notes(self, times: str = "the times taken here") -> list[str]:
        notes = []
        if self.corrected:
            notes.append(
                f"Other programs held up {counted(self.corrected, 'point')}, so {times} are less their "
                "waits for a core."
            )
        if self.inflated:
            notes.append(
                f"Other programs held up {counted(self.inflated, 'point')} by an unknown amount, which "
                "sways these figures. Rerun the rows that are marked ≈."
            )
        return notes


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
