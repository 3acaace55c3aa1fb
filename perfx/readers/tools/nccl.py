"""The output of nccl-tests and rccl-tests. Each row has figures out of place, and then in place."""

import re

from perfx.core.columns import Value
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.logs import mark_crash, mpi_lines
from perfx.readers.tools.points import Figure, Point, Points
from perfx.readers.values import as_number

_RANK = re.compile(r"# +Rank +(\d+) .* on +(\S+) device +\d+ \[[^\]]*\] (.*)")
_TIMES = ("time", "cputime")


def read(source: Source, options: Options) -> Imported:
    points = Points("nccl-tests", source)
    headings: list[str] = []
    units: list[str] = []
    ranks: dict[str, tuple[str, str]] = {}
    collective, finished, start = None, True, 0
    for number, line in mpi_lines(source):
        if named := re.match(r"# Collective test starting: (\S+)", line):
            collective = named[1]
        elif line.startswith("# nThread"):
            ranks = {}
        elif rank := _RANK.fullmatch(line):
            ranks[rank[1]] = (rank[2], rank[3])
        elif re.match(r"# +size +count .*busbw", line):
            headings, units, finished, start = line.split()[1:], [], False, number
        elif headings and re.match(r"# +\(B\)", line):
            units = re.findall(r"\((\S+)\)", line)[2:5]
        elif line.startswith(("# Out of bounds", "# Avg bus bandwidth")):
            headings, finished = [], True
        elif headings and re.match(r"\d+ +\d+ +[a-z]", line):
            point = points.add(_point(source, number, headings, units, line.split()))
            parameters = {"collective": collective, "ranks": len(ranks) or None, **point.parameters}
            point.parameters = {name: value for name, value in parameters.items() if value is not None}
            point.environment = {"host": ranks["0"][0], "gpu": ranks["0"][1]} if "0" in ranks else {}
            # Sizes below one element are measured as 0 bytes, again and again.
            point.repeat = number if point.parameters.get("size") == "0" else start
    if not finished:
        points.messages.append("The output stops before its summary, so later sizes may be missing.")
    mark_crash(points, "collective")
    return points.imported(options, ["collective", "ranks", "type", "redop", "root"], units={"size": "B"})


def _point(source: Source, number: int, headings: list[str], units: list[str], cells: list[str]) -> Point:
    first = next((place for place, heading in enumerate(headings) if heading in _TIMES), 0)
    if len(cells) == len(headings) - 1 and "redop" in headings and as_number(cells[3]) is not None:
        cells.insert(3, "none")  # Older versions leave it blank for a collective that reduces nothing.
    if len(cells) != len(headings) or len(units) < 3 or not first or len(cells) < first + 8:
        raise source.error(
            "this row does not fit its header. If NCCL's log is mixed into it, set NCCL_DEBUG_FILE.", number
        )
    parameters: dict[str, Value] = dict(zip(headings[:first], cells, strict=False))
    parameters.pop("count", None)
    point, figures = Point(parameters), []
    for suffix, start in (("", first), ("_in_place", first + 4)):
        time, algbw, busbw, errors = map(as_number, cells[start : start + 4])
        if time is None and cells[start] != "N/A":
            raise source.error(f"the time {cells[start]!r} is not a number.", number)
        figures += [
            Figure(headings[first] + suffix, time, units[0], "lower"),
            Figure(f"algbw{suffix}", algbw, units[1], "higher"),
            Figure(f"busbw{suffix}", busbw, units[2], "higher"),
        ]
        if errors and headings[start + 3] == "#wrong":
            point.status, point.message = "wrong-output", f"{errors:.0f} values were wrong."
    point.figures = figures
    return point
