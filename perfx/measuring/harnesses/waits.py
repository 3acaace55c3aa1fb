"""How long one iteration of a benchmark waited for a core, where the harness gives its processor time."""

from collections.abc import Mapping

from perfx.stats.disturbance import WAIT


def iteration_wait(
    benchmark: str, sample: Mapping[str, float], process: Mapping[str, float]
) -> dict[str, float]:
    """The wait as a metric, or nothing if it is unknown. `process` has the whole execution's metrics.

    An iteration's time beyond its processor time was spent waiting for a core, or asleep. All of the
    process's sleep is taken to lie within these iterations, so none is mistaken for a wait.
    """
    known = {"time", "cpu_time", "iterations"} <= sample.keys() and {WAIT, "user_time"} <= process.keys()
    if not known or not sample["iterations"] or "manual_time" in benchmark:
        return {}
    asleep = max(0.0, process["time"] - process["user_time"] - process["system_time"] - process[WAIT])
    waited = sample["time"] - sample["cpu_time"] - asleep / sample["iterations"]
    return {WAIT: min(max(0.0, waited), process[WAIT] / sample["iterations"])}
