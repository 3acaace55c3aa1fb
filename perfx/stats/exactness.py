"""Which metrics are exact, so that comparing them needs no statistics, and which are only rounded."""

import re

import numpy as np

from perfx.core.columns import Floats
from perfx.core.dimension import Dimension

_TIMED_UNIT = re.compile(r"s|J|W|Hz|.*/(s|sec|min)|s/.*|.*flops?(/s)?|fps", re.IGNORECASE)
_TIMED_WORDS = frozenset(
    {"time", "runtime", "walltime", "elapsed", "duration", "latency", "wall", "real", "cycles", "ticks"}
    | {"ns", "us", "ms", "s", "sec", "secs", "second", "seconds", "minutes", "hours", "energy", "power"}
    | {"throughput", "bandwidth", "speed", "speedup", "fps", "qps", "rps", "tps", "iops", "mips"}
    | {"flops", "mflops", "gflops", "tflops"}
)
_COUNTED_WORDS = frozenset({"size", "bytes", "alloc", "allocs", "allocations", "count", "lines"})
_VARYING_WORDS = frozenset({"rss", "peak", "max", "mem", "memory", "heap", "used"})


def _words(metric: Dimension) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", metric.name)}


def is_timed(metric: Dimension) -> bool:
    """Whether it comes from a clock. If its samples are equal, that is because they were rounded."""
    if metric.unit:
        return bool(_TIMED_UNIT.fullmatch(metric.unit))
    return bool(_words(metric) & _TIMED_WORDS)


def is_counted(metric: Dimension) -> bool:
    """Whether it is a size or a count, of which one sample says all. A process's memory is neither."""
    words = _words(metric)
    if is_timed(metric) or words & _VARYING_WORDS:
        return False
    return metric.unit in ("B", "B/op") or bool(words & _COUNTED_WORDS)


def rounding_steps(first: Floats, second: Floats) -> Floats:
    """For each two values, the largest power of ten up to 1 of which both are multiples."""
    steps = np.zeros(len(first))
    both = np.abs([first, second])
    for step in 10.0 ** np.arange(-15, 1):
        whole = np.abs(np.round(both / step) * step - both) <= 1e-12 * both
        steps[whole.all(axis=0)] = step
    return steps
