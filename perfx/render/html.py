"""A page of HTML that needs no script and loads nothing."""

import html
import re
from itertools import takewhile

from perfx.core.text import printable_lines
from perfx.render.document import Answer, GridColumn, Paragraph, Picture, Section
from perfx.render.markup import Markup
from perfx.render.plots.figure import Colour, Figure
from perfx.render.plots.svg import to_svg
from perfx.render.styled import Styled

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_CLASSES: dict[Colour, str] = {"faint": "note", "warning": "warning", "strong": "strong"}
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --faint: light-dark(#59636e, #9aa4ae); }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; overflow-wrap: anywhere; }
h2 { margin-top: 2.2rem; border-bottom: 1px solid var(--line); }
nav a { margin-right: 1rem; }
p { white-space: pre-line; overflow-wrap: anywhere; }
.note { color: var(--faint); font-size: 0.9em; margin: 0.4rem 0; }
.strong { font-weight: bold; }
.good { color: light-dark(#1a7f37, #56d364); }
.bad { color: light-dark(#cf222e, #ff7b72); }
.warning { border-left: 3px solid light-dark(#bf8700, #d29922); padding-left: 0.6rem; }
#findings p { font-size: 1.1em; margin: 0.6rem 0; max-width: 60rem; }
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


class Html(Markup):
    def escape(self, text: str) -> str:
        return html.escape(printable_lines(text))

    def bold(self, escaped: str) -> str:
        return f"<strong>{escaped}</strong>"

    def paragraph(self, block: Paragraph) -> str:
        tag = f'<p class="{_CLASSES[block.colour]}">' if block.colour in _CLASSES else "<p>"
        text = self.inline(block.text) if isinstance(block.text, Styled) else self.escape(block.text)
        return f"{tag}{text}</p>"

    def coloured(self, escaped: str, colour: Colour) -> str:
        if colour in ("good", "bad"):
            return f'<strong class="{colour}">{escaped}</strong>'
        return super().coloured(escaped, colour)

    def verbatim(self, text: str) -> str:
        return f"<pre>{self.escape(text)}</pre>"

    def table(self, columns: list[GridColumn]) -> list[str]:
        header, *rows = (f"<tr>{''.join(row)}</tr>\n" for row in zip(*map(_cells, columns), strict=True))
        above = f'<div class="scroll"><table><thead>{header}</thead><tbody>'
        return [above, *rows, "</tbody></table></div>"]

    def figure(self, figure: Figure) -> str:
        return f"<figure>{to_svg(figure, figure.title)}</figure>"

    def picture(self, picture: Picture) -> str:
        return f"<figure>{picture.svg}</figure>"

    def section(self, section: Section) -> str:
        heading, content = self.escape(section.heading), self.blocks(section.blocks)
        if section.fold is None:
            return f'<section id="{_anchor(section)}"><h2>{heading}</h2>\n{content}</section>'
        tag = "<details open>" if section.fold == "open" else "<details>"
        return f"{tag}<summary>{heading}</summary>{content}</details>"

    def document(self, answer: Answer) -> list[str]:
        """Links to the sections come between the first section and the blocks before it."""
        title = self.escape(answer.title)
        introduction = list(takewhile(lambda block: not isinstance(block, Section), answer.blocks))
        sections = [block for block in answer.blocks if isinstance(block, Section)]
        links = "".join(f'<a href="#{_anchor(one)}">{self.escape(one.heading)}</a>' for one in sections)
        page = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{_STYLE}</style>
<h1>{title}</h1>
{self.blocks(introduction)}
<nav>{links}</nav>
{self.blocks(answer.blocks[len(introduction) :])}
</html>
"""
        return [page]


def _anchor(section: Section) -> str:
    return re.sub(r"\W", "-", section.heading.lower())


def _cells(column: GridColumn) -> list[str]:
    if column.numeric:
        cells = (f'<td class="number">{text}</td>' for text in column.cells)
        return [f'<th class="number">{column.heading}</th>', *cells]
    # A browser would break a line after the hyphen of a flag.
    whole = (re.sub(r"(?<!\S)-\S+", r"<span>\g<0></span>", text) for text in column.cells)
    return [f"<th>{column.heading}</th>", *(f"<td><div>{text}</div></td>" for text in whole)]
