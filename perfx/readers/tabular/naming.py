"""Gathering summaries under their metric, choosing the main time, and giving each field its final name."""

from collections import defaultdict

from perfx.core import vocabulary as known
from perfx.core.dimension import STANDARD_METRICS, free_name
from perfx.core.vocabulary import has, words
from perfx.readers.tabular.design import point_sizes
from perfx.readers.tabular.fields import Field
from perfx.readers.tabular.headings import QUANTITIES

_COMPANIONS = {"spread": "spread", "n": "n", "summary": "kind"}
_DERIVED = frozenset({"total", "sum", "mad", "mean", "avg", "average", "error", "err"})
"""Beside a median or a mean, a time with one of these words is another figure for the same samples."""
_NO_TIMES = known.COUNTERS | {"percent", "pct", "ratio"}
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
    families = _families([field for field in free if field not in settled])
    if families and point_sizes(fields).max() > 1:
        return  # The rows of a point are its samples, and summaries could not be pooled.
    for stem, family in families.items():
        owner = _owner(stem, family, free)
        if not owner or not owner.measured or {*family.values()} == {owner}:
            continue
        if owner in family.values():
            owner.name = "_".join(stem) or _summary_name(owner, free)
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


def _families(fields: list[Field]) -> dict[tuple[str, ...], dict[str, Field]]:
    """The fields whose name ends or begins with a statistic: by their other words, and then by that."""
    families: dict[tuple[str, ...], dict[str, Field]] = defaultdict(dict)
    for field in fields:
        parts = words(field.name)
        if parts[-2:] in (("std", "dev"), ("standard", "deviation")):
            parts = (*parts[:-2], "std")
        if parts and parts[-1] in known.STATISTICS:
            families[parts[:-1]].setdefault(known.STATISTICS[parts[-1]], field)
        elif parts and parts[0] in known.STATISTICS:
            families[parts[1:]].setdefault(known.STATISTICS[parts[0]], field)
    return families


def _owner(stem: tuple[str, ...], family: dict[str, Field], fields: list[Field]) -> Field | None:
    """Find the column that the statistics describe, or else the one of them that stands for all."""
    centre = family.get("median") or family.get("mean")
    others = [field for field in fields if field not in family.values()]
    if stem:
        return next((field for field in others if field.measured and words(field.name) == stem), centre)
    # A time beside a bare `median` may as well be the total of all repeats.
    return next((field for field in likely_times(others) if field.repeats or not centre), centre)


def _summary_name(centre: Field, fields: list[Field]) -> str:
    """Name a bare `mean` or `median` after its unit. With none, it is the time if nothing else could be."""
    name = QUANTITIES.get(centre.base_unit or "s", "value")
    is_taken = any(other.measured and other.name.lower() == name for other in fields)
    return centre.name if is_taken or (not centre.base_unit and likely_times(fields)) else name


def gather_deviations(fields: list[Field]) -> None:
    """`5.4 ± 0.1` is a summary, unless it is one of several figures for its point."""
    given = [field for field in fields if field.deviation and field.measured and not field.repeats]
    if not given or point_sizes(fields).max() > 1:
        return
    for field in given:
        field.statistics = field.statistics or {"median" if "median" in words(field.name) else "mean": field}


def likely_times(fields: list[Field]) -> list[Field]:
    """Find the measured columns that could be the main time. Only one that stands alone is taken for it."""
    measured = [field for field in fields if field.measured]
    if named := [f for f in measured if f.name.lower() == "time" and f.base_unit in ("s", "")]:
        return [min(named, key=lambda field: not field.base_unit)]
    times = [field for field in measured if _is_time(field) and field.name not in STANDARD_METRICS]
    main = [field for field in times if not has(field.name, known.SIDE_TIME)]
    if not main:
        return [field for field in times if "cpu" in words(field.name) and len(times) == 1]
    subjects = {frozenset(words(f.name)) - _DERIVED - known.TIME - set(known.STATISTICS) for f in main}
    for statistic in ("median", "mean"):
        typical = [f for f in main if statistic in map(known.STATISTICS.get, words(f.name)) or f.statistics]
        if typical and len(subjects) == 1 and all(f in typical or has(f.name, _DERIVED) for f in main):
            return typical
    return main + [f for f in measured if f.name.lower() in ("median", "mean") and not f.base_unit]


def _is_time(field: Field) -> bool:
    if field.base_unit:
        return field.base_unit == "s"
    return has(field.name, known.TIME) and not known.is_rate(field.name) and not has(field.name, _NO_TIMES)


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
