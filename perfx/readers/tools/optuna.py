"""Optuna's `study.trials_dataframe()`, saved as CSV."""

import re

from perfx.core.columns import Value
from perfx.core.records import Status
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.points import Figure, Point, Points
from perfx.readers.tools.tool_csv import csv_rows, local_number
from perfx.readers.values import as_number, timestamp

_STATUSES: dict[str, Status] = {
    "COMPLETE": "ok",
    "FAIL": "failed",
    "PRUNED": "cancelled",
    "RUNNING": "lost",
    "WAITING": "cancelled",
}
_DURATION = re.compile(r"(\d{1,6}) days? (\d\d):(\d\d):(\d\d(?:\.\d+)?)")


def read(source: Source, options: Options) -> Imported:
    points = Points("Optuna", source)
    for line, row in csv_rows(source):
        state = row.get("state", "COMPLETE").removeprefix("TrialState.")
        if state not in _STATUSES:
            raise source.error(f"{state!r} is not the state of a trial.", line)
        # A pruned trial's value is from part of its work, and cannot be compared with the others.
        objectives = [key for key in row if re.fullmatch("value|values_.+", key) and state == "COMPLETE"]
        if unread := [key for key in objectives if local_number(row[key]) is None and "inf" not in row[key]]:
            raise source.error(f"this trial is complete, but its {unread[0]} is not a number.", line)
        own = _with_prefix(row, "user_attrs_")
        counters = {key: as_number(cell) for key, cell in (own | {"number": row.get("number", "")}).items()}
        figures = [
            *(Figure(key, local_number(row[key])) for key in objectives),
            Figure("duration", _seconds(source, line, row.get("duration", "")), "s", role="counter"),
            *(
                Figure(key, number, role="counter")
                for key, number in counters.items()
                if key not in ("value", "duration")
            ),
        ]
        parameters = {key: _value(cell) for key, cell in _with_prefix(row, "params_").items()}
        point = points.add(Point(parameters, figures, _STATUSES[state], repeat=line))
        point.message = "" if state == "COMPLETE" else f"Optuna's state is {state}."
        point.started = timestamp(row.get("datetime_start"))
        point.features = {key: cell for key, cell in own.items() if cell and counters[key] is None}
    if not options.better:
        points.messages.append("The file does not say which way the study went. Give it with --better.")
    return points.imported(options)


def _with_prefix(row: dict[str, str], prefix: str) -> dict[str, str]:
    return {key.removeprefix(prefix): cell for key, cell in row.items() if key.startswith(prefix)}


def _value(cell: str) -> Value:
    number = as_number(cell)
    if number is None or abs(number) >= 2**53:
        return cell or None
    return number


def _seconds(source: Source, line: int, duration: str) -> float | None:
    if not duration:
        return None
    if not (match := _DURATION.fullmatch(" ".join(duration.split()))):
        raise source.error("this duration is not like `0 days 00:01:02`. Try --format table.", line)
    return int(match[1]) * 86400 + int(match[2]) * 3600 + int(match[3]) * 60 + float(match[4])
