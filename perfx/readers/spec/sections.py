"""The system description, notes and flags that follow the results, laid out as in the text report."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable
from itertools import groupby, takewhile

from perfx.readers.spec.report import BENCHMARK, TUNINGS, Report
from perfx.readers.values import timestamp

CONTINUED = " " * 60
"""This indent starts a line that carries on the one before."""

_HEADING = re.compile(
    r"(?P<part>hardware|software|accelerator)|(?P<notes>[\w ]{0,40}\bnotes)"
    r"|(?P<cluster>benchmark details|(?:hard|soft)ware summary)"
    r"|(?:node|interconnect) description: *(?P<component>.*)"
    r"|(?:(?P<tuning>base|peak) )?(?:(?P<kind>\w+) flags|compiler invocation|runtime environment)"
    r"|(?P<results>results table)",
    re.IGNORECASE,
)
_CREDIT = re.compile(
    r"\b(\w{1,20} License|Test date|Date tested|Test sponsor|Tested by|(?:Hard|Soft)ware avail\w*):",
    re.IGNORECASE,
)
_GROUP = re.compile(r"((?:C|C\+\+|Fortran) benchmarks|Benchmarks using [^:(]+)(?: ?\(except[^:]*)?:(.*)")
_FOOTER = ("The flags file", "SPEC ")
_DATE = re.compile(
    r"(?:Tested with SPEC.{1,60} on|Result run on)\W+(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[-+]\d{4})"
)


def _sections(report: Report, lines: Iterable[str]) -> list[tuple[re.Match[str] | None, list[str]]]:
    """Return each heading with its lines. The run's date, wherever it stands, goes into the report."""
    sections: list[tuple[re.Match[str] | None, list[str]]] = [(None, [])]
    for line in lines:
        if heading := _HEADING.fullmatch(line.strip()):
            sections.append((heading, []))
        elif date := _DATE.search(line):
            report.started = timestamp(date[1])
        elif not re.fullmatch(r"\s*-{3,}\s*", line):
            sections[-1][1].append(line.rstrip())
    return sections


def read_sections(report: Report, lines: Iterable[str]) -> None:
    components: list[str] = []
    for heading, body in _sections(report, lines):
        if not heading:
            report.description["Result"] |= _credits(body)
        elif heading["part"]:
            # A cluster lists its compute nodes first, and then file servers and interconnects.
            owner = f" of {components[-1]}" if len(components) > 1 else ""
            report.description[heading["part"].title() + owner] |= _fields(body)
        elif heading["component"] is not None:
            components.append(heading["component"])
        elif heading["cluster"]:
            report.description["Cluster"] |= _fields(body)
        elif heading["notes"]:
            _keep_text(report, "Notes", heading[0], body)
        elif not heading["results"]:
            own = list(takewhile(lambda line: not line.lstrip().startswith(_FOOTER), body))
            _keep_text(report, "Build and run", heading[0], own)
            _keep_text(report, "Notes", "Footer", body[len(own) :])
            if heading["kind"]:
                for tuning in [heading["tuning"].lower()] if heading["tuning"] else TUNINGS:
                    report.flags[tuning, heading["kind"].lower()] |= _flags(body)


def _keep_text(report: Report, section: str, heading: str, lines: list[str]) -> None:
    """Keep the lines as they are laid out. A heading may come again, as for each node of a cluster."""
    if text := textwrap.dedent("\n".join(line.removeprefix(CONTINUED) for line in lines)).strip("\n"):
        texts = report.description[section]
        texts[heading] = f"{texts[heading]}\n\n{text}" if heading in texts else text


def _credits(lines: list[str]) -> dict[str, str]:
    found = {}
    for parts in map(_CREDIT.split, lines):
        for heading, text in zip(parts[1::2], parts[2::2], strict=True):
            found[heading.capitalize()] = text.strip()
    return found


def _fields(lines: list[str]) -> dict[str, str]:
    """Read `Heading: text`, where further lines of the text start to the right of the colon."""
    fields: dict[str, list[str]] = {}
    current: list[str] = []
    seen: Counter[str] = Counter()
    colon = len(CONTINUED)
    for line in filter(None, lines):
        heading, found, text = line.partition(":")
        if found and len(line) - len(line.lstrip()) <= colon:
            colon = min(len(heading), len(CONTINUED) - 1)
            seen[heading := heading.strip()] += 1
            current = fields[f"{heading} {seen[heading]}".removesuffix(" 1")] = [text.strip()]
        else:
            current.append(line.strip())
    return {heading: " ".join(parts).strip() for heading, parts in fields.items()}


def _flags(lines: list[str]) -> dict[str, str]:
    """Read flags by benchmark, or by languages for the benchmarks that have no line of their own."""
    found: dict[str, list[str]] = {}
    for _, paragraph in groupby(map(str.strip, lines), bool):
        current: list[str] = []
        for line in paragraph:
            if group := _GROUP.fullmatch(line):
                languages = " ".join(sorted(set(re.findall(r"Fortran|C\+\+|C\b", group[1]))))
                current = found[languages or group[1]] = group[2].split()
            elif own := re.fullmatch(f"({BENCHMARK}):(.*)", line):
                current = found[own[1]] = own[2].split()
            elif line.startswith(_FOOTER):
                current = []
            else:
                current += line.split()
    return {key: " ".join(words) for key, words in found.items()}
