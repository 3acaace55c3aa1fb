"""Facts as aligned names and values, and samples as a small histogram."""

import textwrap
from collections.abc import Iterable, Sequence

import numpy as np
from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from perfx.core.columns import Floats
from perfx.core.text import fit, printable
from perfx.core.units import format_quantity
from perfx.explorer.theme_colours import ThemeColours
from perfx.tables.cells import Cell, aligner

_BLOCKS = " ▁▂▃▄▅▆▇█"
_MOST_NAME = 44
_FEWEST_FOR_BARS = 5


def wrapped(text: str, width: int, style: Style | str = "") -> list[Text]:
    """Lines break between words where they can, and never at a flag's hyphens."""
    lines = textwrap.wrap(printable(text), max(1, width), break_on_hyphens=False)
    return [Text(line, style) for line in lines or [""]]


def section(title: str, lines: Sequence[Text], width: int, colours: ThemeColours) -> list[Text]:
    """The lines under a ruled heading, with an empty line above. Without lines there is no heading."""
    if not lines:
        return []
    rule = "─" * (width - cell_len(title) - 1)
    return [Text(), Text.assemble((printable(title), colours.heading), " ", (rule, colours.rule)), *lines]


def fact_lines(facts: Iterable[tuple[str, str]], width: int, colours: ThemeColours) -> list[Text]:
    """A long value wraps under itself. A very long name has a line of its own."""
    facts = [(printable(name), value) for name, value in facts]
    most = max(4, min(_MOST_NAME, width * 2 // 5))
    indent = max((cell_len(name) for name, _ in facts if cell_len(name) <= most), default=0) + 2
    lines = []
    for name, value in facts:
        if cell_len(name) > most:
            lines += wrapped(name, width, colours.faint)
            name = ""
        for number, part in enumerate(wrapped(value, width - indent)):
            lines.append(Text.assemble((fit("" if number else name, indent), colours.faint), part))
    return lines


def metric_lines(metrics: Sequence[tuple[str, Cell]], width: int, colours: ThemeColours) -> list[Text]:
    """Numbers, units and spreads line up. Where there is no room, the names are cut and never the numbers."""
    align = aligner([cell for _, cell in metrics])
    texts = [align(cell) for _, cell in metrics]
    longest = max((cell_len(printable(name)) for name, _ in metrics), default=0)
    room = max(1, min(longest, width - max(map(cell_len, texts), default=0) - 2))
    lines = []
    for (name, cell), text in zip(metrics, texts, strict=True):
        split = text.index(cell.text) + len(str(Cell(cell.text, cell.unit)))
        label = f"{fit(printable(name), room)}  "
        lines.append(Text.assemble((label, colours.faint), text[:split], (text[split:], colours.faint)))
    return lines


def histogram_lines(values: Floats, unit: str, width: int, height: int, colours: ThemeColours) -> list[Text]:
    """The samples from the least to the greatest, over a line that names both. Equal samples give nothing."""
    if len(values) < 2 or values.min() == values.max():
        return []
    low, high = float(values.min()), float(values.max())
    places = np.rint((values - low) / (high - low) * (width - 1)).astype(int)
    counts = np.bincount(places, minlength=width)
    eighths = np.ceil(counts / max(counts.max(), 2) * height * 8).astype(int)
    lines = [
        Text("".join(_BLOCKS[n] for n in (eighths - 8 * level).clip(0, 8).tolist()), colours.plot["0"])
        for level in reversed(range(height))
        if eighths.max() > 8 * level
    ]
    if len(values) < _FEWEST_FOR_BARS:
        lines = [Text("".join("●" if count else " " for count in counts.tolist()), colours.plot["0"])]
    left, right = (printable(format_quantity(end, unit)) for end in (low, high))
    rule = "─" * (width - cell_len(left + right) - 2)
    return [*lines, Text.assemble((left, colours.faint), (f" {rule} ", colours.rule), (right, colours.faint))]
