"""Several comparisons, with what a reader needs beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from perfx.core.columns import Value, numbers_of, values_of
from perfx.core.dimension import Dimension, Direction
from perfx.stats.comparison import Comparison, Comparisons, caveats_of, field_of


class Mean(NamedTuple):
    """The geometric mean of some comparisons, with the worst of them."""

    comparison: Comparison
    size: int
    worst: Comparison
    worst_label: str

    @classmethod
    def of(
        cls,
        mean: Comparison,
        baseline: str,
        candidate: str,
        comparisons: Sequence[Comparison],
        labels: Sequence[str],
        better: Direction,
        parameters: dict[str, Value] | None = None,
    ) -> "Mean":
        ratios = numbers_of(field_of(comparisons, "ratio"))
        rated = np.flatnonzero(np.isfinite(ratios))
        known, backwards = ratios[rated], rated[::-1]
        worst = int(rated[known.argmin()] if better == "higher" else backwards[known[::-1].argmax()])
        named = replace(mean, baseline=baseline, candidate=candidate, parameters=parameters or {})
        return cls(named, len(rated), comparisons[worst], labels[worst])

    def as_json(self) -> dict[str, Any]:
        def essentials(comparison: Comparison) -> dict[str, Any]:
            keys = ("baseline", "candidate", "ratio", "low", "high", "verdict", "parameters")
            return {key: getattr(comparison, key) for key in keys}

        worst = essentials(self.worst) | {"label": self.worst_label}
        return essentials(self.comparison) | {"count": self.size, "worst": worst}


class OtherChange(NamedTuple):
    """A clear change in a metric other than the report's own."""

    metric: Dimension
    label: str
    comparison: Comparison

    def as_json(self) -> dict[str, Any]:
        about = {"metric": self.metric.name, "better": self.metric.better, "label": self.label}
        return about | dict(msgspec.to_builtins(self.comparison))


@dataclass(frozen=True)
class Report:
    baseline: str
    """What the first side is called, as `candidate` is the second."""
    candidate: str
    metric: Dimension
    tolerance: float
    comparisons: Sequence[Comparison]
    labels: Sequence[str]
    """Per comparison, what tells it from the others."""
    means: list[Mean] = field(default_factory=list)
    """One for whole experiments, or one for each further value of the parameter `by`."""
    agreement: float | None = None
    """The share of pairs of points that both sides rank alike."""
    missing: list[str] = field(default_factory=list)
    """The points that only one side has."""
    failed: list[str] = field(default_factory=list)
    """The points that succeeded as baseline, but not as candidate."""
    differing: list[str] = field(default_factory=list)
    """The parameters that were left out of the matching, since the sides have other values."""
    experiments: tuple[str, ...] = ()
    """The baseline's and the candidate's, if they are stored."""
    by: str = ""
    """The parameter whose values are compared, if any."""
    remarks: list[str] = field(default_factory=list)
    """What was chosen or left out."""
    unchecked: list[str] = field(default_factory=list)
    """Those of the missing points that the baseline has, so that a gate cannot pass."""
    others: list[OtherChange] = field(default_factory=list)

    @property
    def can_interleave(self) -> bool:
        """Whether the sides differ in something that one batch can hold: experiment, point or version."""
        return len(set(self.experiments)) > 1 or any(
            values_of(field_of(self.comparisons, f"baseline{part}"))
            != values_of(field_of(self.comparisons, f"candidate{part}"))
            for part in ("", "_version")
        )

    @property
    def caveats(self) -> list[str]:
        own = [f"The matched points differ in {', '.join(self.differing)}."] if self.differing else []
        return own + caveats_of(self.comparisons)

    def records(self) -> list[dict[str, Any]]:
        """Return the JSON of each comparison."""
        own = self.comparisons
        rows: list[dict[str, Any]] = (
            own.records() if isinstance(own, Comparisons) else msgspec.to_builtins(own)
        )
        for row, label in zip(rows, self.labels, strict=True):
            row["label"] = label
        return rows

    def as_json(self) -> dict[str, Any]:
        return self.json_around(self.records())

    def json_around(self, comparisons: object) -> dict[str, Any]:
        """Return the report's JSON, with this in the place of its comparisons."""
        means = [mean.as_json() for mean in self.means]
        return {
            "baseline": self.baseline,
            "candidate": self.candidate,
            "metric": self.metric.name,
            "better": self.metric.better,
            "tolerance": self.tolerance,
            "comparisons": comparisons,
            "geometric_mean": means[0] if len(means) == 1 else None,
            "geometric_means": means,
            "other_changes": [change.as_json() for change in self.others],
            "rank_agreement": self.agreement,
            "missing": self.missing,
            "failed": self.failed,
            "caveats": self.caveats,
            "notes": self.remarks,
        }
