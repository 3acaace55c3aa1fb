"""An answer in the format that the user names."""

from collections.abc import Iterator
from pkgutil import resolve_name

from perfx.render.document import Answer, Results

_MARKUPS = {"markdown": "markdown:Markdown", "latex": "latex:Latex", "html": "html:Html"}


def formatted(answer: Answer, format: str) -> str:
    """Write the answer as `markdown`, `latex`, `html` or `csv`. CSV holds only its tables of results."""
    return "".join(formatted_parts(answer, format))


def formatted_parts(answer: Answer, format: str) -> Iterator[str]:
    """Yield that text in parts."""
    if format == "csv":
        from perfx.render.csv_table import csv_table

        for block in answer.blocks:
            if isinstance(block, Results):
                yield from csv_table(block.sheet)
    else:
        yield from resolve_name(f"perfx.render.{_MARKUPS[format]}")().document(answer)
