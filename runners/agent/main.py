"""The agent's requests. Each is answered by any number of events, and then by `done` or `error`."""

from __future__ import annotations

import base64
import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any, Iterable, cast

from . import facts, identity, lock, messages, outside
from .batch import Batch
from .builds import Builder
from .channel import Outbox, requests
from .counters import Counters
from .events import EVENTS, metric_name
from .folders import Folders
from .footprint import footprint
from .launch import Launcher
from .output import Capture
from .processes import Groups, end_children, end_marked, fork_guardian
from .profiling import Profiled, Profiling, Sampler, Suited
from .py_spy import is_python
from .readings import read_text
from .sampler import Tools
from .sensors import Sensors
from .slurm import Cluster, identify_cluster
from .symbols import Restored, restore_symbols
from .visits import Kept, Script, Visit
from .workspace import Workspace

_TICK_SECONDS = 0.05


class Agent:
    """A request `{"do": "x", …}` calls `do_x` with the other keys."""

    _batch: Batch
    _visit: Visit

    def __init__(self, outbox: Outbox, cluster: str = "") -> None:
        """`cluster` is the id of the Slurm cluster whose task this agent is, if it is one."""
        self._outbox = outbox
        self._machine = cluster
        self._home = os.getcwd()
        self._workspace = Workspace("")
        self._groups = Groups()
        self._tools = Tools(self._groups, Launcher(self._groups), Sensors(), Capture(), Capture())
        self._watches_gpu = False
        self._lock: int | None = None
        self._lock_path = os.environ.get(lock.VARIABLE)
        os.environ[lock.VARIABLE] = lock.OFF  # A perfx that we run would wait for us for ever.
        self._folders = Folders(lambda: self._workspace.claim_run_folder())

    def serve(self, incoming: Iterable[messages.Request]) -> None:
        threading.Thread(target=self._tick, daemon=True).start()
        for request in incoming:
            arguments = {name: value for name, value in request.items() if name != "do"}
            try:
                answer = getattr(self, f"do_{request['do']}")(**arguments)
            except OSError as error:
                place = f" ({error.filename})" if error.filename else ""
                self._outbox.send({"event": "error", "message": f"{error.strerror or error}{place}"})
            else:
                self._outbox.send(cast(messages.Done, {"event": "done", **(answer or {})}))

    def leave(self, *_: object) -> None:
        self._groups.close()
        # The client may be frozen with its pipe full, so the last samples get only a moment to go out.
        flushing = threading.Thread(target=self._flush, daemon=True)
        flushing.start()
        flushing.join(0.5)
        end_children(set())
        self._folders.remove()
        os._exit(0)

    def do_hello(self, folder: str, slurm: bool = False) -> messages.Hello:
        """With `slurm`, this is a login node, which answers with the id of its cluster."""
        self._workspace = Workspace(folder)
        if slurm:
            with suppress(OSError):  # Submitting says what is wrong with Slurm.
                self._machine = identify_cluster()
        self._machine = self._machine or identity.machine_id()
        return {
            "facts": {**facts.machine(), "machine": self._machine},
            "node": os.uname().nodename,
            "identity": read_text("/proc/sys/kernel/random/boot_id") or os.uname().nodename,
            "now": time.time(),
        }

    def do_mark(self, token: str, again: bool) -> None:
        """Label all that we start. `again`: first end what a killed agent left with that label."""
        if again:
            end_marked(f"PERFX_AGENT={token}")
        os.environ["PERFX_AGENT"] = token

    def do_versions(self, compilers: list[str], path: str | None) -> messages.Versions:
        return {"versions": {compiler: facts.version_of(compiler, path) for compiler in compilers}}

    def do_call(self, words: list[str], variables: dict[str, str], timeout: float) -> messages.Called:
        ending = self._groups.call(words, self._home, {**os.environ, **variables}, timeout)
        return {"ok": ending.ok, "output": ending.output}

    def do_file_states(self, paths: list[str]) -> messages.FileStates:
        states = {path: (outside.stamp(path), outside.digest(path)) for path in paths}
        return {"states": {path: state for path, state in states.items() if all(state)}}

    def do_named_inputs(
        self, names: list[tuple[str | None, list[str]]], directory: str, whole_folder: bool
    ) -> messages.Inputs:
        """Each list of names comes with the PATH on which its programs are found."""
        folder = outside.existing_folder(self._home, directory)
        paths, complete = outside.files_below(folder) if folder and whole_folder else ([], True)
        for search_path, some in names:
            paths += outside.files_named(some, folder, search_path)
        # A name that is not UTF-8 cannot be told to the client.
        named = {path for path in paths if path.encode(errors="replace").decode() == path}
        return {"paths": sorted(named), "complete": complete and len(named) == len(set(paths))}

    def do_folder(self, directory: str) -> messages.Folder:
        return {"path": outside.existing_folder(self._home, directory)}

    def do_survey(self) -> messages.Survey:
        """Find out what this host can measure."""
        sensors, counters = Sensors(gpu=True), Counters(list(EVENTS), 0)
        return {
            "python": sys.version.split()[0],
            "folder": self._workspace.root,
            "load": os.getloadavg()[0],
            "domains": sensors.domains,
            "counters": [event for event in EVENTS if metric_name(event) not in counters.unknown],
            "unknown": {**sensors.missing, **counters.unknown},
        }

    def do_missing(self, digests: list[str]) -> messages.Missing:
        missing = self._workspace.missing(digests)
        self._workspace.prune()
        return {"digests": missing}

    def do_put(self, digest: str, content: str, first: bool, last: bool) -> None:
        self._workspace.put(digest, base64.b64decode(content), first=first, last=last)

    def do_get(self, point: str, path: str) -> messages.Content:
        with open(f"{self._batch.builds[point]}/{path}", "rb") as file:
            return {"content": base64.b64encode(file.read()).decode()}

    def do_footprint(
        self, point: str, subfolder: str, commands: list[list[str]], names: list[str]
    ) -> messages.Footprint:
        return {"digest": footprint(self._batch.builds[point], subfolder, commands, names)}

    def do_clean(self) -> messages.Cleaned:
        return {"freed": self._workspace.clean()}

    def do_lock(self, job: int) -> None:
        if self._lock is None and self._lock_path != lock.OFF:
            path = self._lock_path
            self._lock = lock.open_named(path) if path else lock.open_own(self._workspace.claim)
            lock.acquire(self._lock, job, lambda: self._outbox.send({"event": "waiting"}))

    def do_unlock(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def do_build(self, points: dict[str, messages.Spec], jobs: int | None) -> None:
        """Begin a batch, and make its builds."""
        if (gpu := any(spec["gpu"] for spec in points.values())) != self._watches_gpu:
            self._tools, self._watches_gpu = self._tools._replace(sensors=Sensors(gpu=gpu)), gpu
        self._tools.stdout.hashed = any(spec["digest"] for spec in points.values())
        self._outbox.credentials.add({pair for spec in points.values() for pair in spec["variables"].items()})
        self._folders.end_batch()
        self._batch = Batch(self._outbox, self._tools, self._folders, points)
        machine = [facts.machine(), self._machine, self._workspace.lock_reach()]
        known: dict[str, object] = {
            key: [machine, self.do_versions(**spec["compilers"])] for key, spec in points.items()
        }
        self._batch.build(Builder(self._workspace, self._groups), self._home, known, jobs)

    def do_start(self, points: list[str]) -> None:
        self._batch.start(points)

    def do_measure(self, rounds: list[tuple[int, list[str]]]) -> None:
        self._batch.measure(rounds)

    def do_harness(self, point: str) -> messages.Recognised:
        return {"format": self._batch.harness(point)}

    def do_try(self, point: str, call: messages.Call) -> messages.Tried:
        return self._batch.try_out(point, call)

    def do_execute(self, executions: list[messages.HarnessExecution]) -> None:
        self._batch.execute(executions)

    def do_profiler(self, point: str) -> Suited:
        words, variables = (entered := self._batch.entered(point)).command()
        return {"profiler": "py-spy" if is_python(words, entered.folder, variables.get("PATH")) else "perf"}

    def do_profile(self, points: list[str], calls: dict[str, messages.Call], sampler: Sampler) -> Profiled:
        profiling = Profiling(self._batch.entered, self._tools.launcher, self._folders.scratch())
        return profiling.run(points, calls, sampler, self._outbox.credentials.hide)

    def do_symbols(self, point: str, names: list[str]) -> Restored:
        if point not in self._batch.builds:
            return {"names": []}
        entered, builder = self._batch.entered(point), Builder(self._workspace, self._groups)
        return restore_symbols(builder, entered.spec["build"], entered.folder, names, self._folders.scratch())

    def do_visit(self, point: str, words: list[str]) -> Script:
        self._visit = Visit(self._batch.entered(point), words, self._folders.scratch())
        return self._visit.script

    def do_end_visit(self) -> Kept:
        return self._visit.keep_files(f"{self._workspace.root}/kept")

    def do_finish(self, points: list[str]) -> None:
        self._batch.finish(points)

    def do_slurm(self, job: str, action: str, **arguments: Any) -> object:
        """Call the method of `Cluster` that `action` names."""
        return getattr(Cluster(f"{self._workspace.claim()}/jobs/{job}"), action)(**arguments)

    def _flush(self) -> None:
        with suppress(OSError):
            self._outbox.flush()

    def _tick(self) -> None:
        try:
            while True:
                time.sleep(_TICK_SECONDS)
                self._groups.tick()
                self._tools.sensors.tick()
                self._outbox.tick()
        except OSError:
            self.leave()


def main() -> None:
    """Serve standard input, or else the requests of a Slurm task: `FOLDER FIRST_TASK`."""
    guardian = None if sys.argv[1:] else fork_guardian()
    # Descriptors 3 and 4 are the launcher's, and what a command inherits as 0 and 1 must lead nowhere.
    spare = [os.open(os.devnull, os.O_RDWR) for _ in range(2)]
    incoming, outgoing = os.dup(0), os.dup(1)
    os.dup2(spare[0], 0)
    os.dup2(spare[0], 1)
    if guardian is not None:
        outbox = Outbox(outgoing)
        agent = Agent(outbox)
        outbox.send({"event": "done"})
        with suppress(BrokenPipeError):
            agent.serve(requests(incoming, guardian, agent.leave))
    else:
        task = f"{sys.argv[1]}/{int(sys.argv[2]) + int(os.environ['SLURM_ARRAY_TASK_ID'])}"
        events = os.open(f"{task}.events", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        agent = Agent(Outbox(events), read_text(f"{sys.argv[1]}/cluster"))
        signal.signal(signal.SIGTERM, agent.leave)
        agent.serve(json.loads(read_text(f"{task}.requests")))
    agent.leave()
