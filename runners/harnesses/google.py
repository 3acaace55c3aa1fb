"""Google Benchmark. Where an option is given twice, the last counts."""

from collections.abc import Sequence

from perfx.runners.agent.harness import SCRATCH
from perfx.runners.agent.messages import Call, Printed
from perfx.runners.harnesses.driver import Benchmark, Driver, any_of, call_with


class GoogleBenchmark(Driver):
    format = "google-benchmark"

    def listing(self) -> Call:
        return call_with(["--benchmark_list_tests=true"])

    def listed(self, printed: Printed) -> list[str]:
        return [line for line in printed["stdout"].splitlines() if line]

    def running(self, chosen: Sequence[Benchmark]) -> Call:
        # Before 1.8 the time must have no unit. Later versions take it with a warning.
        arguments = self.unless_given(f"--benchmark_min_time={self.seconds}")
        arguments += [f"--benchmark_out={SCRATCH}/results.json", "--benchmark_out_format=json"]
        if chosen:
            arguments.append(f"--benchmark_filter={any_of(chosen)}")
        return call_with(arguments)
