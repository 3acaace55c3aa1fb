"""Notes on what a profile does not show."""

import statistics
from collections.abc import Sequence

from perfx.core.call_tree import Stack
from perfx.core.records import Run
from perfx.core.units import format_quantity
from perfx.measuring.stack_roots import MISSING_CALLERS
from perfx.runners.agent.perf import GENERATED, KERNEL, UNKNOWN
from perfx.runners.agent.profiling import Profiled
from perfx.runners.agent.py_spy import INTERPRETER

NOT_SAMPLED = "[not sampled]"
_HELD_UP = 1.25
_NOTABLE_CHANGE = 0.05


def waiting_notes(runs: Sequence[Run]) -> list[str]:
    """A note if CPU time is the lesser part of one run's time, or of the change between two runs."""
    times, cpu_times = [], []
    for run in runs:
        timed = [each.metrics for each in run.samples if {"time", "user_time"} <= each.metrics.keys()]
        if not timed:
            return []
        times.append(statistics.median(each["time"] for each in timed))
        cpu_times.append(statistics.median(each["user_time"] + each.get("system_time", 0) for each in timed))
    if len(runs) == 1:
        time, cpu_time, subject = times[0], cpu_times[0], "The timed run took"
    else:
        time, cpu_time, subject = times[1] - times[0], cpu_times[1] - cpu_times[0], "The timed runs differ by"
    if abs(time) <= _NOTABLE_CHANGE * times[0] or cpu_time / time > 0.5:
        return []
    return [
        f"{subject} {format_quantity(abs(time), 's')}, mostly in waiting, which a profile of CPU time does "
        "not show: for input, a timer, another thread or a core."
    ]


def sampler_notes(answers: Sequence[Profiled], profiler: str) -> list[str]:
    notes = []
    if any(answer["user_only"] for answer in answers):
        notes.append(
            f"{KERNEL} has no callers, since only user code could be sampled. "
            "`sudo sysctl kernel.perf_event_paranoid=1` allows more."
        )
    sampled = spent = 0.0
    for answer in answers:
        for execution in answer["executions"]:
            sampled += answer["interval"] * sum(count for _, count in execution["stacks"])
            spent += execution["cpu_seconds"]
    if profiler == "py-spy" and sampled > _HELD_UP * spent:
        notes.append(
            "Other programs held it up. py-spy also samples a thread that waits for a core, so the "
            "shares are rough, and the time of any child that is not Python may be spread over them."
        )
    return notes


def gap_notes(executions: Sequence[dict[Stack, float]], profiler: str) -> list[str]:
    """A note for each large part of the time that has no function's name."""
    own: dict[str, float] = {}
    for stacks in executions:
        for stack, seconds in stacks.items():
            own[stack[-1]] = own.get(stack[-1], 0) + seconds
    whole, notes = sum(own.values()), []
    cut = sum(
        seconds for stacks in executions for stack, seconds in stacks.items() if MISSING_CALLERS in stack
    )
    if cut > whole / 10:
        notes.append(
            f"{cut / whole:.0%} of the time is in stacks that perf could not follow to their end, as in a "
            f"deep recursion. They stand below {MISSING_CALLERS}, so their callers' `total` may be too low."
        )
    for name, seconds in own.items():
        if not name.startswith("[") or name in (KERNEL, INTERPRETER, "[vdso]") or seconds < whole / 10:
            continue
        share = f"{seconds / whole:.0%} of the time"
        if name == NOT_SAMPLED and profiler == "py-spy":
            notes.append(
                f"py-spy missed {share}: Python's start, or programs other than Python. "
                "--profiler perf sees those."
            )
        elif name == NOT_SAMPLED:
            notes.append(f"perf missed {share}: it passed before sampling began, or samples were lost.")
        elif name in (GENERATED, UNKNOWN):
            notes.append(f"{share} is in generated code. Have the runtime write /tmp/perf-PID.map for names.")
        else:
            notes.append(
                f"{share} is in {name[1:-1]}, which has no symbols or was deleted when the command ended. "
                "Build it beforehand without stripping, or install its debug package."
            )
    return notes
