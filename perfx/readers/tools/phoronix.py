"""The Phoronix Test Suite's `composite.xml`: each test's result on each system."""

import math
import re
from statistics import fmean
from xml.etree.ElementTree import Element

from perfx.core.dimension import Direction
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.points import Point, Points, figure_by_unit
from perfx.readers.tools.tool_xml import tool_xml
from perfx.readers.values import as_number, timestamp

_DIRECTIONS: dict[str, Direction] = {"HIB": "higher", "LIB": "lower"}
_ROUNDING = 0.006


def read(source: Source, options: Options) -> Imported:
    root, points = tool_xml(source), Points("Phoronix", source)
    systems = {_text(system, "Identifier"): system for system in root.findall("System")}
    graphs = 0
    for result in root.findall("Result"):
        if _text(result, "DisplayFormat") not in ("BAR_GRAPH", ""):
            graphs += 1
            continue
        for repeat, entry in enumerate(result.findall("Data/Entry")):
            point = points.add(_point(source, result, entry))
            point.repeat = repeat
            if (system := systems.get(_text(entry, "Identifier"))) is not None:
                point.started = timestamp(_text(system, "TimeStamp"))
                point.features = {part.lower(): _text(system, part) for part in ("Hardware", "Software")}
    if graphs:
        points.messages.append(f"Results that are sensor traces or pass and fail were left out: {graphs}.")
    return points.imported(options, ["Title", "Description"])


def _point(source: Source, result: Element, entry: Element) -> Point:
    title, scale, given = _text(result, "Title"), _text(result, "Scale"), _text(entry, "Value")
    # The file exists to compare its systems, so they are a parameter and not the environment.
    point = Point(
        {"Title": title, "Description": _text(result, "Description"), "system": _text(entry, "Identifier")},
        context={tag: _text(result, tag) for tag in ("AppVersion", "Arguments", "Scale")},
        executions=(),
    )
    if not given:
        error = re.search(r'"error":"([^"]*)"', _text(entry, "JSON"))
        point.status, point.message = "failed", error[1] if error else "It has no result."
        return point
    if (value := as_number(given)) is None:
        raise source.error(f"the result {given[:40]!r} of {title} is not a number.")
    # The raw values are samples only where the result is their mean, and not an extreme of them.
    samples = [
        number
        for text in _text(entry, "RawString").split(":")
        if (number := as_number(text)) is not None and abs(number) < 1e100
    ]
    is_mean = samples and math.isclose(fmean(samples), value, rel_tol=_ROUNDING, abs_tol=_ROUNDING)
    point.figures = [
        figure_by_unit(samples if is_mean else value, scale, _DIRECTIONS.get(_text(result, "Proportion")))
    ]
    return point


def _text(element: Element, tag: str) -> str:
    return (element.findtext(tag) or "").strip()
