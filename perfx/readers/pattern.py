"""Any log, read by a regular expression: a row per match, and a column per named group."""

import re

from perfx.core.errors import PerfxError
from perfx.readers import tabular
from perfx.readers.results import check_values
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.logs import ESCAPE


def compiled(pattern: str) -> re.Pattern[str]:
    """Check a pattern. In it, `^` and `$` match at the ends of each line."""
    try:
        expression = re.compile(pattern, re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise PerfxError(f"The pattern is not a regular expression: {error}.") from None
    if not expression.groupindex:
        raise PerfxError(r"The pattern needs a named group for each column, as in (?P<time>[\d.]+ ms).")
    return expression


def read(source: Source, options: Options, pattern: str) -> Imported:
    """A group called `NAME_unit` gives the unit of the group `NAME`, where the two are apart in the log."""
    expression, text = compiled(pattern), _as_shown(source.text)
    groups = expression.groupindex
    names = [name for name in groups if not (name.endswith("_unit") and name.removesuffix("_unit") in groups)]
    rows, lines, line, place = [], [], 1, 0
    for match in expression.finditer(text):
        found = {name: (cell or "").strip() for name, cell in match.groupdict().items()}
        if not any(found.values()):
            continue
        line, place = line + text.count("\n", place, match.start()), match.start()
        lines.append(line)
        rows.append(
            [found[name] and f"{found[name]} {found.get(f'{name}_unit', '')}".strip() for name in names]
        )
    if not rows:
        raise source.error("nothing in it matches the pattern.")
    check_values(source, len(rows) * len(names))
    columns = list(zip(*rows, strict=True))
    return tabular.read_columns(source, options, "pattern", names, columns, lines)


def _as_shown(text: str) -> str:
    """Return what a terminal shows in the end. A progress line that was written over is no result."""
    if "\n" not in text:
        text = text.replace("\r", "\n")
    lines = []
    for line in text.split("\n"):
        shown = ""
        for written in line.split("\r"):
            kept = "" if re.search(r"\x1b\[[02]?K", written) else shown
            plain = ESCAPE.sub("", written)
            shown = plain + kept[len(plain) :]
        lines.append(shown)
    return "\n".join(lines)
