"""Gathering summaries under their metric, choosing the main time, and giving each field its final name."""

from collections import defaultdict

from perfx.core import vocabulary as known
from perfx.core.dimension import STANDARD_METRICS, free_name
from perfx.core.vocabulary import has, words
from perfx.readers.tabular.design import point_sizes
from perfx.readers.tabular.fields import Field
from perfx.readers.tabular.headings import QUANTITIES

_COMPANIONS = {"spread": "spread", "n": "n", "summary": "kind"}
_COUNTS = ("runs", "samples", "repetitions", "repeats", "reps", "rounds", "trials")


def gather_companions(fields: list[Field]) -> None:
    """`time_spread`, `time_n` and `time_summary`, as perfx writes them, qualify `time`."""
    by_name = {field.name: field for field in fields}
    for field in fields:
        if field.measured and f"{field.name}_spread" in by_name and f"{field.name}_n" in by_name:
            field.statistics["median"] = field
            for suffix, part in _COMPANIONS.items():
                if companion := by_name.get(f"{field.name}_{suffix}"):
                    companion.use, field.statistics[part] = "part", companion


def gather_statistics(fields: list[Field], settled: set[Field]) -> None:
    """`time_mean`, `time_std` and `time_max` are one summarised metric, and so are `mean` and `stddev`."""
    free = [
        other for other in fields if other.cells.is_numeric and other.use != "part" and not other.statistics
    ]
    families: dict[tuple[str, ...], dict[str, Field]] = defaultdict(dict)
    for field in free:
        parts = words(field.name)
        if parts[-2:] in (("std", "dev"), ("standard", "deviation")):
            parts = (*parts[:-2], "std")
        ends = [end for end in (-1, 0) if parts and parts[end] in known.STATISTICS]
        if ends and field not in settled:
            families[parts[:-1] if ends[0] else parts[1:]].setdefault(known.STATISTICS[parts[ends[0]]], field)
    if families and point_sizes(fields).max() > 1:
        return  # The rows of a point are its samples, and summaries could not be pooled.
    for stem, family in families.items():
        plain = [
            other
            for other in free
            if other.measured and (words(other.name) == stem if stem else other is main_time(free))
        ]
        owner = next(
            (other for other in plain if other not in family.values()),
            family.get("median") or family.get("mean"),
        )
        if not owner or not owner.measured or {*family.values()} == {owner}:
            continue
        if owner in family.values():
            owner.name = "_".join(stem) or QUANTITIES.get(owner.base_unit or "s", "value")
        elif not owner.repeats and not family.keys() & {"mean", "median"}:
            family["mean"] = owner
        elif not owner.repeats:
            continue
        counts = [other for other in free if words(other.name) in ((*stem, "n"), (*stem, "count")) and stem]
        counts += [
            other
            for other in free
            if "".join(words(other.name)).removeprefix("n") in _COUNTS and other not in settled
        ]
        counts += [other for other in free if other.measured and words(other.name) == ("count",) and not stem]
        for field in family.values():
            field.unit = (
                field.unit or owner.unit or next((other.unit for other in family.values() if other.unit), "")
            )
        owner.statistics = family | ({"n": counts[0]} if counts else {})
        for field in owner.statistics.values():
            field.use = owner.use if field is owner else "part"


def gather_deviations(fields: list[Field]) -> None:
    """`5.4 ± 0.1` is a summary, unless it is one of several figures for its point."""
    given = [field for field in fields if field.deviation and field.measured and not field.repeats]
    if not given or point_sizes(fields).max() > 1:
        return
    for field in given:
        field.statistics = field.statistics or {"median" if "median" in words(field.name) else "mean": field}


def main_time(fields: list[Field]) -> Field | None:
    """Choose the measured column that most plainly holds the total time."""

    def is_time(field: Field) -> bool:
        if field.name in STANDARD_METRICS or has(field.name, known.SIDE_TIME):
            return field.name == "time" and field.base_unit in ("s", "")
        unnamed = (
            not field.base_unit and not known.is_rate(field.name) and not has(field.name, known.COUNTERS)
        )
        return field.base_unit == "s" or (unnamed and has(field.name, known.TIME))

    def rank(field: Field) -> tuple[bool, ...]:
        whole = has(field.name, frozenset({"wall", "elapsed", "real", "total", "runtime"}))
        return (
            not field.base_unit,
            field.name.lower() != "time",
            not field.repeats,
            not whole,
            not has(field.name, known.TIME),
        )

    return min((field for field in fields if field.measured and is_time(field)), key=rank, default=None)


def give_names(fields: list[Field], time: Field | None) -> None:
    kept = [field for field in fields if field.measured or field.use in ("parameter", "environment")]
    host = next(
        (other for other in kept if other.use == "environment" and "".join(words(other.name)) in known.HOSTS),
        None,
    )
    taken = {"time"} if time else set()
    for field in kept:
        if field is time or field is host:
            name = "time" if field is time else "host"
            field.label = field.name if field.name.lower() != name and field is time else ""
        elif field.name == "stand_in" and field.use == "environment":
            name = field.name
        else:
            name = free_name(field.name, taken)
        field.name = name
        taken.add(name)
