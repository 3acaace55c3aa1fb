"""How far other programs held up a run's samples, and whether that can be taken off their times."""

from collections.abc import Mapping

import numpy as np

from perfx.core.columns import Floats
from perfx.core.records import Run

WAIT = "cpu_wait"
"""The metric that says how long a sample waited for a core."""
_DISTURBED_SHARE = 0.05
_DISTURBED_SECONDS = 0.001
_NEGLIGIBLE_SHARE = 0.005
_FEWEST_SAMPLES = 4
_MOST_ABSORBED = 0.25
_LEAST_OTHER_CORES = 0.1
BUSY_CORES = 0.4
_FULL_SHARE = 0.9
_LEAST_USED_CORES = 0.1
_STOLEN_SHARE = 0.1


def has_wait(metrics: Mapping[str, float]) -> bool:
    """Whether a sample's time is known to include its wait. One that the program printed need not."""
    return WAIT in metrics and "wall_time" not in metrics


def less_wait(time: float, wait: float) -> float:
    """The least that one sample would have taken on a quiet machine. A verdict needs `own_times`."""
    return time - wait if time > wait else time


def waits_matter(times: Floats, waits: Floats) -> bool:
    """Whether a quarter of the samples waited long enough to change a comparison."""
    return bool(np.count_nonzero(waits > _NEGLIGIBLE_SHARE * times) >= max(1, len(times) / 4))


def own_times(times: Floats, waits: Floats) -> Floats | None:
    """The times that the samples would have taken with a core to themselves, or None if that is unknown.

    A wait does not always add to the time: a program that runs until a deadline, or that would have waited
    for a disk anyway, absorbs it. So the waits are taken off only if the samples bear that out: without
    their waits, the half that waited longer must not come out faster than the other half.
    """
    if np.isnan(waits).any():
        return None
    own = times - waits
    if not waits_matter(times, waits):
        return np.where(own > 0, own, times)
    if len(times) < _FEWEST_SAMPLES or not (own > 0).all():
        return None
    shorter, longer = np.array_split(np.argsort(waits, kind="stable"), 2)
    extra_wait = waits[longer].mean() - waits[shorter].mean()
    absorbed = _trimmed_mean(own[shorter]) - _trimmed_mean(own[longer])
    allowed = _MOST_ABSORBED * extra_wait + _NEGLIGIBLE_SHARE * np.median(own)
    return own if absorbed <= allowed else None


def own_times_of(run: Run) -> Floats:
    """A run's times, less their waits wherever `own_times` can take those off."""
    samples = [sample.metrics for sample in run.samples if sample.status == "ok" and "time" in sample.metrics]
    times = np.array([metrics["time"] for metrics in samples])
    if not all(map(has_wait, samples)):
        return times
    own = own_times(times, np.array([metrics[WAIT] for metrics in samples]))
    return times if own is None else own


def _trimmed_mean(values: Floats) -> float:
    """The mean of all but the largest, which may be a cold start."""
    return float(np.sort(values)[:-1].mean())


def mostly_held_up(times: Floats, waits: Floats) -> bool:
    """Whether at least half of the samples waited so long that the median time is not the program's own."""
    held_up = waits > np.maximum(_DISTURBED_SHARE * times, _DISTURBED_SECONDS)
    return bool(np.count_nonzero(held_up) >= max(1, len(times) / 2))


def disturbance(run: Run) -> str:
    """A sentence that says how other work inflated the run's times. It is empty if nothing shows that."""
    samples = [sample.metrics for sample in run.samples if sample.status == "ok" and "time" in sample.metrics]
    if not samples:
        return ""
    in_harness = bool(run.details.benchmark)
    repeats = "iterations" if in_harness else "loops"

    def seconds(name: str) -> Floats:
        return np.array([metrics.get(name, np.nan) * metrics.get(repeats, 1) for metrics in samples])

    if "wall_time" in samples[0] and not in_harness:  # Then `time` is what the program printed.
        times = np.array([metrics.get("wall_time", np.nan) for metrics in samples])
    else:
        times = seconds("time")
    waits, busy = seconds(WAIT), run.details.busy_cores
    if mostly_held_up(times, waits) and (busy is None or busy.others >= _LEAST_OTHER_CORES):
        return (
            f"Other programs held it up: it waited for a core {np.nanmedian(waits / times):.0%} of its time."
        )
    cores = run.environment.get("cores")
    if busy is None or not isinstance(cores, int):
        return ""
    if in_harness:
        # What a benchmark used is unknown, so it is taken to need one core.
        machine_full = cores - busy.others < _FULL_SHARE
    else:
        used_cores = float(np.median((seconds("user_time") + seconds("system_time")) / times))
        if not used_cores >= _LEAST_USED_CORES:  # It mostly sleeps, or a launcher runs it elsewhere.
            return ""
        # One thread that had a core all the time lost nothing.
        had_a_core = abs(used_cores - 1) <= _DISTURBED_SHARE
        machine_full = busy.others + used_cores >= _FULL_SHARE * cores and not had_a_core
    if busy.stolen >= _STOLEN_SHARE * cores:
        return f"Other virtual machines held it up: they took {busy.stolen:.1f} cores."
    # Where its own waits are unknown, a full machine is the evidence.
    if np.isnan(waits).any() and machine_full and busy.others >= BUSY_CORES:
        return f"Other programs held it up: they took {busy.others:.1f} of the {cores} cores."
    return ""
