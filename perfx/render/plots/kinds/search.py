"""The best value so far, as points were tried."""

import numpy as np

from perfx.core.errors import PerfxError
from perfx.core.points import is_in
from perfx.core.records import STATUSES
from perfx.core.units import format_quantity
from perfx.render.plots.figure import Axis, Chart, Figure, Series
from perfx.render.plots.request import Request, captioned
from perfx.render.plots.workloads import workload_text


def best_so_far(request: Request) -> Figure:
    """Each point stands where it was first tried, with the value that its row and the job now give."""
    metric = request.metric()
    request, waits = request.less_waits(metric)
    table, runs = request.table, request.table.runs
    alike = runs.environment.codes == table.rows.environment.codes[request.row]
    programs = table.rows.versions.programs[table.rows.versions.of_run]
    alike &= programs == table.rows.program[request.row]
    dated = np.flatnonzero(alike & ~np.isnan(runs.started))
    cohort = request.cohort[np.argsort(table.uids[request.cohort])] if len(dated) else request.cohort
    ordered = runs.in_time_order(dated[is_in(runs.uid[dated], table.uids[cohort])])
    firsts = ordered[np.sort(np.unique(runs.uid[ordered], return_index=True)[1])]
    if (runs.started[firsts] == runs.started[firsts[:1]]).all():
        raise PerfxError(
            "These points were not tried one after another. `perfx tune`, or T, starts a search."
        )
    rows = cohort[np.searchsorted(table.uids[cohort], runs.uid[firsts])]
    rows = rows[table.runs.status[table.rows.shown[rows]] != STATUSES.index("running")]
    values = table.measurements(metric, rows).centre(table.statistic)
    if np.isnan(values).all():
        raise PerfxError(f"No point has a value of {metric} yet.")
    best = (np.fmax if table.dimension(metric).better == "higher" else np.fmin).accumulate(values)
    count, known = np.arange(1.0, len(values) + 1), ~np.isnan(best)
    gains = np.flatnonzero(known & (best != np.r_[np.nan, best[:-1]]))
    here = np.isin(rows, request.highlighted)
    amount = format_quantity(best[-1], table.unit(metric))
    series = [
        Series(count[known].repeat(2)[1:], best[known].repeat(2)[:-1], "guide", "", "good"),
        Series(count, values, "dots", rows=rows),
        Series(count[gains], values[gains], "marks", f"best so far {amount}", "good", rows[gains]),
        Series(count[here], values[here], "marks", "", "cursor", rows[here]),
    ]
    chart = Chart(
        Axis("points tried", whole=True), request.axis(metric, request.log_y, values, wide=8), series
    )
    blank = f"{missing:,} without a value" if (missing := int(np.isnan(values).sum())) else ""
    found = f"at point {gains[-1] + 1:,} of {len(values):,}"
    caption = captioned(found, blank, request.scope, workload_text(request), waits)
    return Figure([chart], caption, stops=rows[gains])
