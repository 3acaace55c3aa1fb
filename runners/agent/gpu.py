"""NVIDIA GPUs' frequency and power, from one long-lived nvidia-smi."""

from __future__ import annotations

import subprocess
import threading
import time
from contextlib import suppress
from typing import Iterable

from .readings import Mean, needs_seconds

_LOOP_SECONDS = 0.05
_POWER_FIELDS = {"power.draw.instant": 0.2, "power.draw": 1.1}
"""The fields by preference, and how many seconds back a reading may reach. Old drivers lack the first.

From Ampere on, `power.draw` is an average over a second. Even the instant one is renewed only every 0.1 s,
and covers up to 0.1 s (Yang, Adámek and Armour, "Part-time power measurements", 2023).
"""


class Gpu:
    def __init__(self) -> None:
        self.missing: dict[str, str] = {}
        self.too_short: dict[str, str] = {}
        self._memory = {"gpu_freq": 0.0}
        self._reporting: dict[str, set[str]] = {"gpu_freq": set(), "gpu_power": set()}
        """The indexes of the GPUs that report each metric."""
        self._means: dict[tuple[str, str], Mean] = {}
        try:
            self._watch()
        except OSError:
            self.missing = dict.fromkeys(self._reporting, "the host has no nvidia-smi")
            return
        for name, indexes in self._reporting.items():
            if indexes:
                self.too_short[name] = needs_seconds(self._memory[name] + _LOOP_SECONDS)
            else:
                self.missing[name] = "nvidia-smi does not report it"

    def begin(self, began: float) -> None:
        self._means = {
            (name, index): Mean(began, self._memory[name])
            for name, indexes in self._reporting.items()
            for index in list(indexes)
        }

    def end(self) -> dict[str, float]:
        """The fastest GPU's mean frequency, and the sum of all GPUs' mean power."""
        means, self._means = self._means, {}
        metrics = {}
        for metric in self._reporting:
            by_gpu = [mean.value for (name, _), mean in means.items() if name == metric]
            values = [value for value in by_gpu if value is not None]
            if values and len(values) == len(by_gpu):
                metrics[metric] = max(values) if metric == "gpu_freq" else sum(values)
        return metrics

    def _watch(self) -> None:
        watcher = None
        for field, memory in _POWER_FIELDS.items():
            if watcher:
                watcher.kill()
                watcher.wait()
            query = [f"--query-gpu=index,clocks.sm,{field}", "--format=csv,noheader,nounits"]
            watcher = subprocess.Popen(
                ["nvidia-smi", *query, f"--loop-ms={_LOOP_SECONDS * 1000:g}"],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            self._memory["gpu_power"] = memory
            heard_all = threading.Event()
            threading.Thread(target=self._listen, args=[watcher.stdout, heard_all], daemon=True).start()
            heard_all.wait(5)
            if self._reporting["gpu_power"]:
                return

    def _listen(self, lines: Iterable[str], heard_all: threading.Event) -> None:
        heard = set()
        for line in lines:
            index, *fields = line.split(",")
            for (name, scale), field in zip((("gpu_freq", 1e6), ("gpu_power", 1)), fields):
                with suppress(ValueError):  # [N/A]
                    reading = float(field) * scale
                    self._reporting[name].add(index)
                    if mean := self._means.get((name, index)):
                        mean.add(time.monotonic(), reading)
            if index in heard:
                heard_all.set()
            heard.add(index)
        heard_all.set()
