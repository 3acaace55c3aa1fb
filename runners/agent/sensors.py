"""Frequency, energy and power while a command runs, from the files that Linux documents for them."""

from __future__ import annotations

import glob
import os
import re
import threading
import time
from typing import NamedTuple

from .frequency import Frequency
from .gpu import Gpu
from .readings import Mean, needs_seconds, read_number, read_text

_RAPL_STEP_SECONDS = 0.001
_FEWEST_STEPS = 10
"""An energy counter moves in steps, and a sample of fewer would be off by a tenth or more."""
_UNSTATED_AVERAGE_SECONDS = 1.0


class Gauge(NamedTuple):
    path: str
    memory: float
    """How many seconds back a reading may reach."""


def _slug(text: str) -> str:
    return re.sub("[^a-z0-9]+", "_", text.lower()).strip("_")


class EnergyCounter:
    def __init__(self, path: str, wraps_at: int | None, step_seconds: float = _RAPL_STEP_SECONDS) -> None:
        self._path, self._wraps_at = path, wraps_at
        self.shortest = _FEWEST_STEPS * step_seconds
        self._last: int | None = None
        self.microjoules: int | None = 0

    def begin(self) -> None:
        self._last, self.microjoules = read_number(self._path), 0

    def advance(self) -> None:
        now, last = read_number(self._path), self._last
        if now is None or last is None or self.microjoules is None or (now < last and not self._wraps_at):
            self.microjoules = None
        else:
            self.microjoules += now - last + ((self._wraps_at or 0) if now < last else 0)
        self._last = now


class Sensors:
    """`begin` and `end` frame a sample. Another thread calls `tick` in between."""

    def __init__(self, *, gpu: bool = False, root: str = "/sys") -> None:
        self.missing: dict[str, str] = {}
        """Why the host never gives a metric."""
        self.cpus: list[int] = []
        """Those to which the command is pinned."""
        self._frequency = Frequency(root)
        if self._frequency.missing:
            self.missing["cpu_freq"] = self._frequency.missing
        self._counters: dict[str, EnergyCounter] = {}
        self._gauges: dict[str, Gauge] = {}
        self._find_rapl(root)
        self._find_hwmon(root)
        self._gpu = Gpu() if gpu else None
        self.missing.update(self._gpu.missing if self._gpu else {})
        self._any = bool(not self._frequency.missing or self._counters or self._gauges or self._gpu)
        self._lock = threading.Lock()
        """Guards the counters. Gauges can be slow to read, and the end of a sample must not wait for them."""
        self._means: dict[str, Mean] | None = None

    @property
    def domains(self) -> list[str]:
        return [*self._counters, *self._gauges]

    @property
    def unknown(self) -> dict[str, str]:
        """For each metric that a sample may lack, the reason."""
        shortest = {"energy": _FEWEST_STEPS * _RAPL_STEP_SECONDS, "power": _FEWEST_STEPS * _RAPL_STEP_SECONDS}
        shortest.update(
            {f"power_{name}": gauge.memory for name, gauge in self._gauges.items() if gauge.memory}
        )
        for name, counter in self._counters.items():
            shortest[f"energy_{name}"] = shortest[f"power_{name}"] = counter.shortest
        return {
            "cpu_freq": "no working core could be read during so short or idle a command",
            **{name: needs_seconds(seconds) for name, seconds in shortest.items()},
            **(self._gpu.too_short if self._gpu else {}),
            **self.missing,
        }

    def begin(self) -> None:
        if self._any:
            with self._lock:
                for counter in self._counters.values():
                    counter.begin()
                began = time.monotonic()
                means = {f"power_{name}": Mean(began, gauge.memory) for name, gauge in self._gauges.items()}
                self._means = {"cpu_freq": Mean(began, 0), **means}
            if self._gpu:
                self._gpu.begin(began)

    def tick(self) -> None:
        self._frequency.look()
        with self._lock:
            means = self._means
            if means is None:
                return
            for counter in self._counters.values():
                counter.advance()
        self._read_gauges(means)

    def end(self, seconds: float) -> dict[str, float]:
        if self._means is None:
            return {}
        ended = time.monotonic()
        metrics = self._gpu.end() if self._gpu else {}
        with self._lock:
            means, self._means = self._means, None
            for counter in self._counters.values():
                counter.advance()
        self._read_gauges({name: mean for name, mean in means.items() if mean.value is None}, ended)
        metrics.update({name: value for name, mean in means.items() if (value := mean.value) is not None})
        return {**metrics, **self._energy(seconds)}

    def _read_gauges(self, means: dict[str, Mean], ended: float | None = None) -> None:
        now = ended or time.monotonic()
        for name, gauge in self._gauges.items():
            mean = means.get(f"power_{name}")
            if mean and mean.counts(now) and (microwatts := read_number(gauge.path)) is not None:
                mean.add(now, microwatts / 1e6)
        if "cpu_freq" in means:
            means["cpu_freq"].add(now, self._frequency.read(self.cpus))

    def _energy(self, seconds: float) -> dict[str, float]:
        read = {name: c.microjoules for name, c in self._counters.items() if seconds >= c.shortest}
        joules = {f"_{name}": amount / 1e6 for name, amount in read.items() if amount is not None}
        # A package holds its cores and graphics, but not its memory; psys holds everything again.
        parts = [f"_{name}" for name in read if re.fullmatch(r"package_\d+(_die_\d+)?(_dram)?", name)]
        if parts and all(part in joules for part in parts):
            joules[""] = sum(joules[part] for part in parts)
        return {
            **{f"energy{domain}": amount for domain, amount in joules.items()},
            **{f"power{domain}": amount / seconds for domain, amount in joules.items()},
        }

    def _find_rapl(self, root: str) -> None:
        zones = sorted(glob.glob(f"{root}/class/powercap/intel-rapl:*"))
        for zone in zones:
            parents = [parent for parent in zones if zone.startswith(f"{parent}:")]
            name = _slug(" ".join(read_text(f"{part}/name") for part in [*parents, zone]))
            if read_number(f"{zone}/energy_uj") is not None:
                wraps_at = read_number(f"{zone}/max_energy_range_uj")
                self._counters[name] = EnergyCounter(f"{zone}/energy_uj", wraps_at)
        if not self._counters:
            reason = "RAPL's counters are readable only by root" if zones else "the host has no RAPL counters"
            self.missing.update(energy=reason, power=reason)

    def _find_hwmon(self, root: str) -> None:
        for chip in sorted(glob.glob(f"{root}/class/hwmon/hwmon*")):
            # Older drivers, such as that of ACPI's power meter, keep their files with the device.
            folder = chip if os.path.exists(f"{chip}/name") else f"{chip}/device"
            update = (read_number(f"{folder}/update_interval") or 0) / 1000
            files = map(os.path.basename, glob.glob(f"{folder}/[ep]*"))
            channels = {match[0] for file in files if (match := re.match(r"(energy|power)\d+(?=_)", file))}
            for channel in sorted(channels):
                stem = f"{folder}/{channel}"
                name = _slug(f"{read_text(f'{folder}/name')} {read_text(f'{stem}_label') or channel}")
                if name in self.domains:
                    name += f"_{os.path.basename(chip)}"
                if read_number(f"{stem}_input") is None:
                    if read_number(f"{stem}_average") is not None:
                        window = (read_number(f"{stem}_average_interval") or 0) / 1000
                        self._gauges[name] = Gauge(
                            f"{stem}_average", (window or _UNSTATED_AVERAGE_SECONDS) + update
                        )
                elif channel.startswith("energy"):
                    self._counters[name] = EnergyCounter(f"{stem}_input", None, update or _RAPL_STEP_SECONDS)
                else:
                    self._gauges[name] = Gauge(f"{stem}_input", update)


def processor_seconds() -> tuple[float, float] | None:
    """How long all cores have been busy with anything but us, and how long the hypervisor has held them."""
    fields = read_text("/proc/stat").partition("\n")[0].split()[1:9]
    if len(fields) < 8:
        return None
    user, nice, system, _, _, interrupts, soft, stolen = (int(f) / os.sysconf("SC_CLK_TCK") for f in fields)
    return user + nice + system + interrupts + soft - sum(os.times()[:4]), stolen
