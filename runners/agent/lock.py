"""One job of a user's at a time builds or measures on a machine."""

from __future__ import annotations

import fcntl
import os
import time
from contextlib import suppress
from typing import Callable

VARIABLE = "PERFX_LOCK"
OFF = "off"


def acquire(descriptor: int, job: int, waiting: Callable[[], None]) -> None:
    """Take the lock, and hold it until the descriptor is closed. The agents of one job share it.

    Each job holds one byte of the file, at an offset that is its number, and waits until no other is held.
    """
    attempts = 0
    while not _try(descriptor, job):
        attempts += 1
        if attempts == 5:  # Jobs that start together may collide a few times, which is not worth telling.
            waiting()
        # The pause is random, so that they do not collide again. It grows to about a tenth of a second.
        time.sleep(min(attempts, 20) * (0.002 + os.urandom(1)[0] / 50_000))


def _try(descriptor: int, job: int) -> bool:
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, job)
        for length, start in ((job, 0), (0, job + 1)):
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, length, start)
            fcntl.lockf(descriptor, fcntl.LOCK_UN, length, start)
    except (BlockingIOError, PermissionError):
        fcntl.lockf(descriptor, fcntl.LOCK_UN)
        return False
    return True


def open_own(work_folder: Callable[[], str], folder: str = "/tmp") -> int:
    """A file that no other user can open, since any who could might hold it for ever.

    It is in /tmp to be the same for all of the user's logins on this machine, and for no other machine.
    """
    with suppress(OSError):
        descriptor = os.open(
            f"{folder}/perfx-{os.geteuid()}.lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600
        )
        if os.fstat(descriptor).st_uid == os.geteuid():
            return descriptor
        os.close(descriptor)
    return open_named(f"{work_folder()}/{os.uname().nodename}.lock")


def open_named(path: str) -> int:
    """Users may share it, and Linux refuses O_CREAT on another's file in /tmp."""
    with suppress(FileExistsError):
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
    return os.open(path, os.O_RDWR)
