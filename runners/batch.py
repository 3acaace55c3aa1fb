"""Measuring a batch of points on one machine in shuffled rounds, through whatever happens to the link."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from perfx.core.records import BusyCores, Precision, Status
from perfx.runners.agent.messages import Event
from perfx.runners.link import HostError, LinkLost, about_points
from perfx.runners.machine import Machine
from perfx.runners.point import Options, Point
from perfx.runners.trial import Trial
from perfx.stats.disturbance import less_wait
from perfx.stats.stopping import Pair, Rule, Series, next_rounds, shortfall

RETRY_SECONDS = (0.1, 1.0, 3.0)
"""The pause before each further attempt. New samples earn a link its attempts back, up to a limit."""
_MOST_ATTEMPTS = 20
_MOST_SAMPLES_AT_ONCE = 20_000


class Listener(Protocol):
    def phase(self, text: str) -> None: ...
    def expect(self, trial: Trial, samples: int) -> None: ...
    def heard(self, trials: Sequence[Trial], events: Sequence[Event]) -> None:
        """The trials have heard the events, and may have new samples."""


class Watch(Protocol):
    """Looks at the host's files at the moments when no command is running."""

    def after_first_round(self) -> None: ...

    def after_last_round(self) -> None: ...

    def after_cleanup(self) -> None: ...


@dataclass
class Batch:
    machine: Machine
    points: dict[Trial, Point]
    options: Options
    rule: Rule
    job: int
    seed: str
    listener: Listener
    watches: Sequence[Watch] = ()
    pairs: Sequence[tuple[Point, Point]] = ()
    """Each baseline with a point that is compared with it. Those that are not both here are ignored."""

    def __post_init__(self) -> None:
        self._trials = {trial.id: trial for trial in self.points}
        self._load = {"seconds": 0.0, "others": 0.0, "stolen": 0.0}

    def measure(self) -> None:
        """However this ends, trials that are short of samples end as cancelled or lost."""
        reason = "perfx itself stopped with an error."
        try:
            self._attempt_until_done()
        except HostError as error:
            reason = str(error)
            raise
        finally:
            if self.machine.cancelled.is_set():
                self._end_unfinished("cancelled", "")
            else:
                self._end_unfinished("lost", reason)
            self._note_load()

    def _attempt_until_done(self) -> None:
        pauses = list(RETRY_SECONDS)
        for attempt in range(1, _MOST_ATTEMPTS + 1):
            count = self._sample_count()
            try:
                return self._attempt(again=attempt > 1)
            except LinkLost:
                if self._sample_count() > count:
                    pauses = list(RETRY_SECONDS)
                if not pauses or attempt == _MOST_ATTEMPTS or self.machine.cancelled.wait(pauses.pop(0)):
                    raise
                self.listener.phase("reconnecting")
        return None

    def build(self) -> None:
        machine, options = self.machine, self.options
        live = {trial.id: self.points[trial] for trial in self._live()}
        specs = {key: point.spec(options, self._trials[key].details.loops) for key, point in live.items()}
        self.listener.phase("sending")
        machine.ship(live, specs, options, self.job)
        if options.lock:
            machine.ask("lock", lambda _: self.listener.phase("waiting for another perfx"), job=self.job)
        self.listener.phase("building")
        machine.ask("build", self._hear, points=specs, jobs=options.jobs)

    def _attempt(self, *, again: bool) -> None:
        machine = self.machine
        machine.connect()
        for trial, point in self.points.items():
            if again and not machine.environment(point).items() <= trial.record().environment.items():
                raise HostError(f"{machine.name} is not the same machine as before its link was lost.")
        self.build()
        started = [trial.id for trial in self._live()]
        self.listener.phase("measuring")
        machine.ask("start", self._hear, points=started)
        self._measure_rounds(only_one=True)
        for watch in self.watches:
            watch.after_first_round()
        while self._measure_rounds(only_one=False):
            pass
        for watch in self.watches:
            watch.after_last_round()
        machine.ask("finish", self._hear, points=started)
        for watch in self.watches:
            watch.after_cleanup()
        machine.ask("unlock")

    def _measure_rounds(self, *, only_one: bool) -> bool:
        """Measure until the next look at the samples. Returns whether there was anything to measure."""
        if rounds := self._next_rounds():
            self.machine.ask("measure", self._hear, rounds=rounds[:1] if only_one else rounds)
        return bool(rounds)

    def _next_rounds(self) -> list[tuple[int, list[str]]]:
        trials = self._worth_sampling()
        counts = next_rounds(self.rule, [_series(trial) for trial in trials], self._pairs_among(trials))
        more = dict(zip(trials, counts, strict=True))
        for trial in self.points:
            self.listener.expect(trial, len(trial.samples) + more.get(trial, 0))
        first = 1 + max((trial.samples[-1].round for trial in self.points if trial.samples), default=-1)
        length = min(max(more.values(), default=0), _MOST_SAMPLES_AT_ONCE // max(1, len(more)) or 1)
        # One round at a time, where each may show that a point is hopeless or costs seconds anyway.
        if self.options.give_up_above is not None or not any(trial.samples for trial in trials):
            length = min(length, 1)
        shuffler = random.Random(f"{self.seed} {first}")
        members = ([trial.id for trial in trials if more[trial] > step] for step in range(length))
        return [(first + step, shuffler.sample(keys, len(keys))) for step, keys in enumerate(members)]

    def _live(self) -> list[Trial]:
        return [trial for trial in self.points if not trial.ended]

    def _worth_sampling(self) -> list[Trial]:
        """A fixed count is kept to even through failures. Otherwise more samples cannot save a failed run."""
        limit = self.options.give_up_above
        return [
            trial
            for trial in self._live()
            if (self.rule.fixed or not trial.failure)
            and not (limit is not None and trial.times and _fastest(trial) > limit)
        ]

    def _pairs_among(self, trials: Sequence[Trial]) -> list[Pair]:
        places = {self.points[trial]: place for place, trial in enumerate(trials)}
        return [(places[old], places[new]) for old, new in self.pairs if old in places and new in places]

    def _sample_count(self) -> int:
        return sum(len(trial.samples) for trial in self.points)

    def _hear(self, events: list[Event]) -> None:
        own = about_points(events)
        for news in own:
            self._trials[news["point"]].hear(news)
        for event in events:
            if event["event"] == "load":
                self._load["seconds"] += event["seconds"]
                self._load["others"] += event["others"]
                self._load["stolen"] += event["stolen"]
        self._heard(list(dict.fromkeys(news["point"] for news in own)), events)

    def _heard(self, about: Sequence[str], events: Sequence[Event]) -> None:
        self.listener.heard([self._trials[key] for key in about], events)

    def _end_unfinished(self, status: Status, message: str) -> None:
        trials = self._worth_sampling()
        series, pairs = [_series(trial) for trial in trials], self._pairs_among(trials)
        for trial, more, doubt in zip(
            trials, next_rounds(self.rule, series, pairs), shortfall(self.rule, series, pairs), strict=True
        ):
            if more:
                trial.end(status, message)
            elif doubt:
                trial.note(precision=Precision(self.rule.precision, doubt))

    def _note_load(self) -> None:
        # The kernel counts busy time in hundredths of a second, so a shorter span says nothing.
        if (seconds := self._load["seconds"]) > 0.3:
            shares = {name: round(max(0.0, self._load[name]) / seconds, 2) for name in ("others", "stolen")}
            for trial in self.points:
                trial.note(busy_cores=BusyCores(**shares))


def _fastest(trial: Trial) -> float:
    return min(less_wait(time, trial.waits.get(number, 0)) for number, time in trial.times.items())


def _series(trial: Trial) -> Series:
    return Series(trial.times, len(trial.samples), trial.seconds, trial.waits)
