"""The one way to write a file: whole or not at all, and never over a store."""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from perfx.core.errors import PerfxError

STORE_APPLICATION_ID = 0x70667821
"""What a store has in its SQLite header, at byte 68."""
RUNNING_SUFFIX = "-running"
STORE_SUFFIXES = ("", "-wal", "-shm", "-journal", RUNNING_SUFFIX)
_MOST_LINKS = 40
_READER_SECONDS = 5
_opened_stores: set[Path] = set()


def note_store(path: Path) -> None:
    """Say that this process uses the store, which is then recognised without being opened.

    Closing a file drops every lock that the process has on it, SQLite's too.
    """
    _opened_stores.add(Path(os.path.realpath(path)))


def check_writable(path: Path) -> None:
    """Raise what `write_whole` would, as far as can be told. Call it before work that takes long."""
    with _explained(path):
        target = Path(os.path.realpath(path))
        if belongs_to_store(target):
            raise PerfxError(f"{path} is the store itself, or part of one. Choose another file.")
        if path.is_dir():
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if _descriptor(path) is not None:
            return
        needed = [path] if path.exists() else []
        if not _is_stream(path):
            if not target.parent.is_dir():
                raise PerfxError(f"Cannot write {path}: there is no folder {target.parent}.")
            needed.append(target.parent)
        if not all(os.access(place, os.W_OK) for place in needed):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def write_whole(path: Path, content: bytes) -> None:
    """A file that exists keeps its mode, and a link stays a link. A device or pipe is written into."""
    check_writable(path)
    with _explained(path):
        descriptor = _descriptor(path)
        if descriptor is not None:
            # Opening /dev/stdout again would empty the file that it is redirected to.
            if sys.stdout:
                sys.stdout.flush()
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(content)
        elif _is_stream(path):
            with open(_opened_stream(path), "wb") as stream:
                stream.write(content)
        else:
            _replace(Path(os.path.realpath(path)), content)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PerfxError(f"Cannot write {path}: {error.strerror}.") from error


def _replace(target: Path, content: bytes) -> None:
    try:
        old = target.stat()
    except FileNotFoundError:
        old = None
    draft = target.with_name(f".perfx-{os.urandom(6).hex()}.part")
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            if old:
                # Only root may give a file away, and some file systems have neither owners nor modes.
                with suppress(OSError):
                    os.fchown(descriptor, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
                with suppress(OSError):
                    os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _opened_stream(path: Path) -> int:
    """A plain `open` would wait for ever for a named pipe's reader."""
    deadline = time.monotonic() + _READER_SECONDS
    while True:
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY)
            os.set_blocking(descriptor, True)
            return descriptor
        except OSError as error:
            if error.errno != errno.ENXIO or not path.is_fifo():
                raise
            if time.monotonic() > deadline:
                raise PerfxError(f"Cannot write {path}: it is a pipe that nothing reads.") from error
            time.sleep(0.02)


def _descriptor(path: Path) -> int | None:
    """The open file of this process that the path names, as /dev/stdout and /dev/fd/3 do."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def belongs_to_store(path: Path) -> bool:
    """Whether it is a store, in use or not, or a file that is kept beside one."""
    target = Path(os.path.realpath(path))
    for suffix in STORE_SUFFIXES:
        if any(_same_file(target, f"{store}{suffix}") for store in list(_opened_stores)):
            return True
        if target.name.endswith(suffix) and _is_store(Path(str(target).removesuffix(suffix))):
            return True
    return False


def _is_store(path: Path) -> bool:
    if any(_same_file(path, store) for store in list(_opened_stores)):
        return True
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3\0") and header[68:] == STORE_APPLICATION_ID.to_bytes(4)


def _same_file(a: Path, b: Path | str) -> bool:
    try:
        return a.samefile(b)
    except OSError:
        return False
