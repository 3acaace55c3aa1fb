"""What perfx keeps on a host: files by their content, a folder per build, and Slurm jobs."""

from __future__ import annotations

import errno
import fcntl
import glob
import hashlib
import json
import os
import re
import shutil
import time
from contextlib import contextmanager, suppress
from typing import Callable, Iterator

from .channel import Message
from .outside import absolute_paths, stamp
from .processes import Groups
from .sensors import read_text

_KEPT_SECONDS = 14 * 24 * 3600
# What make and compilers read from the environment that perfx is started in.
_BUILD_VARIABLE = re.compile(r"CC|CXX|FC|LD|LDLIBS|\w*FLAGS|CPATH|\w*(LIBRARY|INCLUDE)_PATH|LOADEDMODULES")
_SOURCE = re.compile(r".*\.(?:[ch](?:c|h|pp|xx)?|cu|f\d*|s|rs|go|zig|java)", re.IGNORECASE)


class Workspace:
    def __init__(self, folder: str) -> None:
        """All lies in a folder of perfx's own within `folder`, so that cleaning touches nothing else."""
        cache = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
        # A folder that was named, such as /scratch, may serve many users.
        root = f"{folder}/perfx-work-{os.geteuid()}" if folder else f"{cache}/perfx-work"
        self.root = os.path.abspath(os.path.expanduser(os.path.expandvars(root)))

    def claim(self) -> str:
        """Its root, which is the user's alone: whoever could write there could choose what is run."""
        os.makedirs(self.root, 0o700, exist_ok=True)
        shared = os.stat(os.path.dirname(self.root)).st_mode & 0o022
        if shared and os.lstat(self.root).st_uid != os.geteuid():
            raise OSError(errno.EPERM, "The work folder belongs to another user", self.root)
        return self.root

    def missing(self, digests: list[str]) -> list[str]:
        files = f"{self.claim()}/files"
        return [digest for digest in digests if not _touch(f"{files}/{digest}")]

    def put(self, digest: str, content: bytes, *, first: bool, last: bool) -> None:
        """A file comes in pieces, and counts only once it is whole."""
        os.makedirs(f"{self.claim()}/files", exist_ok=True)
        draft = f"{self.root}/files/{digest}.{os.uname().nodename}.{os.getpid()}"
        try:
            with open(draft, "wb" if first else "ab") as file:
                file.write(content)
        except OSError as error:
            with suppress(OSError):
                os.remove(draft)
            raise OSError(error.errno, error.strerror, self.root) from error
        if last:
            os.replace(draft, f"{self.root}/files/{digest}")

    def folder(self, build: Message) -> str:
        """Its name covers all that goes into the build, since -march=native and CFLAGS do too.

        It covers the host too: those that share a home folder would else overwrite each other's output.
        """
        essence = [build[key] for key in ("words", "files", "variables", "facts", "host")]
        if build["words"]:
            essence.append(
                stamp(shutil.which(build["words"][0]) or "") if "/" not in build["words"][0] else ""
            )
            essence.append(sorted(item for item in os.environ.items() if _BUILD_VARIABLE.fullmatch(item[0])))
        return f"{self.root}/builds/" + hashlib.sha256(json.dumps(essence).encode()).hexdigest()[:24]

    def build(self, build: Message, groups: Groups, starting: Callable[[], None]) -> Message:
        """The build's metrics and its binary's digest, or else a message."""
        folder = self.folder(build)
        os.makedirs(f"{self.claim()}/builds", exist_ok=True)
        own = [f"{folder}/{path}" for path in [*build["files"], build["binary"]] if path]
        outside = absolute_paths(build["words"])
        with locked(f"{folder}.lock"):
            record = json.loads(read_text(f"{folder}.json") or "{}")
            # A run may have changed its own input, and a tree outside may have changed anywhere.
            intact = os.path.isdir(folder) and "watched" in record
            intact = intact and all(stamp(path) == known for path, known in record["watched"].items())
            once_a_job = build["fresh"] or any(os.path.isdir(path) for path in outside if path.strip("/"))
            if not intact or (once_a_job and record.get("job") != build["job"]):
                starting()
                before = {path: stamp(path) for path in outside}
                record = self._make(build, folder, groups)
                if "message" in record:
                    return record
                # What changed meanwhile is the build's own output or log, unless someone saved a source.
                read = {
                    path: old for path, old in before.items() if old == stamp(path) or _SOURCE.fullmatch(path)
                }
                record.update(watched={**read, **{path: stamp(path) for path in own}}, job=build["job"])
                with open(f"{folder}.part", "w") as file:
                    json.dump(record, file)
                os.replace(f"{folder}.part", f"{folder}.json")
        return _described(build, folder, record)

    def copy(self, folder: str, name: str) -> str:
        """For a Slurm task, since others that share its build run at the same time."""
        return str(shutil.copytree(folder, f"{self.root}/jobs/{name}", symlinks=True))

    def prune(self) -> None:
        """Drop the files and builds that nothing has used for a fortnight."""
        for path in glob.glob(f"{glob.escape(self.root)}/files/*") + self._locks():
            with suppress(OSError):
                if time.time() - os.path.getmtime(path) > _KEPT_SECONDS:
                    if path.endswith(".lock"):
                        _remove_build(path[: -len(".lock")])
                    os.remove(path)

    def clean(self) -> int:
        """Returns the bytes freed. Slurm jobs that nobody has collected stay."""
        freed = 0
        self.claim()
        for part in (f"{self.root}/files", f"{self.root}/builds"):
            freed += sum(os.lstat(f"{at}/{name}").st_size for at, _, names in os.walk(part) for name in names)
            shutil.rmtree(part, ignore_errors=True)
        for empty in (f"{self.root}/jobs", self.root):
            with suppress(OSError):
                os.rmdir(empty)
        return freed

    def _locks(self) -> list[str]:
        return glob.glob(f"{glob.escape(self.root)}/builds/*.lock")

    def _make(self, build: Message, folder: str, groups: Groups) -> Message:
        _remove_build(folder)
        os.makedirs(folder)
        for path, (digest, executable) in build["files"].items():
            os.makedirs(os.path.dirname(f"{folder}/{path}"), exist_ok=True)
            shutil.copyfile(f"{self.root}/files/{digest}", f"{folder}/{path}")
            os.chmod(f"{folder}/{path}", 0o755 if executable else 0o644)
        if not build["words"]:
            return {}
        started = time.perf_counter()
        variables = {**os.environ, "PWD": folder, **build["variables"]}
        ending = groups.call(build["words"], folder, variables, build["timeout"])
        seconds = time.perf_counter() - started
        if not ending.ok:
            if "No space left on device" in ending.output:
                raise OSError(errno.ENOSPC, "No space left on device", self.root)
            return {"message": ending.explain("build", build["timeout"])}
        if build["binary"] and not os.path.isfile(f"{folder}/{build['binary']}"):
            return {"message": f"`build` did not make the binary {build['binary']}."}
        return {"build_time": seconds}


def _described(build: Message, folder: str, record: Message) -> Message:
    metrics = {"build_time": record["build_time"]} if "build_time" in record else {}
    objects = {path for pattern in build["objects"] for path in glob.glob(f"{glob.escape(folder)}/{pattern}")}
    if objects:
        metrics["object_size"] = sum(map(os.path.getsize, objects))
    digest = ""
    if os.path.isfile(binary := f"{folder}/{build['binary']}"):
        with open(binary, "rb") as file:
            content = file.read()
        metrics["binary_size"], digest = len(content), hashlib.sha256(content).hexdigest()
    return {"metrics": metrics, "digest": digest, "read": {}}


def _remove_build(folder: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(f"{folder}.json")
    shutil.rmtree(folder, ignore_errors=True)


def _touch(path: str) -> bool:
    try:
        os.utime(path)
    except FileNotFoundError:
        return False
    return True


@contextmanager
def locked(path: str) -> Iterator[None]:
    """The tasks of a job array may want one build at once."""
    with open(path, "w") as file:
        with suppress(OSError):  # Some cluster file systems have no locks.
            fcntl.flock(file, fcntl.LOCK_EX)
        yield
