"""A flame graph as a self-contained SVG image, without a script."""

from collections.abc import Iterator
from html import escape
from itertools import islice

from perfx.core.text import fit, printable
from perfx.render.flame.graph import ALL, SIGNS, UNKNOWN_NOISE, FlameGraph, Row, Tone
from perfx.render.flame.names import fit_name

MOST_ROWS = 128
_WIDTH, _MARGIN, _ROW, _TOP = 960, 16, 18, 40
_COLUMN = 2
"""The pixels of one column of the layout, and so of the narrowest frame."""
_LETTER = 6.7
_LONGEST_TIP = 300
_NARROW = "#f0f0f0"
# Vermilion and blue stay apart for colour-blind readers.
_FILLS: dict[Tone, list[str]] = {
    "flame": ["#f9cf7a", "#f8be6c", "#f6ad63", "#f49d62", "#f28e68", "#fadb96"],
    "neutral": ["#dfe2e6", "#d8dce1", "#d1d6dc", "#cbd0d7", "#dcdfe3", "#d5d9de"],
    "slower": ["#f0805a"],
    "faster": ["#6cb6e8"],
}


def flame_svg(graph: FlameGraph, title: str) -> str:
    """Each frame has its full name and its figures as a tooltip."""
    rows = list(islice(graph.rows((_WIDTH - 2 * _MARGIN) // _COLUMN), MOST_ROWS + 1))
    parts = [f'<text x="{_MARGIN}" y="26" font-size="15" font-weight="bold">{_text(title, 100)}</text>']
    for depth, row in enumerate(rows[:MOST_ROWS]):
        parts += _row(graph, row, _TOP + depth * _ROW)
    lines = ["Callers are above their callees. Pale bands are calls too narrow to draw."]
    if graph.compares:
        lines.append("Widths are the candidate's. ▲ slower, ▼ faster in its own code. Grey: no clear change.")
    if graph.lacks_noise:
        lines.append(UNKNOWN_NOISE)
    if len(rows) > MOST_ROWS:
        lines.append(f"Only the first {MOST_ROWS} rows are drawn.")
    y = _TOP + min(len(rows), MOST_ROWS) * _ROW
    for line in lines:
        y += _ROW
        parts.append(f'<text x="{_MARGIN}" y="{y}" fill="#666">{_text(line, 140)}</text>')
    area = f'width="{_WIDTH}" height="{y + 12}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {area} viewBox="0 0 {_WIDTH} {y + 12}" '
        f'font-family="monospace" font-size="11" fill="#1a1a1a"><rect {area} fill="#fff"/>\n'
        + "\n".join(parts)
        + "</svg>\n"
    )


def _row(graph: FlameGraph, row: Row, y: int) -> Iterator[str]:
    for start, end in row.called:
        yield _box(start, end, y, _NARROW)
    for node, start, end in zip(row.nodes.tolist(), row.starts.tolist(), row.ends.tolist(), strict=True):
        tone, function = graph.tone(node), graph.function(node)
        tip = [_text(graph.name(node), _LONGEST_TIP), escape(graph.weights(node))]
        if function and graph.compares:
            tip.append(_text(f"self, in all its frames: {graph.change(function)}", _LONGEST_TIP))
        fill = _FILLS[tone][graph.shade(node) % len(_FILLS[tone])]
        letters = int(((end - start) * _COLUMN - 6) / _LETTER)
        yield f"<g><title>{'&#10;'.join(tip)}</title>{_box(start, end, y, fill)}"
        if letters >= 3:
            sign = SIGNS.get(tone, "")
            name = f"all · {graph.weights(ALL)}" if node == ALL else graph.name(node)
            label = sign + fit_name(name, letters - len(sign))
            yield f'<text x="{_MARGIN + start * _COLUMN + 3}" y="{y + 12}">{_text(label, letters)}</text>'
        yield "</g>"


def _box(start: int, end: int, y: int, fill: str) -> str:
    x, width = _MARGIN + start * _COLUMN, (end - start) * _COLUMN - 0.6
    return f'<rect x="{x}" y="{y}" width="{width:g}" height="{_ROW - 1}" rx="2" fill="{fill}"/>'


def _text(words: str, most: int) -> str:
    """XML has no way to write the two last characters of Unicode's first plane."""
    words = printable(words[: most + 1]).replace("\ufffe", "").replace("\uffff", "")
    return escape(fit(words, most).rstrip())
