"""Measuring the suites of a batch on one machine: short executions, in shuffled rounds."""

import random
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from perfx.core.dimension import main_metric
from perfx.core.errors import PerfxError
from perfx.core.records import Precision, Status
from perfx.measuring.harnesses.rounds import Outlook, numbered, outlook, shuffled_in_groups, suite_rule
from perfx.measuring.harnesses.suite import BenchmarkTrial, Suite
from perfx.runners.agent.messages import Event, Printed, Tried
from perfx.runners.batch import Batch
from perfx.runners.harnesses import drivers_for
from perfx.runners.harnesses.driver import AS_GIVEN, Benchmark, Driver
from perfx.stats.stopping import Pair, Rule

_QUICK_START_SECONDS = 0.1
"""A harness that starts this quickly gets a process for each benchmark, which no other can then disturb."""
_ROUNDS_AHEAD = 3
"""A crash may change what is to run, so no round is planned far ahead."""
_MOST_CHOSEN = 200
"""More names would not fit in one argument of a command."""


@dataclass(eq=False)
class DrivenSuite:
    """A suite, with what is known of how to run it."""

    suite: Suite
    is_tried: bool = False
    driver: Driver | None = None
    """None if the command runs as it is given."""
    starts_quickly: bool = False
    unseen: list[str] = field(default_factory=list)
    """The names that it listed, and that it has not been asked for."""
    asked: deque[list[Benchmark]] = field(default_factory=deque)
    """What each execution that is under way was asked for."""

    @property
    def selects(self) -> bool:
        return bool(self.driver and self.driver.selects)


class _Execution(NamedTuple):
    driven: DrivenSuite
    chosen: tuple[Benchmark, ...]
    """Empty for all."""


@dataclass
class SuiteBatch(Batch):
    """Its `points` are the commands, which are not stored. `changed` is told of their suites' news."""

    suites: Sequence[Suite] = ()
    suite_pairs: Sequence[tuple[Suite, Suite]] = ()
    changed: Callable[[Sequence[Suite], Sequence[Event]], None] = lambda suites, events: None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._driven = {suite.process.id: DrivenSuite(suite) for suite in self.suites}
        self._round = 0
        self.notes: list[str] = []

    def _measure_rounds(self, *, only_one: bool) -> bool:
        for driven in self._driven.values():
            driven.asked.clear()
            if not driven.is_tried and not driven.suite.process.ended:
                self._try_out(driven)
        requests = []
        for executions in self._coming_rounds(only_one=only_one):
            for driven, chosen in executions:
                driven.asked.append(list(chosen))
                call = driven.driver.running(chosen) if driven.driver else AS_GIVEN
                requests.append({"point": driven.suite.process.id, "round": self._round, "call": call})
            self._round += 1
        if requests:
            self.machine.ask("execute", self._hear, executions=requests)
        return bool(requests)

    def _try_out(self, driven: DrivenSuite) -> None:
        """A harness is driven only if it lists its benchmarks when it is asked to."""
        process = driven.suite.process
        point = self.points[process]
        format = point.packed.recipe.harness.driven_format
        if format == "auto":
            format = self.machine.ask("harness", point=process.id)["format"]
        drivers = drivers_for(format, point.commands["run"])
        for driver in drivers:
            tried: Tried = self.machine.ask("try", point=process.id, call=driver.listing())
            names = driver.listed(tried["printed"]) if tried["ok"] else []
            if names and not self._holds_results(driven.suite, tried["printed"], format):
                driven.driver, driven.unseen = driver, names
                driven.starts_quickly = tried["seconds"] < _QUICK_START_SECONDS
                break
        if drivers and not driven.driver:
            self.notes.append(
                f"`{point.commands['run']}` did not list its benchmarks, so it ran as it is given."
            )
        driven.is_tried = True

    def _holds_results(self, suite: Suite, printed: Printed, format: str) -> bool:
        """Whether it measured when it was asked to list, as a script does that passes no options on."""
        try:
            return any(found.samples for found in suite.reading.read(printed, format))
        except PerfxError:
            return False

    def _coming_rounds(self, *, only_one: bool) -> list[list[_Execution]]:
        shuffler = random.Random(f"{self.seed} {self._round}")
        live = [driven for driven in self._driven.values() if not driven.suite.process.ended]
        if first := [_Execution(d, ()) for d in live if d.suite.is_open and not d.suite.process.samples]:
            return [first]  # In the plan's order, in which the benchmarks are then stored.
        if searches := [execution for driven in live for execution in self._after_crash(driven)]:
            return [searches]
        trials, (more, _) = self._outlook()
        wanted = dict(zip(trials, more, strict=True))
        for trial, count in wanted.items():
            self.listener.expect(trial, len(trial.samples) + count)
        length = min(max(more, default=0), 1 if only_one else _ROUNDS_AHEAD)
        return [
            shuffled_in_groups(self._groups(live, {t for t in trials if wanted[t] > step}), shuffler)
            for step in range(length)
        ]

    def _after_crash(self, driven: DrivenSuite) -> list[_Execution]:
        """Each listed benchmark that has given no result runs alone, to find the one that crashed."""
        suite = driven.suite
        if not (suite.crash and suite.is_open and driven.selects):
            return []
        seen = {trial.benchmark.name for trial in suite.trials}
        names, driven.unseen = [name for name in driven.unseen if name not in seen], []
        return [_Execution(driven, (Benchmark(name),)) for name in names]

    def _groups(self, live: Sequence[DrivenSuite], wanted: set[BenchmarkTrial]) -> list[list[_Execution]]:
        """One round's executions, grouped by what they run. Suites that are compared run alike."""
        alone = all(driven.starts_quickly for driven in live) or any(d.suite.crash for d in live)
        groups: dict[object, list[_Execution]] = {}
        for driven in live:
            chosen = [trial.benchmark for trial in driven.suite.live if trial in wanted]
            if chosen and not driven.selects:
                groups.setdefault(0, []).append(_Execution(driven, ()))
            elif alone:
                for name, benchmark in {benchmark.name: benchmark for benchmark in chosen}.items():
                    groups.setdefault(name, []).append(_Execution(driven, (benchmark,)))
            else:
                for start in range(0, len(chosen), _MOST_CHOSEN):
                    some = tuple(chosen[start : start + _MOST_CHOSEN])
                    groups.setdefault(start, []).append(_Execution(driven, some))
        return list(groups.values())

    def _rule(self) -> Rule:
        recipe = self.points[self.suites[-1].process].packed.recipe
        return suite_rule(self.options, recipe, sum(len(suite.trials) for suite in self.suites))

    def _outlook(self) -> tuple[list[BenchmarkTrial], Outlook]:
        """A benchmark that cannot be run apart from a crash has given all that it will."""
        trials, series = [], []
        for driven in self._driven.values():
            suite = driven.suite
            if suite.crash and not driven.selects:
                continue
            metric = main_metric(suite.reading.dimensions.values())
            for trial in suite.live:
                trials.append(trial)
                series.append(trial.series(metric.name if metric else ""))
        return trials, outlook(self._rule(), series, self._pairs_of(trials))

    def _pairs_of(self, trials: Sequence[BenchmarkTrial]) -> list[Pair]:
        places = {trial: place for place, trial in enumerate(trials)}

        def keyed(suite: Suite) -> dict[tuple[str, int], int]:
            keys = numbered([trial.benchmark.name for trial in suite.trials])
            return {key: places[t] for key, t in zip(keys, suite.trials, strict=True) if t in places}

        sides = [(keyed(old), keyed(new)) for old, new in self.suite_pairs]
        return [(old[key], place) for old, new in sides for key, place in new.items() if key in old]

    def _heard(self, about: Sequence[str], events: Sequence[Event]) -> None:
        for driven in (self._driven[key] for key in about):
            suite = driven.suite
            while suite.process.executions:
                format = driven.driver.format if driven.driver else ""
                suite.take(suite.process.executions.popleft(), driven.asked.popleft(), format)
        self.changed([self._driven[key].suite for key in about], events)

    def _end_unfinished(self, status: Status, message: str) -> None:
        trials, (more, doubts) = self._outlook()
        for trial, count, doubt in zip(trials, more, doubts, strict=True):
            if count:
                trial.end(status, message)
            elif doubt:
                trial.note(precision=Precision(self._rule().precision, doubt))
        for suite in self.suites:
            if suite.is_open and not suite.process.samples:
                suite.process.end(status, message)
