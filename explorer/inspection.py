"""What the inspector says of the cursor's row, and the line of the main finding."""

import numpy as np
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from perfx.core.text import fit
from perfx.core.uid import id_text
from perfx.explorer.fact_lines import fact_lines, histogram_lines, metric_lines, section, wrapped
from perfx.explorer.theme_colours import ThemeColours
from perfx.tables.cells import UNKNOWN, Cell, cells
from perfx.tables.frame import Frame
from perfx.tables.groups import Grouping
from perfx.tables.headline import headline
from perfx.tables.layout import default_layout
from perfx.tables.marks import LEGEND, OLDER, marks
from perfx.tables.sheet import Sheet
from perfx.tables.table import MACHINE, Table

_LEAST_SUBJECT = 12
_MARGINS, _LOST_TO_WRAPPING = 4, 12
_HISTOGRAM_HEIGHT = 3


def finding_lines(sheet: Sheet, row: int, width: int, height: int, colours: ThemeColours) -> list[Text]:
    """The aside gives way first, and then the subject. The figure is never shown without its doubt."""
    found = headline(sheet, row)
    if not found:
        return []
    width -= _MARGINS
    room = width * height - _LOST_TO_WRAPPING * (height - 1) - cell_len(found.figure + found.doubt) - 1
    if room < min(_LEAST_SUBJECT, cell_len(found.subject)):
        return []
    subject = fit(found.subject, room).rstrip()
    line = Text.assemble(
        (subject, colours.heading), " ", (found.figure, colours.plot[found.tone]), found.doubt
    )
    if found.aside and cell_len(f"{subject} {found.aside}") <= room:
        line.append(f" {found.aside}", colours.faint)
    parts = line.wrap(Console(), width)
    if len(parts) > height:
        return []
    return [Text.assemble(("   " if n else " ▌ ", colours.accent), part) for n, part in enumerate(parts)]


def inspector_lines(sheet: Sheet, row: int, width: int, height: int, colours: ThemeColours) -> list[Text]:
    frame, width = sheet.frame, width - 2
    if isinstance(frame, Grouping):
        lines = _group(sheet, frame, row, width, colours)
    else:
        lines = _point(sheet, row, width, height, colours)
    if len(lines) > height:
        lines = [*lines[: height - 1], Text("…", colours.faint)]
    return [Text(" ").append_text(line) for line in lines]


def _known_cells(frame: Frame, names: list[str], row: int) -> list[tuple[str, Cell]]:
    found = [(name, cells(frame, name, np.array([row]))[0]) for name in names]
    return [(name, cell) for name, cell in found if cell.text not in (UNKNOWN, "")]


def _facts(frame: Frame, names: list[str], row: int, width: int, colours: ThemeColours) -> list[Text]:
    return fact_lines([(name, str(cell)) for name, cell in _known_cells(frame, names, row)], width, colours)


def _group(sheet: Sheet, groups: Grouping, row: int, width: int, colours: ThemeColours) -> list[Text]:
    table, others = groups.table, [name for name in sheet.columns if name not in groups.labels]
    lines = _facts(groups, list(groups.labels), row, width, colours)
    if table.main_metric and not groups.across_workloads:
        values = table.numbers(table.main_metric)[groups.members(row)]
        bars = histogram_lines(
            values[np.isfinite(values)], table.unit(table.main_metric), width, _HISTOGRAM_HEIGHT, colours
        )
        lines += section(f"{table.main_metric} of its points", bars, width, colours)
    return [*lines, *section("Figures", _facts(groups, others, row, width, colours), width, colours)]


def _point(sheet: Sheet, row: int, width: int, height: int, colours: ThemeColours) -> list[Text]:
    table, layout = sheet.table, default_layout(sheet.table)
    names = [name for name in (*layout.columns, *layout.folded) if name not in ("uid", "status", MACHINE)]
    chosen = [name for name in layout.columns[1:] if table.dimension(name).role == "parameter"]
    main = (table.main_metric, "change")
    measured = [name for name in names if table.dimension(name).measured and name not in main]
    facts = [name for name in names if table.dimension(name).role == "environment"]
    metrics = [(name, cell._replace(size="")) for name, cell in _known_cells(table, measured[:height], row)]
    return [
        *_result(sheet, row, width, colours),
        *section("Parameters", _facts(table, chosen[:height], row, width, colours), width, colours),
        *section("Metrics", metric_lines(metrics, width, colours), width, colours),
        *section("Environment", _facts(table, facts[:height], row, width, colours), width, colours),
    ]


def _result(sheet: Sheet, row: int, width: int, colours: ThemeColours) -> list[Text]:
    """The main metric with its samples, the row's place among its like, and what its signs mean."""
    table, rows = sheet.table, np.array([row])
    lines, main = [Text(id_text(table.uids[row]), colours.faint)], table.main_metric
    if main and (known := _known_cells(table, [main], row)):
        [(name, cell)] = known
        value = str(Cell(cell.text, cell.unit))
        lines.append(Text.assemble((value, colours.accent), (str(cell).removeprefix(value), colours.faint)))
        lines += wrapped(_rank(sheet, row), width)
        samples = table.measurements(name, rows).samples.values
        if bars := histogram_lines(
            samples[np.isfinite(samples)], table.unit(name), width, _HISTOGRAM_HEIGHT, colours
        ):
            lines += [Text(), *bars]
    if (status := cells(table, "status", rows)[0].text) != "ok":
        lines.append(Text(status, colours.status(status)))
    lines += _change(table, row, colours)
    for sign in marks(table, rows)[0].replace(OLDER, ""):
        first, *rest = wrapped(LEGEND[sign], width - 2)
        lines += [
            Text.assemble((f"{sign} ", colours.sign(sign)), first),
            *(Text("  ") + part for part in rest),
        ]
    return lines


def _rank(sheet: Sheet, row: int) -> str:
    table, points = sheet.table, sheet.points
    metric, values = table.dimension(table.main_metric), table.less_waits().numbers(table.main_metric)
    if not table.one_cohort:
        points = points[table.cohort[points] == table.cohort[row]]
    others = values[points]
    count = np.count_nonzero(~np.isnan(others))
    if not metric.better or count < 2 or table.rows.stand_in[row]:
        return metric.name
    ahead = np.count_nonzero(others > values[row] if metric.better == "higher" else others < values[row])
    less_waits = " less waits" if table.held_up([metric.name], points).corrected else ""
    return f"{metric.name}, rank {ahead + 1:,} of {count:,}{less_waits}"


def _change(table: Table, row: int, colours: ThemeColours) -> list[Text]:
    if "change" not in table.dimensions or not (known := _known_cells(table, ["change"], row)):
        return []
    [(_, cell)] = known
    style = colours.change(cell, table.dimension("change").better)
    return [Text.assemble((cell.text, style), " change, which could be noise" if cell.unit else " change")]
