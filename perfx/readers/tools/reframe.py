"""ReFrame's performance logs: with the header of version 4, or the line per variable of earlier versions."""

import re
from collections.abc import Iterator

from perfx.core.columns import Value
from perfx.readers.results import joined_parameters
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.points import Figure, Point, Points
from perfx.readers.values import as_number, timestamp

_INFO = re.compile(
    r"(.+?)(?: /[0-9a-f]{8})? (?:@([^:\s]+)(?::([^+\s]+))?(?:\+(\S+))?|on ([^:\s]+):(\S+) using (\S+))"
)
_OLD_LINE = re.compile(r"[^|]*\|reframe [^|]*\|([^|]*)\|(?:jobid=([^|]*)\|)?(.*)")
_SETTINGS = (
    "num_tasks",
    "num_tasks_per_node",
    "num_cpus_per_task",
    "num_gpus_per_node",
    "spack_spec",
    "env_vars",
)
_UNKNOWN = ("", "null", "None", "{}", "<undefined>")


def read(source: Source, options: Options) -> Imported:
    points = Points("ReFrame", source)
    jobs: dict[object, Point] = {}
    for number, row in _rows(source):
        figures = _figures(source, number, row)
        point = _point(row)
        # A log may have a line for each variable of a job.
        key = (row.get("jobid"), point.started, *point.parameters.items(), *point.environment.items())
        if key not in jobs or {f.name for f in figures} & {f.name for f in jobs[key].figures}:
            point.repeat = number
            jobs[key] = points.add(point)
        jobs[key].figures = [*jobs[key].figures, *figures]
        if row.get("result", "pass") != "pass" and not figures:
            jobs[key].status, jobs[key].message = "failed", f"ReFrame's result is {row['result']}."
    return points.imported(options, ["test"], pool=False)


def _rows(source: Source) -> Iterator[tuple[int, dict[str, str]]]:
    headings: list[str] = []
    separator = "|"
    for number, line in enumerate(source.lines(), 1):
        if not line.strip():
            continue
        if re.search(r"(?:^|[|,])job_completion_time[|,]", line):
            separator = "|" if "|" in line else ","
            headings = [] if "perf_var=" in line else line.strip().split(separator)
        elif headings:
            cells = line.strip().split(separator)
            if len(cells) != len(headings):
                raise source.error(
                    f"this line has {len(cells)} fields, and the header {len(headings)}.", number
                )
            yield number, dict(zip(headings, cells, strict=True))
        else:
            yield number, _old_row(source, number, line.strip())


def _old_row(source: Source, number: int, line: str) -> dict[str, str]:
    """Read `DATE|reframe 3.0|INFO|jobid=1|NAME=VALUE|ref=0 (…)|UNIT`. Some sites put the unit earlier."""
    match = _OLD_LINE.fullmatch(line)
    fields = match[3].split("|") if match else []
    reference = next((place for place, field in enumerate(fields) if field.startswith("ref=")), 0)
    named = [place for place, field in enumerate(fields[:reference]) if "=" in field]
    if not match or not named:
        raise source.error("this line is not as ReFrame logs a performance variable.", number)
    name, _, value = fields[named[-1]].rpartition("=")
    units = fields[named[-1] + 1 : reference] or fields[reference + 1 :] or [""]
    row = dict(fields[place].split("=", 1) for place in named[:-1])
    return row | {
        "job_completion_time": line.partition("|")[0],
        "info": match[1],
        "jobid": match[2] or "",
        "perf_var": name,
        "perf_value": value,
        "perf_unit": units[0],
    }


def _figures(source: Source, number: int, row: dict[str, str]) -> list[Figure]:
    if "perf_var" in row or "pvar" in row:
        name = row.get("perf_var") or row.get("pvar", "")
        given = [
            (name, row.get("perf_value", row.get("pval", "")), row.get("perf_unit", row.get("punit", "")))
        ]
    else:
        names = [key.removesuffix("_value") for key in row if key.endswith("_value")]
        given = [(name, row[f"{name}_value"], row.get(f"{name}_unit", "")) for name in names]
    figures = []
    for name, text, unit in given:
        if as_number(text) is not None:
            figures.append(Figure(name, as_number(text), "" if unit in _UNKNOWN else unit))
        elif text not in (*_UNKNOWN, "nan"):
            raise source.error(f"the value {text[:40]!r} of {name} is not a number.", number)
    return figures


def _point(row: dict[str, str]) -> Point:
    title = row.get("info") or row.get("display_name") or row.get("name", "")
    info = _INFO.fullmatch(title[:2000])
    places = [info[2] or info[5], info[3] or info[6], info[4] or info[7]] if info else [None] * 3
    system, partition, environ = (
        row.get(key) or place for key, place in zip(("system", "partition", "environ"), places, strict=True)
    )
    test, *pairs = (info[1] if info else title).split(" %")
    own: dict[str, Value] = {name: value for name, _, value in (pair.partition("=") for pair in pairs)}
    own |= {key: row[key] for key in _SETTINGS if row.get(key, "") not in _UNKNOWN and key not in own}
    return Point(
        joined_parameters({"test": test, "environ": environ}, own),
        [Figure("jobid", as_number(row.get("jobid")), role="counter")],
        environment={"host": system, "partition": partition},
        started=timestamp(row.get("job_completion_time")),
    )
