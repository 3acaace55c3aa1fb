"""What the text of one cell means: a number as people and spreadsheets write it, a gap or a failure."""

import re
from typing import NamedTuple
from unicodedata import normalize

from perfx.core.columns import Value, as_text
from perfx.core.records import Status
from perfx.core.units import Unit, find_unit

PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+][0-9]+)?")
"""A number as programs print it. It is exact as a float, and no identifier (`007`, `2548e2`) looks so."""

_QUANTITY = re.compile(
    r"([-+−–]?)([0-9][0-9.,'’ ]{0,60}[0-9.]|[0-9]|[.,][0-9]{1,60})([eE][-+]?[0-9]{1,3})?"
    r" ?([^\W\d_][\w/]{0,15}|%|°C)?"
)
_USUAL = re.compile(r"-?[0-9]{1,60}(?:([.,])(?:[0-9]{1,2}|[0-9]{4,60}))?")
"""Most cells match this. They have one reading and need no further look."""
_GROUPED = r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[GROUP'’ ][0-9]{3})+)(?:[MARK][0-9]*)?"
_WITH_POINT = re.compile(_GROUPED.replace("GROUP", ",").replace("MARK", "."))
_WITH_COMMA = re.compile(_GROUPED.replace("GROUP", ".").replace("MARK", ","))

_POINT_DIGITS, _COMMA_DIGITS = str.maketrans("", "", ",'’ "), str.maketrans(",", ".", ".'’ ")
# `1m23.4s` from the shell's `time`; `1:02:03` and `2:03.4` from GNU time. `12:30` could be either.
_DURATIONS = [
    re.compile(r"(?:([0-9]{1,6})h ?)?([0-9]{1,6})m(?:in)? ?([0-9]{1,2}(?:[.,][0-9]+)?) ?s"),
    re.compile(r"([0-9]{1,6}):([0-5][0-9]):([0-5][0-9](?:[.,][0-9]+)?)"),
    re.compile(r"()([0-9]{1,6}):([0-5][0-9][.,][0-9]+)"),
]
_DAYS = re.compile(r"([0-9]{1,4})-([0-2][0-9]:.{5,12})")  # As Slurm writes them.
_DEVIATION = re.compile(r"(.{1,80}?)\(?(?:±|\+/?-)(.{1,80}?)\)?")
_GAPS = frozenset(
    ["na", "n/a", "[n/a]", "n.a.", "nan", "-nan", "null", "none", "nil", "<na>", "\\n", "--", *"?-–—."]
)
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]?|Err:[0-9]+|#+")
_RULE = re.compile(r"[-=:+` ]{3,}")
_OUTCOMES: dict[Status, str] = {
    "ok": "ok success successful succeeded pass passed done complete completed finished correct valid",
    "failed": "failed fail failure error crash crashed oom memout outofmemory killed aborted segfault dnf",
    "build-failed": "buildfailed compileerror compilationfailed",
    "wrong-output": "wrongoutput wrong incorrect invalid mismatch",
    "timeout": "timeout timedout tle to",
    "cancelled": "cancelled canceled skipped excluded",
    "lost": "lost running",
}
_STATUS = {word: status for status, words in _OUTCOMES.items() for word in words.split()}


class Number(NamedTuple):
    """A cell read both ways. `1,234` is 1234 with a decimal point, and 1.234 with a decimal comma."""

    with_point: float | None
    with_comma: float | None
    unit: str = ""


def read_number(value: Value) -> Number | None:
    if value is None or isinstance(value, bool):
        return None
    if not isinstance(value, str):
        return Number(float(value), float(value)) if abs(value) < 1e308 else None
    if usual := _USUAL.fullmatch(value):
        number = float(value.replace(",", "."))
        return Number(None if usual[1] == "," else number, None if usual[1] == "." else number)
    text = normalize("NFKC", value)  # Full-width digits, and every kind of space.
    if not (match := _QUANTITY.fullmatch(text)):
        return _duration(text)
    sign, digits, exponent, unit = match.groups("")
    sign = "" if sign in ("", "+") else "-"
    point = comma = None
    if _WITH_POINT.fullmatch(digits):
        point = float(sign + digits.translate(_POINT_DIGITS) + exponent)
    if _WITH_COMMA.fullmatch(digits):
        comma = float(sign + digits.translate(_COMMA_DIGITS) + exponent)
    if point is None and comma is None:
        return None
    # In `1m5s` and `3f2a` the letters are no unit.
    return _duration(text) if re.search("[0-9]", unit) else Number(point, comma, unit)


def _duration(text: str) -> Number | None:
    days, clock = long.groups() if (long := _DAYS.fullmatch(text)) else ("0", text)
    for pattern in _DURATIONS:
        if match := pattern.fullmatch(clock):
            hours = int(days) * 24 + int(match[1] or 0)
            seconds = hours * 3600 + int(match[2]) * 60 + float(match[3].replace(",", "."))
            return Number(seconds, seconds, "s")
    return None


def split_deviation(text: str) -> tuple[str, str] | None:
    """Split `5.4 ± 0.1 ms` into `5.4 ms` and `0.1 ms`. A unit that is written once holds for both."""
    if not (match := _DEVIATION.fullmatch(text)):
        return None
    value, deviation = match[1].strip(), match[2].strip()
    if not (first := read_number(value)):
        return None
    if not (second := read_number(deviation)):
        return (value, deviation) if is_gap(deviation) else None
    return (
        value if first.unit or second.unit == "%" else f"{value} {second.unit}".strip(),
        deviation if second.unit else f"{deviation} {first.unit}".strip(),
    )


def known_unit(text: str) -> Unit | None:
    """Units are read in any case, but `Mb/s` is bits. `ns/op` is a time."""
    if re.fullmatch("[kKMGT]b/s", text) and text != "kb/s":
        return None
    return find_unit(re.sub("(?<=s)(/|[ _]per[ _])(op|iter|call)$", "", text, flags=re.I))


def is_gap(value: Value) -> bool:
    return value is None or (isinstance(value, str) and value.lower() in _GAPS)


def is_spreadsheet_error(value: Value) -> bool:
    return isinstance(value, str) and bool(_SPREADSHEET_ERROR.fullmatch(value))


def is_amount(value: Value) -> bool:
    """Tell whether a cell is a number, perhaps with its unit or its deviation."""
    return bool(read_number(value) or (isinstance(value, str) and split_deviation(value)))


def is_name(value: Value) -> bool:
    """Tell whether a cell is text that could head a column."""
    return isinstance(value, str) and not (
        is_gap(value) or is_spreadsheet_error(value) or is_rule(value) or is_amount(value)
    )


def is_rule(value: Value) -> bool:
    return isinstance(value, str) and bool(_RULE.fullmatch(value))


def is_comment(value: Value) -> bool:
    """Tell whether a row's first cell begins a comment."""
    return value in ("#", "//") or (
        as_text(value).startswith(("#", "// ")) and not is_spreadsheet_error(value)
    )


def read_status(value: Value) -> Status | None:
    return _STATUS.get(re.sub(r"[\W_]", "", normalize("NFKC", str(value)).lower()))


def read_truth(value: Value) -> bool | None:
    return {"true": True, "false": False}.get(str(value).lower())
