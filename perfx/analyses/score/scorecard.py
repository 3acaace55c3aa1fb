"""SPEC's method: each benchmark's median run, its ratio to a reference time, and their geometric mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import geometric_mean
from typing import NamedTuple

from perfx.tables.table import Table
from perfx.tables.waits import HeldUp

TUNINGS = ("base", "peak")


def has_ratios(table: Table) -> bool:
    """Tell whether the table has the columns of an imported SPEC report."""
    return {"benchmark", "tuning", "ratio"} <= table.dimensions.keys()


@dataclass(frozen=True)
class BenchmarkResult:
    """One benchmark in one tuning."""

    uid: str
    status: str
    times: list[float]
    """The times of its runs, in order. A benchmark that failed has none."""
    ratios: list[float]
    """A ratio for each run, or none where there is no reference time."""
    flags: str | None = None
    copies: float = 1
    basepeak: bool = False

    @property
    def selected(self) -> int:
        """The median run. Of two middle ones it is the slower, as in SPEC CPU 2017's two-run rule."""
        merits = self.ratios or [-time for time in self.times]
        order = sorted(range(len(merits)), key=lambda run: (merits[run], -self.times[run]))
        return order[(len(order) - 1) // 2]

    @property
    def time(self) -> float | None:
        return self.times[self.selected] if self.times else None

    @property
    def ratio(self) -> float | None:
        return self.ratios[self.selected] if self.ratios else None


class Score(NamedTuple):
    value: float
    low: float
    high: float
    """`low` comes from every benchmark's slowest run, and `high` from every benchmark's fastest."""


@dataclass(frozen=True)
class Scorecard:
    """A suite's results on one system."""

    experiment: str
    host: str
    suite: str
    benchmarks: list[str]
    """All the benchmarks of the suite, whether they were run or not."""
    entries: dict[tuple[str, str], BenchmarkResult]
    """The results, by benchmark and tuning."""
    printed: Mapping[str, float]
    """The scores that an imported report gives."""
    system: dict[str, dict[str, str]]
    notes: list[str]
    version: str | None = None
    held_up: HeldUp = field(default_factory=HeldUp)

    @cached_property
    def tunings(self) -> list[str]:
        return [tuning for tuning in TUNINGS if any(kind == tuning for _, kind in self.entries)]

    def ratio(self, benchmark: str, tuning: str) -> float | None:
        entry = self.entries.get((benchmark, tuning))
        return entry.ratio if entry else None

    def missing(self, tuning: str) -> dict[str, str]:
        """Return the benchmarks that have no ratio, each with the reason."""
        reasons = {}
        for name in self.benchmarks:
            entry = self.entries.get((name, tuning))
            if entry is None:
                reasons[name] = "not run"
            elif not entry.ratios:
                reasons[name] = "no reference time" if entry.times else entry.status
        return reasons

    def score(self, tuning: str) -> Score | None:
        """There is no score unless every benchmark has a ratio."""
        if self.missing(tuning):
            return None
        entries = [self.entries[name, tuning] for name in self.benchmarks]
        return overall([Score(e.ratios[e.selected], min(e.ratios), max(e.ratios)) for e in entries])

    def gain(self, benchmark: str) -> float | None:
        """Return the relative gain of peak over base."""
        base, peak = (self.ratio(benchmark, tuning) for tuning in TUNINGS)
        return peak / base - 1 if base and peak else None

    def flag_changes(self, benchmark: str) -> tuple[list[str], list[str]] | None:
        """Return the words that peak adds to base's flags and those that it drops, if both are known."""
        base, peak = (self.entries.get((benchmark, tuning)) for tuning in TUNINGS)
        if not base or not peak or base.flags is None or peak.flags is None:
            return None
        old, new = base.flags.split(), peak.flags.split()
        return [word for word in new if word not in old], [word for word in old if word not in new]


def speedups(baseline: Scorecard, candidate: Scorecard, tuning: str) -> dict[str, Score]:
    """Compare the times of each benchmark that both systems ran, so they need not share a reference."""
    found = {}
    for name in baseline.benchmarks:
        old, new = (card.entries.get((name, tuning)) for card in (baseline, candidate))
        if old and new and old.ratios and new.ratios:
            pairs = [
                (old.times[old.selected], new.times[new.selected]),
                (min(old.times), max(new.times)),
                (max(old.times), min(new.times)),
            ]
            found[name] = Score(*(a / b * new.copies / old.copies for a, b in pairs))
    return found


def overall(scores: Sequence[Score]) -> Score:
    return Score(*map(geometric_mean, zip(*scores, strict=True)))
