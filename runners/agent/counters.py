"""Linux performance counters for one process and its children, through perf_event_open(2)."""

from __future__ import annotations

import ctypes
import errno
import glob
import os
import struct
from contextlib import suppress

from .events import CACHE, HARDWARE, RAW, event_code, metric_name
from .readings import read_number

_SYSCALLS = {"x86_64": 298, "i686": 336, "aarch64": 241, "riscv64": 241, "ppc64le": 319}
_SYSCALLS.update(armv6l=364, armv7l=364, armv8l=364, ppc64=319, s390x=331, loongarch64=241)
_PMUS = "/sys/bus/event_source/devices"
_WHOLE = 0.999
"""An event that was counted for this share of the time counts as exact."""
_DISABLED, _INHERIT, _EXCLUDE_KERNEL, _EXCLUDE_HYPERVISOR, _ENABLE_ON_EXEC = 1, 2, 32, 64, 4096
_READ_TIMES = 3
_CLOSE_ON_EXEC = 8
_KERNEL_ONLY = ("context_switches", "cpu_migrations")  # They would read 0 in user mode.


class Counters:
    def __init__(self, events: list[str], pid: int) -> None:
        """The process must be waiting to `exec` the command: counting starts then."""
        self.unknown: dict[str, str] = {}
        self.user_mode_only = False
        self.scaled: dict[str, float] = {}
        """For each count that is an estimate, the share of the time for which it was counted."""
        self._kinds = _kinds_of_core()
        self._open: dict[str, list[int]] = {}
        self._partial: set[str] = set()
        """The events that some kind of core does not count."""
        for event in events:
            try:
                self._open[metric_name(event)] = self._attach(event, pid)
            except PermissionError:
                self.unknown[metric_name(event)] = "denied by kernel.perf_event_paranoid"
            except OSError:
                self.unknown[metric_name(event)] = (
                    "not supported by this processor, system or virtual machine"
                )

    def read(self) -> dict[str, float]:
        """The counts and their rates per cycle. Closes the counters."""
        counts = {}
        for name, descriptors in self._open.items():
            values, enabled, ran = zip(*(struct.unpack("QQQ", os.read(each, 24)) for each in descriptors))
            for descriptor in descriptors:
                os.close(descriptor)
            # Each kind of core's event is enabled throughout, but runs only while the command is there.
            count, share = sum(values), sum(ran) / max(enabled) if any(ran) else 0
            if share < _WHOLE and name in self._partial:
                self.unknown[name] = "not counted on every kind of core that the command ran on: pin it"
            elif not share:
                self.unknown[name] = "not counted: the processor had no counter free"
            else:
                if share < _WHOLE:  # With more events than counters, the kernel takes turns.
                    count, self.scaled[name] = count / share, round(share, 3)
                counts[name] = count / 1e9 if name.endswith("_clock") else count
        return with_rates(counts)

    def _attach(self, event: str, pid: int) -> list[int]:
        """Open the event once for each kind of core."""
        code = event_code(event)
        if not code:
            raise OSError(errno.ENOENT, "no such event")
        kind, config = code
        if len(self._kinds) < 2 or kind not in (HARDWARE, CACHE, RAW):
            return [self._attach_one(event, code, pid)]
        descriptors = []
        for pmu in self._kinds:
            with suppress(OSError):
                own = (pmu, config) if kind == RAW else (kind, pmu << 32 | config)
                descriptors.append(self._attach_one(event, own, pid))
        if len(descriptors) < len(self._kinds):
            self._partial.add(metric_name(event))
        # Older Arm kernels cannot be told the kind, and choose one.
        return descriptors or [self._attach_one(event, code, pid)]

    def _attach_one(self, event: str, code: tuple[int, int], pid: int) -> int:
        try:
            return _open(code, pid, 0)
        except PermissionError:
            if metric_name(event) in _KERNEL_ONLY:
                raise
        descriptor = _open(code, pid, _EXCLUDE_KERNEL | _EXCLUDE_HYPERVISOR)
        self.user_mode_only = True
        return descriptor


def _kinds_of_core() -> list[int]:
    """The types of the cores' PMUs, of which a hybrid processor has several. Only these list `cpus`."""
    paths = sorted(glob.glob(f"{_PMUS}/*/cpus"))
    return [kind for path in paths if (kind := read_number(f"{os.path.dirname(path)}/type")) is not None]


def with_rates(counts: dict[str, float]) -> dict[str, float]:
    cycles = counts.get("cycles")
    rated = [name for name in counts if name != "cycles" and not name.endswith("_clock")]
    return {**counts, **{f"{name}_per_cycle": counts[name] / cycles for name in rated if cycles}}


def _open(code: tuple[int, int], pid: int, flags: int) -> int:
    system = os.uname()
    # A 32-bit Python on a 64-bit ARM kernel, as on many a Raspberry Pi, has the 32-bit call numbers.
    narrow = {"aarch64": "armv7l", "x86_64": "i686"} if struct.calcsize("P") == 4 else {}
    number = _SYSCALLS.get(narrow.get(system.machine, system.machine))
    if system.sysname != "Linux" or not number:
        raise OSError(errno.ENOSYS, "no counters")
    flags |= _DISABLED | _INHERIT | _ENABLE_ON_EXEC
    attributes = struct.pack("IIQQQQQ16x", code[0], 64, code[1], 0, 0, _READ_TIMES, flags)
    arguments = map(ctypes.c_long, (pid, -1, -1, _CLOSE_ON_EXEC))
    descriptor: int = ctypes.CDLL(None, use_errno=True).syscall(
        ctypes.c_long(number), ctypes.create_string_buffer(attributes), *arguments
    )
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), "perf_event_open")
    return descriptor
