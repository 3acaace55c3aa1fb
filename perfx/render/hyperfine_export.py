"""A bench in the layouts of hyperfine's `--export-…` options, for the scripts that read them."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from perfx.core.records import Run

_FIGURES = ("command", "mean", "stddev", "median", "user", "system", "min", "max")


class Entry(NamedTuple):
    title: str
    parameters: Mapping[str, str]
    run: Run
    """A successful one."""


def hyperfine_json(entries: Sequence[Entry]) -> str:
    results = [
        _figures(entry)
        | {"times": entry.run.values("time")}
        | ({"parameters": entry.parameters} if entry.parameters else {})
        | ({} if entry.run.details.ignored_exit_status else _exit_codes(entry.run))
        for entry in entries
    ]
    return json.dumps({"results": results}, indent=2) + "\n"


def hyperfine_csv(entries: Sequence[Entry]) -> str:
    names = sorted({name for entry in entries for name in entry.parameters})
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow([*_FIGURES, *(f"parameter_{name}" for name in names)])
    writer.writerows([*_figures(entry).values(), *map(entry.parameters.get, names)] for entry in entries)
    return text.getvalue()


def _figures(entry: Entry) -> dict[str, Any]:
    times = np.array(entry.run.values("time"))
    user, system = (entry.run.values(name) for name in ("user_time", "system_time"))
    numbers = [
        times.mean(),
        times.std(ddof=1) if len(times) > 1 else None,
        np.median(times),
        *(np.mean(values) if values else None for values in (user, system)),
        times.min(),
        times.max(),
    ]
    return dict(zip(_FIGURES, [entry.title, *(n if n is None else float(n) for n in numbers)], strict=True))


def _exit_codes(run: Run) -> dict[str, Any]:
    return {"exit_codes": [0] * len(run.samples)}
