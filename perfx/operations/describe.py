"""The `describe` operation: a profile of each column."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from perfx.analyses.columns import BINS, ColumnProfile, column_profile
from perfx.core.columns import Ints, as_text
from perfx.core.errors import PerfxError
from perfx.core.text import counted, fit
from perfx.core.units import format_quantity
from perfx.operations.selection import Selection, heading
from perfx.render.document import Answer, Block, Grid, Section, notes
from perfx.render.styled import Styled, bars, painted
from perfx.storage.store import Store
from perfx.tables.cells import UNKNOWN, show_value
from perfx.tables.scope import scope_of
from perfx.tables.table import Table

_HEADINGS = {
    "metric": "Metrics",
    "parameter": "Parameters",
    "counter": "Counters",
    "environment": "Environment",
}
_FIGURES = ("distinct", "missing", "min", "max", "mean", "sd")
_MOST_NAMED = 4
_LONGEST_VALUE = 40


def describe(store: Store, selection: Selection) -> Answer:
    """Profile every column over the matching rows. Rows of different programs are never pooled."""
    sheet = selection.sheet(store)
    table, rows, remarks, version = sheet.table, np.sort(sheet.points), [], None
    if not len(rows):
        raise PerfxError(f"No point of {table.experiment.name} matches.")
    if table.rows.several_programs or table.rows.stand_in.any():
        scope = scope_of(sheet, row=selection.row, with_failed=True, as_measured=True)
        table, rows, remarks, version = scope.table, scope.rows, scope.notes, scope.version
    names = [name for name in table.dimensions if name not in ("uid", "change")]
    profiles = [column_profile(table, name, rows) for name in names]
    pooled = _pooled(table, rows)
    method = (
        f"A row counts once, with the {table.statistic} of its samples, so sd is that among rows. "
        f"A histogram runs from min to max, in {BINS} bins or a bar for each of a parameter's few values."
    )
    return Answer(
        heading(table.experiment.name, version, counted(len(rows), "row"), counted(len(names), "column")),
        lambda: [*_profile_blocks(profiles), *notes([pooled], "warning"), *notes([*remarks, method])],
        {
            "experiment": table.experiment.name,
            "version": version,
            "rows": len(rows),
            "columns": list(map(_as_json, profiles)),
            "notes": list(filter(None, [pooled, *remarks])),
        },
    )


def _pooled(table: Table, rows: Ints) -> str:
    environments = int(np.count_nonzero(np.bincount(table.rows.environment.codes[rows])))
    if environments == 1:
        return ""
    return f"The rows are of {environments:,} environments. {table.experiment.name}@HOST chooses one."


def _as_json(profile: ColumnProfile) -> dict[str, Any]:
    figures = profile._asdict()
    dimension, histogram = figures.pop("dimension"), figures.pop("histogram")
    named = {"name": dimension.name, "role": dimension.role, "unit": dimension.unit}
    return named | figures | {"histogram": histogram._asdict()}


def _profile_blocks(profiles: Sequence[ColumnProfile]) -> list[Block]:
    """Columns that vary go by role. The others take a line together."""
    blocks: list[Block] = []
    constant = [p for p in profiles if p.distinct == 1 and not p.missing]
    varying = [p for p in profiles if p.distinct > 1 or (p.distinct and p.missing)]
    for role, title in _HEADINGS.items():
        if own := [profile for profile in varying if profile.dimension.role == role]:
            numbers = Grid.of(
                ("", *_FIGURES, "histogram"), [_number_row(p) for p in own if p.min is not None], _FIGURES
            )
            texts = Grid.of(
                ("", *_FIGURES[:2], "commonest"), [_text_row(p) for p in own if p.min is None], _FIGURES
            )
            blocks.append(Section(title, [numbers, texts]))
    same = " · ".join(
        f"{p.dimension.name} {show_value(value, p.dimension)}"
        for p in constant
        for value in p.histogram.values or ()
    )
    unknown = ", ".join(profile.dimension.name for profile in profiles if not profile.distinct)
    return [
        *blocks,
        *notes([same and f"Same in every row: {same}", unknown and f"Never known: {unknown}"], "plain"),
    ]


def _counts(profile: ColumnProfile) -> list[str]:
    missing = painted(f"{profile.missing:,}", "warning") if profile.missing else ""
    return [painted(profile.dimension.name, "strong"), f"{profile.distinct:,}", missing]


def _number_row(profile: ColumnProfile) -> list[str]:
    amounts = (profile.min, profile.max, profile.mean, profile.sd)
    figures = [UNKNOWN if a is None else format_quantity(a, profile.dimension.unit) for a in amounts]
    drawn = painted(bars(profile.histogram.counts).replace(" ", "·"), "0")
    return [*_counts(profile), *figures, Styled(drawn, (" log", "faint")) if profile.histogram.log else drawn]


def _text_row(profile: ColumnProfile) -> list[str]:
    counts = profile.histogram.counts
    texts = [as_text(value) or '""' for value in (profile.histogram.values or [])[:_MOST_NAMED]]
    if counts[0] == 1 and profile.distinct > _MOST_NAMED:
        return [*_counts(profile), "each occurs once"]
    named = [
        f"{fit(text, _LONGEST_VALUE).rstrip()} ({count:,})"
        for text, count in zip(texts, counts, strict=False)
    ]
    if profile.distinct > len(named):
        named.append(f"{profile.distinct - len(named):,} more")
    return [*_counts(profile), Styled((bars(counts), "0"), " ", ", ".join(named))]
