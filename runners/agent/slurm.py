"""On a login node: one job's folder, and Slurm's commands."""

from __future__ import annotations

import errno
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from typing import Iterator, TypedDict

from .identity import cluster_id
from .messages import Request
from .workspace import locked

# These filter what Slurm's commands list or cancel, or make them wait for the job or for an answer.
_PREFERENCE = re.compile(r"(SQUEUE|SCANCEL|SACCT)_\w+|SBATCH_WAIT")
# In Slurm 22.05 and 23.02, srun takes --cpus-per-task from this variable, and not from the job.
_PASS_CPUS_ON = 'test -z "$SLURM_CPUS_PER_TASK" || export SRUN_CPUS_PER_TASK="$SLURM_CPUS_PER_TASK"'


class Limits(TypedDict):
    array: int
    """How many tasks the site allows in one array."""


class Receipt(TypedDict, total=False):
    """What sbatch said: either `refusal`, or the rest."""

    array: str
    cluster: str
    """Empty unless the job went to another cluster."""
    count: int
    refusal: str


class TaskState(TypedDict):
    state: str
    reason: str
    started: bool


class Queue(TypedDict):
    tasks: dict[str, TaskState]
    """By `ARRAY_INDEX`. A task that Slurm has forgotten is left out."""


class TaskFiles(TypedDict):
    events: str
    log: str | None
    """None until the task starts."""


class _CommandFailed(OSError):
    pass


class Cluster:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def limits(self) -> Limits:
        configuration = _call("scontrol", "show", "config")
        sizes = re.findall(r"\b(?:MaxArraySize|max_array_tasks)\s*=\s*(\d+)", configuration, re.IGNORECASE)
        return {"array": min(map(int, sizes), default=1001)}

    def write(self, source: str, tasks: list[list[Request]]) -> None:
        os.makedirs(self._folder, 0o700, exist_ok=True)
        files = {f"{number}.requests": json.dumps(task) for number, task in enumerate(tasks)}
        for name, content in {"agent.py": source, "cluster": identify_cluster(), **files}.items():
            self._write(name, content)

    def rehearse(self, options: list[str]) -> Receipt:
        try:
            _call("sbatch", "--test-only", *options, "--wrap=true")
        except _CommandFailed as failure:
            return {"refusal": str(failure)}
        return {}

    def submit(self, first: int, count: int, options: list[str]) -> Receipt:
        """Submit an array only once, even if the answer to an earlier attempt was lost."""
        with locked(f"{self._folder}/lock"):
            if kept := self._read(f"{first}.receipt"):
                receipt: Receipt = json.loads(kept)
                return receipt
            receipt = self._earlier_attempt(first) or self._sbatch(first, count, options)
            if "array" in receipt:
                self._write(f"{first}.receipt", json.dumps(receipt))
        return receipt

    def queued(self) -> dict[str, bool]:
        """Whether the user has any job that has not ended."""
        return {"any": bool(_squeue("--format=%i").strip())}

    def states(self, tasks: list[str], cluster: str) -> Queue:
        elsewhere = self._reach(cluster)
        listing = _squeue(*elsewhere, "--array", "--states=all", "--format=%i|%T|%r|%N")
        known = dict(_task_states(listing))
        forgotten = {task.partition("_")[0] for task in tasks if task not in known}
        if forgotten:
            fields, jobs = "--format=JobID,State,Reason,NodeList", f"--jobs={','.join(forgotten)}"
            with suppress(OSError):  # Many sites keep no accounts.
                known = {**dict(_task_states(_call("sacct", "-nPX", *elsewhere, fields, jobs))), **known}
        return {"tasks": {task: known[task] for task in tasks if task in known}}

    def read(self, task: int, log: str) -> TaskFiles:
        """Fails if the folder cannot be read, which must not pass for a task that left nothing."""
        if "agent.py" not in os.listdir(self._folder):
            raise OSError(errno.ENOENT, "The job's files are missing", self._folder)
        logged = self._read(f"{log}.log")
        return {"events": self._read(f"{task}.events") or "", "log": logged and logged[-1000:].strip()}

    def cancel(self, arrays: list[str], cluster: str) -> None:
        _call("scancel", "--quiet", *self._reach(cluster), *arrays)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _sbatch(self, first: int, count: int, options: list[str]) -> Receipt:
        agent = shlex.join([sys.executable, "-I", "-S", f"{self._folder}/agent.py", self._folder, str(first)])
        log = self._folder.replace("%", "%%") + f"/{first}-%a.log"
        # A task that Slurm started again would measure its point twice.
        own = ["--parsable", "--no-requeue", f"--array=0-{count - 1}", f"--output={log}", f"--error={log}"]
        script = f"--wrap={_PASS_CPUS_ON}; exec {agent}"
        self._write(f"{first}.attempt", str(count))
        try:
            answer = _call("sbatch", "--job-name=perfx", *options, *own, script)
        except _CommandFailed as failure:
            return {"refusal": str(failure)}
        # A site's wrapper may print more than the id.
        ids = re.findall(r"\b(\d+)(?:;(\S+))?\s*$", answer, re.MULTILINE)
        if not ids:
            raise OSError(f"sbatch named no job: {answer.strip()}")
        return {"array": ids[-1][0], "cluster": ids[-1][1], "count": count}

    def _earlier_attempt(self, first: int) -> Receipt | None:
        """A busy controller may take a job although sbatch times out. The log's path gives it away."""
        if count := self._read(f"{first}.attempt"):
            log = f"/{os.path.basename(self._folder)}/{first}-"
            for line in _squeue("--states=all", "--Format=ArrayJobID:20,StdOut:4096").splitlines():
                if log in line:
                    return {"array": line.split()[0], "count": int(count)}
        return None

    def _reach(self, cluster: str) -> list[str]:
        """The options that lead to the job's cluster. Several clusters may share one home folder."""
        if cluster:
            return [f"--clusters={cluster}"]
        own = self._read("cluster")
        if own and own != identify_cluster():
            raise OSError("The job was submitted to another cluster than the one that answers here")
        return []

    def _read(self, name: str) -> str | None:
        try:
            with open(f"{self._folder}/{name}", encoding="utf-8", errors="replace") as file:
                return file.read()
        except FileNotFoundError:
            return None

    def _write(self, name: str, content: str) -> None:
        with open(f"{self._folder}/{name}.part", "w", encoding="utf-8") as file:
            file.write(content)
        os.replace(file.name, f"{self._folder}/{name}")


def identify_cluster() -> str:
    return cluster_id(_call("scontrol", "show", "config"))


def _task_states(listing: str) -> Iterator[tuple[str, TaskState]]:
    """Read lines of `ID|STATE|REASON|NODES`. Tasks that have not started may share one, as `7_[0,2-5%3]`."""
    for array, indexes, state, reason, nodes in re.findall(
        r"^(\d+)_\[?([-,\d]+)[^|\n]*\|(\w+)[^|\n]*\|(.*)\|(.*)$", listing, re.MULTILINE
    ):
        started = nodes.strip() not in ("", "None assigned")
        for low, high in re.findall(r"(\d+)(?:-(\d+))?", indexes):
            for index in range(int(low), int(high or low) + 1):
                yield f"{array}_{index}", {"state": state, "reason": reason, "started": started}


def _squeue(*options: str) -> str:
    return _call("squeue", f"--user={os.getuid()}", "--all", "--noheader", *options)


def _call(*words: str) -> str:
    if not shutil.which(words[0]):
        raise OSError(f"There is no {words[0]} here. Name a login node, as in --on slurm@HOST")
    variables = {name: value for name, value in os.environ.items() if not _PREFERENCE.fullmatch(name)}
    if words[0] != "sbatch":
        variables["SLURM_BITSTR_LEN"] = "0"  # Long lists of tasks would be cut short.
    answer = subprocess.run(words, capture_output=True, text=True, errors="replace", env=variables)
    if answer.returncode:
        raise _CommandFailed(" ".join(answer.stderr.split()) or f"{words[0]} failed")
    return answer.stdout
