"""llama.cpp's llama-bench, with `-o json`, `jsonl`, `csv` or its default Markdown."""

import re
from collections.abc import Iterator
from typing import Any

from perfx.core.columns import Value
from perfx.core.records import Summary
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.logs import log_lines, mark_crash
from perfx.readers.tools.points import Figure, Point, Points
from perfx.readers.tools.tool_csv import csv_rows
from perfx.readers.tools.tool_json import as_value, facts_at, tool_json, tool_json_line
from perfx.readers.values import as_number, timestamp

_JOB = ("model_type", "n_prompt", "n_gen", "n_depth")
_MAIN_SETTINGS = ("n_threads", "n_gpu_layers", "n_batch", "n_ubatch", "type_k", "type_v", "flash_attn")
_NO_SETTING = re.compile(
    r"(avg|stddev|samples)_[nt]s|test_time|[cg]pu_info|build_number|model_(size|n_params)"
)
_RATE = re.compile(r"([\d.]+) ± ([\d.]+)")


def read(source: Source, options: Options) -> Imported:
    points = Points("llama-bench", source)
    if "avg_ts" not in source.head:
        _read_markdown(points)
        mark_crash(points, "test")
        return points.imported(options, ["model", "test"])
    records = list(_records(source))
    # Of some thirty settings, the minor ones are columns only where they vary.
    keys = dict.fromkeys(key for record in records for key in record if not _NO_SETTING.fullmatch(key))
    varied = [key for key in keys if key not in _JOB and len({as_value(r.get(key)) for r in records}) > 1]
    for index, record in enumerate(records):
        if as_number(record.get("avg_ts")) is None:
            raise source.error(f"result {index + 1} needs a number as avg_ts.")
        figures = [
            Figure("time", _measured(record, "ns"), "ns", "lower"),
            Figure("avg_ts", _measured(record, "ts"), "tokens/s", "higher"),
        ]
        point = points.add(
            Point(
                {key: as_value(record.get(key)) for key in (*_JOB, *_MAIN_SETTINGS, *varied) if key in keys},
                figures,
            )
        )
        point.environment = facts_at(record, cpu="cpu_info", gpu="gpu_info")
        point.started, point.repeat = timestamp(record.get("test_time")), index
        point.features = {key: as_value(record.get(key)) for key in keys if key not in point.parameters}
    return points.imported(options, _JOB)


def _records(source: Source) -> Iterator[dict[str, Any]]:
    if source.begins_with("["):
        yield from tool_json(source, list[dict[str, Any]])
    elif re.search(r'^\{"', source.head, re.MULTILINE):
        for number, line in enumerate(source.lines(), 1):
            if line.startswith("{"):
                yield tool_json_line(source, line, dict[str, Any], number)
    else:
        yield from (row for _, row in csv_rows(source) if row.get("avg_ts") != "avg_ts")


def _measured(record: dict[str, Any], kind: str) -> list[float | None] | Summary:
    if isinstance(samples := record.get(f"samples_{kind}"), list) and samples:
        return list(map(as_number, samples))
    return Summary(mean=as_number(record.get(f"avg_{kind}")), stdev=as_number(record.get(f"stddev_{kind}")))


def _read_markdown(points: Points) -> None:
    """A table does not show all settings, so equal rows of two tables stay apart."""
    headings: list[str] = []
    for number, line in log_lines(points.source):
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if not line.lstrip().startswith("|"):
            continue
        if cells[0] == "model" or cells[-1] == "t/s":
            headings = cells if cells[-1] == "t/s" else []
        elif headings and "".join(cells).strip("-: "):
            if len(cells) != len(headings) or not (rate := _RATE.fullmatch(cells[-1])):
                raise points.source.error(
                    "this row needs a cell for each heading, and t/s like 5.1 ± 0.2.", number
                )
            row: dict[str, Value] = dict(zip(headings[:-1], cells, strict=False))
            summary = Summary(mean=as_number(rate[1]), stdev=as_number(rate[2]))
            features = {key: row.pop(key, None) for key in ("size", "params")}
            points.add(Point(row, [Figure("avg_ts", summary, "tokens/s", "higher")], features=features))
