"""A sheet as a table in GitHub's Markdown."""

import re

from rich.cells import cell_len

from perfx.render.printed import printed
from perfx.tables.sheet import Sheet

# An underscore inside a word is no emphasis, and `block_size` reads better bare.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d*)([-+#=.)])")


def markdown_text(text: str) -> str:
    """Text that stays text, in a cell too."""
    return _MARKUP.sub(r"\\\g<0>", text)


def markdown_table(sheet: Sheet) -> str:
    table = printed(sheet)
    columns = []
    for column in table.columns:
        heading, *texts = map(markdown_text, (column.heading, *column.cells))
        width = max(3, cell_len(heading), *map(cell_len, texts))
        rule = "-" * (width - 1) + (":" if column.numeric else "-")
        spaces = [(text, " " * (width - cell_len(text))) for text in (heading, rule, *texts)]
        columns.append([pad + text if column.numeric else text + pad for text, pad in spaces])
    rows = "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
    caption, *notes = (
        _BLOCK_START.sub(r"\1\\\2", markdown_text(line.strip())) for line in (table.caption, *table.footnotes)
    )
    return "\n\n".join([caption, rows, *notes]) + "\n"
