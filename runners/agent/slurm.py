"""On a login node: one job's folder, and Slurm's commands."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

from .identity import cluster_id
from .messages import Request, SlurmFiles, SlurmLimits, SlurmReceipt, SlurmStates
from .sensors import read_text
from .workspace import locked


class Cluster:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def limits(self) -> SlurmLimits:
        size = re.search(r"^MaxArraySize\s*=\s*(\d+)", _call("scontrol", "show", "config"), re.MULTILINE)
        return {"array": int(size[1]) if size else 1001}

    def write(self, source: str, tasks: list[list[Request]]) -> None:
        os.makedirs(self._folder, 0o700, exist_ok=True)
        files = {f"{number}.requests": json.dumps(task) for number, task in enumerate(tasks)}
        for name, content in {"agent.py": source, "cluster": identify_cluster(), **files}.items():
            with open(f"{self._folder}/{name}", "w", encoding="utf-8") as file:
                file.write(content)

    def rehearse(self, options: list[str]) -> None:
        _call("sbatch", "--test-only", *options, "--wrap=true")

    def submit(self, first: int, count: int, options: list[str]) -> SlurmReceipt:
        """Submit an array only once, even if a client whose link was cut asks again."""
        receipt = f"{self._folder}/{first}.receipt"
        agent = shlex.join([sys.executable, "-I", "-S", f"{self._folder}/agent.py", self._folder, str(first)])
        log = self._folder.replace("%", "%%") + f"/{first}-%a.log"
        # A task that Slurm started again would measure its point twice.
        own = ["--parsable", "--no-requeue", f"--array=0-{count - 1}", f"--output={log}"]
        with locked(f"{self._folder}/lock"):
            if not os.path.exists(receipt):
                answer = _call("sbatch", "--job-name=perfx", *options, *own, f"--wrap=exec {agent}")
                with open(receipt, "w") as file:
                    json.dump({"array": answer.split()[-1].partition(";")[0], "count": count}, file)
        submitted: SlurmReceipt = json.loads(read_text(receipt))
        return submitted

    def states(self, arrays: list[str]) -> SlurmStates:
        """A task that Slurm has forgotten is left out."""
        listing = _call(
            "squeue",
            f"--user={os.getuid()}",
            "--all",
            "--noheader",
            "--array",
            "--states=all",
            "--format=%i|%T|%r",
        )
        rows = [line.split("|") for line in listing.splitlines() if line.partition("_")[0] in arrays]
        forgotten = set(arrays) - {row[0].partition("_")[0] for row in rows}
        if forgotten and shutil.which("sacct"):
            account = ["sacct", "-nPX", "--format=JobID,State,Reason", f"--jobs={','.join(forgotten)}"]
            answer = subprocess.run(account, capture_output=True, text=True)  # Many sites keep no accounts.
            rows += [line.split("|") for line in answer.stdout.splitlines()]
        return {"states": {row[0]: (row[1].split()[0], row[2]) for row in rows if len(row) == 3}}

    def read(self, task: int, log: str) -> SlurmFiles:
        events = read_text(f"{self._folder}/{task}.events")
        return {"events": events, "log": read_text(f"{self._folder}/{log}.log")[-1000:]}

    def cancel(self, arrays: list[str]) -> None:
        _call("scancel", "--quiet", *arrays)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def identify_cluster() -> str:
    return cluster_id(_call("scontrol", "show", "config"))


def _call(*words: str) -> str:
    if not shutil.which(words[0]):
        raise OSError(f"There is no {words[0]} here. Name a login node, as in --on slurm@HOST")
    answer = subprocess.run(words, capture_output=True, text=True, errors="replace")
    if answer.returncode:
        raise OSError(" ".join(answer.stderr.split()) or f"{words[0]} failed")
    return answer.stdout
