"""A suite's ratios as bars, as SPEC draws them."""

import numpy as np

from perfx.analyses.score.scorecard import BenchmarkResult, Scorecard, has_ratios
from perfx.core.columns import as_text
from perfx.core.errors import PerfxError
from perfx.core.units import format_number
from perfx.render.plots.figure import Axis, Figure, Strip, Strips
from perfx.render.plots.request import Request


def ratios(request: Request) -> Figure:
    """Draw an imported report's ratios. The rows do not say if the suite is whole, so there is no score."""
    table = request.table
    if not has_ratios(table):
        raise PerfxError("This is no SPEC report. `perfx score` draws the ratios of a suite of your own.")
    entries = {}
    for run in map(table.runs.run, table.rows.shown[np.sort(request.comparable)].tolist()):
        status = "excluded" if run.excluded else run.status
        each = run.values("ratio") if status == "ok" else []
        key = as_text(run.parameters.get("benchmark")), as_text(run.parameters.get("tuning"))
        entries[key] = BenchmarkResult(run.uid, status, [1.0] * len(each), each)
    names = list(dict.fromkeys(name for name, _ in entries))
    return ratio_figure(Scorecard(table.experiment.name, "", "", names, entries, {}, {}, []), scores=False)


def ratio_text(ratio: float | None) -> str:
    """Write a ratio to three digits, as SPEC prints it."""
    return "–" if ratio is None else format_number(ratio, 3, trim=False)


def ratio_figure(card: Scorecard, *, scores: bool = True) -> Figure:
    def strip(name: str, tuning: str, ratio: float | None, remark: str = "") -> Strip:
        label = f"{name} {tuning}" if len(card.tunings) > 1 else name
        text = f"{ratio_text(ratio)} {remark}"
        return Strip(
            label, np.nan if ratio is None else ratio, np.zeros(0), text, "0" if tuning == "base" else "4"
        )

    missing = {tuning: card.missing(tuning) for tuning in card.tunings}
    strips = [
        strip(name, tuning, card.ratio(name, tuning), missing[tuning].get(name, ""))
        for name in card.benchmarks
        for tuning in card.tunings
    ]
    strips += [
        strip("score", tuning, score.value)
        for tuning in card.tunings
        if scores and (score := card.score(tuning))
    ]
    return Figure([Strips(Axis("ratio", from_zero=True), strips, bars=True)], "longer is faster")
