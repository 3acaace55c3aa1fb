"""The current frequency of the cores that do the work."""

from __future__ import annotations

import glob
import math
import re
import subprocess
import time

from .readings import read_number, read_text

_MOST_CORES = 8
"""No more are read at once, since x86 Linux of 4.13 to 5.17 may sleep 10 ms for each."""
_FIRMWARE_PAUSE_SECONDS = 0.5
"""Asking a Raspberry Pi's firmware starts a process, which must not disturb the command."""


class Frequency:
    def __init__(self, root: str) -> None:
        self.missing = ""
        """Why this host cannot give it."""
        self._stat = f"{root}/../proc/stat"
        self._busy: dict[int, int] = {}
        self._working: dict[int, int] = {}
        """How many clock ticks each core worked between the last two looks, if any."""
        self._asked = -math.inf
        self._paths: dict[int, str] = {}
        # A Raspberry Pi's firmware throttles it without telling cpufreq.
        self._from_firmware = "Raspberry Pi" in read_text(f"{root}/firmware/devicetree/base/model")
        if self._from_firmware:
            if _firmware_clock() is None:
                self.missing = "only vcgencmd sees a Raspberry Pi's throttling, and it does not answer"
            return
        paths = glob.glob(f"{root}/devices/system/cpu/cpu[0-9]*/cpufreq/scaling_cur_freq")
        self._paths = {int(path.split("/")[-3][3:]): path for path in paths}
        if not any(map(read_number, paths)):
            self._paths, self.missing = {}, "the host does not report its current frequency"
        self.look()

    def look(self) -> None:
        """Note which cores have worked since the last look."""
        if self._paths:
            lines = re.findall(r"^cpu(\d+) (\d+) (\d+) (\d+)", read_text(self._stat), re.MULTILINE)
            before, busy = self._busy, {int(cpu): sum(map(int, ticks)) for cpu, *ticks in lines}
            self._working = {
                cpu: busy[cpu] - before[cpu] for cpu in busy if busy[cpu] > before.get(cpu, math.inf)
            }
            self._busy = busy

    def read(self, pinned: list[int]) -> float | None:
        """The mean in hertz of the working cores. An idle core may report any clock, even its nominal one."""
        if self.missing:
            return None
        if self._from_firmware:
            if time.monotonic() - self._asked < _FIRMWARE_PAUSE_SECONDS:
                return None
            self._asked = time.monotonic()
            return _firmware_clock()
        if not self._working:
            self.look()
        working = {cpu: ticks for cpu, ticks in self._working.items() if cpu in pinned or not pinned}
        most = max(working.values(), default=0)
        cores = [cpu for cpu, ticks in working.items() if 2 * ticks >= most] or pinned
        chosen = cores[:: math.ceil(len(cores) / _MOST_CORES) or 1]
        kilohertz = [number for cpu in chosen if (number := read_number(self._paths.get(cpu, "")))]
        return sum(kilohertz) / len(kilohertz) * 1e3 if kilohertz else None


def _firmware_clock() -> float | None:
    try:
        answer = subprocess.run(["vcgencmd", "measure_clock", "arm"], capture_output=True, timeout=2)
    except (OSError, subprocess.TimeoutExpired):
        return None
    hertz = re.match(rb"frequency\(\d+\)=([1-9]\d*)", answer.stdout)
    return float(hertz[1]) if hertz else None
