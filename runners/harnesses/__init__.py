"""The harnesses that perfx can drive: ask for machine output, list the benchmarks, and run a few briefly."""

import re
from collections.abc import Sequence

from perfx.core.commands import Command, unquoted
from perfx.runners.agent.messages import Call, HarnessSpec
from perfx.runners.harnesses.criterion import Criterion
from perfx.runners.harnesses.driver import AS_GIVEN, Benchmark, Driver
from perfx.runners.harnesses.go import Go
from perfx.runners.harnesses.google import GoogleBenchmark
from perfx.runners.harnesses.pytest_benchmark import PytestBenchmark

__all__ = ["Benchmark", "drivers_for", "harness_spec"]

DRIVERS: dict[str, type[Driver]] = {
    driver.format: driver for driver in (GoogleBenchmark, Go, PytestBenchmark, Criterion)
}


def drivers_for(format: str, command: Command) -> list[Driver]:
    """The ways to drive a command, best first. Options cannot be added to a pipeline or a redirection."""
    if format not in DRIVERS or (command.shell and re.search(r"[|<>#]|[&;)]$", unquoted(command.words[-1]))):
        return []
    return DRIVERS[format].ways(command)


def harness_spec(format: str, command: Command, chosen: Sequence[Benchmark]) -> HarnessSpec:
    """How the agent runs a harness that no client has tried out, as in a warm-up or under Slurm."""
    calls: dict[str, Call] = {"": AS_GIVEN}
    for name in DRIVERS if format == "auto" else [format]:
        if certain := [driver for driver in drivers_for(name, command) if driver.is_certain]:
            calls[name] = certain[0].running(chosen)
    return {"calls": calls, "shell": command.shell}
