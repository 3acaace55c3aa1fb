"""The .txt report."""

import re
from itertools import pairwise

from perfx.readers.source import Imported, Options, Source
from perfx.readers.spec.report import (
    BENCHMARK,
    SCORE_NAME,
    TUNINGS,
    Iteration,
    Report,
    given_as,
    is_valid,
    report_text,
    several_reports,
)
from perfx.readers.spec.sections import read_sections
from perfx.readers.values import as_number

_CELL = re.compile(
    r"(?P<number>[0-9][0-9.]*(?:e[-+]?\d+)?|--)|(?P<model>MPI|OMP|ACC|TGT)|(?P<status>[A-Z]{1,2}\b|[*?])|\S+"
)
_HEADER = re.compile(r"\s*Benchmarks?\s.*(Time|Ratio|Rate)")
_RESULT = re.compile(rf"\s*{BENCHMARK} +[0-9.]+ +[0-9.]+ ")
_SCORE = re.compile(rf"\s*(?:Est\. )?({SCORE_NAME})(?: \(Geom\. Mean\))?\s+([0-9.]+)\s*")


def read(source: Source, options: Options) -> Imported:
    lines = report_text(source).splitlines()
    headers = [i for i, (line, below) in enumerate(pairwise(lines)) if _HEADER.match(line) and "---" in below]
    start = headers[0] if headers else -1
    if later := [i for i in headers[1:] if re.search("Ratio|Rate", lines[i])]:
        raise several_reports(source, later[0] + 1)
    rules = [rule.start() for rule in re.finditer("-{3,}", "".join(lines[start + 1 : start + 2]))]
    if len(rules) < 4:
        raise source.error("the header of the results table, or the dashes under it, are missing.")
    before, *timed = re.split("(?i)Run ?Time", lines[start])
    peak_column = rules[len(rules) // 2 + 1] if len(timed) > 1 else len(max(lines, key=len))
    words = before.split()[1:]
    given = [*filter(None, map(given_as, words))]
    # An unknown column would shift every number after it.
    if unknown := [word for word in words if not given_as(word) and word not in ("Model", "pr", "Time")]:
        raise source.error(f"the heading {unknown[0]!r} is not one of a known SPEC report.", start + 1)

    report = Report(valid=is_valid("\n".join(lines[:start])), system=_system(lines[:start]))
    # The table under the double rule repeats the selected runs, and counts only if it stands alone.
    tables: list[list[Iteration]] = [[]]
    end = start + 2
    for end, line in enumerate(lines[start + 2 :], start + 2):
        if row := re.match(rf"\s*({BENCHMARK})\s", line + " "):
            cells = list(_CELL.finditer(line, row.end(1)))
            if not all(cell.lastgroup for cell in cells):
                raise source.error("a cell of this row is neither a number nor a status.", end + 1)
            tables[-1] += _iterations(row[1], cells, peak_column, given)
        elif line.lstrip().startswith("==="):
            tables.append([])
        elif score := _SCORE.fullmatch(line):
            report.add_score(score[1], score[2])
        elif line.strip() and "SPEC" not in line:
            if len(tables) == 1 and any(map(_RESULT.match, lines[end:])):
                raise source.error(
                    "text interrupts the results table. Remove it, or split the file.", end + 1
                )
            break
    report.iterations = next(filter(None, tables), [])
    read_sections(report, [*lines[:start], *lines[end:]])
    return report.imported("SPEC text report", source, options)


def _system(lines: list[str]) -> str:
    """The system's name is in the lines between the title and the licence."""
    text = "\n".join(line.strip() for line in lines if not line.startswith("#"))
    title = re.search(r"SPEC.{1,80}(?:Result|Summary)\n((?:[^:\n]+\n)*)", text)
    return " ".join(title[1].split()) if title else ""


def _iterations(
    benchmark: str, cells: list[re.Match[str]], peak_column: int, given: list[str]
) -> list[Iteration]:
    statuses = [i for i, cell in enumerate(cells) if cell["status"]]
    split = statuses[0] + 1 if len(statuses) == 2 else sum(cell.end() <= peak_column for cell in cells)
    iterations = []
    for tuning, half in zip(TUNINGS, (cells[:split], cells[split:]), strict=True):
        numbers = [as_number(cell[0]) for cell in half if cell["number"]] + [None] * (len(given) + 2)
        time, ratio, *_ = numbers[len(given) :]
        status = next((cell[0] for cell in half if cell["status"]), "NR" if time is None else "S")
        if status in ("*", "?"):  # These mark the selected run.
            status = "S"
        iterations.append(
            Iteration(benchmark, tuning, status, time, ratio, dict(zip(given, numbers, strict=False)))
        )
    return iterations
