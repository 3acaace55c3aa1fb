"""A result page of spec.org, copied as text, with bars or tabs between its cells."""

import re

from perfx.readers.source import Imported, Options, Source
from perfx.readers.spec.report import BENCHMARK, SCORE_NAME, Iteration, Report, given_as, is_valid
from perfx.readers.spec.sections import read_sections
from perfx.readers.values import as_number

_SCORE = re.compile(rf"(?<!\S)({SCORE_NAME}) ?= ?([0-9.]+)")


def read(source: Source, options: Options) -> Imported:
    report = Report(valid=is_valid(source.text))
    headings: list[str] = []
    lines: list[str] = []
    for number, line in enumerate(source.lines(), 1):
        cells = [cell.strip("*_ \xa0") for cell in re.split(r"[|\t]", line.strip(" ").removeprefix("|"))]
        text = " ".join(filter(None, cells))
        if "Seconds" in cells and "Ratio" in cells:
            headings = list(filter(None, cells))
        elif re.fullmatch(BENCHMARK, cells[0]) and len(cells) > 1:
            if not headings:
                raise source.error("results come before their header, with its Seconds and Ratio.", number)
            if len(cells) <= len(headings) // 2:
                raise source.error(f"this row has fewer cells than the header's {len(headings)}.", number)
            report.iterations += _iterations(cells, headings)
        elif score := _SCORE.search(text):
            report.add_score(score[1], score[2])
            if not report.system:  # Its name stands before the score, or else on the line above.
                name = text[: score.start()].strip() or (lines[-1] if lines else "")
                report.system = re.sub(r" ?\(Test Sponsor:[^)]*\)", "", name)
        elif text.strip("- "):
            lines.append(text)
    read_sections(report, lines)
    return report.imported("SPEC page", source, options)


def _iterations(cells: list[str], headings: list[str]) -> list[Iteration]:
    """The first half of the columns is base and the second peak."""
    iterations = []
    given: dict[str, float | None] = {}
    cells = [*cells, *[""] * len(headings)]
    for column, heading in enumerate(headings):
        cell = cells[column + 1]
        if name := given_as(heading):
            given = given | {name: as_number(cell)}
        elif heading == "Seconds" and cell.strip("-"):
            tuning = "base" if 2 * column < len(headings) else "peak"
            time, ratio = as_number(cell), cells[column + 2]
            code = next((text for text in (cell, ratio) if re.fullmatch("[A-Z]{1,2}", text)), None)
            status = code or ("X" if time is None else "S")
            iterations.append(Iteration(cells[0], tuning, status, time, as_number(ratio), given))
    return iterations
