"""GitHub's Markdown."""

import re

from perfx.core.texts import Spliced
from perfx.render.document import GridColumn, Paragraph
from perfx.render.markup import Markup
from perfx.render.text_table import column_width, padded

# An underscore inside a word is no emphasis, and `block_size` reads better bare.
_SPECIAL = re.compile(r"[\\`*\[\]<>|~&$@#_](?<![^\W_]_(?=[^\W_]))")
_BLOCK_START = re.compile(r"^(\d*)([-+=.)])")


class Markdown(Markup):
    def escape(self, text: str) -> str:
        return _SPECIAL.sub(lambda special: "\\" + special[0], text)

    def bold(self, escaped: str) -> str:
        return f"**{escaped}**"

    def paragraph(self, block: Paragraph) -> str:
        return _BLOCK_START.sub(r"\1\\\2", self.inline(block.text).strip())

    def verbatim(self, text: str) -> str:
        longest_ticks = max(map(len, re.findall("`+", text)), default=0)
        fence = "`" * max(3, longest_ticks + 1)
        return f"{fence}\n{text}\n{fence}"

    def table(self, columns: list[GridColumn]) -> list[str]:
        headings, dividers, cells = [], [], []
        for column in columns:
            width = max(3, column_width(column))
            heading, texts = padded(column, width)
            headings.append(heading)
            dividers.append("-" * (width - 1) + (":" if column.numeric else "-"))
            cells.append(texts)
        above = "\n".join(f"| {' | '.join(row)} |" for row in (headings, dividers))
        return [above, *Spliced.beside(cells, " | ", start="\n| ", end=" |").end_to_end()]
