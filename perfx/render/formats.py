"""An answer in the format that the user names."""

from pkgutil import resolve_name

from perfx.render.document import Answer, Results

_MARKUPS = {"markdown": "markdown:Markdown", "latex": "latex:Latex", "html": "html:Html"}


def formatted(answer: Answer, format: str) -> str:
    """Write the answer as `markdown`, `latex`, `html` or `csv`. CSV holds only its tables of results."""
    if format == "csv":
        from perfx.render.csv_table import csv_table

        return "".join(csv_table(block.sheet) for block in answer.blocks if isinstance(block, Results))
    text: str = resolve_name(f"perfx.render.{_MARKUPS[format]}")().document(answer)
    return text
