"""One point on the host: its steps, and its samples."""

from __future__ import annotations

import errno
import math
import os
import re
import shutil
import time
from contextlib import ExitStack
from typing import Any, NamedTuple, Sequence

from .harness import Invocation, invoked, recognised
from .job_launchers import uses_launcher
from .launch import Execution, Launcher, Program, gate_shell
from .leftovers import GRACE_SECONDS
from .messages import Call, PointDetails, Printed, Spec, Status, Tried
from .output import Capture, read_metric, tail
from .processes import Ending, Groups, cannot_start, children, end_children, uptime
from .sensors import Sensors
from .streams import open_stream
from .written import Writes, first_difference

_MOST_LOOPS = 2**31 - 1
_NOT_PER_LOOP = re.compile("max_rss|wall_time|.*_freq|.*_per_cycle|(gpu_)?power.*")
_ITERATION = b"HYPERFINE_ITERATION"
_IN_BACKGROUND = (
    "`run` exited but left {}, so its time is not that of its work. "
    "End it with `wait`, or start a server in `setup`."
)


class Tools(NamedTuple):
    groups: Groups
    launcher: Launcher
    sensors: Sensors
    stdout: Capture
    stderr: Capture


class Sample(NamedTuple):
    status: Status
    metrics: dict[str, float]
    message: str = ""
    """Why it failed."""
    output: str = ""
    fatal: bool = False
    """Whether its failure ends the point."""
    printed: Printed | None = None


class Failure(Exception):
    """Ends a point, and only that point."""

    def __init__(self, status: Status, message: str) -> None:
        self.status, self.message = status, message


class Point:
    def __init__(self, spec: Spec, tools: Tools) -> None:
        self.spec, self.folder, self._tools = spec, "", tools
        self.details: PointDetails = {"unknown": dict(tools.sensors.unknown)}
        self.seconds = 0.0
        """How long its last execution took."""
        self._loops = 1
        self._checked = False
        self._has_launcher = False
        self._left_daemon = False
        self._timed = 0
        self._iteration = ""
        """Which execution is under way, as hyperfine names it: `warmup-0` or `0`."""
        self._program: Program | None = None
        self._others: set[int] = set()
        self._invocation: Invocation | None = None
        self._streams = ("", "")
        """The standard output and error of its last execution."""

    def move_to(self, folder: str) -> None:
        if subfolder := self.spec["build"]["subfolder"]:
            folder = f"{folder}/{subfolder}"
        if folder != self.folder:
            self.folder, self._program = folder, None

    def warm_up(self) -> None:
        """Calibrate the loop count, and run the executions that are not to count."""
        if loops := self.spec["loops"]:
            self._loops = self.details["loops"] = loops["count"] or self._calibrated(loops["seconds"])
            self._program = None
        for number in range(self.spec["warmup"]):
            self._untimed(number)

    def step(self, name: str, status: Status = "failed") -> None:
        if words := self.spec["commands"].get(name):
            timeout = self.spec["step_timeout"]
            ending = self._tools.groups.call(self._filled(words), self.folder, self._variables(), timeout)
            if not ending.ok:
                raise Failure("timeout" if ending.timed_out else status, ending.explain(name, timeout))

    def harness(self) -> str:
        """The format of the harness that it runs, or "" if that is not known."""
        shell = bool(self.spec["harness"] and self.spec["harness"]["shell"])
        return recognised(self.spec["commands"]["run"], shell, self.folder, self._variables().get("PATH"))

    def try_out(self, call: Call) -> Tried:
        """Run its harness, with no other step. A failure is only an answer."""
        try:
            sample = self._invoke(False, call)
        except Failure:
            sample = Sample("failed", {})
        printed = sample.printed or {"stdout": "", "stderr": "", "files": {}}
        return {"ok": sample.status in ("ok", "wrong-output"), "seconds": self.seconds, "printed": printed}

    def sample(self, gated: bool, call: Call | None = None) -> Sample:
        self._iteration = str(self._timed)
        self._timed += 1
        return self._with_steps(gated, call)

    def sample_through(self, launcher: Launcher, call: Call | None) -> Sample:
        """A sample whose timed command another launcher starts, such as a profiler's."""
        tools, self._tools = self._tools, self._tools._replace(launcher=launcher)
        try:
            return self.sample(False, call)
        finally:
            self._tools = tools

    def command(self) -> tuple[list[str], dict[str, str]]:
        """The words of its timed command, and all its variables."""
        return self._filled(self.spec["commands"]["run"]), self._variables()

    def _with_steps(self, gated: bool, call: Call | None = None) -> Sample:
        self.step("prepare")
        writes = None
        if self.spec["digest"] and not self._checked and not self.spec["directory"]:
            writes = Writes(self.folder, self.spec["commands"]["run"])
        if harness := self.spec["harness"]:
            calls = harness["calls"]
            sample = self._invoke(gated, call or calls.get(self.harness(), calls[""]))
        else:
            sample = self._execute(gated)
        try:
            if sample.status == "ok" and not self._checked:
                self._check(writes)
            self.step("conclude")
        except Failure as failure:
            return sample._replace(status=failure.status, message=failure.message, fatal=True)
        return sample

    def _invoke(self, gated: bool, call: Call) -> Sample:
        with invoked(call) as invocation:
            self._invocation, self._program = invocation, None
            sample = self._execute(gated)
            stdout, stderr = self._streams
            printed = Printed(stdout=stdout, stderr=stderr, files=invocation.result_files())
        return sample._replace(printed=printed)

    def _check(self, writes: Writes | None) -> None:
        self._checked = True
        if self.spec["digest"]:
            self.details["output_digest"] = self._tools.stdout.digest
            if self.spec["expected_digest"] not in ("", self._tools.stdout.digest):
                raise Failure("wrong-output", "Its output differs from the baseline's.")
        if writes and not self.spec["expected_digest"] and not self.spec["expected_files"]:
            self.details["written_digests"] = writes.digests()
        elif writes and (difference := first_difference(self.spec["expected_files"], writes.digests())):
            raise Failure("wrong-output", difference)
        self.step("check", "wrong-output")

    def _untimed(self, number: int = 0) -> float:
        self._iteration = f"warmup-{number}"
        sample = self._with_steps(gated=False)
        if sample.status != "ok":
            raise Failure(sample.status, sample.message)
        return sample.metrics["time"] * self._loops

    def _calibrated(self, wanted: float) -> int:
        while (seconds := self._untimed()) < wanted:
            if self._loops == _MOST_LOOPS:
                raise Failure(
                    "failed", f"Even {_MOST_LOOPS} loops take under {wanted:g} s. Are they run at all?"
                )
            growth = min(100.0, 1.2 * wanted / max(seconds, 1e-9))
            self._loops, self._program = min(_MOST_LOOPS, math.ceil(self._loops * growth)), None
        return self._loops

    def _execute(self, gated: bool) -> Sample:
        tools, cpus = self._tools, self.spec["cpus"]
        tools.sensors.cpus = cpus
        unpinned, began = _pin(cpus), time.monotonic()
        try:
            os.chdir(self.folder)
            self._program = self._program or self._compile()
            code, timed_out, metrics, left, counters = self._launch(self._program, gated)
        except OSError as error:
            tools.groups.halt_if_closed()  # The thread that is leaving may have reaped the command first.
            ending = cannot_start(self.spec["commands"]["run"][0], error)
            raise Failure("failed", ending.output) from error
        finally:
            _pin(unpinned)
        self.seconds = metrics["time"]
        if counters:
            metrics.update(counters.read())
            self.details["unknown"].update(counters.unknown)
            self.details["user_mode_counters"] = counters.user_mode_only
            for name, share in counters.scaled.items():
                scaled = self.details.setdefault("scaled_counters", {})
                scaled[name] = min(share, scaled.get(name, 1))
        # A daemon that one execution starts serves the next. If each starts one, that is its work.
        abandoned = left.running or (left.daemon and self._left_daemon)
        self._left_daemon = left.daemon
        if timed_out or abandoned:  # What earlier steps have left running, such as a server, is spared.
            end_children(self._others | children(before=uptime() - (time.monotonic() - began)))
        stdout, stderr = tools.stdout.take() if self._reads_output else "", tools.stderr.take()
        self._streams = stdout, stderr
        if timed_out or code < 0 or (code and not self.spec["ignore_failure"]):
            message = Ending(code, timed_out, stderr or stdout).explain("run", self.spec["timeout"])
            return Sample("timeout" if timed_out else "failed", {}, message, fatal=timed_out)
        if abandoned:
            what = (
                f"work in the background for over {GRACE_SECONDS:g} s" if left.running else "another daemon"
            )
            return Sample("failed", {}, _IN_BACKGROUND.format(what), fatal=True)
        if code:
            self.details["ignored_exit_status"] = code
        return self._read(metrics, stdout, stderr)

    def _launch(self, program: Program, gated: bool) -> Execution:
        """Its input and output are opened before the clock starts, but within the timeout."""
        program.variables[_ITERATION] = self._iteration.encode()
        if not self.spec["input"] and not self.spec["output"]:
            return self._tools.launcher.execute(program, self._tools.sensors, gated)
        streams = {0: (self.spec["input"], os.O_RDONLY)}
        if not self._reads_output:
            streams[1] = (self.spec["output"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        redirections = list(program.redirections)
        with ExitStack() as opened:
            for number, (path, flags) in streams.items():
                if path:
                    file = self._opened(path, flags)
                    opened.callback(os.close, file)
                    redirections.append((os.POSIX_SPAWN_DUP2, file, number))
            program = program._replace(redirections=redirections)
            return self._tools.launcher.execute(program, self._tools.sensors, gated)

    def _opened(self, path: str, flags: int) -> int:
        action = "read the input" if flags == os.O_RDONLY else "write the output"
        timeout = self.spec["timeout"]
        try:
            return open_stream(path, flags, timeout)
        except TimeoutError:
            reason = f"it is a named pipe, and nothing opened its other end within {timeout:g} s"
            raise Failure("timeout", f"Cannot {action} {path}: {reason}.") from None
        except OSError as error:
            raise Failure("failed", f"Cannot {action} {path}: {error.strerror}.") from error

    def _read(self, metrics: dict[str, float], stdout: str, stderr: str) -> Sample:
        spec, unknown = self.spec, self.details["unknown"]
        if self._has_launcher:
            for name in [name for name in metrics if name != "time"]:
                del metrics[name]
                unknown[name] = "it would be that of the launcher or its node, not of the job"
        if "time" in spec["metrics"]:
            metrics["wall_time"] = metrics["time"]
        for name, metric in spec["metrics"].items():
            try:
                metrics[name] = read_metric(metric, stdout, stderr)
            except LookupError as error:
                metrics.pop(name, None)
                unknown[name] = str(error)
        if metrics.get("time", 0) < 0:  # A program's way of saying that it failed, which would rank first.
            unknown["time"] = f"the output gives a time of {metrics.pop('time'):g} s"
        if "time" not in metrics or (spec["expect"] and not re.search(spec["expect"], stdout, re.MULTILINE)):
            reason = f"the output has nothing like {spec['expect']}" if "time" in metrics else unknown["time"]
            message = f"Wrong output: {reason}.\n{tail(stdout)}".rstrip()
            return Sample("wrong-output", {}, message)
        if spec["loops"]:
            for name in metrics.keys() - (spec["metrics"].keys() - {"time"}):
                if not _NOT_PER_LOOP.fullmatch(name):
                    metrics[name] /= self._loops
            metrics["loops"] = self._loops
        return Sample("ok", metrics, output=tail(stdout + stderr))

    @property
    def _reads_output(self) -> bool:
        spec = self.spec
        return bool(
            spec["metrics"] or spec["harness"] or spec["expect"] or spec["digest"] or spec["output"] == "pipe"
        )

    def spare(self, others: set[int]) -> None:
        """These processes were there before measuring began, so a timeout is no reason to end them."""
        self._others = others

    def _compile(self) -> Program:
        """All that can be worked out before the clock starts."""
        words, variables = self.command()
        if self._invocation and self.spec["harness"]:
            words = self._invocation.words(words, self.spec["harness"]["shell"])
            variables = self._invocation.variables(variables)
        path = shutil.which(words[0], path=variables.get("PATH"))
        if not path:
            code = errno.EACCES if "/" in words[0] and os.path.exists(words[0]) else errno.ENOENT
            raise OSError(code, os.strerror(code))
        redirections: list[tuple[Any, ...]] = [(os.POSIX_SPAWN_DUP2, self._tools.stderr.writer, 2)]
        if self._reads_output:
            redirections.append((os.POSIX_SPAWN_DUP2, self._tools.stdout.writer, 1))
        self._has_launcher = uses_launcher(words, variables)
        encoded = {os.fsencode(name): os.fsencode(value) for name, value in variables.items()}
        return Program(
            path,
            words,
            encoded,
            redirections,
            self.spec["timeout"],
            list(self.spec["counters"]),
            gate_shell(path, variables),
        )

    def _variables(self) -> dict[str, str]:
        own = self.spec["variables"]
        return {**os.environ, "PWD": self.folder, **dict(zip(own, self._filled(list(own.values()))))}

    def _filled(self, words: Sequence[str]) -> list[str]:
        loops = self.spec["loops"]
        return [word.replace(loops["mark"], str(self._loops)) for word in words] if loops else list(words)


def _pin(cpus: list[int]) -> list[int]:
    """Pin this thread, and so what it starts. Returns where it could run before."""
    if not cpus:
        return []
    if not hasattr(os, "sched_setaffinity"):
        raise Failure("failed", "Only Linux can pin a command to processors. Remove `cpus`.")
    before = sorted(os.sched_getaffinity(0))
    try:
        os.sched_setaffinity(0, cpus)
        pinned = os.sched_getaffinity(0) == set(cpus)
    except OSError:
        pinned = False
    if not pinned:
        os.sched_setaffinity(0, before)
        raise Failure("failed", f"Cannot pin to processors {cpus}: this host offers {before}.")
    return before
