"""What is wrong with a run's samples, and what to do about it."""

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Floats, Mask
from perfx.core.records import BusyCores, Finding, Precision, Run
from perfx.core.units import format_quantity
from perfx.stats.disturbance import BUSY_CORES, disturbance, own_times_of
from perfx.stats.intervals import unpaired_shift

_FEWEST = 5
_FEWEST_FOR_MODES = 12
_NOTICEABLE = 0.05
"""A smaller effect is not worth a warning, however certain it is."""
_OUTLYING = 10
"""In median absolute deviations. Times have long tails, so the textbook 5.2 would flag most runs."""
_GRID = 256


def with_findings(run: Run) -> Run:
    """The finished run, saying what is wrong with its samples and whether it was disturbed."""
    findings = tuple(diagnose(run))
    disturbed = any(finding.kind == "disturbed" for finding in findings)
    return replace(run, disturbed=disturbed, details=replace(run.details, findings=findings))


def findings_of(run: Run, unit: str = "s") -> list[Finding]:
    """The findings that are stored with the run. Those of an imported run are worked out now."""
    return list(run.details.findings) or diagnose(run, unit=unit)


def diagnose(run: Run, unit: str = "s") -> list[Finding]:
    findings = [
        _shape(run, unit),
        _disturbed(run) or _busy(run.details.busy_cores),
        _frequency(run.values("cpu_freq")),
        _imprecise(run.details.precision),
    ]
    return [finding for finding in findings if finding]


def peaks(values: Floats) -> list[tuple[float, float]]:
    """The density's well separated peaks, each with its share of the values, the highest first.

    The first is what Collective Knowledge calls the expected value.
    """
    logs = np.log(values)
    low, first, third, high = np.quantile(logs, [0.01, 0.25, 0.75, 0.99])
    # Silverman's rule of thumb, but never so fine that a clock's steps would pass for peaks.
    width = max(0.9 * min(logs.std(), (third - first) / 1.34) * len(logs) ** -0.2, _NOTICEABLE / 8)
    counts, edges = np.histogram(logs, _GRID, (low - 3 * width, high + 3 * width))
    centres = (edges[1:] + edges[:-1]) / 2
    density = np.exp(-(((centres[:, None] - centres) / width) ** 2) / 2) @ counts
    rising = np.r_[True, density[1:] > density[:-1]] & np.r_[density[:-1] >= density[1:], True]
    kept: list[int] = []
    for top in sorted(np.flatnonzero(rising).tolist(), key=lambda place: -density[place]):
        if all(density[min(top, other) : max(top, other)].min() < density[top] / 2 for other in kept):
            kept.append(top)
    nearest = np.abs(logs[:, None] - centres[kept]).argmin(axis=1)
    return [(float(np.exp(centres[top])), float(np.mean(nearest == n))) for n, top in enumerate(kept)]


def _shape(run: Run, unit: str) -> Finding | None:
    """The three shapes overlap, so only the first that fits is named.

    A warm-up and modes are put down to the program, so they must show without its waits for a core.
    """
    times = np.array(run.values("time"))
    if len(times) < _FEWEST or not times.min() > 0:
        return None
    own = own_times_of(run)
    return _warm_up(own, unit) or _modes(own, unit) or _outliers(times, unit)


def _warm_up(values: Floats, unit: str) -> Finding | None:
    """The very first sample stands out, or the first quarter is slower than both later parts."""
    rest, quarter = values[1:], len(values) // 4
    start = values[0] if values[0] > 1.2 * rest.max() and _outlying(values)[0] else None
    if start is None and quarter >= 3:
        early, *later = (
            part[None] for part in np.split(np.log(values), [quarter, (len(values) + quarter) // 2])
        )
        if all(unpaired_shift(part, early, 0.05).low[0] > _NOTICEABLE for part in later):
            start = np.median(values[:quarter])
    if start is None:
        return None
    first, settled = (format_quantity(float(v), unit) for v in (start, np.median(values[len(values) // 2 :])))
    return Finding(
        "warm-up",
        f"It starts at {first} and settles at {settled}, as when caches fill.",
        "Use --warmup to measure it warm, or a prepare step that empties them to measure it cold.",
    )


def _modes(values: Floats, unit: str) -> Finding | None:
    if len(values) < _FEWEST_FOR_MODES:
        return None
    modes = [(place, share) for place, share in peaks(values) if share >= 0.2]
    places = [place for place, _ in modes]
    if len(modes) < 2 or max(places) / min(places) < 1 + _NOTICEABLE:
        return None
    listed = " and ".join(f"{format_quantity(place, unit)} ({share:.0%})" for place, share in sorted(modes))
    return Finding(
        "modes",
        f"The samples gather at {listed}; the expected value is {format_quantity(places[0], unit)}.",
        "Something has two states, such as the core that it runs on or a cache: try pinning with --cpus.",
    )


def _outlying(values: Floats) -> Mask:
    distances = np.abs(np.log(values / np.median(values)))
    outlying: Mask = distances > max(_OUTLYING * float(np.median(distances)), 2 * _NOTICEABLE)
    return outlying


def _outliers(values: Floats, unit: str) -> Finding | None:
    outliers = values[_outlying(values)]
    if len(outliers) < max(1, len(values) / 50):
        return None
    farthest = format_quantity(float(outliers[np.abs(np.log(outliers / np.median(values))).argmax()]), unit)
    return Finding(
        "outliers",
        f"Outliers: {len(outliers):,} of {len(values):,} samples, as far as {farthest}.",
        "They sway the mean, but not the median. `perfx doctor` looks for their cause.",
    )


def _disturbed(run: Run) -> Finding | None:
    if not (symptom := disturbance(run)):
        return None
    return Finding(
        "disturbed", symptom, "Rerun it when the machine is quiet. `perfx doctor` names what is running."
    )


def _busy(cores: BusyCores | None) -> Finding | None:
    if not cores or (taken := cores.others + cores.stolen) < BUSY_CORES:
        return None
    who = "other virtual machines" if cores.stolen > taken / 2 else "other programs"
    return Finding(
        "busy",
        f"The machine was busy: {who} took {taken:.1f} cores.",
        "`perfx doctor` names what is running.",
    )


def _frequency(hertz: list[float]) -> Finding | None:
    low, high = np.quantile(hertz, [0.1, 0.9]).tolist() if hertz else (0, 0)
    if high <= low * (1 + _NOTICEABLE):
        return None
    return Finding(
        "frequency",
        f"The CPU's frequency moved between {format_quantity(low, 'Hz')} and {format_quantity(high, 'Hz')}.",
        "Choose the performance governor, turn boost off, and check the cooling.",
    )


def _imprecise(precision: Precision | None) -> Finding | None:
    if not precision or precision.reached is None:
        return None
    return Finding(
        "precision",
        "Sampling did not converge: "
        f"it hit its cap at ±{precision.reached:.1%}, not ±{precision.wanted:.1%}.",
        "Allow more with --max-time or --max-runs.",
    )
