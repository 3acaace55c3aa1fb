"""The main finding of a table, in a sentence that claims no more than the intervals show."""

from typing import Literal, NamedTuple

import numpy as np

from perfx.core.columns import Ints, coded, values_of
from perfx.core.dimension import Dimension
from perfx.core.text import counted, printable
from perfx.core.uid import id_text
from perfx.core.units import format_number
from perfx.stats.comparison import TOLERANCE, Pairs, verdict_of
from perfx.stats.log_samples import Side
from perfx.tables.cells import show_value, spelled
from perfx.tables.layout import varying_parameters
from perfx.tables.lineage import NO_RUN
from perfx.tables.ordering import sort_rows
from perfx.tables.sheet import Sheet
from perfx.tables.table import Table

_MOST_RIVALS = 50
_MOST_CHANGES = 2000
_MOST_PARAMETERS = 4


class Headline(NamedTuple):
    """It reads `subject`, `figure`, `doubt` and `aside` in a row."""

    subject: str
    """The points that it is about. Where there is no room, this may be cut."""
    figure: str
    doubt: str = ""
    """How far the figure can be trusted. It is never left out."""
    aside: str = ""
    tone: Literal["good", "bad", "strong"] = "strong"

    def __str__(self) -> str:
        return " ".join(filter(None, (self.subject, self.figure + self.doubt, self.aside)))


def headline(sheet: Sheet, row: int) -> Headline | None:
    """Say what the newest version changed, or else which point is best.

    It speaks of the matching points in the environment of the table's `row`, and ranks those of its workload.
    """
    table, points = sheet.table, sheet.points
    if not table.main_metric:
        return None
    metric = table.dimension(table.main_metric)
    if not table.one_cohort:
        key = table.key()
        points = points[key[points] == key[row]]
    points = points[~np.isnan(table.numbers(metric.name)[points])]
    if not len(points) or table.rows.stand_in[row]:
        return None
    if metric.better and 0 < len(edited := _edited(table, points)) <= _MOST_CHANGES:
        return _change(table, metric, edited)
    if table.workloads and len(same := points[table.cohort[points] == table.cohort[row]]) > 1:
        return _best(sheet, metric, same, _scope(table, row, table.workloads))
    if table.workloads or not metric.better:
        return _extent(table, metric, points, _scope(table, row, []))
    return _best(sheet, metric, points, _scope(table, row, [])) if len(points) > 1 else None


def _label(table: Table, row: int, among: Ints) -> str:
    """Name a point by the parameters that tell it from these rows, or by its UID if many vary."""
    names: list[str] = []
    varying = varying_parameters(table)
    if len(varying) <= _MOST_PARAMETERS:
        for name in varying:
            codes = coded(table.column(name)).codes
            alike = np.compress(codes[among] == codes[row], among)
            if len(alike) < len(among):
                names, among = [*names, name], alike
    return _values(table, row, names) or id_text(table.uids[row])[:8]


def _values(table: Table, row: int, names: list[str]) -> str:
    values = (spelled(name, values_of(table.take(name, np.array([row])))[0]) for name in names)
    return printable(" ".join(filter(None, values)))


def _scope(table: Table, row: int, workloads: list[str]) -> str:
    parts = [f" for {_values(table, row, workloads)}"] if workloads else []
    if len(table.rows.environments) > 1:
        parts.append(f" on {table.where_measured(row)}")
    if table.rows.several_programs and (version := table.version_name(row)):
        parts.append(f" in version {version}")
    return printable("".join(parts))


def _edited(table: Table, points: Ints) -> Ints:
    """The rows whose change is against another program in the same environment."""
    rows = table.rows
    points = points[rows.reference[points] != NO_RUN]
    old = rows.reference[points]
    other_program = rows.versions.programs[rows.versions.of_run[old]] != rows.program[points]
    same_place = table.runs.environment.codes[old] == rows.environment.codes[points]
    return np.compress(other_program & same_place, points)


def _change(table: Table, metric: Dimension, points: Ints) -> Headline:
    old, new = Side(table.runs, table.rows.reference[points]), Side(table.runs, table.rows.shown[points])
    comparisons = Pairs(old, new, metric).comparisons(metric.better or "lower", TOLERANCE)
    verdicts = [comparison.verdict for comparison in comparisons]
    better, worse = verdicts.count("faster"), verdicts.count("slower")
    tone: Literal["good", "bad", "strong"] = "bad" if worse else "good" if better else "strong"
    words = ("faster", "slower") if metric.unit == "s" else ("better", "worse")
    name, first = printable(metric.name), int(points[0])
    where = f" on {printable(table.where_measured(first))}" if len(table.rows.environments) > 1 else ""
    if len(points) > 1:
        counts = {
            words[0]: better,
            words[1]: worse,
            f"the same within {TOLERANCE:.0%}": verdicts.count("same"),
            "unclear": verdicts.count("unclear"),
        }
        figure = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
        subject = f"The {name} of {len(points):,} points{where}, against the version before:"
        return Headline(subject, figure, ".", "The intervals are widened for their number.", tone)
    [only] = comparisons
    verdict = {"faster": f"is {words[0]} than", "slower": f"is {words[1]} than", "same": "is the same as"}
    figure = f"{verdict.get(only.verdict, 'does not clearly differ from')} the version before"
    doubt = "."
    if only.ratio is not None and only.low is not None and only.high is not None:
        doubt = f": {name} {only.ratio - 1:+.1%} (95% interval {only.low - 1:+.1%} to {only.high - 1:+.1%})."
    return Headline(_label(table, first, np.arange(len(table))) + where, figure, doubt, tone=tone)


def _extent(table: Table, metric: Dimension, points: Ints, scope: str) -> Headline | None:
    """For points that cannot be ranked."""
    if len(points) < 2:
        return None
    values = table.numbers(metric.name)[points]
    low, high = (show_value(float(end), metric) for end in (values.min(), values.max()))
    subject = f"Over {counted(len(points), 'point')}{scope}, {printable(metric.name)} runs"
    return Headline(subject, f"from {low} to {high}", ".")


def _best(sheet: Sheet, metric: Dimension, points: Ints, scope: str) -> Headline | None:
    table, higher = sheet.table, metric.better == "higher"
    if not metric.better:
        return _extent(table, metric, points, scope)
    values = table.less_waits().numbers(metric.name)
    badness = -values[points] if higher else values[points]
    leaders = points[np.argpartition(badness, min(_MOST_RIVALS, len(points) - 1))[: _MOST_RIVALS + 1]]
    ranked = sort_rows(np.sort(leaders), values, descending=higher)
    best, worst = int(ranked[0]), int(points[badness.argmax()])
    among = " among the matches" if len(sheet.points) < len(table) else ""
    figure = f"{'highest' if higher else 'lowest'} {printable(metric.name)}{scope}{among}"
    amount = str(show_value(float(values[best]), metric))
    if values[best] != table.numbers(metric.name)[best]:
        amount = f"{amount} less its waits"
    aside = ""
    if len(points) > 2 and values[best] > 0 and values[worst] > 0:
        factor = format_number(float(values[worst] / values[best]), 3)
        aside = f"The {'lowest' if higher else 'highest'} of the {len(points):,} is {factor} times that."
    return Headline(
        _label(table, best, points),
        f"has the {figure}, {amount}",
        _doubt(table, metric, table.rows.shown[ranked], all_compared=len(ranked) == len(points)),
        aside,
    )


def _doubt(table: Table, metric: Dimension, runs: Ints, *, all_compared: bool) -> str:
    """Compare the first run with each other one, as `perfx compare` would.

    It must beat them all, each in a two-sided test, so the intervals need no widening for their number.
    """
    best, rivals = Side(table.runs, np.full(len(runs) - 1, runs[0])), Side(table.runs, runs[1:])
    ratios = np.transpose(Pairs(best, rivals, metric).each_alone())
    verdicts = [
        verdict_of(ratio, low, high, metric.better or "lower", TOLERANCE) for ratio, low, high in ratios
    ]
    close = len(verdicts) - verdicts.count("slower")
    if not close:
        return ", clearly ahead of the next."
    if not np.isfinite(ratios[:, 1:]).any():
        return ", but the samples cannot show whether that lead is real."
    return f", but is not clearly ahead of {'' if all_compared else 'at least '}{counted(close, 'other')}."
