"""`perf stat -x SEPARATOR`. Each run that was appended to the file, or each interval of `-I`, is a sample."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from perfx.core.dimension import STANDARD_METRICS, Dimension, free_name
from perfx.core.records import Details, Run, Summary
from perfx.core.units import Unit, find_unit
from perfx.readers.results import Result, assemble, by_metric
from perfx.readers.source import Imported, Options, Source
from perfx.readers.values import as_number

# The fields that perf-stat(1) lists under CSV FORMAT, with § for the separator. Nothing is quoted: an event's
# terms hold commas between slashes, and some locales put one into each decimal number.
_LINE = (
    r"\s*(?:(?P<interval>\d+\.\d{9}|summary)§)?"
    r"(?:(?P<group>[SN]\d+[-\w]*)§\d+§|(?P<place>CPU\d+|[^§]{1,64}-\d+)§)?"
    r"(?P<value><not \w+>|\d+(?:[.,]\d+)?)§(?:(?P<unit>[^\d§]{0,20})§)?"
    r"(?P<event>[A-Za-z_][^§/]*(?:/[^/]*/[^§]*)?)(?:§(?P<cgroup>[A-Za-z_/][^§]*))?"
    r"(?:§(?P<error>\d+[.,]\d+)%)?(?:§\d+§(?P<share>\d+[.,]\d\d)(?:§(?P<late_error>\d+[.,]\d+)%)?)?(?:§.*)?"
)
_PATTERNS = [re.compile(_LINE.replace("§", separator)) for separator in (";", r"\t", r"\|", ",", " ")]
_STANDARD = {"duration_time": "time", "user_time": "user_time", "system_time": "system_time"}


class _Count(NamedTuple):
    value: float | None
    text: str
    error: str | None
    """The standard error of the mean in percent, which perf gives with `-r`."""


def read(source: Source, options: Options) -> Imported:
    places: dict[str | None, dict[int, dict[str, _Count]]] = defaultdict(lambda: defaultdict(dict))
    dimensions: dict[str, Dimension] = {}
    repeats: Counter[object] = Counter()
    units: dict[str, str] = {}
    shared, note = set(), ""
    for number, sample, match in _counts(source):
        counts = places[match["group"] or match["place"]][sample]
        event = " ".join(filter(None, (match["event"].strip(), match["cgroup"])))
        standard = _STANDARD.get(event.partition(":")[0])
        name = standard or free_name(event, STANDARD_METRICS)
        # An event may be counted in several groups.
        repeats[key := (sample, match["group"], match["place"], name)] += 1
        if repeats[key] > 1:
            name += f" #{repeats[key]}"
        text = match["unit"] or ("ns" if standard else "")
        unit, value = find_unit(text) or Unit(text), as_number(match["value"].replace(",", "."))
        counts[name] = _Count(
            value and unit.to_base(value), match["value"], match["error"] or match["late_error"]
        )
        if match["interval"]:
            note = "Per interval, not per run."
        if value is not None and units.setdefault(name, unit.base) != unit.base:
            raise source.error(f"{event} has another unit here than further up.", number)
        if value is not None or name not in dimensions:
            dimensions[name] = STANDARD_METRICS.get(name) or Dimension(name, "counter", unit.base, note=note)
        if value is not None and match["share"] and float(match["share"].replace(",", ".")) < 100:
            shared.add(name)
    if not places:
        raise source.error("no line is as `perf stat -x,` prints it. Measure with that option.")

    results = [_result(place, counts) for place, samples in places.items() for counts in samples.values()]
    messages = ["Each sample is one interval of one run, not a repetition."] if note else []
    if "time" not in dimensions:
        messages.append("The file has no wall time. Add `-e duration_time` to perf stat to record it.")
    if shared:
        messages.append(
            f"Counted for only part of the time, and scaled by perf: {', '.join(sorted(shared))}."
        )
    return assemble("perf stat", source, options, results, dimensions.values(), messages)


def _counts(source: Source) -> Iterator[tuple[int, int, re.Match[str]]]:
    """Yield each line that counts an event, with its number and its sample's. Other output is skipped."""
    # A spreadsheet may have added quotes, or a person spaces.
    lines = [re.sub(" ?([,;]) ?", r"\1", line.replace('"', "")) for line in source.lines()]
    short = [line for line in lines[:1000] if len(line) < 1000]
    found = {p: [m for line in short if (m := p.fullmatch(line))] for p in _PATTERNS}
    pattern = max(
        _PATTERNS,
        key=lambda p: (sum(bool(m["share"]) for m in found[p]), p is not _PATTERNS[-1] and len(found[p])),
    )
    has_share = any(match["share"] for match in found[pattern])
    sample, headed, interval, first = 0, False, None, None
    for number, line in enumerate(lines, 1):
        if line.startswith("# started on"):
            sample, headed = sample + 1, True
        elif len(line) < 1000 and (match := pattern.fullmatch(line)) and (match["share"] or not has_share):
            if interval and match["interval"] in (None, "summary"):
                continue  # The total over all intervals.
            event = match.group("group", "place", "event", "cgroup")
            if match["interval"] != interval or (event == first and not headed and not interval):
                sample += 1
            interval, first = match["interval"], first or event
            yield number, sample, match
        elif re.match(r"\s*[0-9<]", line) and any(line.count(separator) > 5 for separator in ",;"):
            raise source.error("this line is not a count as `perf stat -x` prints it.", number)


def _result(place: str | None, counts: dict[str, _Count]) -> Result:
    unknown = {name: count.text.strip("<>") for name, count in counts.items() if count.value is None}
    errors = {name: f"{count.error}%" for name, count in counts.items() if count.error and count.value}
    details = Details(unknown=unknown, features={"standard_error_of_mean": errors} if errors else {})
    run = Run(parameters={"where": place} if place else {}, details=details)
    if not any(count.error for count in counts.values()):
        return Result(run, by_metric([{name: count.value for name, count in counts.items()}]))
    run.summaries.update({name: Summary(mean=c.value) for name, c in counts.items() if c.value is not None})
    return Result(run, {})
