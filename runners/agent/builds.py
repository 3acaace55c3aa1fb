"""Making builds, and keeping each for as long as everything that it read is unchanged."""

from __future__ import annotations

import errno
import glob
import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from typing import Callable, Iterable, Sequence, TypedDict

from .build_reads import Reads, Reports
from .build_steps import Steps
from .messages import BuildResult, BuildSpec
from .outside import stamp
from .processes import Groups
from .readings import read_text
from .training import Training, TrainingFailed, needs_training
from .trees import tree_stamp
from .workspace import Workspace, locked, remove_build

# What make and compilers read from the environment that perfx is started in.
_BUILD_VARIABLE = re.compile(r"CC|CXX|FC|LD|LDLIBS|\w*FLAGS|CPATH|\w*(LIBRARY|INCLUDE)_PATH|LOADEDMODULES")


class _Record(TypedDict):
    """What is kept beside a build's folder, in a JSON file."""

    job: int
    seconds: float | None
    tree: str
    """The stamp of its folder, which a program that holds the folder's path could write to."""
    variables: list[str]
    values: str
    """A digest of those variables' values, which may be secret."""
    stamps: dict[str, str]
    digests: dict[str, str]
    complete: bool


class _BuildFailed(Exception):
    pass


class Builder:
    def __init__(self, workspace: Workspace, groups: Groups) -> None:
        self._workspace, self._groups = workspace, groups

    def folder(self, build: BuildSpec, facts: object) -> str:
        """Its name covers `facts` about the machine and its compilers, since -march=native depends on them.

        It covers the host too: those that share a home folder would else overwrite each other's builds.
        """
        essence = [build["words"], build["files"], build["variables"], build["host"], facts]
        essence += [build["subfolder"], build["links"], build["untracked"]]
        if needs_training(build):
            essence.append(build["train"])
        if build["words"]:
            essence.append(sorted(item for item in os.environ.items() if _BUILD_VARIABLE.fullmatch(item[0])))
        return f"{self._workspace.root}/builds/{_digest(essence)}"

    def build(self, build: BuildSpec, folder: str, starting: Callable[[], None]) -> BuildResult:
        """Build in the folder, unless it holds a build that is still good. `starting` is called if not."""
        os.makedirs(f"{self._workspace.claim()}/builds", exist_ok=True)
        with locked(f"{folder}.lock"):
            record: _Record | None = json.loads(read_text(f"{folder}.json") or "null")
            if not record or not _is_good(record, build, folder):
                starting()
                try:
                    record = self._make(build, folder)
                except (_BuildFailed, TrainingFailed) as failure:
                    return {"message": str(failure)}
                with open(f"{folder}.part", "w") as file:
                    json.dump(record, file)
                os.replace(f"{folder}.part", f"{folder}.json")
        return _described(build, folder, record)

    def _make(self, build: BuildSpec, folder: str) -> _Record:
        remove_build(folder)
        self._lay_out(build, folder)
        seconds, used, reads = None, [], Reads({}, {}, complete=True)
        if build["words"]:
            variables = {**os.environ, "PWD": _start(build, folder), **build["variables"]}
            steps = Steps(build["words"], _start(build, folder), variables, self._groups)
            reports = Reports(f"{folder}.reports")
            try:
                reporting = {**reports.variables(steps), **variables}
                if needs_training(build):
                    seconds = self._run_trained(build, folder, reporting)
                else:
                    seconds = self._run(build, build["words"], folder, reporting)
                used, reads = sorted(steps.variables - {"PWD"}), reports.reads(steps, folder, variables)
            finally:
                shutil.rmtree(f"{folder}.reports", ignore_errors=True)
        return {
            "job": build["job"],
            "seconds": seconds,
            "tree": tree_stamp(folder),
            "variables": used,
            "values": _values(used),
            "stamps": reads.stamps,
            "digests": reads.digests,
            # What a training reads is not known.
            "complete": reads.complete and not needs_training(build),
        }

    def _lay_out(self, build: BuildSpec, folder: str) -> None:
        os.makedirs(_start(build, folder))
        untracked, yesterday = set(build["untracked"]), time.time() - 24 * 3600
        for path in [*build["files"], *build["links"]]:
            os.makedirs(os.path.dirname(f"{folder}/{path}"), exist_ok=True)
        for path, (digest, executable) in build["files"].items():
            shutil.copyfile(f"{self._workspace.root}/files/{digest}", f"{folder}/{path}")
            os.chmod(f"{folder}/{path}", 0o755 if executable else 0o644)
            if path in untracked:
                os.utime(f"{folder}/{path}", (yesterday, yesterday))
        # Links come last, so that nothing is written through one.
        for path, target in build["links"].items():
            os.symlink(target, f"{folder}/{path}")

    def _run_trained(self, build: BuildSpec, folder: str, variables: dict[str, str]) -> float:
        """Build twice, with a training between. Returns the seconds that all of it took."""
        started = time.perf_counter()
        # Not in the workspace, whose path may have spaces, which a makefile would split the flag at.
        with tempfile.TemporaryDirectory(prefix="perfx-profile-") as profile:
            training = Training(build, variables, profile, self._groups)
            training.collect(_start(build, folder))
            shutil.rmtree(folder)
            self._lay_out(build, folder)
            words, variables = training.final_command()
            self._run(build, words, folder, variables)
        return time.perf_counter() - started

    def _run(self, build: BuildSpec, words: Sequence[str], folder: str, variables: dict[str, str]) -> float:
        """Run the build's command, and return the seconds that it took."""
        started = time.perf_counter()
        ending = self._groups.call(words, _start(build, folder), variables, build["timeout"])
        seconds = time.perf_counter() - started
        if not ending.ok:
            if "No space left on device" in ending.output:
                raise OSError(errno.ENOSPC, "No space left on device", self._workspace.root)
            raise _BuildFailed(ending.explain("build", build["timeout"]))
        if build["binary"] and not os.path.isfile(f"{folder}/{build['binary']}"):
            raise _BuildFailed(f"`build` did not make the binary {build['binary']}.")
        return seconds


def _start(build: BuildSpec, folder: str) -> str:
    """The folder in which the build's command runs."""
    return os.path.normpath(os.path.join(folder, build["subfolder"]))


def _is_good(record: _Record, build: BuildSpec, folder: str) -> bool:
    in_doubt = build["fresh"] or not record["complete"] or record["values"] != _values(record["variables"])
    if in_doubt and record["job"] != build["job"]:
        return False
    unchanged = all(stamp(path) == known for path, known in record["stamps"].items())
    return unchanged and os.path.isdir(folder) and tree_stamp(folder) == record["tree"]


def _described(build: BuildSpec, folder: str, record: _Record) -> BuildResult:
    metrics = {} if record["seconds"] is None else {"build_time": record["seconds"]}
    objects = {path for pattern in build["objects"] for path in glob.glob(f"{glob.escape(folder)}/{pattern}")}
    if objects:
        metrics["object_size"] = sum(map(os.path.getsize, objects))
    digest = ""
    if os.path.isfile(binary := f"{folder}/{build['binary']}"):
        with open(binary, "rb") as file:
            content = file.read()
        metrics["binary_size"], digest = len(content), hashlib.sha256(content).hexdigest()
    return {"metrics": metrics, "digest": digest, "read": record["digests"]}


def _values(names: Iterable[str]) -> str:
    return _digest([os.environ.get(name) for name in names])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]
