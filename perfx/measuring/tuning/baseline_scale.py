"""The baseline as a measure of how fast a host is, and of how fast it was at the time."""

from collections.abc import Sequence

import numpy as np

from perfx.core.columns import Floats
from perfx.core.dimension import Dimension
from perfx.core.records import Run
from perfx.core.run_table import environment_key
from perfx.measuring.tuning.judging import hoped_value, signs


class BaselineScale:
    """Only the search sees its costs. What is stored and reported is never scaled."""

    def __init__(self, objectives: Sequence[Dimension], firsts: Sequence[Run]) -> None:
        """`firsts` are the baseline's runs, one per host."""
        self._objectives = objectives
        self.uid, self.reference = firsts[0].uid, self.values(firsts[0])
        self._by_host = {environment_key(run.environment): self._scale(run) for run in firsts}
        self._by_batch: dict[str, Floats] = {}
        self.slowest = max(float(scale[0]) for scale in self._by_host.values())
        """The largest scale of the first objective that the next batch may meet."""

    def values(self, run: Run) -> Floats:
        return np.array([hoped_value(run, objective) for objective in self._objectives])

    def note(self, run: Run) -> None:
        """A run of the baseline, oldest first."""
        if run.status == "ok":
            self._by_batch[run.details.batch] = scale = self._scale(run)
            self.slowest = float(scale[0]) if len(self._by_host) == 1 else self.slowest

    def costs(self, run: Run) -> Floats:
        """Lower is better, and NaN a failure."""
        scale = self._by_batch.get(run.details.batch, self._by_host.get(environment_key(run.environment), 1))
        return self.values(run) * signs(self._objectives) / scale

    def _scale(self, run: Run) -> Floats:
        values = self.values(run)
        usable = (values > 0) & (self.reference > 0)
        scale: Floats = np.divide(values, self.reference, out=np.ones(len(values)), where=usable)
        return scale
