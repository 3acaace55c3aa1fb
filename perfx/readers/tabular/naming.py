"""Gathering summaries under their metric, choosing the main time, and giving each field its final name."""

from collections import defaultdict
from collections.abc import Iterator

from perfx.core.dimension import STANDARD_METRICS, free_name
from perfx.core.errors import did_you_mean
from perfx.readers.source import Options, Source
from perfx.readers.tabular import vocabulary as known
from perfx.readers.tabular.design import point_sizes
from perfx.readers.tabular.fields import Field
from perfx.readers.tabular.headings import QUANTITIES
from perfx.readers.tabular.vocabulary import has, words

_COMPANIONS = {"spread": "spread", "n": "n", "summary": "kind"}
_COUNTS = ("runs", "samples", "repetitions", "repeats", "reps", "rounds", "trials")


def gather_companions(fields: list[Field]) -> None:
    """`time_spread`, `time_n` and `time_summary`, as perfx writes them, qualify `time`."""
    by_name = {made.name: made for made in fields}
    for made in fields:
        if made.measured and f"{made.name}_spread" in by_name and f"{made.name}_n" in by_name:
            made.statistics["median"] = made
            for suffix, part in _COMPANIONS.items():
                if companion := by_name.get(f"{made.name}_{suffix}"):
                    companion.use, made.statistics[part] = "part", companion


def gather_statistics(fields: list[Field], settled: set[Field]) -> None:
    """`time_mean`, `time_std` and `time_max` are one summarised metric, and so are `mean` and `stddev`."""
    free = [m for m in fields if m.cells.is_numeric and m.use != "part" and not m.statistics]
    families: dict[tuple[str, ...], dict[str, Field]] = defaultdict(dict)
    for made in free:
        parts = words(made.name)
        if parts[-2:] in (("std", "dev"), ("standard", "deviation")):
            parts = (*parts[:-2], "std")
        ends = [end for end in (-1, 0) if parts and parts[end] in known.STATISTICS]
        if ends and made not in settled:
            families[parts[:-1] if ends[0] else parts[1:]].setdefault(known.STATISTICS[parts[ends[0]]], made)
    if families and point_sizes(fields).max() > 1:
        return  # The rows of a point are its samples, and summaries could not be pooled.
    for stem, family in families.items():
        plain = [m for m in free if m.measured and (words(m.name) == stem if stem else m is main_time(free))]
        owner = next(
            (m for m in plain if m not in family.values()), family.get("median") or family.get("mean")
        )
        if not owner or not owner.measured or {*family.values()} == {owner}:
            continue
        if owner in family.values():
            owner.name = "_".join(stem) or QUANTITIES.get(owner.base_unit or "s", "value")
        elif not owner.repeats and not family.keys() & {"mean", "median"}:
            family["mean"] = owner
        elif not owner.repeats:
            continue
        counts = [m for m in free if words(m.name) in ((*stem, "n"), (*stem, "count")) and stem]
        counts += [
            m for m in free if "".join(words(m.name)).removeprefix("n") in _COUNTS and m not in settled
        ]
        counts += [m for m in free if m.measured and words(m.name) == ("count",) and not stem]
        for made in family.values():
            made.unit = made.unit or owner.unit or next((m.unit for m in family.values() if m.unit), "")
        owner.statistics = family | ({"n": counts[0]} if counts else {})
        for made in owner.statistics.values():
            made.use = owner.use if made is owner else "part"


def gather_deviations(fields: list[Field]) -> None:
    """`5.4 ± 0.1` is a summary, unless it is one of several figures for its point."""
    given = [made for made in fields if made.deviation and made.measured and not made.repeats]
    for made in given if given and point_sizes(fields).max() == 1 else ():
        made.statistics = made.statistics or {"median" if "median" in words(made.name) else "mean": made}


def main_time(fields: list[Field]) -> Field | None:
    """The measured column that is most plainly the time that the whole took."""

    def is_time(made: Field) -> bool:
        if made.name in STANDARD_METRICS or has(made.name, known.SIDE_TIME):
            return made.name == "time" and made.base_unit in ("s", "")
        unnamed = not made.base_unit and not known.is_rate(made.name) and not has(made.name, known.COUNTERS)
        return made.base_unit == "s" or (unnamed and has(made.name, known.TIME))

    def rank(made: Field) -> tuple[bool, ...]:
        whole = has(made.name, frozenset({"wall", "elapsed", "real", "total", "runtime"}))
        return (
            not made.base_unit,
            made.name.lower() != "time",
            not made.repeats,
            not whole,
            not has(made.name, known.TIME),
        )

    return min((made for made in fields if made.measured and is_time(made)), key=rank, default=None)


def give_names(fields: list[Field], time: Field | None) -> None:
    kept = [made for made in fields if made.measured or made.use in ("parameter", "environment")]
    host = next(
        (m for m in kept if m.use == "environment" and "".join(words(m.name)) in known.HOSTS),
        None,
    )
    taken = {"time"} if time else set()
    for made in kept:
        if made is time or made is host:
            name = "time" if made is time else "host"
            made.label = made.name if made.name.lower() != name and made is time else ""
        elif made.name == "stand_in" and made.use == "environment":
            name = made.name
        else:
            name = free_name(made.name, taken)
        made.name = name
        taken.add(name)


def addressed(source: Source, fields: list[Field], printed: list[str], options: Options) -> dict[str, Field]:
    """The field that each correction means. `printed` are the names that an uncorrected import gives."""

    def spellings() -> Iterator[tuple[str, Field]]:
        yield from zip(printed, fields, strict=True)
        for made in fields:
            yield from ((name, made) for member in made.members for name in (member.heading, member.name))

    exact = dict(reversed(list(spellings())))
    any_case = {name.lower(): made for name, made in exact.items()}
    found = {}
    for name in filter(None, [*options.roles, *options.units, *options.better, options.time]):
        if not (made := exact.get(name) or any_case.get(name.lower())):
            raise source.error(f"no column is called {name}. {did_you_mean(name, printed)}")
        found[name] = made
    return found
