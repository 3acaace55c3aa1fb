"""What perfx keeps on a host: files by their content, a folder per build, points' folders, and Slurm jobs."""

from __future__ import annotations

import errno
import fcntl
import glob
import hashlib
import os
import re
import shutil
import tempfile
import time
from contextlib import contextmanager, suppress
from typing import Iterator

from .readings import read_text

_KEPT_SECONDS = 14 * 24 * 3600
_LOCAL_LOCKS = {"nolock", "local_lock=all", "local_lock=flock", "localflock", "localflocks"}


class Workspace:
    def __init__(self, folder: str) -> None:
        """All lies in a folder of perfx's own within `folder`, so that cleaning touches nothing else."""
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        if not folder and cache.startswith("~"):  # This user has no home.
            folder = tempfile.gettempdir()
        # A folder that was named, such as /scratch, may serve many users.
        root = f"{folder}/perfx-work-{os.geteuid()}" if folder else f"{cache}/perfx-work"
        self.root = os.path.abspath(os.path.expanduser(os.path.expandvars(root)))

    def claim(self) -> str:
        """Make and return the root. It is private: whoever could write there could choose what is run."""
        os.makedirs(self.root, 0o700, exist_ok=True)
        shared = os.stat(os.path.dirname(self.root)).st_mode & 0o022
        if shared and os.lstat(self.root).st_uid != os.geteuid():
            raise OSError(errno.EPERM, "The work folder belongs to another user", self.root)
        return self.root

    def lock_reach(self, mounts: str = "/proc/mounts") -> str:
        """Name those whom a lock here keeps out: nothing for everybody, or else this node or this process.

        Only they may share a build. NFS and Lustre can be mounted with locks for each node alone, or none.
        """
        with tempfile.TemporaryFile(dir=self.claim()) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX)
            except OSError:
                return f"{_node()} {os.getpid()}"
        place = f"{os.path.realpath(self.root)}/"
        rows = [line.split() for line in read_text(mounts).splitlines()]
        above = [row for row in reversed(rows) if place.startswith(f"{row[1].rstrip('/')}/")]
        options = max(above, key=lambda row: len(row[1]))[3].split(",") if above else []
        return _node() if _LOCAL_LOCKS.intersection(options) else ""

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

    def claim_run_folder(self) -> str:
        """Make a folder for this agent's points. A lock on it shows that the agent is alive."""
        os.makedirs(f"{self.claim()}/runs", exist_ok=True)
        folder = f"{self.root}/runs/{_node()}{os.urandom(4).hex()}"
        os.mkdir(f"{folder}.new")
        with suppress(OSError):  # Some cluster file systems have no locks.
            fcntl.flock(os.open(f"{folder}.new", os.O_RDONLY), fcntl.LOCK_SH)
        os.rename(f"{folder}.new", folder)
        return folder

    def prune(self) -> None:
        """Drop the files and builds that nothing has used for a fortnight, and what killed agents left."""
        for folder in glob.glob(f"{glob.escape(self.root)}/runs/*"):
            with suppress(OSError):
                if _is_abandoned(folder):
                    shutil.rmtree(folder, ignore_errors=True)
        for path in self._files_that_no_job_needs() + self._locks():
            with suppress(OSError):
                if time.time() - os.path.getmtime(path) > _KEPT_SECONDS:
                    if path.endswith(".lock"):
                        remove_build(path[: -len(".lock")])
                    os.remove(path)

    def clean(self) -> int:
        """Remove all but the Slurm jobs that nobody has collected and their files. Return the bytes freed."""
        self.claim()
        self.prune()
        builds = f"{self.root}/builds"
        freed = sum(os.lstat(f"{at}/{name}").st_size for at, _, names in os.walk(builds) for name in names)
        shutil.rmtree(builds, ignore_errors=True)
        for path in self._files_that_no_job_needs():
            freed += os.lstat(path).st_size
            os.remove(path)
        for empty in (f"{self.root}/files", f"{self.root}/jobs", f"{self.root}/runs", self.root):
            with suppress(OSError):
                os.rmdir(empty)
        return freed

    def _files_that_no_job_needs(self) -> list[str]:
        """A job may be pending for weeks. Its requests name its files by their digests."""
        needed: set[str] = set()
        for path in glob.glob(f"{glob.escape(self.root)}/jobs/*/*.requests"):
            with suppress(FileNotFoundError), open(path) as file:
                needed.update(re.findall("[0-9a-f]{16,}", file.read()))
        files = glob.glob(f"{glob.escape(self.root)}/files/*")
        return [path for path in files if os.path.basename(path) not in needed]

    def _locks(self) -> list[str]:
        return glob.glob(f"{glob.escape(self.root)}/builds/*.lock")


def remove_build(folder: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(f"{folder}.json")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.rmtree(f"{folder}.reports", ignore_errors=True)


def _node() -> str:
    """Six digits for this node, whose locks others that share the work folder may not see."""
    return hashlib.sha256(os.fsencode(os.uname().nodename)).hexdigest()[:6]


def _is_abandoned(run_folder: str) -> bool:
    """Whether the agent that made the folder has been killed."""
    if time.time() - os.path.getmtime(run_folder) > 2 * _KEPT_SECONDS:
        return True
    if not os.path.basename(run_folder).startswith(_node()) or run_folder.endswith(".new"):
        return False
    descriptor = os.open(run_folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    finally:
        os.close(descriptor)
    return True


def _touch(path: str) -> bool:
    try:
        os.utime(path)
    except FileNotFoundError:
        return False
    return True


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Hold a lock on the file, since the tasks of a job array may want one build at once."""
    with open(path, "w") as file:
        with suppress(OSError):  # Some cluster file systems have no locks.
            fcntl.flock(file, fcntl.LOCK_EX)
        yield
