"""The names of performance counters, as `perf list` spells them. The numbers are linux/perf_event.h's."""

from __future__ import annotations

import re

HARDWARE, SOFTWARE, CACHE, RAW = 0, 1, 3, 4
_CACHES = ("l1-dcache", "l1-icache", "llc", "dtlb", "itlb")
_ACCESSES = {"loads": 0, "stores": 1 << 8, "load-misses": 1 << 16, "store-misses": 1 << 8 | 1 << 16}

EVENTS = {
    "cycles": (HARDWARE, 0),
    "instructions": (HARDWARE, 1),
    "cache-references": (HARDWARE, 2),
    "cache-misses": (HARDWARE, 3),
    "branches": (HARDWARE, 4),
    "branch-misses": (HARDWARE, 5),
    "stalled-cycles-frontend": (HARDWARE, 7),
    "stalled-cycles-backend": (HARDWARE, 8),
    "ref-cycles": (HARDWARE, 9),
    "cpu-clock": (SOFTWARE, 0),
    "task-clock": (SOFTWARE, 1),
    "page-faults": (SOFTWARE, 2),
    "context-switches": (SOFTWARE, 3),
    "cpu-migrations": (SOFTWARE, 4),
    **{
        f"{cache}-{access}": (CACHE, number | bits)
        for number, cache in enumerate(_CACHES)
        for access, bits in _ACCESSES.items()
    },
}


def metric_name(event: str) -> str:
    return event.lower().replace("-", "_")


def event_code(event: str) -> tuple[int, int] | None:
    """Its type and config. `r01c2` is a processor's own event 0x01c2."""
    if re.fullmatch("r[0-9a-fA-F]{1,16}", event):
        return RAW, int(event[1:], 16)
    return EVENTS.get(event.lower().replace("_", "-"))
