"""The table of CK's web front end, as text copied from a browser.

A measured cell `5.39 ± 0.3% (2)` holds the minimum, the range as a share of it, and the number of samples.
"""

import re

from perfx.core.columns import Value
from perfx.core.dimension import Dimension
from perfx.core.records import Details, Run, Summary
from perfx.core.uid import UID_PATTERN
from perfx.readers.ck.columns import COLUMNS, Column, basic_view
from perfx.readers.results import Result, assemble
from perfx.readers.source import Imported, Options, Source
from perfx.readers.values import as_number

_KNOWN = {column.dimension.label: column for column in COLUMNS}
_CELL = re.compile(r"(\S+)(?: ?± ?([0-9.]+) ?%)?(?: \((\d{1,9})\))?")
_LINKS = re.compile(r"(?:(?:^|\s+)View)+$")
_HEADING = re.compile("|".join(map(re.escape, _KNOWN)))
_LAST_HEADINGS = re.compile(r"\s(All\s+Features|Point UID).*")
# A copy often keeps no more than a space between cells. These are the cells that may hold spaces themselves.
_PATTERNS = {
    "CPU sub-name": r"(.{1,160})",
    "Number of logical cores": r"(\d+|None)",
    "Raw compiler name": r"([A-Za-z].{0,160}?)",
    "Compiler flags": r"((?:(?:--param \S+|[-/]\S*)(?: |$))*)",
    "Compiler vars": r"((?:\S+=.*)?)",
}
_MEASURED = r"((?:None|max|min|[-+0-9.e]+)(?: ?± ?[0-9.]+ ?%)?(?: \(\d+\))?)"


def read(source: Source, options: Options) -> Imported:
    lines = source.text.replace("\xa0", " ").splitlines() or [""]
    start = next(
        (i for i, line in enumerate(lines) if re.match(r"\s*#\s", line) and _HEADING.search(line)), 0
    )
    header = _LAST_HEADINGS.sub("", lines[start].strip())[1:].strip()
    tabbed = "\t" in header
    headings = [heading.strip() for heading in header.split("\t")] if tabbed else _HEADING.findall(header)
    if not tabbed and (unknown := _HEADING.sub("", header).strip()):
        raise source.error(f"cannot tell the columns of {unknown!r} apart. Copy it with its tabs.", start + 1)
    if len(set(headings)) < len(headings):
        raise source.error("a heading stands twice.", start + 1)
    pattern = _row_pattern([] if tabbed else headings)

    rows, uids = [], []
    for number, line in enumerate(lines[start + 1 :], start + 2):
        if not (row := re.match(r"\s*\d+[ \t](.*)", line)):
            continue
        if not (uid := re.search(rf"\s({UID_PATTERN})(\s+\D*)?$", row[1])):
            raise source.error("this row does not end in a point's UID.", number)
        text = row[1][: uid.start()]
        match = pattern.fullmatch(_LINKS.sub("", " ".join(text.split())))
        cells = text.split("\t") if tabbed else list(match.groups()) if match else []
        if len(cells) < len(headings):
            raise source.error(f"this row does not have the {len(headings)} cells of the header.", number)
        rows.append(dict(zip(headings, map(str.strip, cells), strict=False)))
        if not tabbed and "CPU name" in headings and "CPU sub-name" in headings:
            _part_cpu_names(rows[-1])
        uids.append(uid[1])

    columns = [column for heading, column in _KNOWN.items() if heading in headings]
    columns += [_other_column(heading, rows) for heading in headings if heading and heading not in _KNOWN]
    results = [_result(uid, row, columns) for uid, row in zip(uids, rows, strict=True)]
    names = [column.dimension.name for column in columns if column.dimension.role == "parameter"]
    varying = [name for name in names if len({result.run.parameters[name] for result in results}) > 1]
    return assemble(
        "Collective Knowledge page",
        source,
        options,
        results,
        [column.dimension for column in columns],
        ["The page gives each point's minimum and range. Import its entry folder for the samples."],
        views=basic_view(varying, (column.dimension.name for column in columns)),
    )


def _row_pattern(headings: list[str]) -> re.Pattern[str]:
    pattern = ""
    for heading in headings:
        cell = _PATTERNS.get(heading, _MEASURED if _KNOWN[heading].dimension.measured else r"(\S+)")
        if heading.startswith("Compiler "):  # These cells may be empty.
            pattern += " ?"
        elif pattern:
            pattern += " "
        pattern += cell
    return re.compile(pattern)


def _part_cpu_names(row: dict[str, str]) -> None:
    """The name is taken to be one word, unless both cells say the same, as they do on x86."""
    if twice := re.fullmatch(r"(.+) \1", f"{row['CPU name']} {row['CPU sub-name']}"):
        row["CPU name"] = row["CPU sub-name"] = twice[1]


def _other_column(heading: str, rows: list[dict[str, str]]) -> Column:
    measured = any("±" in row[heading] for row in rows)
    return Column(Dimension(heading, "metric" if measured else "parameter", label=heading), "")


def _result(uid: str, row: dict[str, str], columns: list[Column]) -> Result:
    values: dict[str, dict[str, Value]] = {"parameter": {}, "environment": {}}
    summaries = {}
    for dimension, _, times in columns:
        cell = row[dimension.label]
        if not dimension.measured:
            values[dimension.role][dimension.name] = None if cell in ("", "None") else cell
        elif (match := _CELL.fullmatch(cell)) and (least := as_number(match[1])) is not None:
            # The page shows the time of all calibration loops together.
            loops = as_number(row.get("Calibration")) if dimension.name == "time" else None
            least, spread = least * times / (loops or 1), as_number(match[2])
            most = None if spread is None else least * (1 + spread / 100)
            summaries[dimension.name] = Summary(n=int(match[3]) if match[3] else None, min=least, max=most)
    facts = values["environment"]
    facts |= {"host": facts.get("cpu"), "cores": as_number(facts.get("cores"))}
    details = Details(features={"page": row})
    return Result(
        Run(uid=uid, parameters=values["parameter"], environment=facts, summaries=summaries, details=details),
        {},
    )
