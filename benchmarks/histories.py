"""Histories with known steps, for judging step detection: made-up ones, planted ones and real ones."""

import csv
import json
import lzma
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from perfx.core.columns import Floats

NEAR = 3
"""A step is found if it is reported within this many places."""


class Known(NamedTuple):
    values: Floats
    places: list[int]
    shifts: Sequence[float] = ()
    """The logarithm of each step's ratio, where it is known."""


def _bursts(random: Generator, count: int) -> Floats:
    starts = random.random(count) < 0.02
    return np.asarray(random.normal(size=count) + 8 * np.convolve(starts, np.ones(3), "same"))


def _wandering(random: Generator, count: int) -> Floats:
    return np.convolve(random.normal(size=count + 29), 0.6 ** np.arange(30), "valid") * 0.8


NOISES: dict[str, Callable[[Generator, int], Floats]] = {
    "normal": lambda r, n: r.normal(size=n),
    "heavy tails": lambda r, n: r.standard_t(2.5, n) * 0.85,
    "outliers": lambda r, n: r.normal(size=n) + (r.random(n) < 0.08) * r.exponential(15, n),
    "bursts": _bursts,
    "two modes": lambda r, n: r.normal(size=n) + (r.random(n) < r.uniform(0.1, 0.5)) * r.uniform(5, 15),
    "three modes": lambda r, n: r.normal(size=n) + r.choice([0, 7, 16], n, p=[0.55, 0.3, 0.15]),
    "wandering": _wandering,
    "slow drift": lambda r, n: r.normal(size=n) + np.linspace(0, r.uniform(-10, 10), n),
    "waves": lambda r, n: r.normal(size=n) + 1.5 * np.sin(np.arange(n) / r.uniform(10, 30) + r.uniform(0, 6)),
}
KINDS = (*NOISES, "ties", "exact", "12 versions", "last versions")


def made_up(kind: str, random: Generator) -> Known:
    """Up to three steps of 3 to 8 times the noise, and at least 2%, in 200 versions unless the kind says."""
    count, deviation = 200, random.uniform(0.005, 0.03)
    places = sorted(random.choice(np.arange(15, 186, 20), random.integers(4), replace=False).tolist())
    sizes = random.uniform(3, 8, 3)
    if kind == "12 versions":
        count, places, sizes = 12, [int(random.integers(3, 10))][: random.integers(2)], sizes * 2
    elif kind == "last versions":
        places, sizes = [count - int(random.integers(1, 5))][: random.integers(2)], sizes * 2
    shifts = (np.maximum(sizes * deviation, 0.02) * random.choice([-1, 1], 3))[: len(places)]
    logs = np.zeros(count)
    for place, shift in zip(places, shifts, strict=True):
        logs[place:] += shift
    if kind != "exact":
        logs += deviation * NOISES.get(kind, NOISES["normal"])(random, count)
    values = np.exp(logs)
    if kind == "ties":
        tick = deviation * random.uniform(1, 3)
        values = np.rint(values / tick) * tick
    return Known(values, places, shifts.tolist())


def planted(folder: Path) -> list[Known]:
    places = json.loads((folder / "planted_steps.json").read_text())
    values: dict[str, list[float]] = {name: [] for name in places}
    with lzma.open(folder / "planted.csv.xz", "rt") as file:
        for row in csv.DictReader(file):
            values[row["benchmark"]].append(float(row["time (ms)"]))
    return [Known(np.array(values[name]), places[name]) for name in places]


def real(folder: Path) -> dict[str, Known]:
    """Three series, with the steps that their own projects' detectors report."""
    series = {}
    reported = {"runs2": [1357704596, 1358971894, 1365014104], "a11y": [1366197637, 1367799757]}
    for name, moments in reported.items():
        runs = sorted(json.loads((folder / f"{name}.json").read_text())["test_runs"], key=lambda run: run[2])
        places = np.searchsorted([run[2] for run in runs], moments).tolist()
        series[name] = Known(np.array([run[3] for run in runs]), places)
    runs = sorted(json.loads((folder / "tigerbeetle.json").read_text()), key=lambda run: run["timestamp"])
    loads = [m["value"] for run in runs for m in run["metrics"] if m["name"] == "load_accepted"]
    return series | {"tigerbeetle": Known(np.array(loads, float), [15, 71])}


def mistakes(true: Sequence[int], reported: Sequence[int]) -> tuple[int, int]:
    """How many steps were missed, and how many other places were reported."""
    others, missed = list(reported), 0
    for place in true:
        near = [other for other in others if abs(other - place) <= NEAR]
        if near:
            others.remove(near[0])
        else:
            missed += 1
    return missed, len(others)
