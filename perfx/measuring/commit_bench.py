"""Building and measuring the commits that a bisection asks for, with a record from which it can resume."""

import random
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from perfx.analyses.bisection.search import FEWEST_ROUNDS, BrokenCommit
from perfx.core.columns import Floats
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.records import Run, Sample
from perfx.core.uid import ids_from_text
from perfx.measuring.footprints import footprints
from perfx.measuring.plan import Options, Plan
from perfx.measuring.session import Session
from perfx.runners.link import HostError
from perfx.runners.trial import duration
from perfx.stats.disturbance import WAIT, own_times
from perfx.storage.store import Store

SIZES = ("binary_size", "object_size")
"""The metrics that a build gives once, and that include its debug information."""
_SECONDS_PER_COMMIT = 10.0
_ROUND_LIMITS = (20, 400)
"""However long or short a round is, a question may take at least and at most so many."""
_TINY = 1e-12


class Interrupted(Exception):
    """The job was cancelled, or its host was lost."""


class Record(msgspec.Struct):
    """All that a bisection has learnt. The search makes the same choices when it is told the same again."""

    key: str
    """What is bisected, and where."""
    uid: str = ""
    programs: dict[str, str] = {}
    """By commit, as are `failures`."""
    failures: dict[str, str] = {}
    looks: list[list[tuple[str, str]]] = []
    """For each time that commits were measured: each run's commit and id."""

    @classmethod
    def resumed(cls, store: Store, experiment: str, key: str) -> "Record":
        trace = store.search_trace(experiment) if experiment in store else []
        return msgspec.json.decode(trace[1], type=cls) if trace[:1] == [key] else cls(key)

    def keep(self, store: Store, experiment: str) -> None:
        store.put_search_trace(experiment, [self.key, msgspec.json.encode(self).decode()])


def _one_per_round(run: Run) -> list[Sample]:
    """In order of rounds. A harness's repetitions within one count by their median."""
    rounds: dict[int, list[Sample]] = {}
    for sample in sorted(run.samples, key=lambda sample: sample.round):
        rounds.setdefault(sample.round, []).append(sample)
    joined = []
    for samples in rounds.values():
        medians = {
            name: statistics.median(sample.metrics[name] for sample in samples if name in sample.metrics)
            for name in samples[0].metrics
        }
        joined.append(Sample(medians, samples[0].status))
    return joined


class CommitBench:
    """The `Bench` of a search, for one point. `plan_of` plans that point at some commits."""

    def __init__(
        self,
        store: Store,
        session: Session,
        plan_of: Callable[[Sequence[str]], Plan],
        options: Options,
        metric: str,
        record: Record,
    ) -> None:
        self._store, self._session, self._plan_of = store, session, plan_of
        self._options, self._metric, self.record = options, metric, record
        self._looks: list[list[tuple[str, Run]]] = []
        self._stored: dict[str, Run] = {}
        self._seconds_each = 1.0
        self.resumed_samples = 0
        self.notes: list[str] = []

    @property
    def runs(self) -> list[Run]:
        return [run for look in self._looks for _, run in look]

    def program(self, commit: str) -> str:
        record = self.record
        if commit not in record.programs and commit not in record.failures:
            try:
                [built] = footprints(self._session, self._plan_of([commit])).values()
            except HostError as error:
                if self._session.cancelled:
                    raise Interrupted from error
                raise
            if self._session.cancelled:
                raise Interrupted
            if built.failure:
                record.failures[commit] = built.failure
            else:
                record.programs[commit] = "" if self._metric in SIZES else built.digest
        if commit not in record.programs:
            raise BrokenCommit(commit)
        return record.programs[commit]

    def sample(self, commits: Sequence[str], rounds: int) -> Floats:
        plan = self._plan_of(commits)
        look = self._replayed(commits, plan) or self._measured(commits, plan, rounds)
        self._looks.append(look)
        for commit, run in look:
            if run.status != "ok":
                self.record.failures[commit] = run.details.message or run.status
                raise BrokenCommit(commit)
        columns = [self._figures(commit, self.joined(commit, [len(self._looks) - 1])) for commit in commits]
        table = np.column_stack([figures for figures, _ in columns])
        if self._metric in SIZES:
            table = table[:1].repeat(rounds, axis=0)
        elif self._metric == "time" and self._waits_add_to_times():
            table = table - np.column_stack([waits for _, waits in columns])
        # This is the logarithm but for a constant, and it also takes zero and what is below it.
        return np.asarray(np.arcsinh(table / _TINY))

    def most_rounds(self) -> int:
        if given := self._options.runs or self._options.max_runs:
            return max(given, FEWEST_ROUNDS)
        if self.runs[0].details.benchmark:  # Its time is one iteration's, and not what a round costs.
            each = self._seconds_each
        else:
            each = statistics.median(
                duration(s) for run in self.runs for s in run.samples if s.status == "ok"
            )
        seconds = self._options.max_seconds or _SECONDS_PER_COMMIT
        return int(np.clip(seconds / max(each, _TINY), *_ROUND_LIMITS))

    def joined(self, commit: str, looks: Sequence[int]) -> Run:
        """The commit's runs in these looks, as one run whose rounds pair with those of the other commits."""
        runs = [run for number in looks for other, run in self._looks[number] if other == commit]
        samples = [sample for run in runs for sample in _one_per_round(run)]
        return msgspec.structs.replace(
            runs[0],
            samples=[msgspec.structs.replace(sample, round=n) for n, sample in enumerate(samples)],
            disturbed=any(run.disturbed for run in runs),
            details=msgspec.structs.replace(runs[0].details, batch=self._looks[looks[0]][0][1].details.batch),
        )

    def _figures(self, commit: str, run: Run) -> tuple[Floats, Floats]:
        """The metric in each round, and how long that sample waited for a core."""
        values = run.values(self._metric)
        if len(values) < (1 if self._metric in SIZES else len(run.samples)):
            known = {name for other in self.runs for sample in other.samples for name in sample.metrics}
            reason = run.details.unknown.get(self._metric)
            if self._metric not in known and not reason:
                raise PerfxError(f"No metric is called {self._metric}. {did_you_mean(self._metric, known)}")
            self.record.failures[commit] = (
                f"Its {self._metric} is unknown: {reason or 'it was not measured'}."
            )
            raise BrokenCommit(commit)
        return np.array(values), np.array([sample.metrics.get(WAIT, np.nan) for sample in run.samples])

    def _waits_add_to_times(self) -> bool:
        """Whether all samples so far show that a time less its wait for a core is the program's own."""
        samples = [sample.metrics for run in self.runs if run.status == "ok" for sample in run.samples]
        if any("wall_time" in metrics for metrics in samples):
            return False
        times, waits = (np.array([m.get(name, np.nan) for m in samples]) for name in ("time", WAIT))
        return bool((waits < times).all()) and own_times(times, waits) is not None

    def _replayed(self, commits: Sequence[str], plan: Plan) -> list[tuple[str, Run]]:
        """The record's next look, if it is of these commits. Otherwise the rest of the record is dropped."""
        later = self.record.looks[len(self._looks) :]
        if later and not self._stored:
            table = self._store.runs_of(plan.points[0].experiment, ids_from_text([plan.points[0].uid]))
            self._stored = {run.id: run for run in map(table.run, np.flatnonzero(~table.excluded).tolist())}
        if later and {commit for commit, _ in later[0]} == set(commits):
            look = [(commit, self._stored[key]) for commit, key in later[0] if key in self._stored]
            if len(look) == len(later[0]):
                self.resumed_samples += sum(len(run.samples) for _, run in look)
                return look
        del self.record.looks[len(self._looks) :]
        return []

    def _measured(self, commits: Sequence[str], plan: Plan, rounds: int) -> list[tuple[str, Run]]:
        """A recipe whose points cannot be interleaved takes its turns through all its steps each time."""
        rounds = 1 if self._metric in SIZES else rounds
        turns = [rounds] if plan.interleaved else [1] * rounds
        look: list[tuple[str, Run]] = []
        for runs in turns:
            order = random.sample(list(zip(commits, plan.points, strict=True)), len(commits))
            options, began = plan.options.with_runs(runs), time.monotonic()
            result = self._session.measure(
                replace(plan, points=[point for _, point in order], options=options)
            )
            self._seconds_each = (time.monotonic() - began) / (runs * len(order))
            self.notes += result.notes
            if (
                result.cancelled
                or len(result.runs) < len(order)
                or any(r.status == "lost" for r in result.runs)
            ):
                raise Interrupted
            look += [(commit, run) for (commit, _), run in zip(order, result.runs, strict=True)]
        self.record.looks.append([(commit, run.id) for commit, run in look])
        self.record.keep(self._store, plan.points[0].experiment)
        return look
