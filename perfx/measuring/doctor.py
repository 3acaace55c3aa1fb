"""What a host can measure, and what makes this one noisy. Nothing here changes a setting."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import psutil
from msgspec import Struct

from perfx.core.errors import PerfxError
from perfx.core.records import Environment, Finding
from perfx.core.units import format_quantity
from perfx.runners.agent.readings import read_text
from perfx.runners.host import Host
from perfx.runners.machine import Machine

_COMPILERS = ["cc", "gcc", "clang", "c++", "gfortran", "mpicc", "nvcc", "rustc"]
_CPU = Path("/sys/devices/system/cpu")
_WATCH_SECONDS = 0.4
_BUSY_PERCENT = 10


class LiveState(NamedTuple):
    load: float
    """The share of all cores that was busy since the last call."""
    frequency: float | None

    def __str__(self) -> str:
        return f"load {self.load:.0%}" + (
            f" · {format_quantity(self.frequency, 'Hz')}" if self.frequency else ""
        )


class Survey(Struct):
    host: str
    facts: Environment
    python: str
    compilers: dict[str, str]
    load: float
    """The load average of the last minute."""
    folder: str
    domains: list[str]
    """The domains whose energy and power can be read."""
    counters: list[str]
    unknown: dict[str, str]
    """Why a metric cannot be measured there."""

    def lines(self) -> list[tuple[str, str]]:
        """Topics, and what there is to say of each."""

        def sensor(metric: str) -> str:
            return f"no: {self.unknown[metric]}" if metric in self.unknown else "yes"

        cycles = f"; no hardware counters: {self.unknown['cycles']}" if "cycles" in self.unknown else ""
        return [
            ("machine", f"{self.facts['cpu']} · {self.facts['cores']} cores · {self.facts['os']}"),
            ("load", f"{self.load:.2f}"),
            ("python3", self.python),
            *(self.compilers.items() or [("compilers", "none found")]),
            ("work folder", self.folder),
            ("time, memory", "yes"),
            ("cpu_freq", sensor("cpu_freq")),
            ("energy, power", ", ".join(self.domains) or sensor("energy")),
            ("gpu_freq", sensor("gpu_freq")),
            ("gpu_power", sensor("gpu_power")),
            ("counters", (", ".join(self.counters) or "none") + cycles),
        ]


def live_state() -> LiveState:
    # Without cpufreq, psutil falls back on a nominal figure, which says nothing of the present.
    cores = psutil.cpu_freq(percpu=True) if (_CPU / "cpu0/cpufreq").exists() else []
    return LiveState(
        psutil.cpu_percent() / 100, max((core.current for core in cores), default=0) * 1e6 or None
    )


def survey(host: Host) -> Survey:
    """Ask a host what it can measure. Raises `HostError` if it does not answer."""
    with closing(Machine(host)) as machine:
        machine.connect()
        found = machine.ask("survey")
        if host.slurm is not None:
            machine.ask("slurm", job="", action="limits")
        versions = machine.ask("versions", compilers=_COMPILERS, path=None)["versions"]
    del found["event"]
    compilers = {name: version for name, version in versions.items() if version}
    return Survey(machine.name, machine.hello["facts"], compilers=compilers, **found)


def surveys(hosts: Sequence[Host]) -> list[Survey | str]:
    """Survey the hosts in parallel. For one that does not answer, the result is the reason."""

    def attempt(host: Host) -> Survey | str:
        try:
            return survey(host)
        except PerfxError as error:
            return str(error)

    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(attempt, hosts))


def noise_sources(cpu: Path = _CPU) -> list[Finding]:
    swapped = _swapped()
    busy = _busy_processes()
    findings = []
    if busy:
        findings.append(Finding("busy", f"Busy processes: {busy}.", "Stop them, or wait for them."))
    if _swapped() > swapped:
        findings.append(Finding("swap", "The machine is swapping.", "Free some memory."))
    battery = psutil.sensors_battery() if hasattr(psutil, "sensors_battery") else None
    if battery and battery.power_plugged is False:
        findings.append(Finding("battery", "It runs on its battery, and so saves power.", "Plug it in."))
    governors = {read_text(str(path)) for path in cpu.glob("cpu[0-9]*/cpufreq/scaling_governor")}
    if others := ", ".join(sorted(governors - {"performance", ""})):
        remedy = "`sudo cpupower frequency-set -g performance` holds it."
        findings.append(Finding("governor", f"The {others} governor varies the frequency.", remedy))
    if read_text(f"{cpu}/intel_pstate/no_turbo") == "0" or read_text(f"{cpu}/cpufreq/boost") == "1":
        remedy = "Turn it off for figures that must repeat from day to day."
        findings.append(Finding("boost", "Boost is on, so speed follows temperature.", remedy))
    if " hypervisor" in read_text("/proc/cpuinfo"):
        remedy = "Trust interleaved comparisons more than absolute times."
        findings.append(
            Finding("virtual", "This is a virtual machine, whose neighbours cannot be seen.", remedy)
        )
    return findings


def _swapped() -> int:
    swap = psutil.swap_memory()
    return swap.sin + swap.sout if swap.used else 0


def _busy_processes() -> str:
    """Name the busiest processes. They are listed twice, as psutil reports the use in between."""
    list(psutil.process_iter(["cpu_percent"]))
    time.sleep(_WATCH_SECONDS)
    listed = [process.info for process in psutil.process_iter(["cpu_percent", "name", "pid"], ad_value=0)]
    busy = [
        info
        for info in listed
        if info["cpu_percent"] >= _BUSY_PERCENT and info["pid"] not in (0, os.getpid())
    ]
    busy.sort(key=lambda info: -info["cpu_percent"])
    return ", ".join(f"{info['name']} (pid {info['pid']}, {info['cpu_percent']:.0f}%)" for info in busy[:5])
