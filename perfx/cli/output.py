"""Data to standard output; messages to standard error."""

import shutil
import sys
from typing import TYPE_CHECKING

import click

from perfx.core.text import printable_lines

if TYPE_CHECKING:
    from perfx.tables.sheet import Sheet


def say(message: str) -> None:
    click.echo(printable_lines(message), err=True)


def can_prompt() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def print_json(data: object) -> None:
    """Strict JSON: NaN and infinity become null."""
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(data), indent=2))


def print_sheet(sheet: "Sheet") -> None:
    """A table for people. In a terminal it is made to fit, unless they chose its columns."""
    from perfx.render.text_table import text_table

    fitted = sys.stdout.isatty() and not sheet.view.columns
    click.echo(text_table(sheet, shutil.get_terminal_size().columns if fitted else None))
