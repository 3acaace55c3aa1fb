"""The parts of the report, as HTML that needs no script and loads nothing."""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from perfx.core.text import printable_lines
from perfx.render.printed import Printed, PrintedColumn

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --faint: light-dark(#59636e, #9aa4ae); }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; overflow-wrap: anywhere; }
h2 { margin-top: 2.2rem; border-bottom: 1px solid var(--line); }
nav a { margin-right: 1rem; }
p { white-space: pre-line; overflow-wrap: anywhere; }
.note { color: var(--faint); font-size: 0.9em; margin: 0.4rem 0; }
.scroll { overflow: auto; max-height: 85vh; }
table { border-collapse: collapse; font-size: 0.9em; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.6rem; text-align: left; vertical-align: top; }
th { position: sticky; top: 0; background: Canvas; box-shadow: 0 1px var(--line); }
td div { width: max-content; max-width: 26rem; overflow-wrap: anywhere; }
td span { display: inline-block; }
tbody tr:nth-child(even) { background: #8881; }
.number { text-align: right; white-space: nowrap; }
pre { background: #8882; padding: 0.6rem; white-space: pre-wrap; overflow-wrap: anywhere; }
summary { cursor: pointer; overflow-wrap: anywhere; }
figure { margin: 1rem 0; }
svg { max-width: 100%; height: auto; }
@media print { .scroll { overflow: visible; max-height: none; } nav { display: none; } }
"""


def _text(text: str) -> str:
    return escape(printable_lines(text))


def page(title: str, introduction: str, sections: Mapping[str, str]) -> str:
    """`introduction` and each section's content are HTML."""
    anchors = {heading: escape(heading.lower().replace(" ", "-")) for heading in sections}
    links = "".join(f'<a href="#{anchor}">{_text(heading)}</a>' for heading, anchor in anchors.items())
    body = "\n".join(f'<h2 id="{anchors[h]}">{_text(h)}</h2>\n{content}' for h, content in sections.items())
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{_text(title)}</title>
<style>{_STYLE}</style>
<h1>{_text(title)}</h1>
{introduction}
<nav>{links}</nav>
{body}
</html>
"""


def paragraph(text: str) -> str:
    return f"<p>{_text(text)}</p>\n" if text else ""


def note(text: str) -> str:
    return f'<p class="note">{_text(text)}</p>\n' if text else ""


def code(lines: Iterable[str]) -> str:
    return "<pre>" + "\n".join(map(_text, lines)) + "</pre>\n"


def figure(svg: str) -> str:
    return f"<figure>{svg}</figure>\n"


def folded(summary: str, content: str, *, shown: bool = False) -> str:
    return f"<details{' open' * shown}><summary>{_text(summary)}</summary>{content}</details>\n"


def grid(columns: Sequence[PrintedColumn]) -> str:
    def cells(column: PrintedColumn) -> list[str]:
        heading, *texts = map(_text, (column.heading, *column.cells))
        if column.numeric:
            return [f'<th class="number">{heading}</th>', *(f'<td class="number">{t}</td>' for t in texts)]
        # A browser would break a line after the hyphen of a flag.
        whole = (re.sub(r"(?<!\S)-\S+", r"<span>\g<0></span>", text) for text in texts)
        return [f"<th>{heading}</th>", *(f"<td><div>{text}</div></td>" for text in whole)]

    header, *rows = (f"<tr>{''.join(row)}</tr>\n" for row in zip(*map(cells, columns), strict=True))
    return f'<div class="scroll"><table><thead>{header}</thead><tbody>{"".join(rows)}</tbody></table></div>\n'


def table(content: Printed) -> str:
    return note(content.caption) + grid(content.columns) + "".join(map(note, content.footnotes))
