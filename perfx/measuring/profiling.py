"""Profiling points in shuffled rounds, and turning counts of samples into seconds."""

import random
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

from perfx.core.call_tree import Stack
from perfx.core.errors import PerfxError
from perfx.core.profile import DEEPEST_STACK, Profile, Sampling
from perfx.core.records import Run
from perfx.core.uid import new_id
from perfx.measuring.built_points import BuiltPoints
from perfx.measuring.harnesses.profiling import ProfiledBenchmark
from perfx.measuring.plan import Plan
from perfx.measuring.profile_notes import NOT_SAMPLED, gap_notes, sampler_notes, waiting_notes
from perfx.measuring.session import Session
from perfx.measuring.stack_roots import Roots
from perfx.runners.agent.perf import KERNEL
from perfx.runners.agent.profiling import Profiled, ProfiledExecution, Sampler

PROFILERS = ("perf", "py-spy")
_USUAL_INTERVAL = {"perf": 0.0005, "py-spy": 0.001}
_SHORTEST_INTERVAL = {"perf": 0.0001, "py-spy": 0.001}
_FEWEST_SAMPLES, _MOST_SAMPLES = 100, 10_000
"""Of one execution, as far as the interval can see to it. perf writes 16 KiB for each."""
_SERIES_SECONDS = 4.0
_FEWEST_COMPARED_ROUNDS = 4


@dataclass(frozen=True)
class Effort:
    rounds: int | None = None
    """Exactly this many executions of each point."""
    seconds: float = 10.0
    most_rounds: int = 200
    profiler: str = ""
    """By default py-spy for Python, and perf for all else."""


class _Execution(NamedTuple):
    stacks: dict[Stack, float]
    interval: float
    """The seconds that one sample stands for."""


def take_profiles(session: Session, plan: Plan, runs: Sequence[Run], effort: Effort) -> list[Profile]:
    """A profile of each of the plan's points. `runs` are those in which they were measured."""
    built = BuiltPoints(session, plan, "A profile")
    with built.alone():
        return _Profiling(session, plan, built, runs, effort).profiles()


class _Profiling:
    def __init__(
        self, session: Session, plan: Plan, built: BuiltPoints, runs: Sequence[Run], effort: Effort
    ) -> None:
        self._session, self._plan, self._built, self._effort = session, plan, built, effort
        self._machine, self._keys, self._runs = built.machine, built.keys, runs
        self._began = 0.0
        self._shuffler = random.Random(plan.options.seed)
        self._answers: list[Profiled] = []
        self._benchmarks: dict[str, ProfiledBenchmark] = {}
        self._notes: list[str] = []
        self._profiler, self._unwinding = effort.profiler, "dwarf"
        self._cpu_seconds = max(map(_cpu_seconds, runs))
        self._stripped: list[str] = []
        self._restores_symbols = False
        self._round_seconds, self._series_overhead = 1.0, 0.0
        for run, trial in zip(runs, built.trials, strict=True):
            if run.details.binary_digest not in ("", trial.details.binary_digest):
                self._notes.append(
                    "The binary is built from the same files as the measured one, but its bytes differ. "
                    "The compiler may have changed, or the build may put in a date or a path."
                )

    def profiles(self) -> list[Profile]:
        with ExitStack() as stack:
            if self._plan.interleaved:
                stack.enter_context(self._built.set_up(self._keys))
            self._prepare()
            self._began = time.monotonic()
            self._first_round()
            self._further_rounds()
        if not self._benchmarks:
            self._notes += waiting_notes(self._runs)
        batch, executions = new_id(), self._executions()
        return [self._profile(key, executions[key], batch) for key in self._keys]

    def _prepare(self) -> None:
        self._show(0, 1)
        suited = [self._machine.ask("profiler", point=key)["profiler"] for key in self._keys]
        self._profiler = self._profiler or ("py-spy" if set(suited) == {"py-spy"} else "perf")
        for key, point in zip(self._keys, self._plan.points, strict=True):
            if point.packed.recipe.results:
                self._benchmarks[key] = ProfiledBenchmark(self._machine, key, point)
                self._cpu_seconds = 1.0

    def _first_round(self) -> None:
        """It shows what the profiler lacks, and is taken again where that can be mended."""
        answers = self._rounds(1)
        self._stripped = sorted({name for answer in answers for name in answer["unnamed"]})
        if self._plan.interleaved and self._with_symbols(self._keys):
            self._began = time.monotonic()  # Building again takes no time from the rounds.
            answers = self._rounds(1)
        elif not self._plan.interleaved and self._stripped:
            self._restores_symbols = True
            answers = self._rounds(1)
        if self._profiler == "perf" and _without_callers(answers) > 0.5:
            self._unwinding = "fp"
            by_pointers = self._rounds(1)
            if _without_callers(by_pointers) < _without_callers(answers):
                answers = by_pointers
            else:
                self._unwinding = "dwarf"
        self._answers += answers
        if self._profiler == "perf" and _without_callers(answers) > 0.5:
            self._notes.append(
                "Most samples have no callers, so `total` is too low: the code has neither frame pointers "
                "nor unwind tables that this perf reads. Build with -fno-omit-frame-pointer."
            )

    def _further_rounds(self) -> None:
        effort, done = self._effort, 1
        fewest = effort.rounds or (_FEWEST_COMPARED_ROUNDS if len(self._keys) > 1 else 1)
        most = effort.rounds or effort.most_rounds
        while True:
            left = effort.seconds - (time.monotonic() - self._began) - self._series_overhead
            wanted = min(most, max(fewest, done + int(left / self._round_seconds)))
            self._show(done, max(done, wanted))
            if done >= wanted:
                return
            count = min(wanted - done, max(1, int(_SERIES_SECONDS / self._round_seconds)))
            self._answers += self._rounds(count)
            done += count

    def _show(self, done: int, total: int) -> None:
        self._session.overall_progress = lambda step: step._replace(
            phase="profiling", done=done, total=total, seconds_left=None
        )

    def _with_symbols(self, keys: Sequence[str]) -> bool:
        """Whether any of these points' stripped files could be given its symbols."""
        if not self._stripped:
            return False
        answers = [self._machine.ask("symbols", point=key, names=self._stripped) for key in keys]
        restored = sorted({name for answer in answers for name in answer["names"]})
        self._notes += [
            f"{name} is stripped. Its symbols are from a build without stripping, whose code is the same."
            for name in restored
        ]
        return bool(restored)

    def _rounds(self, count: int) -> list[Profiled]:
        order = [key for _ in range(count) for key in self._shuffler.sample(self._keys, len(self._keys))]
        # An interval that never changed would meet a steady program at the same places each time.
        interval = min(_USUAL_INTERVAL[self._profiler], self._cpu_seconds / _FEWEST_SAMPLES)
        interval = max(interval, _SHORTEST_INTERVAL[self._profiler], self._cpu_seconds / _MOST_SAMPLES)
        interval = 1 / max(1, round(self._shuffler.uniform(0.9, 1.1) / interval))
        began = time.monotonic()
        if self._plan.interleaved:
            answers = [self._series(order, interval)]
            spent = sum(execution["spent"] for execution in answers[0]["executions"])
        else:
            answers = [self._in_its_turn(key, interval) for key in order]
            spent = time.monotonic() - began
        self._round_seconds, self._series_overhead = spent / count, time.monotonic() - began - spent
        return answers

    def _in_its_turn(self, key: str, interval: float) -> Profiled:
        """Each set-up starts from the build again, without any symbols that were restored."""
        with self._built.set_up([key]):
            if self._restores_symbols:
                self._restores_symbols = self._with_symbols([key])
            return self._series([key], interval)

    def _series(self, order: list[str], interval: float) -> Profiled:
        sampler = Sampler(profiler=self._profiler, interval=interval, unwinding=self._unwinding)
        calls = {key: benchmark.call for key, benchmark in self._benchmarks.items()}
        answer: Profiled = self._machine.ask("profile", points=order, calls=calls, sampler=sampler)
        if answer["message"]:
            raise PerfxError(f"The profiled command failed: {answer['message']}")
        return answer

    def _executions(self) -> dict[str, list[_Execution]]:
        """Each point's. Stacks are mended from those of all points, so that the sides are treated alike."""
        taken = [(execution, answer) for answer in self._answers for execution in answer["executions"]]
        counts = [_counts(execution, answer["names"]) for execution, answer in taken]
        if self._profiler == "perf":
            counts = list(map(Roots(set().union(*counts)).mended, counts))
        executions: dict[str, list[_Execution]] = {key: [] for key in self._keys}
        for (execution, answer), stacks in zip(taken, counts, strict=True):
            executions[execution["point"]].append(self._in_seconds(stacks, execution, answer))
        return executions

    def _in_seconds(
        self, counts: Counter[Stack], execution: ProfiledExecution, answer: Profiled
    ) -> _Execution:
        """An execution's weights add up to its CPU time. A clock also ticks while a program is held up."""
        benchmark = self._benchmarks.get(execution["point"])
        if benchmark and (iteration := benchmark.iteration(counts, execution["printed"])):
            counts, seconds = iteration
            each = seconds / counts.total()
            return _Execution({stack: count * each for stack, count in counts.items()}, each)
        seconds = execution["cpu_seconds"] / execution["loops"]
        each = min(answer["interval"] / execution["loops"], seconds / max(counts.total(), 1))
        stacks = {stack: count * each for stack, count in counts.items()}
        if (rest := seconds - each * counts.total()) > seconds * 1e-9:
            stacks[(KERNEL if answer["user_only"] else NOT_SAMPLED,)] = rest
        return _Execution(stacks, each)

    def _profile(self, key: str, executions: list[_Execution], batch: str) -> Profile:
        place = self._keys.index(key)
        stacks = [execution.stacks for execution in executions]
        per = "loop" if self._plan.points[place].packed.recipe.calibrate else "execution"
        notes = [
            *self._notes,
            *sampler_notes(self._answers, self._profiler),
            *gap_notes(stacks, self._profiler),
        ]
        if benchmark := self._benchmarks.get(key):
            per = "iteration" if benchmark.is_timed else per
            notes += benchmark.notes
        sampling = Sampling(
            profiler=self._profiler,
            per=per,
            interval=sum(execution.interval for execution in executions) / len(executions),
            batch=batch,
            date=time.time(),
            host=self._machine.name,
            notes=tuple(dict.fromkeys(notes)),
        )
        return Profile.of(stacks, sampling)


def _cpu_seconds(run: Run) -> float:
    """Of one execution in the run, or one second if the run does not say."""
    seconds = [
        (metrics["user_time"] + metrics.get("system_time", 0)) * metrics.get("loops", 1)
        for metrics in (sample.metrics for sample in run.samples)
        if "user_time" in metrics
    ]
    return max(seconds, default=1.0)


def _counts(execution: ProfiledExecution, names: Sequence[str]) -> Counter[Stack]:
    counts: Counter[Stack] = Counter()
    for numbers, count in execution["stacks"]:
        counts[tuple(names[number] for number in numbers[-DEEPEST_STACK:])] += count
    return counts


def _without_callers(answers: Sequence[Profiled]) -> float:
    """The share of samples whose stack is one function."""
    alone = samples = 0
    for answer in answers:
        for execution in answer["executions"]:
            for numbers, count in execution["stacks"]:
                samples += count
                if len(numbers) == 1 and answer["names"][numbers[0]] != KERNEL:
                    alone += count
    return alone / max(samples, 1)
