"""Mending perf's own file, so that it can unwind the stacks of every process.

perf keeps a process's mappings across `exec`. Where the old and the new program have the same library, it
looks for that library's unwind tables at the lower of the two addresses. So in about half of all executions,
stacks end at their first frame in the C library. Turning each `exec` into the start of a new process, one
without mappings, avoids that. The records are those of perf_event_open(2).
"""

from __future__ import annotations

import mmap
import struct

_FILE_HEADER = struct.Struct("=8s32xQQ")
"""The magic, and the offset and size of the records."""
_RECORD_HEADER = struct.Struct("=IHH")
"""The type, flags and size."""
_COMM, _FORK = 3, 7
_EXEC = 1 << 13
"""The flag of a COMM record that an `exec` caused, and of a FORK record whose child inherits no mappings."""
_SMALLEST_COMM = 32


def forget_mappings_at_exec(path: str, parent: int) -> None:
    """`parent` is any process that never calls `exec`. A file of another format is left as it is."""
    with open(path, "r+b") as file:
        header = file.read(_FILE_HEADER.size)
        if len(header) < _FILE_HEADER.size or not header.startswith(b"PERFILE2"):
            return
        _, place, size = _FILE_HEADER.unpack(header)
        with mmap.mmap(file.fileno(), 0) as data:
            end = min(place + size, len(data))
            while place + _SMALLEST_COMM <= end:
                kind, flags, length = _RECORD_HEADER.unpack_from(data, place)
                if not length:
                    return
                if kind == _COMM and flags & _EXEC and length >= _SMALLEST_COMM:
                    pid, tid = struct.unpack_from("=II", data, place + _RECORD_HEADER.size)
                    # The time by which perf orders records is at their end, and stays.
                    struct.pack_into("=IHH4I", data, place, _FORK, flags, length, pid, parent, tid, parent)
                place += length
