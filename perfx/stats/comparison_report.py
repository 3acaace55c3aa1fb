"""Several comparisons, with what a reader needs beside them."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from perfx.core.dimension import Dimension
from perfx.stats.comparison import Comparison


@dataclass(frozen=True)
class Report:
    baseline: str
    """What the first side is called, as `candidate` is the second."""
    candidate: str
    metric: Dimension
    tolerance: float
    comparisons: list[Comparison]
    labels: list[str]
    """Per comparison, what tells it from the others."""
    overall: Comparison | None = None
    """The geometric mean, where there are whole experiments."""
    agreement: float | None = None
    """The share of pairs of points that both sides rank alike."""
    missing: list[str] = field(default_factory=list)
    """The points that only one side has."""
    failed: list[str] = field(default_factory=list)
    """The points that succeeded as baseline, but not as candidate."""
    differing: list[str] = field(default_factory=list)
    """The parameters that were left out of the matching, since the sides have other values."""
    points: list[tuple[str, str]] = field(default_factory=list)
    """The experiment and UID of everything compared."""

    @property
    def caveats(self) -> list[str]:
        own = [f"The matched points differ in {', '.join(self.differing)}."] if self.differing else []
        return own + list(dict.fromkeys(text for each in self.comparisons for text in each.caveats))

    def slower_than(self, limit: float) -> list[str]:
        """The labels of those that are certainly worse, and by more than the limit as far as is known."""
        turn = -1 if self.metric.better == "higher" else 1
        pairs = zip(self.labels, self.comparisons, strict=True)
        return [
            label for label, c in pairs if c.verdict == "slower" and c.ratio and c.ratio**turn > 1 + limit
        ]

    def gate_failures(self, limit: float | None) -> list[str]:
        """A sentence for each reason why `--fail-if-slower` fails. A candidate that broke is no pass."""
        if limit is None:
            return []
        slower = [f"{label} is more than {limit * 100:g}% slower." for label in self.slower_than(limit)]
        return slower + [f"{label} did not succeed." for label in self.failed]

    def as_json(self) -> dict[str, Any]:
        rows = msgspec.to_builtins(self.comparisons)
        overall = self.overall and {
            key: getattr(self.overall, key) for key in ("ratio", "low", "high", "verdict")
        }
        return {
            "baseline": self.baseline,
            "candidate": self.candidate,
            "metric": self.metric.name,
            "tolerance": self.tolerance,
            "comparisons": [row | {"label": label} for row, label in zip(rows, self.labels, strict=True)],
            "geometric_mean": overall,
            "rank_agreement": self.agreement,
            "missing": self.missing,
            "failed": self.failed,
            "caveats": self.caveats,
        }
