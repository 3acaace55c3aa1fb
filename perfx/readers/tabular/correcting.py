"""The user's corrections to a table. They come first, since they change how the rest of it is read."""

from collections.abc import Callable, Collection
from copy import copy
from typing import TypeAlias

from perfx.readers.corrections import columns_named
from perfx.readers.source import Options
from perfx.readers.tabular.fields import Field, use_of, used_as
from perfx.readers.tabular.grid import Grid

Completion: TypeAlias = Callable[[list[Field], Collection[Field], Field | None], Field | None]
"""Gives all fields their use and final name, and returns the main time.

It is told the fields whose use is settled, and the main time if the user has named one.
"""


def apply_options(grid: Grid, fields: list[Field], options: Options, complete: Completion) -> None:
    """Give each field its use, name and unit: first as the user says, then as `complete` does."""
    named = _fields_named(grid, fields, options, complete)
    roles = {named[word]: role for word, role in (*options.declared.items(), *options.roles.items())}
    for word, role in options.roles.items():
        named[word].stated_role = role
    if time := named.get(options.time):
        roles[time] = "metric"
    for word, unit in options.units.items():
        for member in named[word].members:
            member.unit = unit
            if member.stem:
                member.stem = member.stem._replace(unit=unit)
    for word, direction in options.better.items():
        named[word].better = direction
        roles.setdefault(named[word], "metric")
    for field, role in roles.items():
        field.use = use_of(role)
        if field.measured and not field.cells.has_numbers:
            raise grid.source.error(f"{field.heading} holds no numbers, so it cannot be a {role}.")
    time = complete(fields, roles.keys(), time)
    if time and not time.base_unit:
        grid.messages.append(f"The file gives no unit for {time.heading}. Give it, as with --unit time=ms.")
    for field in used_as(fields, "ignore"):
        if field not in roles:
            grid.messages.append(f"Left out {field.heading or 'the unnamed column'}, which measures nothing.")


def _fields_named(
    grid: Grid, fields: list[Field], options: Options, complete: Completion
) -> dict[str, Field]:
    """A column goes by the name that an uncorrected import prints, or by its heading."""
    if options == Options():
        return {}
    uncorrected = [copy(field) for field in fields]
    complete(uncorrected, (), None)
    printed: dict[str, Field] = {}
    for twin, field in zip(uncorrected, fields, strict=True):
        printed.setdefault(twin.name, field)
    aliases = [(name, f) for f in fields for member in f.members for name in (member.heading, member.name)]
    with grid.source.named_in_errors():
        return columns_named(options, printed, aliases)
