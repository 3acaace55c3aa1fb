"""Rust's criterion, through `cargo bench` or as the binary that it builds."""

import os
import re
from collections.abc import Sequence

from perfx.core.commands import Command
from perfx.runners.agent.harness import SCRATCH
from perfx.runners.agent.messages import Call, Printed
from perfx.runners.harnesses.driver import SHORT_SECONDS, Benchmark, Driver, any_of, call_with


class Criterion(Driver):
    format = "criterion"

    def __init__(self, command: Command, seconds: float, *, selects: bool) -> None:
        super().__init__(command)
        self._seconds, self.selects = seconds, selects
        self._under_cargo = "cargo" in map(os.path.basename, self.words)
        # Cargo gives the options to libtest's benchmarks too, which refuse them.
        self.is_certain = seconds == 1 and not selects and not self._under_cargo

    @classmethod
    def ways(cls, command: Command) -> list[Driver]:
        """Before 0.4 it takes only whole seconds. It takes one filter, which the user may have given."""
        return [
            cls(command, seconds, selects=selects)
            for seconds in (SHORT_SECONDS * 2, 1)
            for selects in (True, False)
        ]

    def listing(self) -> Call:
        return self._call(["--list", "."] if self.selects else ["--list"])

    def listed(self, printed: Printed) -> list[str]:
        return re.findall(r"(?m)^(.+): bench(?:mark)?$", printed["stdout"])

    def running(self, chosen: Sequence[Benchmark]) -> Call:
        return self._call([any_of(chosen)] if chosen and self.selects else [])

    def _call(self, more: list[str]) -> Call:
        """The results go to the scratch folder, so the baselines in target/criterion stay as they are."""
        if self._under_cargo:
            arguments = [] if "--" in self.words else ["--"]
        else:
            arguments = self.unless_given("--bench")
        arguments += self.unless_given(
            "--noplot",
            "--sample-size=10",
            "--nresamples=1001",
            f"--warm-up-time={self._seconds}",
            f"--measurement-time={max(self._seconds, self.seconds)}",
        )
        return {**call_with([*arguments, *more]), "variables": {"CRITERION_HOME": SCRATCH}}
