"""How perfx writes the headings and texts of its own CSV, and how they are read back."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple, get_args

from perfx.core.dimension import STANDARD_METRICS, WORKLOAD_NAMES, Dimension, Direction
from perfx.readers.source import ColumnRole
from perfx.readers.tabular.notation import read_truth

ORDER_SUFFIX = "_order"
"""Ends the heading of the column that numbers the versions, oldest first."""

# A spreadsheet that splits at semicolons or tabs begins a cell after one, whatever the quotes say.
_INNER_CELL, _FORMULA = r"(?<=[;\t\r\n])", "[\"' ]*[-=+@]"


class ExportHeading(NamedTuple):
    name: str
    role: ColumnRole
    unit: str = ""
    better: Direction | None = None
    states_role: bool = False
    """Whether the role is written out, and not merely implied by the name."""


def is_export(headings: Sequence[str]) -> bool:
    """Tell whether perfx wrote a table, so that nothing about it needs to be guessed."""
    present = set(headings)
    has_metric = any(f"{text[:-2]}_spread" in present for text in headings if text.endswith("_n"))
    return list(headings[:3]) == ["uid", "status", "host"] and has_metric


def _implied(name: str, has_count: bool) -> ExportHeading:
    if has_count:
        standard = STANDARD_METRICS.get(name, Dimension(name, "metric"))
        return ExportHeading(name, standard.role, standard.unit, standard.better)
    if name in ("status", "host", "stand_in"):
        return ExportHeading(name, "environment")
    return ExportHeading(name, "workload" if name.lower() in WORKLOAD_NAMES else "parameter")


def write_heading(heading: ExportHeading, *, has_count: bool) -> str:
    """Write the name, and in brackets whatever it does not imply. A column with a count is a metric."""
    implied = _implied(heading.name, has_count)
    if heading == implied and not heading.name.endswith("]"):
        return heading.name
    unit = heading.unit.replace("[", "(").replace("]", ")")
    role = heading.role if heading.role != implied.role else ""
    better = f"{heading.better} is better" if heading.better else ""
    return f"{heading.name} [{', '.join(filter(None, (unit, role, better)))}]"


def read_export_heading(text: str, others: Collection[str]) -> ExportHeading:
    """Read what `write_heading` wrote. `others` are the table's headings."""
    match = re.fullmatch(r"(.*) \[([^\[\]]*)\]", unguarded(text), re.S)
    name = match[1] if match else unguarded(text)
    implied = _implied(name, f"{name}_n" in others or f"'{name}_n" in others)
    if not match:
        return implied
    parts = match[2].split(", ")
    better = next((way for way in get_args(Direction) if f"{way} is better" in parts), None)
    role = next((role for role in get_args(ColumnRole) if role in parts), None)
    unit = ", ".join(part for part in parts if part not in (role, f"{better} is better"))
    return ExportHeading(name, role or implied.role, unit, better, states_role=role is not None)


def guarded(text: str) -> str:
    """Add an apostrophe wherever a spreadsheet would see a formula or a number, or would drop a space."""
    would_change = (
        text[:1].strip() in ("", *"=+-@'#＝＋－＠")
        or re.fullmatch(r"[0-9.,]+([eE][-+]?[0-9]+)?%?", text)
        or read_truth(text) is not None
    )
    start, end = "'" if would_change else "", "'" if _ends_in_space(text) else ""
    return start + re.sub(f"{_INNER_CELL}(?={_FORMULA})", "'", text) + end


def unguarded(text: str) -> str:
    text = text.removeprefix("'")
    if _ends_in_space(text):
        text = text.removesuffix("'")
    return re.sub(f"{_INNER_CELL}'(?={_FORMULA})", "", text)


def _ends_in_space(text: str) -> bool:
    return text.rstrip("'")[-1:].isspace()
