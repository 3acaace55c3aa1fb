"""A bench's runs for people: a few lines each, with the samples' distribution."""

import numpy as np

from perfx.core.columns import Floats
from perfx.core.dimension import STANDARD_METRICS
from perfx.core.records import Run
from perfx.core.run_table import RunTable
from perfx.core.text import counted
from perfx.core.units import format_quantity
from perfx.render.styled import Styled, bars, joined, painted
from perfx.stats.measurements import Measurements
from perfx.tables.history import run_cells

_BINS = 24
_BESIDE = {
    "user_time": "user",
    "system_time": "system",
    "max_rss": "memory",
    "cpu_freq": "CPU",
    "energy": "energy",
}


def run_summary(title: str, run: Run, counters: list[str]) -> list[str]:
    shell = run.details.commands["run"].split()[0] if run.details.shell else ""
    remarks = [f"under a shell ({shell}), whose start is included"] if shell else []
    if run.details.ignored_exit_status:
        remarks.append(f"exit status {run.details.ignored_exit_status} ignored")
    lines = [
        joined([painted(run.uid[:8], "faint"), painted(title, "strong"), *(f"· {r}" for r in remarks)], "  ")
    ]
    if run.status != "ok":
        return [*lines, Styled("  ", (run.outcome, "bad"), f" ({counted(len(run.samples), 'sample')})")]
    table = RunTable.of([run])
    [(_, cell)] = run_cells(table, STANDARD_METRICS["time"], "median")
    times = np.array(run.values("time"))
    low, high = (format_quantity(float(time), "s") for time in (times.min(), times.max()))
    spread = (
        Styled((f"{low} ", "faint"), (histogram(times), "0"), (f" {high}", "faint")) if len(times) > 1 else ""
    )
    lines.append(joined(["  ", painted(str(cell), "strong"), "   ", spread]))
    units = {name: dimension.unit for name, dimension in STANDARD_METRICS.items()}
    units |= {"gpu_power": "W", "cpu_clock": "s", "task_clock": "s"}
    beside = [
        f"{label} {format_quantity(_median(table, name), units.get(name, ''))}"
        for name, label in (_BESIDE | {name: name for name in counters}).items()
        if run.values(name)
    ]
    lines.append(painted(f"  {' · '.join(beside)}", "faint"))
    lines += [f"  {name}: {run.details.unknown[name]}" for name in counters if name in run.details.unknown]
    lines += [f"  {name}: {scaling_note(share)}" for name, share in run.details.scaled_counters.items()]
    return lines


def _median(table: RunTable, metric: str) -> float:
    return float(Measurements(table, metric).centre("median")[0])


def scaling_note(share: float) -> str:
    return f"an estimate, since it had a counter for as little as {share:.0%} of the time"


def histogram(values: Floats) -> str:
    """On a logarithmic axis, so that one far outlier does not flatten the rest into one bar."""
    return bars(np.histogram(np.log(np.maximum(values, 1e-12)), _BINS)[0].tolist())
