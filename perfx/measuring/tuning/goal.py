"""What a search is after, when it stops, and what it found."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from msgspec.structs import replace

from perfx.core.columns import Value
from perfx.core.dimension import Dimension, Direction
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.units import parse_quantity
from perfx.measuring.tuning.confirmation import Confirmation, workloads_json
from perfx.measuring.tuning.judging import sign_of
from perfx.measuring.tuning.workloads import Workloads
from perfx.stats.comparison import Comparison

DEFAULT_BUDGET = "60"
Ending: TypeAlias = Literal["budget spent", "target reached", "space exhausted", "interrupted"]
_DIRECTIONS: dict[str, Direction] = {"min": "lower", "max": "higher"}


@dataclass(frozen=True)
class Goal:
    """As the user typed it."""

    budget: str = DEFAULT_BUDGET
    """A count of evaluations, or a time with its unit."""
    objectives: tuple[str, ...] = ()
    """Each `metric[:min|:max]`. None given: the main metric."""
    target: str = ""
    """A value of the first objective that is good enough."""
    seed: int = 0


def objective_of(text: str, metrics: Iterable[Dimension]) -> Dimension:
    """With the direction that the search takes: the one given, or the metric's own, or else lower."""
    name, _, direction = text.rpartition(":")
    if direction not in _DIRECTIONS:
        name, direction = text, ""
    known = {metric.name: metric for metric in metrics if metric.measured}
    if name not in known:
        raise PerfxError(f"No metric is called {name}. {did_you_mean(name, known)}")
    return replace(known[name], better=_DIRECTIONS.get(direction) or known[name].better or "lower")


class SearchProgress:
    """A search's way to its goal. The target is known here, and never to the strategy."""

    def __init__(self, goal: Goal, metrics: Sequence[Dimension], main: str) -> None:
        self.objectives = [objective_of(text, metrics) for text in dict.fromkeys(goal.objectives or (main,))]
        self.evaluations, self.seconds = _budget(goal.budget)
        self.trace: list[str] = []
        self._target = parse_quantity(goal.target, self.objectives[0].unit) if goal.target else None
        self._reached = False
        self._started = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def saw(self, value: float) -> None:
        """A value of the first objective."""
        if self._target is not None and sign_of(self.objectives[0]) * (value - self._target) <= 0:
            self._reached = True

    def room(self, most: int) -> int:
        """How many points may be evaluated next."""
        if self._reached or (self.seconds and self.trace and self.elapsed >= self.seconds):
            return 0
        return max(0, min(most, self.evaluations - len(self.trace))) if self.evaluations else most

    def ending(self, *, exhausted: bool) -> Ending:
        return "target reached" if self._reached else "space exhausted" if exhausted else "budget spent"


def _budget(text: str) -> tuple[int, float]:
    """Evaluations and seconds, of which one is 0."""
    digits = text.strip().replace(",", "").replace("_", "")
    if digits.isdecimal() and len(digits) < 10 and int(digits):
        return int(digits), 0.0
    try:
        if digits[-1:].isalpha() and 0 < (seconds := parse_quantity(text, "s")) < 1e9:
            return 0, seconds
    except PerfxError:
        pass
    raise PerfxError(f"Cannot read the budget {text!r}: give evaluations, as in 100, or a time, as in 10min.")


class ObjectiveValue(NamedTuple):
    """A setting's mean over the searched workloads."""

    value: float
    less_waits: bool = False


class Portable(NamedTuple):
    """The best flags without -march=native."""

    best: dict[str, Value]
    gain: Comparison | None
    """None if they are the baseline's."""


@dataclass(frozen=True)
class Outcome:
    experiment: str
    parameters: list[str]
    objectives: list[Dimension]
    trace: list[str]
    ending: Ending
    best: dict[str, Value] | None
    """A table row, as are those of the frontier. None if no point worked."""
    frontier: list[dict[str, Value]] = field(default_factory=list)
    baseline: str = ""
    confirmation: Confirmation | None = None
    notes: list[str] = field(default_factory=list)
    workloads: Workloads = field(default_factory=Workloads)
    figures: dict[str, list[ObjectiveValue]] = field(default_factory=dict)
    """By the UID of each of those rows, its objectives as the search saw them. A replay has only the rows."""
    portable: Portable | None = None

    @property
    def gain(self) -> Comparison | None:
        """The best point against the baseline, unless it is the baseline."""
        return self.confirmation.gain if self.confirmation else None

    def as_json(self) -> dict[str, Any]:
        return {
            "experiment": self.experiment,
            "objectives": {objective.name: objective.better for objective in self.objectives},
            "best": self.best,
            "trace": self.trace,
            "stopped": self.ending,
            "frontier": self.frontier,
            "baseline": self.baseline or None,
            "gain": self.gain,
            "comparisons": self.confirmation.leaders.comparisons if self.confirmation else [],
            "workloads": workloads_json(self.workloads, self.confirmation),
            "portable": self.portable._asdict() if self.portable else None,
            "notes": self.notes,
        }
