"""Measuring settings on all the workloads of a search, and ranking them by their geometric mean."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from perfx.core.columns import Floats, Value
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.records import Run
from perfx.core.run_table import RunTable
from perfx.measuring.session import Session
from perfx.measuring.tuning.evaluator import Evaluator
from perfx.measuring.tuning.judging import hoped_value, ranked, signs, value_of
from perfx.measuring.tuning.plan import Tuning
from perfx.storage.store import Store


class Settings:
    """A setting is a point less its workload. Its run on the first workload stands for it."""

    def __init__(
        self, session: Session, store: Store, tuning: Tuning, objectives: Sequence[Dimension]
    ) -> None:
        self._workloads, self._objectives = tuning.workloads, objectives
        self._every = [Evaluator(session, store, tuning, objectives, each) for each in tuning.workloads.every]
        self._searched = self._every[: len(tuning.workloads.searched)]
        self._first = self._every[0]
        self._latest: list[dict[str, Run]] = [{} for _ in self._every]
        """For each workload, each setting's latest run."""

    @property
    def measured(self) -> dict[str, Run]:
        """By UID, in the order in which they were first measured."""
        return self._first.measured

    @property
    def environments(self) -> set[str]:
        return self._first.environments

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for evaluator in self._every for note in evaluator.notes))

    def start(self, stored: RunTable) -> tuple[Run, list[Run]]:
        """Measure the baseline on every workload. Returns it, and the settings that need no measuring."""
        started = [evaluator.start(stored) for evaluator in self._every]
        for place, (first, earlier) in enumerate(started):
            self._keep(place, [*earlier, first])
        first, earlier = started[0]
        return first, [run for run in earlier if self._is_settled(run)]

    def remember(self, settings: Sequence[Run]) -> None:
        """Let settings that `start` returned take part in the ranking."""
        keys = [self._key(setting.parameters) for setting in settings]
        for evaluator, latest in zip(self._searched, self._latest, strict=False):
            evaluator.remember([latest[key] for key in keys if key in latest])

    def evaluate(self, points: list[dict[str, Value]]) -> list[Run]:
        """A run for each point, unless one was lost. What fails on a workload is not tried on the next."""
        going_on = settings = self._first.evaluate(points)
        self._keep(0, settings)
        for place, evaluator in enumerate(self._searched[1:], 1):
            if working := [run.parameters | evaluator.workload for run in going_on if run.status == "ok"]:
                going_on = evaluator.evaluate(working)
                self._keep(place, going_on)
        return [setting for setting in settings if self._is_settled(setting)]

    def measure(self, points: Sequence[dict[str, Value]], **options: Any) -> list[list[Run | None]]:
        """For each point, a fresh run on every workload, or None where it was lost."""
        fresh = []
        for place, evaluator in enumerate(self._every):
            runs = evaluator.measure([point | evaluator.workload for point in points], **options)
            evaluator.remember(runs)
            self._keep(place, runs)
            fresh.append({self._key(run.parameters): run for run in runs})
        return [[runs.get(self._key(point)) for runs in fresh] for point in points]

    def latest(self, point: dict[str, Value]) -> Run | None:
        """Its latest run on the first workload, if it has one."""
        return self._latest[0].get(self._key(point))

    def telling_run(self, setting: Run) -> Run:
        """The run that says most of how the setting fared: one that failed, if any did."""
        return next((run for run in self._runs(setting) if run.status != "ok"), setting)

    def value(self, setting: Run, objective: Dimension) -> float:
        """Its mean over the searched workloads, or NaN for a failure. A time is less its waits."""
        return float(_mean(np.array([[hoped_value(run, objective)] for run in self._runs(setting)]))[0])

    def is_less_waits(self, setting: Run, objective: Dimension) -> bool:
        """Tell whether its `value` is below what was measured."""
        return any(hoped_value(run, objective) < value_of(run, objective) for run in self._runs(setting))

    def costs(self, setting: Run) -> Floats:
        """Lower is better, and NaN a failure."""
        runs, sign = self._runs(setting), signs(self._objectives)
        if len(runs) < len(self._searched):
            return np.full(len(sign), math.nan)
        return sign * _mean(sign * np.array(list(map(Evaluator.costs, self._searched, runs))))

    def ranking(self) -> list[Run]:
        """The settings that failed on no workload, best first on the first objective."""
        if len(self._searched) == 1:
            return self._first.ranking()
        costs = {uid: self.costs(run).tolist() for uid, run in self.measured.items()}
        settings = (self.measured[uid] for uid in ranked(costs))
        return [setting for setting in settings if not self._failed_anywhere(setting)]

    def _key(self, parameters: Mapping[str, Value]) -> str:
        return repr(sorted(item for item in parameters.items() if item[0] not in self._workloads.parameters))

    def _keep(self, place: int, runs: Sequence[Run]) -> None:
        self._latest[place] |= {self._key(run.parameters): run for run in runs}

    def _runs(self, setting: Run) -> list[Run]:
        """Its runs on the searched workloads, as far as it has any."""
        key = self._key(setting.parameters)
        return [latest[key] for latest in self._latest[: len(self._searched)] if key in latest]

    def _failed_anywhere(self, setting: Run) -> bool:
        key = self._key(setting.parameters)
        return any(latest[key].status != "ok" for latest in self._latest if key in latest)

    def _is_settled(self, setting: Run) -> bool:
        runs = self._runs(setting)
        return len(runs) == len(self._searched) or any(run.status != "ok" for run in runs)


def _mean(values: Floats) -> Floats:
    """The geometric mean of each column, which has a row for each workload."""
    if len(values) == 1:
        return np.asarray(values[0])
    if (values < 0).any():
        raise PerfxError(
            "An objective is below zero, so it has no geometric mean over workloads. Choose one with --set."
        )
    with np.errstate(divide="ignore"):
        return np.asarray(np.exp(np.log(values).mean(axis=0)))
