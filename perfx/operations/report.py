"""The `report` operation: one page about an experiment."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from perfx.core.columns import as_text
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.records import Run, environment_name
from perfx.core.text import counted, suggested
from perfx.operations.about import disclosure_blocks, disclosures, environment_rows
from perfx.operations.exporting import export
from perfx.operations.report_findings import findings
from perfx.operations.report_sections import analysis_sections
from perfx.operations.selection import shown_runs
from perfx.operations.views import ViewOptions, chosen_view, several
from perfx.render.document import (
    Answer,
    Block,
    Grid,
    GridColumn,
    Paragraph,
    Preformatted,
    Results,
    Section,
    notes,
)
from perfx.render.plots.registry import KINDS, make_figure
from perfx.render.plots.request import Request
from perfx.render.plots.suitable import telling_kinds
from perfx.render.point_details import flattened, reproduce_command
from perfx.storage.store import Store
from perfx.tables.cells import UNKNOWN, show_value
from perfx.tables.layout import default_layout
from perfx.tables.loading import split_address
from perfx.tables.sheet import Sheet

MOST_ROWS = 1000
_MOST_POINTS_REPRODUCED = 100
_MOST_ENVIRONMENTS = _MOST_VERSIONS = 20
_PLOTS_OF_ANALYSES = ("effects", "history")
"""These have a section of their own."""


def report(store: Store, address: str, path: Path, options: ViewOptions) -> Answer:
    """Write the report on an experiment, which may have `@HOST` or `@VERSION`, as HTML or Markdown."""
    view = chosen_view(store, split_address(store, address)[0], options)
    address = "@".join([address, *several(options.get("at", ()))])
    format = "markdown report" if ".md" in path.suffixes[-2:] else "report"
    points = export(store, address, path, view=view, format=format, limit=options.get("limit")).points
    return Answer(messages=[f"Wrote a report on {counted(points, 'point')} to {path}."])


def report_answer(store: Store, sheet: Sheet) -> Answer:
    """Gather the findings, table, plots, analyses, system and commands of a sheet into one document."""
    experiment, rows = sheet.table.experiment, sheet.shown_points
    runs = shown_runs(store, sheet.table, rows[:_MOST_POINTS_REPRODUCED])
    analyses = analysis_sections(store, sheet)
    sections = [
        Section("Findings", findings(sheet, analyses)),
        Section("Plots", _plots(sheet)),
        Section("Results", _results(sheet)),
        *analyses,
        Section("System", [*_system(sheet), *_disclosures(store, sheet), *_shared_features(runs)]),
        Section("Reproduce", _reproduce(store, sheet, runs)),
    ]
    introduction = [
        *notes(experiment.notes.split("\n"), "plain"),
        Paragraph(_versions(sheet)),
        Paragraph(experiment.credit, "faint"),
    ]
    return Answer(experiment.name, [*introduction, *(section for section in sections if section.blocks)])


def _versions(sheet: Sheet) -> str:
    """Name the versions that the rows show, newest first."""
    table = sheet.table
    places = np.unique(table.rows.version[sheet.points])[::-1].tolist()
    commits = {version.id: version.commit for version in table.experiment.versions}
    names = []
    for place in places[:_MOST_VERSIONS]:
        name = table.rows.versions.names[place] or "unknown"
        commit = commits.get(table.rows.versions.ids[place])
        names.append(f"{name} ({commit.subject})" if commit and commit.subject else name)
    if len(places) > 1:
        return f"The rows are of {len(places):,} versions. The newest come first: {', '.join(names)}."
    return f"Version {names[0]}." if any(places) else ""


def _results(sheet: Sheet) -> list[Block]:
    cut = f"The first {MOST_ROWS:,} of {len(sheet.rows):,} rows." if len(sheet.rows) > MOST_ROWS else ""
    chosen = f"Filter: {sheet.view.where}" if sheet.view.where else ""
    return [Results(replace(sheet, rows=sheet.rows[:MOST_ROWS])), *notes([chosen, cut])]


def _plots(sheet: Sheet) -> list[Block]:
    figures: list[Block] = []
    for kind in (kind for kind in telling_kinds(sheet) if kind not in _PLOTS_OF_ANALYSES):
        with suppress(PerfxError):  # The data cannot give this kind of plot.
            figures.append(structs.replace(make_figure(kind, Request(sheet)), title=KINDS[kind].title))
    return figures


def _system(sheet: Sheet) -> list[Block]:
    table = sheet.table
    used = np.unique(table.rows.environment.codes[sheet.points])
    used = used[np.argsort(table.rows.environment_rank[used])]
    environments = [table.rows.environments[code] for code in used[:_MOST_ENVIRONMENTS]]
    described = {d.name: d for d in table.experiment.dimensions if d.role == "environment"}
    names = dict.fromkeys(name for facts in environments for name in facts)
    facts = [described.get(name, Dimension(name, "environment")) for name in names]
    if not facts:
        return notes(["The source does not describe the machine."])
    columns = [
        GridColumn(environment_name(one), [str(show_value(one.get(fact.name), fact)) for fact in facts])
        for one in environments
    ]
    cut = f"The first {len(columns)} of {len(used):,} environments." if len(used) > len(columns) else ""
    listed = Grid([GridColumn("", [fact.title for fact in facts]), *columns])
    return [listed, *notes([cut])]


def _disclosures(store: Store, sheet: Sheet) -> list[Block]:
    table = sheet.table
    rows = environment_rows(table, sheet.points)[:_MOST_ENVIRONMENTS]
    return [
        Section(
            f"{title} ({table.where_measured(row)})" if len(rows) > 1 else title,
            disclosure_blocks(texts),
            "closed",
        )
        for row, disclosure in zip(rows.tolist(), disclosures(store, table, rows), strict=True)
        for title, texts in disclosure.items()
    ]


def _shared_features(runs: list[Run]) -> list[Block]:
    """List the source's other facts that are the same in every run."""
    others = ({name: fact for name, fact in run.details.features.items() if name != "system"} for run in runs)
    each = [dict(flattened(features)) for features in others if features]
    first = each[0] if each else {}
    shared = {key: value for key, value in first.items() if all(other.get(key) == value for other in each)}
    if not shared:
        return []
    values = [as_text(v) if isinstance(v, bool | int | float | str) else UNKNOWN for v in shared.values()]
    listed = Grid([GridColumn("feature", list(shared)), GridColumn("value", values)])
    return [
        Section(
            f"{counted(len(shared), 'feature')} common to {counted(len(each), 'run')}", [listed], "closed"
        )
    ]


def _reproduce(store: Store, sheet: Sheet, runs: list[Run]) -> list[Block]:
    experiment = sheet.table.experiment
    name, packed = experiment.name, store.recipe(experiment.name)
    parts: list[Block] = [
        Paragraph("The author exports the experiment, and whoever has the file imports it:"),
        Preformatted([suggested("export", name, "-o", "results.json.gz"), "perfx import results.json.gz"]),
    ]
    if not packed:
        parts += [
            Paragraph("It has no recipe, so it needs one:"),
            Preformatted([suggested("attach", name, "recipe.toml")]),
        ]
    elif experiment.stand_in:
        stand_in = (
            f"Its recipe, {packed.recipe.name}, is a stand-in: another program than the one first measured."
        )
        parts.append(Paragraph(stand_in))
    same = default_layout(sheet.table).folded
    for place, run in enumerate(runs):
        values = " ".join(
            f"{key}={as_text(value)}" for key, value in run.parameters.items() if key not in same
        )
        steps = [f"# {step}\n{command}" for step, command in run.details.commands.items()]
        content: list[Block] = [Preformatted([reproduce_command(experiment.name, run.uid)])]
        if steps:
            content += [
                Paragraph(f"As measured on {environment_name(run.environment)}:", "faint"),
                Preformatted(steps),
            ]
        parts.append(Section(f"{run.uid}  {values}", content, "closed" if place else "open"))
    if len(runs) < len(sheet.points):
        parts.append(Paragraph("Any other point is run in the same way, by its UID.", "faint"))
    return parts
