"""The OSU micro-benchmarks' output."""

import re

from perfx.core.columns import Value
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.logs import mark_crash, mpi_lines
from perfx.readers.tools.points import Figure, Point, Points
from perfx.readers.tools.tool_units import tool_unit
from perfx.readers.values import as_number

_TITLE = re.compile(r"# OSU (.*?)(?: Test)?(?: v\d[\w.]*)?")
_HEADING = re.compile(r"Size|Iterations|Validation|\S+/s(?:ec)?\b|[A-Za-z][^()]*?\([^)]*\)|\S+")
_SETTINGS = {
    "datatype": r"# Datatype: (\w+)",
    "pairs": r"# \[ pairs: (\d+)",
    "window": r"# \[.*window size: (\d+)",
    "buffers": r"# (Send Buffer on .*)",
}


def read(source: Source, options: Options) -> Imported:
    points = Points("OSU", source)
    settings: dict[str, Value] = {}
    headings: list[str] = []
    start, rows = 0, 0

    def end_test() -> None:
        if settings and not rows and headings:
            points.add(
                Point(settings, status="failed", message="It began, but gave no result.", repeat=start)
            )

    for number, line in mpi_lines(source):
        if title := _TITLE.fullmatch(line):
            end_test()
            settings, headings, start, rows = {"benchmark": title[1]}, [], number, 0
        elif settings and re.match(r"# *(Size\b|Avg Latency|Overall ?\()", line):
            headings = _HEADING.findall(line[1:])
        elif settings and line.startswith("#"):
            settings |= {
                key: found[1] for key, pattern in _SETTINGS.items() if (found := re.match(pattern, line))
            }
        elif headings and re.match(r"[\d.]+(\s+[\d.]|$)", line):
            point = points.add(_point(source, number, settings, headings, line.split()))
            point.repeat, rows = start, rows + 1
    end_test()
    mark_crash(points)
    return points.imported(options, ["Size", "datatype"], units={"Size": "B"})


def _point(
    source: Source, number: int, settings: dict[str, Value], headings: list[str], cells: list[str]
) -> Point:
    if len(cells) != len(headings):
        raise source.error(f"this row has {len(cells)} cells, and its header {len(headings)}.", number)
    row = dict(zip(headings, cells, strict=True))
    point, figures = Point(settings | {"Size": row.pop("Size", None)}), list[Figure]()
    if row.pop("Validation", "Pass") != "Pass":
        point.status, point.message = "wrong-output", "Validation failed."
    for heading, cell in row.items():
        if (value := as_number(cell)) is None and "nan" not in cell and "inf" not in cell:
            raise source.error(f"{cell!r} is not a number.", number)
        label, _, unit = heading.removesuffix(")").partition("(")
        unit = unit or (label if "/" in label else "")
        main = {"s": "time", "B/s": "bandwidth"}.get(
            tool_unit(unit).base, "message_rate" if "/" in unit else ""
        )
        if main and all(figure.name != main for figure in figures):
            figures.append(Figure(main, value, unit, "lower" if main == "time" else "higher"))
        else:
            figures.append(Figure("_".join(re.findall(r"\w+", label.lower())), value, unit, role="counter"))
    point.figures = figures
    return point
