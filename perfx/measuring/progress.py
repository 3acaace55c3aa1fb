"""How far a job has come, as any thread may ask."""

import shlex
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from perfx.core.dimension import Dimension
from perfx.core.records import Run, Sample
from perfx.runners.agent.messages import Event
from perfx.runners.trial import Trial

_MOST_LINES = 200


class Sampling(NamedTuple):
    experiment: str
    run: Run
    """The run as it began."""
    samples: list[Mapping[str, float]]
    """The metrics of its successful samples. The list grows while the run goes on."""


class Searching(NamedTuple):
    objective: Dimension
    values: tuple[float, ...] = ()
    """The objective at each evaluation so far, and NaN where there is none."""
    best: tuple[float, ...] = ()
    """The leader's value after each of those evaluations."""
    stored: tuple[float, ...] = ()
    """The objective at each stored point that the search started from. They are no evaluations."""


class Progress(NamedTuple):
    phase: str
    done: int
    total: int
    """In samples. It grows while sampling is short of its precision."""
    seconds_left: float | None
    output: list[str]
    failures: list[str]
    run_ids: dict[str, list[str]]
    """By experiment."""
    samplings: Sequence[Sampling] = ()
    search: Searching | None = None

    @property
    def is_held_up(self) -> bool:
        """Whether the job waits for something other than its own commands."""
        return self.phase.startswith(("waiting", "reconnecting", "Slurm"))


def _successful(samples: Sequence[Sample]) -> list[Mapping[str, float]]:
    return [sample.metrics for sample in samples if sample.status == "ok"]


class Tracker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.restart(0, 0)
        self._phase = "queued"

    def restart(self, runs: int, samples_each: int) -> None:
        with self._lock:
            self._phase, self._runs, self._samples_each = "connecting", runs, samples_each
            self._done: dict[str, int] = {}
            self._expected: dict[str, int] = {}
            self._output: deque[str] = deque(maxlen=_MOST_LINES)
            self._failures: dict[str, None] = {}
            self._run_ids: dict[str, dict[str, None]] = {}
            self._samplings: dict[str, Sampling] = {}
            self._first: tuple[float, int] | None = None

    def phase(self, text: str) -> None:
        with self._lock:
            self._phase = text
            if text == "measuring" and not self._first:
                self._first = time.monotonic(), sum(self._done.values())

    def begun(self, experiment: str, run: Run) -> None:
        with self._lock:
            self._run_ids.setdefault(experiment, {})[run.id] = None
            self._done[run.id] = len(run.samples)
            self._samplings[run.id] = Sampling(experiment, run, _successful(run.samples))
            self._expected[run.id] = self._samples_each if run.status == "running" else len(run.samples)

    def collected(self, run: Run) -> None:
        """A run has come back from Slurm."""
        with self._lock:
            self._done[run.id] = self._expected[run.id] = len(run.samples)

    def expect(self, trial: Trial, samples: int) -> None:
        with self._lock:
            self._expected[trial.id] = samples

    def heard(self, trials: Sequence[Trial], events: Sequence[Event]) -> None:
        with self._lock:
            for trial in trials:
                if sampling := self._samplings.get(trial.id):
                    fresh = trial.samples[self._done[trial.id] : trial.stored]
                    sampling.samples.extend(_successful(fresh))
                self._done[trial.id] = trial.stored
            for event in events:
                if event["event"] == "building" and event["words"]:
                    self._output.extend(f"$ {shlex.join(event['words'])}".splitlines())
                elif event["event"] == "sample":
                    self._output.extend(event.get("output", "").splitlines())

    def failed(self, message: str) -> None:
        with self._lock:
            self._failures[message] = None

    def snapshot(self) -> Progress:
        with self._lock:
            done = sum(self._done.values())
            waiting = max(0, self._runs - len(self._expected)) * self._samples_each
            total = max(done, sum(self._expected.values()) + waiting)
            since, before = self._first or (0.0, done)
            left = (time.monotonic() - since) / (done - before) * (total - done) if done > before else None
            run_ids = {name: list(ids) for name, ids in self._run_ids.items()}
            output, failures = list(self._output), list(self._failures)
            samplings = list(self._samplings.values())
            return Progress(self._phase, done, total, left, output, failures, run_ids, samplings)
