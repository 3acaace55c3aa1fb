"""The lines of the screen that shows one point: its list of runs, and the pages about one run."""

import re
from collections.abc import Sequence
from itertools import zip_longest

import msgspec
import numpy as np
from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from perfx.core.columns import as_text
from perfx.core.records import Run
from perfx.core.text import fit, printable
from perfx.explorer.fact_lines import fact_lines, histogram_lines, metric_lines, section, wrapped
from perfx.explorer.theme_colours import ThemeColours
from perfx.explorer.widgets.page import plain_lines
from perfx.render import point_details as point
from perfx.tables.cells import Cell, aligner
from perfx.tables.history import Entry
from perfx.tables.table import Table

_MOST_SAMPLES = 5000
_TWO_COLUMNS, _GAP = 100, 4
_HISTOGRAM_HEIGHT, _WIDEST_HISTOGRAM = 4, 60
_JSON_KEY = re.compile(r'^ *"(?:[^"\\]|\\.)*":')


def run_lines(table: Table, entries: Sequence[Entry], colours: ThemeColours) -> list[Text]:
    """A line per run, in columns: when, where, which version, the result and its change."""
    labels = [(entry.when, printable(entry.where), printable(entry.version)) for entry in entries]
    widths = [max(map(cell_len, column)) for column in zip(*labels, strict=True)]
    align = aligner([entry.cell for entry in entries])
    better = table.dimension(table.main_metric).better if table.main_metric else None
    lines = []
    for entry, texts in zip(entries, labels, strict=True):
        line = Text()
        for text, width, style in zip(texts, widths, (colours.faint, Style(), colours.faint), strict=True):
            if width:
                line.append(fit(text, width + 2), style)
        if entry.run.status != "ok" or entry.run.excluded:
            lines.append(line.append(printable(entry.result), colours.status(entry.run.status)))
            continue
        line.append(align(entry.cell))
        rest = printable(entry.result).removeprefix(str(entry.cell)).strip()
        if entry.change is not None:
            change = Cell(f"{entry.change:+.1%}", "~" if entry.within_noise else "")
            line.append(f"{change.text:>9}", colours.change(change, better))
            rest = rest.removeprefix(change.text).strip()
        lines.append(line.append(f" {rest}", colours.warning if entry.run.disturbed else colours.faint))
    return lines


def results_page(table: Table, entry: Entry, width: int, colours: ThemeColours) -> list[Text]:
    """What qualifies the run, and then what was measured beside what was run."""
    remarks = [
        part
        for line in list(point.entry_lines(entry))[1:]
        for part in wrapped(line.strip(), width, colours.warning)
    ]
    run = entry.run
    if width < _TWO_COLUMNS:
        body = [
            *_parameters(run, width, colours),
            *_measured(table, run, width, colours),
            *_setup(table, run, width, colours),
        ]
    else:
        half = (width - _GAP) // 2
        columns = (
            _measured(table, run, half, colours),
            [*_parameters(run, half, colours), *_setup(table, run, half, colours)],
        )
        body = [
            Text.assemble(left, " " * (half + _GAP - left.cell_len), right)
            for left, right in zip_longest(*columns, fillvalue=Text())
        ]
    return [*remarks, *body] if remarks else body[1:]


def _measured(table: Table, run: Run, width: int, colours: ThemeColours) -> list[Text]:
    measured = list(point.metric_cells(table.experiment, run, table.statistic))
    metrics = [(name, cell) for name, cell, _ in measured if cell]
    notes = [(name, note) for name, _, note in measured if note]
    bars = []
    if main := table.main_metric:
        samples, room = np.array(run.values(main), float), min(width, _WIDEST_HISTOGRAM)
        bars = histogram_lines(
            samples[np.isfinite(samples)], table.unit(main), room, _HISTOGRAM_HEIGHT, colours
        )
    return [
        *section(f"Samples of {main}", bars, width, colours),
        *section("Metrics", metric_lines(metrics, width, colours), width, colours),
        *section("Notes on the metrics", fact_lines(notes, width, colours), width, colours),
    ]


def _parameters(run: Run, width: int, colours: ThemeColours) -> list[Text]:
    facts = [(name, as_text(value)) for name, value in run.parameters.items()]
    return section("Parameters", fact_lines(facts, width, colours), width, colours)


def _setup(table: Table, run: Run, width: int, colours: ThemeColours) -> list[Text]:
    annotation = table.experiment.annotations.get(run.uid)
    remarks = {"tags": " ".join(annotation.tags), "note": annotation.note} if annotation else {}
    parts = {
        "Commands": run.details.commands,
        "Your notes": {name: text for name, text in remarks.items() if text},
        "Environment": {name: as_text(value) for name, value in run.environment.items()},
    }
    return [
        line
        for title, facts in parts.items()
        for line in section(title, fact_lines(facts.items(), width, colours), width, colours)
    ]


def samples_page(table: Table, run: Run, colours: ThemeColours) -> list[Text]:
    if not run.samples:
        return [
            Text("The source gives a summary, not samples." if run.summaries else "This run has no samples.")
        ]
    headings, *rows = point.sample_rows(table.experiment, run, _MOST_SAMPLES)
    headings = list(map(printable, headings))
    widths = [max(map(cell_len, column)) for column in zip(headings, *rows, strict=True)]

    def line(texts: list[str], style: Style) -> Text:
        return Text("  ".join(text.rjust(width) for text, width in zip(texts, widths, strict=True)), style)

    lines = [line(headings, colours.heading), *(line(row, colours.status(row[1])) for row in rows)]
    if (more := len(run.samples) - _MOST_SAMPLES) > 0:
        lines.append(Text(f"… and {more:,} more, which `perfx show --json` lists.", colours.faint))
    return lines


def facts_page(facts: object, width: int, colours: ThemeColours) -> list[Text]:
    flat = [(path, str(value)) for path, value in point.flattened(facts) if path]
    return fact_lines(flat, width, colours) or [Text("Nothing is known.")]


def json_page(run: Run, colours: ThemeColours) -> list[Text]:
    lines = plain_lines(msgspec.json.format(msgspec.json.encode(point.run_document(run)), indent=2).decode())
    for line in lines:
        if key := _JSON_KEY.match(line.plain):
            line.stylize(colours.plot["0"], 0, key.end())
    return lines
