"""Columns such as `unit` and `time_unit`, which give the unit of other columns row by row."""

from collections.abc import Collection
from dataclasses import replace

from perfx.core.columns import Coded, Value, as_text
from perfx.core.vocabulary import STATISTICS, TIME, has, words
from perfx.readers.tabular.fields import Field
from perfx.readers.tabular.grid import Grid, check_size
from perfx.readers.tabular.headings import QUANTITIES
from perfx.readers.tabular.notation import is_gap, known_unit

_VALUES = frozenset({"value", "values", "val", "score", "result", "measurement", "amount", "samples"})


def apply_unit_columns(grid: Grid, fields: list[Field]) -> list[Field]:
    """Give the values their units. Values of several kinds, such as times and sizes, get a field for each."""
    for field in list(fields):
        if words(field.name)[-1:] not in (("unit",), ("units",)) or field.cells.has_numbers:
            continue
        units = field.cells.text.map(lambda cell: None if is_gap(cell) else cell)
        bases = units.map(_base).pruned()
        owners = _owners(field, fields, units)
        check_size(grid.source, len(grid), len(fields) + len(owners) * len(bases.levels))
        for owner in owners:
            place = fields.index(owner)
            fields[place : place + 1] = _by_kind(owner, units, bases)
            field.use = "part"
    return fields


def _base(unit: Value) -> str:
    known = known_unit(as_text(unit))
    return known.base if known else as_text(unit)


def _owners(unit: Field, fields: list[Field], units: Coded) -> list[Field]:
    """Find the column that the unit names, or else the values, the times, or the column before it."""
    stem = words(unit.name)[:-1]
    bare = [f for f in fields if f.cells.is_numeric and not (f.unit or f.cells.unit or f.use)]

    def called(endings: Collection[str]) -> list[Field]:
        return [f for f in bare if words(f.name) in [(*stem, ending) for ending in endings]]

    named = [f for f in bare if words(f.name) == stem] or called(_VALUES)
    known = [known_unit(as_text(level)) for level in units.levels if level is not None]
    bases = {each.base if each else "" for each in known}
    if bases == {"s"} and (stem == ("time",) or not named):
        named += [f for f in bare if has(f.name, TIME) and f not in named and stem in ((), ("time",))]
    if named or (any(known) and called(STATISTICS)):
        return named + [f for f in called(STATISTICS) if f not in named]
    before = fields[: fields.index(unit)][-1:]
    return [f for f in before if f in bare and known and all(known)]


def _by_kind(owner: Field, units: Coded, bases: Coded) -> list[Field]:
    kinds = []
    for code, base in enumerate(map(as_text, bases.levels)):
        cells = owner.cells.in_units(units, bases.codes == code)
        field = replace(owner, cells=cells, unit=base if not cells.unit else "")
        if cells.has_numbers:
            kinds.append(field)
    if len(kinds) > 1:
        for field in kinds:
            kind = QUANTITIES.get(field.base_unit, field.base_unit.replace("/", "_per_"))
            is_value = words(owner.name)[-1] not in STATISTICS
            field.name = (kind if is_value else f"{kind}_{owner.name}".lstrip("_")) or owner.name
            field.heading, field.use = f"{owner.heading} in {field.base_unit or 'no unit'}", "metric"
    return kinds or [owner]
