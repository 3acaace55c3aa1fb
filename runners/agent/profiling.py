"""Executions under a profiler, apart from any timed run."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from collections import Counter
from contextlib import closing
from typing import Callable, Sequence, TypedDict

from .launch import Execution, Launcher, Program
from .messages import Call, Printed
from .perf import Perf, Samples, plain_names
from .py_spy import PySpy
from .sampler import Failure, Point
from .sensors import Sensors

KEPT = "@kept@"
"""As a variable's value in a call, it stands for a folder that lasts until the samples have been read."""


class Suited(TypedDict):
    profiler: str


class Sampler(TypedDict):
    profiler: str
    """`perf` or `py-spy`."""
    interval: float
    unwinding: str
    """How perf finds callers: `dwarf` or `fp`."""


class ProfiledExecution(TypedDict):
    point: str
    cpu_seconds: float
    spent: float
    """The seconds that it took, with its untimed steps."""
    loops: int
    stacks: list[tuple[list[int], int]]
    """Each as places in `Profiled.names`, outermost first, with its number of samples."""
    printed: Printed | None


class Profiled(TypedDict):
    names: list[str]
    executions: list[ProfiledExecution]
    interval: float
    user_only: bool
    """Whether the kernel's time could not be sampled."""
    unnamed: list[str]
    """The files that ran code without a symbol."""
    message: str
    """Why an execution failed, which ends the series."""


class _Watched(Launcher):
    """Notes when a launcher's execution ran, and its CPU time, which a sample may leave out or divide."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self.span, self.cpu_seconds = (0.0, 0.0), 0.0

    def execute(self, program: Program, sensors: Sensors, gated: bool) -> Execution:
        began = time.monotonic()
        execution = self._launcher.execute(program._replace(counters=[]), sensors, gated)
        self.span = began, time.monotonic()
        self.cpu_seconds = execution.metrics["user_time"] + execution.metrics["system_time"]
        return execution


class _UnderPerf(Launcher):
    """Starts perf for each execution."""

    def __init__(self, launcher: Launcher, scratch: str, sampler: Sampler) -> None:
        self._launcher, self._scratch, self._sampler = launcher, scratch, sampler
        self.samples: list[Samples] = []

    def execute(self, program: Program, sensors: Sensors, gated: bool) -> Execution:
        with closing(Perf(self._scratch, self._sampler["interval"], self._sampler["unwinding"])) as perf:
            began = time.monotonic()
            execution = self._launcher.execute(program, sensors, gated)
            self.samples.append(perf.samples([(began, time.monotonic())]))
        return execution


class Profiling:
    """One series of executions. `scratch` must be private: perf's file holds the program's memory."""

    def __init__(self, entered: Callable[[str], Point], launcher: Launcher, scratch: str) -> None:
        self._entered, self._launcher, self._scratch = entered, launcher, scratch
        self._answer = Profiled(names=[], executions=[], interval=0, user_only=False, unnamed=[], message="")

    def run(
        self, points: Sequence[str], calls: dict[str, Call], sampler: Sampler, hide: Callable[[str], str]
    ) -> Profiled:
        """Execute the points in this order. `hide` takes credentials out of a text."""
        self._answer["interval"] = sampler["interval"]
        try:
            if sampler["profiler"] == "py-spy":
                stacks = [self._under_py_spy(key, calls.get(key), sampler["interval"]) for key in points]
            else:
                stacks = self._under_perf(points, calls, sampler)
        except Failure as failure:
            return {**self._answer, "executions": [], "message": failure.message}
        finally:
            shutil.rmtree(self._scratch, ignore_errors=True)
        names = list({name for counts in stacks for stack in counts for name in stack})
        numbers = {name: number for number, name in enumerate(names)}
        for execution, counts in zip(self._answer["executions"], stacks):
            execution["stacks"] = [([numbers[name] for name in stack], n) for stack, n in counts.items()]
        self._answer["names"] = list(map(hide, plain_names(names)))
        return self._answer

    def _under_perf(
        self, points: Sequence[str], calls: dict[str, Call], sampler: Sampler
    ) -> list[Counter[tuple[str, ...]]]:
        """Starting perf takes a while, so one serves the series, unless it would sample untimed steps."""
        steps = {step for key in set(points) for step in self._entered(key).spec["commands"]}
        if steps & {"prepare", "conclude"}:
            each_time = _UnderPerf(self._launcher, self._scratch, sampler)
            for key in points:
                self._execute(key, calls.get(key), each_time)
            parts = each_time.samples
        else:
            with closing(Perf(self._scratch, sampler["interval"], sampler["unwinding"])) as perf:
                spans = [self._execute(key, calls.get(key), self._launcher) for key in points]
                parts = [perf.samples(spans)]
        self._answer["user_only"] = any(part.user_only for part in parts)
        self._answer["unnamed"] = sorted({os.path.basename(path) for part in parts for path in part.unnamed})
        return [stacks for part in parts for stacks in part.stacks]

    def _under_py_spy(self, key: str, call: Call | None, interval: float) -> Counter[tuple[str, ...]]:
        spy = PySpy(self._launcher, tempfile.mkdtemp(dir=self._scratch), interval)
        try:
            self._execute(key, call, spy)
        except Failure:
            if not spy.failure:
                raise
        if spy.failure:
            raise OSError(spy.failure)
        return spy.stacks

    def _execute(self, key: str, call: Call | None, launcher: Launcher) -> tuple[float, float]:
        """Returns when the timed command began and ended."""
        began, point, watched = time.monotonic(), self._entered(key), _Watched(launcher)
        point.spec["commands"].pop("check", None)  # The run that was measured has been checked.
        if call:
            kept = {name: self._scratch for name, text in call["variables"].items() if text == KEPT}
            call = {**call, "variables": {**call["variables"], **kept}}
        sample = point.sample_through(watched, call)
        if sample.status != "ok":
            raise Failure(sample.status, sample.message)
        self._answer["executions"].append(
            {
                "point": key,
                "cpu_seconds": watched.cpu_seconds,
                "spent": time.monotonic() - began,
                "loops": point.details.get("loops", 1),
                "stacks": [],
                "printed": sample.printed,
            }
        )
        return watched.span
