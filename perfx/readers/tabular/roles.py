"""Which columns were chosen, which measured, and which say something else about a row."""

import re

import numpy as np

from perfx.core import vocabulary as known
from perfx.core.columns import as_text
from perfx.core.dimension import STANDARD_METRICS
from perfx.core.uid import UID_PATTERN
from perfx.core.vocabulary import has, words
from perfx.readers.tabular.design import group_sizes, place_by_design
from perfx.readers.tabular.fields import Field, Use, used_as
from perfx.readers.tabular.notation import is_gap, read_status, read_truth

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*|\d{1,4}[./]\d\d?[./]\d{2,4},? \d\d?:\d\d.*")

_MOMENT_NAME = re.compile(
    "ts|.*timestamp.*|(time)?(start|begin|end|stop|finish|submit|epoch|unix)(ed)?(time|at)?(s|ms|us|ns)?"
)
_VERDICTS = ("ok", "success", "succeeded", "passed", "valid", "correct", "verified")
_OUTCOMES = ("result", "outcome", "state", "verdict", "code", "check", "verification", "validation")
_MOST_METRICS = 12  # More measured columns than this are a dump of counters.


def infer_uses(fields: list[Field]) -> None:
    """Give each field that has none its use."""
    for field in fields:
        field.use = field.use or _special_use(field, fields) or _evident_role(field)
    place_by_design(fields)
    measured = [field for field in fields if field.measured]
    for field in measured:
        if field.stem:
            field.name, field.unit, field.stem = field.stem.name, field.stem.unit, None
        if field.use == "counter" and _is_metric(field, crowded=len(measured) > _MOST_METRICS):
            field.use = "metric"
    _find_facts(fields)


def _special_use(field: Field, fields: list[Field]) -> Use | None:
    name, cells = "".join(words(field.name)), field.cells
    levels = [level for level in cells.text.levels if level is not None]
    if (
        name == "uid"
        and 2 * sum(bool(re.fullmatch(f"'?{UID_PATTERN}", str(v).lower())) for v in levels) >= len(levels) > 0
    ):
        return "uid"
    if _is_status(name, field):
        return "status"
    if name in known.HOSTS:
        return "environment"
    if name in ("note", "notes", "comment", "comments", "remark", "remarks") and not cells.is_numeric:
        return "remark"
    if (levels and all(_MOMENT.fullmatch(as_text(level)) for level in levels)) or (
        _MOMENT_NAME.fullmatch(name) and _is_epoch(field)
    ):
        return "ignore" if any(other.use == "started" for other in fields) else "started"
    if name == "runid" and any(other.use == "uid" for other in fields):
        return "repeat"
    return _numbering(field)


def _is_epoch(field: Field) -> bool:
    return field.cells.is_numeric and bool(np.nanmin(field.cells.amounts("").values, initial=np.inf) > 1e9)


def _is_status(name: str, field: Field) -> bool:
    levels = [level for level in field.cells.text.levels if level is not None]
    if name in known.EXIT_CODES:
        return field.cells.is_numeric
    if name in known.FAULTS:
        given = [level for level in levels if not is_gap(level)]
        if name in ("failed", "crashed", "oom", "timedout") and {as_text(v) for v in given} <= {"0", "1"}:
            return bool(given)
        is_message = (
            name != "timeout" and len(given) < len(field.cells.text.levels) and not field.cells.has_numbers
        )
        return bool(given) and (is_message or all(read_truth(level) is not None for level in given))
    is_answer = (read_truth(v) is not None or str(v).lower() in ("0", "1", "yes", "no") for v in levels)
    if name in _VERDICTS and levels and all(is_answer):
        return True
    named = name.endswith("status") or name in (*_VERDICTS, *_OUTCOMES)
    return named and not field.cells.is_numeric and any(map(read_status, levels))


def _numbering(field: Field) -> Use | None:
    """Recognise a column that only counts the rows, or the repeats of a point."""
    parts = [
        word
        for word in words(field.heading)
        if word not in ("id", "no", "nr", "num", "number", "idx", "index")
    ]
    is_repeat = len(parts) == 1 and parts[0] in known.REPEATS
    if parts and not is_repeat and parts not in (["unnamed", "0"], ["row"]):
        return None
    labels = [
        re.fullmatch(r"([A-Za-z_ #]*)([0-9]{1,9})", as_text(v))
        for v in field.cells.distinct.levels
        if v is not None
    ]
    numbers = sorted(int(label[2]) for label in labels if label and (is_repeat or not label[1]))
    if not numbers or len(numbers) < len(labels):
        return None
    consecutive = numbers[-1] - numbers[0] + 1 == len(numbers)
    if is_repeat:
        from_one = numbers[0] < 2 and numbers[-1] <= 2 * len(numbers)
        return "repeat" if from_one or (consecutive and len(numbers) > 1) else None
    if parts or not words(field.heading):  # As pandas and R write their row labels.
        return "ignore" if numbers[0] == 0 or consecutive else None
    once_each = len(numbers) == len(field.cells.text)
    return "ignore" if consecutive and once_each and words(field.heading) != ("id",) else None


def _evident_role(field: Field) -> Use | None:
    cells = field.cells
    if field.deviation or cells.longest_list > 1:
        return "counter"
    if (
        known.names_measurement(field.stem.name if field.stem else field.name)
        or field.name in STANDARD_METRICS
    ):
        if cells.is_numeric or (cells.has_numbers and words(field.name)[-1] in known.TIME):
            return "counter"
    elif field.base_unit in ("s", "W", "J", "B/s") and cells.is_numeric and not known.is_setting(field.name):
        return "counter"
    if not cells.is_numeric or has(field.name, known.IDENTIFIERS):
        return "parameter"
    return None


def _is_metric(field: Field, *, crowded: bool) -> bool:
    if (
        field.name in STANDARD_METRICS
        or field.base_unit in ("s", "W", "J")
        or has(field.name, known.TIME | known.PHYSICAL)
    ):
        return True
    return not crowded and (known.is_rate(field.name) or not has(field.name, known.COUNTERS))


def _find_facts(fields: list[Field]) -> None:
    """A column such as `cpu` describes the machine if it follows the host, or never changes."""
    hosts, rows = used_as(fields, "environment"), len(fields[0].cells.text)
    for field in used_as(fields, "parameter"):
        parts = [word for word in words(field.name) if word not in ("model", "name", "type")]
        named = len(parts) == 1 and parts[0] in known.FACTS and not field.cells.is_numeric
        if named and len(group_sizes([*hosts, field], rows)) == len(group_sizes(hosts, rows)):
            field.use = "environment"
