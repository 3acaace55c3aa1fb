"""The report: one HTML page. A section is a function in `SECTIONS`."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from perfx.core.columns import as_text
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.records import Run, environment_name
from perfx.core.text import counted
from perfx.operations.report_sections import ANSWERS
from perfx.render import report_page as html
from perfx.render.plots.registry import KINDS, make_figure
from perfx.render.plots.request import Request
from perfx.render.plots.svg import to_svg
from perfx.render.point_details import flattened, reproduce_command
from perfx.render.printed import PrintedColumn, printed
from perfx.storage.store import Store
from perfx.tables.cells import UNKNOWN, show_value
from perfx.tables.layout import default_layout
from perfx.tables.sheet import Sheet

MOST_ROWS = 1000
_MOST_POINTS_REPRODUCED = 100
_MOST_ENVIRONMENTS = 20
_PLOTS = ("variance", "scaling", "scatter", "heatmap")


@dataclass(frozen=True)
class Subject:
    """What a report is about."""

    store: Store
    sheet: Sheet

    @cached_property
    def runs(self) -> list[Run]:
        """The runs that the first rows show, with their details."""
        table, sheet = self.sheet.table, self.sheet
        rows = (sheet.rows if sheet.frame is table else sheet.points)[:_MOST_POINTS_REPRODUCED]
        runs = self.store.runs_of(table.experiment.name, table.uids[rows])
        places = {run_id: place for place, run_id in enumerate(runs.id.tolist())}
        return [runs.run(places[run_id]) for run_id in table.runs.id[table.rows.shown[rows]].tolist()]


def _results(subject: Subject) -> str:
    sheet = subject.sheet
    cut = f"The first {MOST_ROWS:,} of {len(sheet.rows):,} rows." if len(sheet.rows) > MOST_ROWS else ""
    chosen = f"Filter: {sheet.view.where}" if sheet.view.where else ""
    return (
        html.table(printed(replace(sheet, rows=sheet.rows[:MOST_ROWS]))) + html.note(chosen) + html.note(cut)
    )


def _plots(subject: Subject) -> str:
    figures = []
    for kind in _PLOTS:
        try:
            figure = make_figure(kind, Request(subject.sheet))
        except PerfxError:  # The data cannot give this kind of plot.
            continue
        figures.append(html.figure(to_svg(figure, KINDS[kind].title)))
    return "".join(figures)


def _answer(section: Callable[[Store, Sheet], str], subject: Subject) -> str:
    return section(subject.store, subject.sheet)


def _system(subject: Subject) -> str:
    table = subject.sheet.table
    used = np.unique(table.rows.environment.codes[subject.sheet.points])
    used = used[np.argsort(table.rows.environment_rank[used])]
    environments = [table.rows.environments[code] for code in used[:_MOST_ENVIRONMENTS]]
    described = {d.name: d for d in table.experiment.dimensions if d.role == "environment"}
    names = dict.fromkeys(name for facts in environments for name in facts)
    facts = [described.get(name, Dimension(name, "environment")) for name in names]
    if not facts:
        return html.note("The source does not describe the machine.") + _shared_features(subject)
    columns = [
        PrintedColumn(environment_name(one), [str(show_value(one.get(fact.name), fact)) for fact in facts])
        for one in environments
    ]
    cut = f"The first {len(columns)} of {len(used):,} environments." if len(used) > len(columns) else ""
    listed = html.grid([PrintedColumn("", [fact.title for fact in facts]), *columns])
    return listed + html.note(cut) + _shared_features(subject)


def _shared_features(subject: Subject) -> str:
    """A source's own description of the system is among the features, the same in every run."""
    each = [dict(flattened(run.details.features)) for run in subject.runs if run.details.features]
    first = each[0] if each else {}
    shared = {key: value for key, value in first.items() if all(other.get(key) == value for other in each)}
    if not shared:
        return ""
    values = [as_text(v) if isinstance(v, bool | int | float | str) else UNKNOWN for v in shared.values()]
    listed = html.grid([PrintedColumn("feature", list(shared)), PrintedColumn("value", values)])
    return html.folded(f"{counted(len(shared), 'feature')} common to {counted(len(each), 'run')}", listed)


def _reproduce(subject: Subject) -> str:
    experiment = subject.sheet.table.experiment
    name, packed = shlex.quote(experiment.name), subject.store.recipe(experiment.name)
    parts = [
        html.paragraph("The author exports the experiment, and whoever has the file imports it:"),
        html.code([f"perfx export {name} -o results.json.gz", "perfx import results.json.gz"]),
    ]
    if not packed:
        parts += [
            html.paragraph("It has no recipe, so it needs one:"),
            html.code([f"perfx attach {name} recipe.toml"]),
        ]
    elif experiment.stand_in:
        stand_in = (
            f"Its recipe, {packed.recipe.name}, is a stand-in: another program than the one first measured."
        )
        parts.append(html.paragraph(stand_in))
    same = default_layout(subject.sheet.table).folded
    for place, run in enumerate(subject.runs):
        values = " ".join(
            f"{key}={as_text(value)}" for key, value in run.parameters.items() if key not in same
        )
        steps = [f"# {step}\n{command}" for step, command in run.details.commands.items()]
        content = html.code([reproduce_command(experiment.name, run.uid)])
        if steps:
            content += html.note(f"As measured on {environment_name(run.environment)}:") + html.code(steps)
        parts.append(html.folded(f"{run.uid}  {values}", content, shown=place == 0))
    if len(subject.runs) < len(subject.sheet.points):
        parts.append(html.note("Any other point is run in the same way, by its UID."))
    return "".join(parts)


SECTIONS: dict[str, Callable[[Subject], str]] = {
    "Results": _results,
    "Plots": _plots,
    **{heading: partial(_answer, section) for heading, section in ANSWERS.items()},
    "System": _system,
    "Reproduce": _reproduce,
}
"""By heading, in order. Each gives HTML, or nothing to be left out."""


def report(store: Store, sheet: Sheet) -> str:
    subject, experiment = Subject(store, sheet), sheet.table.experiment
    sections = {heading: content for heading, section in SECTIONS.items() if (content := section(subject))}
    return html.page(
        experiment.name, html.paragraph(experiment.notes) + html.note(experiment.credit), sections
    )
