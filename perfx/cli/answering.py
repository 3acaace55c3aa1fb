"""How a command prints an answer, and the options that the analyses share."""

import sys
from typing import TYPE_CHECKING, Any

import click

from perfx.cli.options import json_option, stacked, store_option
from perfx.cli.output import say_prose, takes_colour, terminal_width
from perfx.cli.view_options import derive_option, stat_option, typed_view_options, where_option
from perfx.core.text import printable_lines

if TYPE_CHECKING:
    from perfx.operations.selection import Selection
    from perfx.render.document import Answer

_EXIT_STATUS = {"failed": 1, "interrupted": 130}
analysis_options = stacked(
    [
        where_option,
        click.option("--view", "view_name", metavar="NAME", help="Take the rows of a saved view."),
        derive_option,
        stat_option,
        json_option,
        store_option,
    ]
)
"""The command takes `as_json`, and passes the others on to `selection_from`."""


def selection_from(experiment: str, **view: Any) -> "Selection":
    from perfx.operations.selection import Selection

    return Selection(experiment, typed_view_options(**view))


def print_answer(answer: "Answer", as_json: bool = False, format: str = "text") -> None:
    """Print the answer and its messages, and exit unless its outcome is `ok`.

    `format` is `text`, `json`, `markdown`, `latex` or `csv`.
    """
    if answer.only_text:
        as_json, format = False, "text"
    if as_json or format == "json":
        parts = answer.json_parts()
    elif format == "text":
        from perfx.render.terminal import terminal_parts

        shown = answer.for_screen() if sys.stdout.isatty() else answer
        parts = terminal_parts(shown, terminal_width(sys.stdout), coloured=takes_colour(sys.stdout))
    else:
        from perfx.render.formats import formatted, formatted_parts

        # A file gets the exact values, but a terminal must not obey an escape sequence among them.
        if sys.stdout.isatty():
            parts = [printable_lines(formatted(answer, format))]
        else:
            parts = formatted_parts(answer, format)
    for part in parts:
        click.echo(part, nl=False, color=True)
    for message in answer.messages:
        say_prose(message)
    if answer.outcome != "ok":
        raise click.exceptions.Exit(_EXIT_STATUS[answer.outcome])
