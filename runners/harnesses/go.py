"""`go test -bench`, and a test binary from `go test -c`. Both take the options with `test.` before them."""

import re
from collections.abc import Sequence

from perfx.core.columns import as_text
from perfx.runners.agent.messages import Call, Printed
from perfx.runners.harnesses.driver import Benchmark, Driver, call_with, escaped


class Go(Driver):
    format = "go"

    def listing(self) -> Call:
        """Go lists only the top level, since it takes running a benchmark to find those within it."""
        top_level = (self._given("bench") or ".").partition("/")[0]
        return call_with([f"-test.list={top_level}"])

    def listed(self, printed: Printed) -> list[str]:
        return re.findall(r'(?m)(?:^|"Output":")(Benchmark\w*)(?:$|\\n")', printed["stdout"])

    def running(self, chosen: Sequence[Benchmark]) -> Call:
        arguments = ["-test.run=^$"]
        if self._given("benchtime") is None:
            arguments.append(f"-test.benchtime={self.seconds}s")
        if not chosen:
            return call_with([*arguments, f"-test.bench={self._given('bench') or '.'}"])
        arguments.append(f"-test.bench={'|'.join(dict.fromkeys(map(_pattern, chosen)))}")
        # The count of processors is part of the point, also on a host that has another number of them.
        if counts := {as_text(each.parameters.get("gomaxprocs", 1)) for each in chosen if each.parameters}:
            arguments.append(f"-test.cpu={','.join(sorted(counts))}")
        return call_with(arguments)

    def _given(self, option: str) -> str | None:
        return self.given(rf"--?(?:test\.)?{option}")


def _pattern(benchmark: Benchmark) -> str:
    """Go matches each level of a name apart, and before it adds the count of processors."""
    name = benchmark.name
    if count := benchmark.parameters.get("gomaxprocs"):
        name = name.removesuffix(f"-{as_text(count)}")
    return "/".join(f"^{escaped(level)}$" for level in name.split("/"))
