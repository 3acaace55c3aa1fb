"""What `perf stat` prints without `-x`. Each report of one command is a sample."""

import re
from dataclasses import dataclass, field

from perfx.core.dimension import STANDARD_METRICS, free_name
from perfx.core.records import Summary
from perfx.readers.source import MOST_COLUMNS, Imported, Options, Source
from perfx.readers.tools.logs import log_lines
from perfx.readers.tools.points import Figure, Point, Points
from perfx.readers.values import as_number

_TITLE = re.compile(r".*Performance counter stats for (.*?)(?: \((\d{1,9}) runs\))?:")
_SECONDS = re.compile(r" *(\d+)([.,])(\d+)(?: \+- (\d+[.,]\d+))? seconds (time elapsed|user|sys)\b.*")
_COUNT = re.compile(
    r" *(?P<value><not \w+>|\d+(?:[,.'’ \xa0\u202f]\d+)*) +(?:(?P<unit>msec|ns|Joules|MiB|Bytes|MB) +)?"
    r"(?P<event>[A-Za-z_]\S*)(?P<milliseconds> \(msec\))?(?: +(?P<cgroup>[\w/]\S*))? *(?P<rest>[#(\[].*)?"
)
_NO_COUNT = re.compile(r" *[\d.,]+ (\([-+]| *% )")
"""A row of `--table`, or a share that perf derived from the counts."""
_SHARE = re.compile(r"[(\[] *\d+[.,]\d+%[)\]]$")
_TIMES = {"time elapsed": "time", "user": "user_time", "sys": "system_time"}


@dataclass
class _Report:
    line: int
    target: str
    runs: int
    lines: list[tuple[int, str]] = field(default_factory=list)


def read(source: Source, options: Options) -> Imported:
    reports: list[_Report] = []
    for number, line in log_lines(source):
        if title := _TITLE.fullmatch(line):
            reports.append(_Report(number, title[1], int(title[2] or 1)))
        elif reports:
            reports[-1].lines.append((number, line))
    points = Points("perf stat", source)
    for report in reports:
        points.add(_point(points, report))
    return points.imported(options)


def _point(points: Points, report: _Report) -> Point:
    timed = [(number, match) for number, line in report.lines if (match := _SECONDS.fullmatch(line))]
    if not timed or timed[0][1][5] != "time elapsed":
        raise points.source.error("this report stops before its `seconds time elapsed`.", report.line)
    end, mark = timed[0][0], timed[0][1][2]  # The time shows the decimal mark of the user's locale.
    times = {_TIMES[match[5]]: _time(match, report.runs) for _, match in reversed(timed[:3])}
    figures = [Figure(name, times[name], "s", "lower") for name in _TIMES.values() if name in times]
    figures += _counts(
        points, [(number, line) for number, line in report.lines if number < end], mark, report.runs
    )
    target = report.target
    if is_command := target.startswith("'"):
        target = target[1:].removesuffix("'")
        is_command = not re.match(r"system wide|CPU\(s\)", target)
    return Point({"command": target}, figures, repeat=report.line, command=target if is_command else "")


def _time(match: re.Match[str], runs: int) -> float | Summary | None:
    seconds = as_number(f"{match[1]}.{match[3]}")
    if runs == 1:
        return seconds
    error = as_number((match[4] or "").replace(",", "."))  # It is the standard error of the mean.
    return Summary(runs, mean=seconds, stdev=error and error * runs**0.5)


def _counts(points: Points, lines: list[tuple[int, str]], mark: str, runs: int) -> list[Figure]:
    figures: dict[str, Figure] = {}
    uncounted, scaled, taken = [], [], set(STANDARD_METRICS)
    for number, line in lines:
        if not re.match(r" *([\d<]|(CPU|S|N)\d)", line) or _NO_COUNT.match(line):
            continue
        if not (count := _COUNT.fullmatch(line)):
            raise points.source.error("this is not a plain count. Measure with `perf stat -x,`.", number)
        event = " ".join(filter(None, count.group("event", "cgroup")))
        name = free_name(event, taken)
        taken.add(name)
        if len(taken) > MOST_COLUMNS:
            raise points.source.error(f"this report has more than {MOST_COLUMNS:,} events.", number)
        value = as_number(re.sub(rf"[^\d{mark}]", "", count["value"]).replace(",", "."))
        if value is None:
            uncounted.append(name)
            continue
        unit = "ms" if count["milliseconds"] else count["unit"] or ""
        figures[name] = Figure(name, value if runs == 1 else Summary(runs, mean=value), unit, role="counter")
        if _SHARE.search(line) and "100" not in line[-9:]:
            scaled.append(name)
    if uncounted:
        points.messages.append(f"perf could not count {', '.join(uncounted)}.")
    if scaled:
        points.messages.append(f"Counted for only part of the time, and scaled by perf: {', '.join(scaled)}.")
    return list(figures.values())
