"""The Intel MPI Benchmarks' output."""

import re

from perfx.core.columns import Value
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.logs import mark_crash, mpi_lines
from perfx.readers.tools.points import Figure, Point, Points
from perfx.readers.values import as_number

_SETTINGS = {
    "processes": r"# (?:#processes = |\( \d+ groups of +)(\d+)",
    "groups": r"# \( (\d+) groups of",
    "threads": r"#.*threads(?: =|:) (\d+)",
    "mode": r"# +MODE: (\S+)",
}
_TIMES = ("t", "t_avg", "t_ovrl")
_NO_RESULT = re.compile(r"\d+ +(time-out|out-of-mem|int-overflow)\b.*")
_FIRST_DECIMAL_YEAR = 2017
"""Before this release, its megabyte had 2^20 bytes."""


def read(source: Source, options: Options) -> Imported:
    points = Points("Intel MPI Benchmarks", source)
    settings: dict[str, Value] = {}
    headings: list[str] = []
    megabytes, command, start, finished = "MB/s", "", 0, True
    for number, line in mpi_lines(source):
        if release := re.match(r"# +Intel ?\(R\) MPI Benchmarks?(?: Suite)? V?(\d{1,4})", line):
            megabytes = "MB/s" if int(release[1]) >= _FIRST_DECIMAL_YEAR else "MiB/s"
        elif re.match(r"# \S*IMB-\w+", line):
            command = line[2:]
        elif title := re.match(r"# Benchmarking (\S+)", line):
            settings, headings, start, finished = {"benchmark": title[1]}, [], number, False
        elif "All processes entering MPI_Finalize" in line:
            headings, finished = [], True
        elif settings and "#repetitions" in line:
            headings = [heading.removeprefix("#") for heading in line.split()]
        elif line.startswith("#"):
            settings |= {
                key: found[1] for key, pattern in _SETTINGS.items() if (found := re.match(pattern, line))
            }
        elif headings and (failure := _NO_RESULT.fullmatch(line)):
            points.add(Point(settings | {"bytes": line.split()[0]}, [], "failed", failure[1], repeat=start))
        elif headings and re.match(r"\d+(\s+\d|$)", line):
            cells = line.split()
            if len(cells) != len(headings) or None in map(as_number, cells):
                raise source.error(f"this row needs {len(headings)} numbers, as its header has.", number)
            point = points.add(_point(settings, dict(zip(headings, cells, strict=True)), megabytes))
            point.repeat, point.features = start, {"calling_sequence": command}
    if not finished:
        points.messages.append("The output stops before MPI_Finalize, so later results may be missing.")
    mark_crash(points)
    return points.imported(options, ["bytes", "processes", "groups"], units={"bytes": "B"})


def _point(settings: dict[str, Value], row: dict[str, str], megabytes: str) -> Point:
    point, figures = Point(settings | {key: row.pop(key) for key in ("Group", "bytes") if key in row}), []
    for heading, cell in row.items():
        name, _, unit = heading.removesuffix("]").partition("[")
        if name in _TIMES:
            figures.append(Figure("time", float(cell), unit, "lower"))
        elif name in ("Mbytes/sec", "MB/sec"):
            figures.append(Figure("bandwidth", float(cell), megabytes, "higher"))
        elif name == "Msg/sec":
            figures.append(Figure("message_rate", float(cell), "Messages/s", "higher"))
        else:
            figures.append(Figure(name, float(cell), unit, role="counter"))
    if as_number(row.get("defects")):
        point.status, point.message = "wrong-output", "The check found defects."
    point.figures = figures
    return point
