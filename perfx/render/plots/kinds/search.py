"""The best value so far, as points were tried."""

import numpy as np

from perfx.core.errors import PerfxError
from perfx.core.units import format_quantity
from perfx.render.plots.figure import Axis, Chart, Figure, Series
from perfx.render.plots.request import Request, captioned
from perfx.render.plots.workloads import workload_text
from perfx.stats.measurements import Measurements


def best_so_far(request: Request) -> Figure:
    """Each point counts with its first run, since that is what the search knew."""
    table, metric = request.table, request.metric()
    runs = table.runs
    alike = runs.environment.codes == table.rows.environment.codes[request.row]
    programs = table.rows.versions.programs[table.rows.versions.of_run]
    alike &= programs == table.rows.program[request.row]
    dated = np.flatnonzero(alike & ~np.isnan(runs.started))
    ordered = runs.in_time_order(dated[np.isin(runs.uid[dated], table.uids[request.cohort])])
    firsts = ordered[np.sort(np.unique(runs.uid[ordered], return_index=True)[1])]
    if len(np.unique(runs.started[firsts])) < 2:
        raise PerfxError(
            "These points were not tried one after another. `perfx tune`, or T, starts a search."
        )
    values = Measurements(runs, metric, firsts).centre(table.statistic)
    if np.isnan(values).all():
        raise PerfxError(f"No point has a value of {metric} yet.")
    best = (np.fmax if table.dimension(metric).better == "higher" else np.fmin).accumulate(values)
    count = np.arange(1.0, len(values) + 1)
    known = ~np.isnan(best)
    cursor = np.isin(runs.uid[firsts], table.uids[request.highlighted])
    series = [
        Series(count[known].repeat(2)[1:], best[known].repeat(2)[:-1], "guide", "best so far", "good"),
        Series(count, values, "dots", "tried", "0"),
        Series(count[cursor], values[cursor], "marks", "", "cursor"),
    ]
    ticks = {float(n): str(n) for n in range(1, len(values) + 1)} if len(values) < 10 else {}
    chart = Chart(Axis("points tried", ticks=ticks), request.axis(metric, request.log_y, values), series)
    found = f"{format_quantity(best[-1], table.unit(metric))} at point {np.argmax(best == best[-1]) + 1:,}"
    blank = f"{missing:,} without a value" if (missing := int(np.isnan(values).sum())) else ""
    return Figure(
        [chart], captioned(f"best first run: {found}", blank, request.scope, workload_text(request))
    )
