"""How much whole runs of one program differ, which no run's own samples can show."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from perfx.core.records import Run
from perfx.stats.disturbance import own_times_of

# Each spread is a standard deviation, as a share of the value.
DEFAULT_RUN_SPREAD = 0.015
"""Between runs on a host of which nothing is known."""
PROCESS_SPREAD = 0.02
"""Between processes of one run, where the run has too few of them to tell."""
DISTURBED_SPREAD = 0.05
"""What is left of a disturbance once the waits are taken off: the others share caches and cores' units."""
_LEAST_SPREAD = 0.005
_WEIGHT_OF_DEFAULT = 3
_MOST_RERUNS = 20
_LARGEST_STEP = 0.2
"""A larger step between two runs counts as this much. It is more likely an input that perfx cannot see."""


def learnt_spread(runs: Iterable[Run]) -> float | None:
    """The spread between successive runs of each point and version, or None if none was run twice.

    The runs are of one environment, oldest first. The points of a batch share the machine's state, so
    together they count as one rerun. The default counts as a few more, until enough are known.
    """
    histories: dict[tuple[str, str], list[tuple[str, float]]] = defaultdict(list)
    for run in runs:
        counts = run.status == "ok" and run.version and not run.excluded and not run.disturbed
        if counts and (median := _own_median(run)) > 0:
            histories[run.uid, run.version].append((run.details.batch, math.log(median)))
    variances: dict[str, list[float]] = defaultdict(list)
    for history in histories.values():
        for (_, before), (batch, after) in pairwise(history[-_MOST_RERUNS - 1 :]):
            variances[batch].append(min(abs(after - before), _LARGEST_STEP) ** 2 / 2)
    if not variances:
        return None
    means = (math.fsum(batch) / len(batch) for batch in variances.values())
    total = sum(means) + _WEIGHT_OF_DEFAULT * DEFAULT_RUN_SPREAD**2
    return round(max(_LEAST_SPREAD, math.sqrt(total / (len(variances) + _WEIGHT_OF_DEFAULT))), 4)


def _own_median(run: Run) -> float:
    times = own_times_of(run)
    return float(np.median(times)) if len(times) else math.nan
