"""Units as benchmarking tools spell them: `ns/iter`, `Mbytes/sec`, `Gflops/seconds`, `Kelem/s`."""

import re
from functools import lru_cache

from perfx.core.dimension import Direction
from perfx.core.units import Unit, find_unit

_PREFIXES = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "p": 1e15}
_SPELLINGS = (
    (r"(?i)(?: ?/ ?| per )(?:s|secs?|seconds?)$", "/s"),
    (r"(?i)^(?:([kmgt])(?:ilo|ega|iga|era)?(i?))?bytes?\b", r"\1\2B"),
    (r"(?i)^percent$", "%"),
    (r"^(\w{1,2})/(?:iter|op)$", r"\1"),
)


@lru_cache(1024)
def tool_unit(text: str) -> Unit:
    """Find the unit, or keep it as it is spelled."""
    text = text.strip()
    for spelling, usual in _SPELLINGS:
        text = re.sub(spelling, usual, text)
    if flops := re.fullmatch(r"([kmgtp]?)flop(?:s|s?/s)", text.lower()):
        return Unit("flop/s", _PREFIXES[flops[1]])
    if elements := re.fullmatch(r"([KMG]?)elem/s", text):
        return Unit("elem/s", _PREFIXES[elements[1].lower()])
    if re.fullmatch(r"[KMGT]i?b(/s)?", text):  # These are bits, which `find_unit` would take for bytes.
        return Unit(text)
    return find_unit(text) or Unit(text)


def _is_rate(unit: str) -> bool:
    base = tool_unit(unit).base
    return base.endswith("/s") or base.lower() in ("qps", "rps", "tps", "fps", "iops")


def metric_name(unit: str, better: Direction | None) -> str:
    """Name a metric of which only the unit and the direction are known."""
    base = tool_unit(unit).base
    if base == "s" and better != "higher":
        return "time"
    if base == "flop/s":
        return "flops"
    return "throughput" if _is_rate(unit) and better != "lower" else "value"
