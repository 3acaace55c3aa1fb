"""A recipe's `[suite]`: benchmarks, their reference times, and base and peak flags."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct

from perfx.core.columns import Value, as_text

BASEPEAK = "basepeak"
"""In place of peak flags: the base runs count for peak too."""


class Suite(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    reference: dict[str, Annotated[float, Meta(gt=0, le=1e9)]] | str
    """Seconds by benchmark, or the experiment whose base times they are."""
    benchmarks: tuple[str, ...] = ()
    """If this is empty, the benchmarks are those that have a reference time."""
    base: str = ""
    peak: dict[str, str] | str | None = None
    """Flags for all, or by benchmark. A benchmark that is left out is basepeak."""

    def __post_init__(self) -> None:
        if not self.names:
            raise ValueError("list the benchmarks, or give each a reference time")
        if isinstance(self.reference, dict) and (lacking := set(self.names) - self.reference.keys()):
            raise ValueError(f"{min(lacking)} has no reference time")
        if isinstance(self.peak, dict) and (strangers := self.peak.keys() - set(self.names)):
            raise ValueError(f"{min(strangers)} has peak flags, but is not one of the benchmarks")

    @property
    def names(self) -> list[str]:
        listed = self.benchmarks or (() if isinstance(self.reference, str) else self.reference)
        return list(dict.fromkeys(listed))

    def flags(self, benchmark: str, tuning: str) -> str | None:
        """The flags of a benchmark's base or peak run, or None if it has no such run."""
        if tuning == "base":
            return self.base
        flags = self.peak.get(benchmark) if isinstance(self.peak, dict) else self.peak
        return None if flags == BASEPEAK else flags

    @property
    def parameters(self) -> dict[str, list[str]]:
        """Parameters whose combinations include the suite's points. `has` says which those are."""
        peaks = [flags for name in self.names if (flags := self.flags(name, "peak")) is not None]
        return {
            "benchmark": self.names,
            "tuning": ["base", "peak"] if peaks else ["base"],
            "flags": list(dict.fromkeys([self.base, *peaks])),
        }

    def has(self, point: Mapping[str, Value]) -> bool:
        return point["flags"] == self.flags(as_text(point["benchmark"]), as_text(point["tuning"]))
