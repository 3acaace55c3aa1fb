"""The words by which people name their columns."""

import re
from functools import lru_cache


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


TIME = _set(
    "time times timing timings runtime runtimes walltime wallclock wall elapsed duration durations latency "
    "latencies exectime cputime realtime makespan zeit laufzeit dauer temps tiempo tempo"
)
SIDE_TIME = _set(
    "user sys system cpu build compile compilation link setup init gc idle wait "
    "min max std stdev stddev sd p90 p95 p99 p999"
)
"""Times that are seldom the one that an experiment is about."""
PHYSICAL = _set("power energy voltage temperature freq frequency")
HIGHER = _set(
    "throughput bandwidth speedup speed score flops gflops mflops tflops pflops gflop mips fps qps rps tps "
    "iops ops ipc efficiency accuracy perf performance"
)
LOWER = TIME | _set(
    "power energy rss maxrss memory mem loss error cost overhead slowdown cpi par10 p50 p90 p95 p99"
)
COUNTERS = _set(
    "cycles cycle cyclecount instructions inst misses miss faults switches migrations branches references "
    "loads stores stalls stalled event transactions allocs allocations papi"
)
STATISTICS = {
    **dict.fromkeys(("mean", "avg", "average"), "mean"),
    **dict.fromkeys(("std", "stdev", "stddev", "sd"), "stdev"),
    "median": "median",
    "min": "min",
    "minimum": "min",
    "max": "max",
    "maximum": "max",
}
MEASURED = (
    (HIGHER | LOWER | COUNTERS | _set("utilisation utilization usage used peak measured"))
    | (STATISTICS.keys() - _set("min minimum max maximum"))
) - _set("memory mem speed ops cost")
"""Columns with one of these words were measured. Those left out name settings as often."""
SETTINGS = _set("limit cap budget timeout step steps delay interval target threshold level mode method type")
"""As the last word, these make a setting of anything: `time_limit`, `power_cap`."""
CHOSEN = SETTINGS | _set(
    "threads thread nthreads procs nprocs processes processors ranks nodes cores cpus gpus workers jobs "
    "tasks clients concurrency size batch block tile unroll dim seed lr learning dropout version opt n"
)
OUTPUT = _set("binary code object output compressed exe executable text")
"""Sizes with one of these words are results."""
IDENTIFIERS = _set("uid uuid guid hash sha commit revision version ver release python date")
"""Their values are text, however much they look like numbers."""
REPEATS = _set("run rep repeat repetition replicate replica trial sample iteration iter round attempt try")
HOSTS = _set("host hostname machine")
EXIT_CODES = _set("exitcode exitstatus returncode retcode exit rc")
FAULTS = _set("failed error erroroccurred errormessage errormsg crashed oom timedout timeout")
"""A run did not succeed where such a column says true, or says what went wrong."""
FACTS = _set("cpu processor gpu device os arch architecture platform")


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """Split `avgLatency_p99` into avg, latency and p99."""
    return tuple(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", name).lower()))


def has(name: str, vocabulary: frozenset[str]) -> bool:
    return any(word in vocabulary or word.rstrip("0123456789") in vocabulary for word in words(name))


def is_setting(name: str) -> bool:
    parts = words(name)
    return bool(parts) and parts[-1] in SETTINGS and "per" not in parts


def is_rate(name: str) -> bool:
    return bool(
        re.search(r"(/ ?|per[ _]?)((cpu|core|wall)[-_ ]?)?(s|ms|sec|second|min|minute|hour)$", name, re.I)
    )


def names_output_size(name: str) -> bool:
    return has(name, OUTPUT) and "size" in words(name)


def names_measurement(name: str) -> bool:
    return (has(name, MEASURED) or names_output_size(name) or is_rate(name)) and not is_setting(name)


def names_samples(name: str) -> bool:
    return names_measurement(name) or has(
        name, _set("samples values runs measurements results ms us ns seconds")
    )
