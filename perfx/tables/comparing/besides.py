"""What a report says besides its own metric: the other metrics that changed, and the runs' findings."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import coded
from perfx.core.dimension import Dimension
from perfx.core.direction import direction_of
from perfx.core.run_table import details_of
from perfx.core.texts import Spliced
from perfx.stats.comparison import Pairs
from perfx.stats.comparison_report import OtherChange
from perfx.stats.disturbance import WAIT
from perfx.stats.log_samples import Side
from perfx.stats.measurements import Measurements
from perfx.tables.comparing.compared_runs import ComparedRuns

OTHERS_ALPHA = 0.005
"""The chance of a false alarm that all the other metrics share. It fits in what the main one leaves of 5%."""


def other_changes(
    a: ComparedRuns, b: ComparedRuns, main: Dimension, labels: Sequence[str], tolerance: float
) -> list[OtherChange]:
    """Find the clear changes in the other metrics. Each run of `a` is against that at its place in `b`."""
    metrics = _shared_metrics(a, b, main)
    changes: list[OtherChange] = []
    for metric in metrics:
        old, new = (Measurements(side.runs, metric.name, side.rows).centre("median") for side in (a, b))
        places = np.flatnonzero(np.abs(new - old) > tolerance * np.abs(old))
        if not len(places):
            continue
        # The pairs that were left out count as tests too, since they were left out for their result.
        alpha = OTHERS_ALPHA / len(metrics) * len(places) / len(labels)
        pairs = Pairs(Side(a.runs, a.rows[places]), Side(b.runs, b.rows[places]), metric)
        found = pairs.as_columns(metric.better or "lower", tolerance, alpha)
        clear = np.flatnonzero(coded(found.fields["verdict"]).where(lambda one: one in ("faster", "slower")))
        own_labels = Spliced.of(labels).take(places[clear])
        changes += map(partial(OtherChange, metric), own_labels, found.take(clear))
    return changes


def _shared_metrics(a: ComparedRuns, b: ComparedRuns, main: Dimension) -> list[Dimension]:
    """A counter is taken only if it has a direction, which leaves out a harness's count of iterations."""
    units = {each.name: each.unit for each in a.experiment.dimensions if each.measured}
    return [
        replace(each, better=direction_of(each))
        for each in b.experiment.dimensions
        if each.measured
        and each.name not in (main.name, WAIT)
        and units.get(each.name) == each.unit
        and (each.role == "metric" or direction_of(each))
    ]


def stored_findings(side: ComparedRuns, names: list[str]) -> list[str]:
    """Name each kind of finding once, by the first of the side's runs that has it."""
    rows = side.rows
    details = side.runs.details[rows].pruned()
    cases: dict[str, tuple[int, str]] = {}
    for code, key in enumerate(details.levels):
        for finding in details_of(key).findings:
            cases.setdefault(finding.kind, (code, finding.symptom))
    return [
        f"! {side.labels(rows[details.codes == code][:1], names)[0]} in {side.title}: {symptom}"
        for code, symptom in cases.values()
    ]
