"""One benchmark's part of a harness's profile.

A harness runs for a set time however fast the code is, so its CPU time says nothing. The stacks within its
timing loop are given the time that it reports for one iteration.
"""

import re
import statistics
from collections import Counter

from perfx.core.call_tree import Stack
from perfx.core.errors import PerfxError
from perfx.measuring.harnesses.reading import Reading
from perfx.runners.agent.messages import Call, Printed, Tried
from perfx.runners.agent.profiling import KEPT
from perfx.runners.harnesses import Benchmark, drivers_for
from perfx.runners.harnesses.driver import AS_GIVEN, Driver
from perfx.runners.machine import Machine
from perfx.runners.point import Point

_SECONDS = 0.3
_TIMING_LOOPS = {
    # Google's loop has no symbol in an installed library.
    "google-benchmark": re.compile(r"^(benchmark::|\[libbenchmark)"),
    "go": re.compile(r"testing\.\(\*B\)\.runN$"),
    "criterion": re.compile(r"criterion::(bencher::Bencher|routine::.*::(bench|warm_up)$)"),
    "pytest-benchmark": re.compile(r"runner \(.*pytest_benchmark/fixture\.py\)"),
}
_GO_TEST = re.compile(r"(^|[ /])go test( |$)")
_WHOLE = "perfx cannot make this harness run one benchmark, so the profile is of its whole process."


class ProfiledBenchmark:
    def __init__(self, machine: Machine, key: str, point: Point) -> None:
        """`key` is what the machine's agent calls the point, which it has built."""
        results = point.packed.recipe.harness
        self._name, self._reading = point.benchmark, Reading(results, point.command_columns)
        self._format = results.driven_format
        if self._format == "auto":
            self._format = machine.ask("harness", point=key)["format"]
        self.call, self.is_timed, self.notes = AS_GIVEN, False, [_WHOLE]
        if not point.benchmark:
            return
        for driver in drivers_for(self._format, point.commands["run"]):
            tried: Tried = machine.ask("try", point=key, call=driver.listing())
            if driver.selects and tried["ok"] and driver.listed(tried["printed"]):
                driver.seconds = _SECONDS
                self.call = driver.running([Benchmark(point.benchmark, point.parameters)])
                if self._format == "go" and _GO_TEST.search(" ".join(driver.words)):
                    self.call = _keeping_go_symbols(self.call, driver)
                self.is_timed, self.notes = True, []
                break

    def iteration(
        self, counts: Counter[Stack], printed: Printed | None
    ) -> tuple[Counter[Stack], float] | None:
        """The benchmark's stacks and an iteration's seconds. None if the harness ran all its benchmarks."""
        if not (self.is_timed and printed):
            return None
        found = self._reading.read(printed, self._format)
        samples = [sample for each in found if each.name == self._name for sample in each.samples]
        if not (times := [sample.metrics["time"] for sample in samples if "time" in sample.metrics]):
            raise PerfxError(f"The harness gave no time for {self._name}, so it cannot be profiled.")
        names = {name for stack in counts for name in stack}
        loops = set(filter(_TIMING_LOOPS[self._format].search, names))
        within = Counter({stack: count for stack, count in counts.items() if loops.intersection(stack)})
        if not within:
            self.notes.append("No stack shows the harness's timing loop, so its own work is counted in too.")
        return within or counts or Counter({("[not sampled]",): 1}), statistics.median(times)


def _keeping_go_symbols(call: Call, driver: Driver) -> Call:
    """`go test` links its binary without symbols, and deletes it before perf could read any."""
    linking = f"{driver.given('--?ldflags') or ''} -s=false -w=false".strip()
    return {
        **call,
        "arguments": [*call["arguments"], "-work", f"-ldflags={linking}"],
        "variables": {**call["variables"], "GOTMPDIR": KEPT},
    }
