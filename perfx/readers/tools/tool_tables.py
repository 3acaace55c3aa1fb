"""The tables that benchmarking tools print or save beside their JSON, as the records that the JSON has."""

import re
from collections.abc import Iterator
from typing import Any

from perfx.core.columns import as_text, values_of
from perfx.readers.source import Source
from perfx.readers.tabular.delimited import read_delimited
from perfx.readers.tools.logs import log_lines
from perfx.readers.values import as_number

Record = dict[str, Any]

_GOOGLE_TIMES = re.compile(r"(\S.*?) +(\S+) (ns|us|ms|s) +(\S+) \3 +(\d+)(?: .*)?")
_GOOGLE_FAILURE = re.compile(r"(\S.*?) +(ERROR OCCURRED|SKIPPED): '(.*)'")
_GOOGLE_TEXTS = ("name", "time_unit", "label", "error_message")
_JMH_HEADER = re.compile(r"(.{0,20}?)Benchmark +((?:\(\S+\) +)*)Mode +Cnt +Score +Error +Units *")
_JMH_ROW = re.compile(
    r"(\S+) +(.*?) *\b(thrpt|avgt|sample|ss) +(?:(\d+) +)?(≈ \S+|\S+)(?: +(?:±|\?|\+-) +\S+)? +(\S+) *"
)


def csv_rows(source: Source) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line, and its cells by heading. The file may have been through a spreadsheet."""
    _, grid = read_delimited(source)
    for line, *cells in zip(grid.lines.tolist(), *map(values_of, grid.columns), strict=True):
        yield line, {heading: as_text(cell) for heading, cell in zip(grid.headings, cells, strict=True)}


def local_number(text: str) -> float | None:
    """Tools write no separators of thousands, so a comma is the decimal mark of the user's locale."""
    return as_number(text.replace(",", "."))


def google_benchmark_csv(source: Source) -> Iterator[Record]:
    for _, row in csv_rows(source):
        # These aggregates have something else in the place of the times.
        if not re.search("_(cv|BigO|RMS)$", row.get("name", "")):
            record: Record = {
                key: text if key in _GOOGLE_TEXTS else local_number(text) for key, text in row.items() if text
            }
            yield record | {"error_occurred": row.get("error_occurred", "").lower() == "true"}


def google_benchmark_console(source: Source) -> Iterator[Record]:
    """Read the console's rows without their counters, which are rounded and abbreviated there."""
    outputs = 0  # A log may hold several, and those of other programs or machines are no repeats.
    origin = {"Running": "", "Run on": ""}
    for _, text in log_lines(source):
        line = " ".join(text.split())
        outputs += "Time CPU Iterations" in line
        if said := re.match(r"(Running|Run on) (\(\d+ X|\S+$)", line):
            origin[said[1]] = said[2]
        place = {"output": str(outputs), "origin": str(origin)}
        if failure := _GOOGLE_FAILURE.fullmatch(line):
            kind = "skipped" if failure[2] == "SKIPPED" else "error_occurred"
            yield {"name": failure[1], kind: True, "error_message": failure[3], **place}
        elif row := _GOOGLE_TIMES.fullmatch(line):
            figures = map(local_number, row.group(2, 4, 5))
            named = dict(zip(("real_time", "cpu_time", "iterations"), figures, strict=True))
            yield {"name": row[1], "time_unit": row[3], **place, **named}


def jmh_records(source: Source) -> list[Record]:
    """Read `-rf csv`, `scsv` or `text`, or the end of a run's output. A secondary result has its own row."""
    records: dict[object, Record] = {}
    for line, row in list(_jmh_text(source)) or csv_rows(source):
        name, *secondary = re.split("[:·]+", row.get("Benchmark", ""), maxsplit=1)
        params = {
            key.removeprefix("Param: "): text
            for key, text in row.items()
            if key.startswith("Param: ") and text
        }
        threads = int(local_number(row.get("Threads", "")) or 0) or None
        record = {"benchmark": name, "mode": row.get("Mode", ""), "threads": threads, "params": params}
        metric = {"score": local_number(row.get("Score", "")), "scoreUnit": row.get("Unit", "")}
        key = repr(record)
        if not secondary:
            if key in records:
                raise source.error(f"{name} is here twice. Import each run's results as a file.", line)
            count = int(local_number(row.get("Samples", "")) or 1)
            records[key] = record | {"primaryMetric": metric | {"count": count}, "secondaryMetrics": {}}
        elif key in records:
            records[key]["secondaryMetrics"][re.split("[:·]+", secondary[0])[-1]] = metric
    return list(records.values())


def _jmh_text(source: Source) -> Iterator[tuple[int, dict[str, str]]]:
    header = None
    for number, text in enumerate(source.lines(), 1):
        header = _JMH_HEADER.fullmatch(text[:2000]) or header
        # Build tools put something like `[info] ` before each line.
        line = " ".join(text[:2000].removeprefix(header[1]).split()) if header else ""
        if header and (row := _JMH_ROW.fullmatch(line)):
            names = [f"Param: {name[1:-1]}" for name in header[2].split()]
            values = re.split(" {2,}", text.removeprefix(header[1]).strip())[1 : 1 + len(names)]
            if " ".join(values) != row[2]:
                values = row[2].split()
            if len(values) != len(names):
                raise source.error("this row needs one value for each parameter of the header.", number)
            cells = zip(
                ("Benchmark", "Mode", "Samples", "Score", "Unit"), row.group(1, 3, 4, 5, 6), strict=True
            )
            given = {name: value for name, value in zip(names, values, strict=True) if value != "N/A"}
            yield number, given | {key: cell or "" for key, cell in cells}
