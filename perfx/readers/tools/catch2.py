"""Catch2's benchmarks, from its console and XML reporters."""

import re
from xml.etree.ElementTree import Element

from perfx.core.records import Summary
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.logs import log_lines, mark_crash
from perfx.readers.tools.points import Figure, Point, Points
from perfx.readers.tools.tool_units import tool_unit
from perfx.readers.tools.tool_xml import tool_xml
from perfx.readers.values import as_number

_TIME = r"(-?\d[\d.]*(?:e[-+]?\d+)?) (ns|us|ms|s|m)"
_FIRST_ROW = re.compile(rf"(.*?) +(\d{{1,15}}) +\d+ +{_TIME}")
_NEXT_ROW = re.compile(rf"(.*?) +{_TIME} +{_TIME} +{_TIME}")
_RULE = re.compile("-{40,}")
_SUMMARY = re.compile("All tests passed|test cases: ")
_FAILURE = re.compile(r".*: FAILED:")
_NAME_WIDTH = 35
_USE_XML = "Run with `--reporter xml`, and import that."


def read(source: Source, options: Options) -> Imported:
    points = Points("Catch2", source)
    if source.begins_with("<"):
        for case in tool_xml(source).iter("TestCase"):
            _read_case(points, case)
    else:
        _read_console(points)
        mark_crash(points)
    return points.imported(options)


def _read_case(points: Points, case: Element) -> None:
    waiting = [(case, case.get("name", ""))]
    while waiting:
        element, place = waiting.pop()
        if element.tag != "BenchmarkResults":
            waiting += [
                (e, f"{place} / {e.get('name')}"[:999] if e.tag == "Section" else place)
                for e in reversed(element)
            ]
            continue
        point = points.add(Point({"benchmark": element.get("name", "")}, context={"test_case": place}))
        values = {child.tag: as_number(child.get("value")) for child in element}
        if values.get("mean") is None:
            reasons = (failed.get("message") for failed in element.iter("failed"))
            point.status, point.message = "failed", next(reasons, None) or "It gave no result."
            continue
        # With --benchmark-no-analysis, the deviation is a 0 that was never computed.
        deviation = values.get("standardDeviation") or None
        count = int(as_number(element.get("samples")) or 0)
        point.figures = [Figure("time", Summary(count, mean=values["mean"], stdev=deviation), "ns", "lower")]


def _read_console(points: Points) -> None:
    lines = list(log_lines(points.source))
    texts = [text for _, text in lines]
    case, in_table, analysed, repeat, index = "", False, True, 0, 0
    while index < len(lines):
        number, text = lines[index]
        index += 1
        if text.startswith("benchmark name  "):
            in_table, analysed = True, not text.endswith("mean")
            index += 3 if analysed else 1
        elif _RULE.fullmatch(text):
            # A test case and its sections stand between two rules.
            title = texts[index : index + 20]
            end = next((place for place, line in enumerate(title) if _RULE.fullmatch(line)), 0)
            case, in_table = " / ".join(line.strip() for line in title[:end]), False
            index += end + 1
        elif _SUMMARY.match(text):
            in_table, repeat = False, repeat + 1
        elif _FAILURE.fullmatch(text) or re.fullmatch(r"=+|\S+:\d+: \w+:|\S+\(\d+\): \w+:", text):
            in_table = False
        elif in_table and text:
            end = next((i for i in range(index, len(texts)) if _ends_benchmark(texts[i])), len(texts))
            if point := _benchmark(points.source, number, texts[index - 1 : end], analysed=analysed):
                point.context, point.repeat = {"test_case": case}, repeat
                points.add(point)
            index = end
    if not repeat:
        points.messages.append("The output stops part-way, so later benchmarks may be missing.")


def _ends_benchmark(text: str) -> bool:
    return not text or bool(_RULE.fullmatch(text) or _FAILURE.fullmatch(text))


def _benchmark(source: Source, number: int, rows: list[str], *, analysed: bool) -> Point | None:
    """Read a benchmark's rows: its samples, its mean and its deviation. A long name runs down their left."""
    rows = [" ".join(row.split()) for row in rows]
    before, failed, reason = "\n".join(rows).partition("Benchmark failed (")
    start = next((place for place, row in enumerate(rows) if _FIRST_ROW.fullmatch(row)), len(rows))
    first = _FIRST_ROW.fullmatch(rows[start]) if start < len(rows) else None
    if not first:
        if failed and before:
            return _failure(before.split("\n"), reason.removesuffix(")"))
        if any(re.search(r"\d (ns|us|ms|s|m)\b", row) for row in rows):
            raise source.error(f"other output has mixed with this benchmark's figures. {_USE_XML}", number)
        return None  # The program printed this.
    name, below = [*rows[:start], first[1]], rows[start + 1 :]
    if not analysed:
        time = Summary(int(first[2]), mean=_seconds(first[3], first[4]))
        return Point({"benchmark": _joined(name)}, [Figure("time", time, "s", "lower")])
    timed = [row for row in below if re.search(rf"\b{_TIME}\b", row)]
    if failed or not timed:
        return _failure(name, reason.removesuffix(")") or "It began, but gave no result.")
    figures = [match for row in timed if (match := _NEXT_ROW.fullmatch(f" {row}"))]
    if len(timed) != 2 or len(figures) != 2:
        raise source.error(
            f"this benchmark's figures are cut short or mixed with other output. {_USE_XML}", number
        )
    mean, deviation = figures
    time = Summary(int(first[2]), mean=_seconds(mean[2], mean[3]), stdev=_seconds(deviation[2], deviation[3]))
    return Point({"benchmark": _joined([*name, mean[1], deviation[1]])}, [Figure("time", time, "s", "lower")])


def _failure(name: list[str], message: str) -> Point:
    return Point({"benchmark": _joined(name)}, status="failed", message=message)


def _joined(rows: list[str]) -> str:
    """Join a name's rows. Catch2 breaks a word that fills the column with a hyphen."""
    name = ""
    for row in filter(None, map(str.strip, rows)):
        name += row[:-1] if len(row) == _NAME_WIDTH and row.endswith("-") else f"{row} "
    return name.strip()


def _seconds(number: str, unit: str) -> float | None:
    amount = as_number(number)
    return amount and tool_unit("min" if unit == "m" else unit).to_base(amount)
