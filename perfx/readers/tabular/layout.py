"""Tables that are laid out for the eye, made into one value a cell and one point a row."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise, zip_longest

import numpy as np

from perfx.core.columns import Coded, Value, as_text, coded
from perfx.core.vocabulary import CHOSEN, MEASURED, STATISTICS, TIME, has, names_samples
from perfx.readers.tabular.grid import Grid, filled
from perfx.readers.tabular.headings import read_heading
from perfx.readers.tabular.notation import known_unit, read_number

_LEVEL = re.compile(r"([0-9]{1,15})(?: ([^\W\d_]+?)s?)?|(\w+) ?= ?(\S+)")


def headings_of(rows: Sequence[Sequence[Value]], header: int) -> list[str]:
    """The row above may name groups of columns, give their unit, or hold the names that this row lacks."""
    pairs = list(zip_longest(rows[header], rows[header - 1] if header else ()))
    headings, above = [as_text(own) for own, _ in pairs], [as_text(upper) for _, upper in pairs]
    start = next(index for index, pair in enumerate(pairs) if pair != (None, None))
    if not any(above[start + 1 :]) or above[start].endswith(":") or any(map(read_number, above)):
        return headings[: len(rows[header])]  # That row is a title.
    groups = list(accumulate(above, _latest))
    named = list(filter(None, headings))
    joined = [f"{group} {text}".strip() if text else "" for group, text in zip(groups, headings, strict=True)]
    if len(set(named)) < len(named) == len(set(joined) - {""}):
        first = next(index for index, text in enumerate(headings) if text and named.count(text) > 1)
        headings[first:] = joined[first:]
    elif not sweep_in(headings)[1]:
        headings = [_with_unit_of(group, text) for group, text in zip(groups, headings, strict=True)]
    return [text or own for text, own in zip(headings, above, strict=True)]


def _with_unit_of(group: str, text: str) -> str:
    """Where a group ends is not written, so a heading that names something else is not in it."""
    heading = read_heading(group)
    other = has(text, CHOSEN | (MEASURED - TIME - STATISTICS.keys())) or read_heading(text).unit
    return f"{text} ({heading.unit})" if text and heading.unit and heading.sure and not other else text


def _latest(last: str, own: str) -> str:
    return own or last


def sweep_in(headings: Sequence[Value]) -> tuple[str, dict[int, str]]:
    """Read headings such as `1 thread`, `2 threads` or `n=8` as a parameter and its value by column."""
    texts = {index: as_text(text) for index, text in enumerate(headings) if as_text(text)}
    found = {index: match for index, text in texts.items() if (match := _LEVEL.fullmatch(text))}
    names = {(match[3] or match[2] or "").lower() for match in found.values()}
    if len(found) < 2 or len(names) > 1 or [*found] != [*texts][-len(found) :] or 0 in found:
        return "", {}
    levels = {index: match[4] or match[1] for index, match in found.items()}
    last, [word] = found[max(found)], names
    if last[3]:
        return last[3], levels
    ascending = all(int(a) < int(b) for a, b in pairwise(levels.values()))
    if not ascending or known_unit(word) or not (has(f"{word} {word}s", CHOSEN) if word else len(found) > 2):
        return "", {}
    return last[0].partition(" ")[2] or "column", levels


def unfold_sweep(grid: Grid) -> None:
    name, levels = sweep_in(grid.headings)
    if not levels:
        return
    first, last = grid.headings[min(levels)], grid.headings[max(levels)]
    values = Coded.concat([coded(grid.columns[index]) for index in levels])
    # Cell by cell, in the order of reading.
    rows, across = np.divmod(np.arange(len(values)), len(levels))
    grid.headings = [*grid.headings[: min(levels)], name, "value"]
    grid.columns = [
        *(column[rows] for column in grid.columns[: min(levels)]),
        Coded.of(levels.values())[across],
        values[across * len(grid) + rows],
    ]
    grid.lines = grid.lines[rows]
    grid.drop(~filled(grid.columns[-1]))
    grid.messages.append(
        f"The headings {first} to {last} are read as values of the parameter {name}, and the cells under "
        "them as value. If those are times, say so: --time value --unit value=ms."
    )


def fill_down(grid: Grid) -> None:
    """A label in the first columns that is written once for a block of rows belongs to each of them."""
    outer = np.arange(len(grid)) == 0
    for index, (heading, column) in enumerate(zip(grid.headings, grid.columns[:-1], strict=False)):
        given = filled(column)
        if not given.any():
            continue
        starts = np.flatnonzero(given)
        blocks = np.diff(starts, append=len(grid))
        if names_samples(heading) or len(starts) < 2 or not given[outer].all() or np.median(blocks) < 2:
            return
        labels = coded(column).codes[starts]
        if ((labels[1:] == labels[:-1]) & ~outer[starts[1:]]).any():
            return
        grid.columns[index], outer = column[np.repeat(starts, blocks)], given
        grid.messages.append(f"{heading or 'The first column'}: an empty cell repeats the label above it.")


def has_fractions(row: Sequence[Value]) -> bool:
    numbers = filter(None, map(read_number, row))
    return any(not (number.with_point or number.with_comma or 0.0).is_integer() for number in numbers)
