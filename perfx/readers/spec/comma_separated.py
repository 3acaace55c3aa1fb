"""The .csv report."""

import csv
import re

from perfx.readers.source import Imported, Options, Source
from perfx.readers.spec.report import (
    BENCHMARK,
    SCORE_NAME,
    TUNINGS,
    Iteration,
    Report,
    given_as,
    report_text,
    several_reports,
)
from perfx.readers.spec.sections import CONTINUED, read_sections
from perfx.readers.values import as_number

_DECIMAL_COMMA = re.compile(r"^(\d+),(\d+)$")


def read(source: Source, options: Options) -> Imported:
    text = report_text(source)
    separator = re.search(r'Benchmark"?([;\t])', text)  # A spreadsheet may have saved it again.
    reader = csv.reader(text.splitlines(), delimiter=separator[1] if separator else ",")
    try:
        rows = [
            [_DECIMAL_COMMA.sub(r"\1.\2", cell.strip()) if separator else cell.strip() for cell in row]
            or [""]
            for row in reader
        ]
    except csv.Error as error:
        raise source.error(f"{error}.", reader.line_num) from None

    report = Report(valid=not any(row[:2] == ["valid", "0"] for row in rows))
    # The second table repeats the selected runs.
    tables: list[list[Iteration]] = []
    headings: list[str] = []
    lines = []
    for number, row in enumerate(rows, 1):
        if row[0] == "Benchmark" and any("Run Time" in cell for cell in row):
            if len(tables) == 2 and "Base Status" in row:
                raise several_reports(source, number)
            headings = row
            tables.append([])
        elif headings and re.fullmatch(BENCHMARK, row[0]):
            tables[-1] += _iterations(source, number, dict(zip(headings, row, strict=False)), headings)
        elif re.fullmatch(SCORE_NAME, row[0]) and len(row) > 1:
            report.add_score(row[0], row[1])
        elif headings and len(tables) == 1 and any(row[2:]):
            raise source.error(f"{row[0]!r} is not the name of a benchmark, such as 505.mcf_r.", number)
        elif any(row):
            headings = []
            lines.append(_as_text(row))
    report.iterations = next(filter(None, tables), [])
    named = {row[0]: row[1] for row in rows if len(row) > 1}
    report.system = f"{named.get('Hardware Vendor:', '')} {named.get('Hardware Model:', '')}".strip()
    read_sections(report, lines)
    _mark_basepeak(report)
    return report.imported("SPEC CSV report", source, options)


def _as_text(row: list[str]) -> str:
    rest = " ".join(filter(None, row[1:]))
    if not row[0]:
        return CONTINUED + rest
    return f"{row[0].removesuffix(':')}: {rest}" if rest or re.fullmatch(BENCHMARK, row[0]) else row[0]


def _iterations(source: Source, line: int, row: dict[str, str], headings: list[str]) -> list[Iteration]:
    iterations = []
    for tuning in TUNINGS:
        cells = {
            h.rpartition(f"{tuning.title()} ")[2]: row.get(h, "") for h in headings if tuning.title() in h
        }
        time, status = as_number(cells.get("Run Time")), cells.get("Status", "").upper()
        if time is None and status == "S":
            raise source.error(f"the {tuning} run succeeded, but its time is not a number.", line)
        if status:
            ratio = as_number(cells.get("Ratio", cells.get("Rate")))
            given = {name: as_number(cell) for heading, cell in cells.items() if (name := given_as(heading))}
            iterations.append(Iteration(row["Benchmark"], tuning, status, time, ratio, given))
    return iterations


def _mark_basepeak(report: Report) -> None:
    """This form does not say so, but times that agree to the microsecond are the same runs."""
    base = {(i.benchmark, i.time) for i in report.iterations if i.tuning == "base" and i.time}
    peak = [i for i in report.iterations if i.tuning == "peak"]
    run_again = {i.benchmark for i in peak if (i.benchmark, i.time) not in base}
    for benchmark in {i.benchmark for i in peak} - run_again:
        report.flags["peak", "optimization"][benchmark] = "basepeak = yes"
