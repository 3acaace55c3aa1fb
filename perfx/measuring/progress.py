"""How far a job has come, as any thread may ask."""

import shlex
import threading
import time
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from perfx.core.records import Run
from perfx.runners.agent.messages import Event
from perfx.runners.trial import Trial

_MOST_LINES = 200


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

    @property
    def is_held_up(self) -> bool:
        """Whether the job waits for something other than its own commands."""
        return self.phase.startswith(("waiting", "reconnecting", "Slurm"))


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
            self._done |= {trial.id: trial.stored for trial in trials}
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
            return Progress(self._phase, done, total, left, list(self._output), list(self._failures), run_ids)
