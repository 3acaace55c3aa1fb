import sys
from typing import Any

import click

from perfx.cli.options import experiment_argument, json_option, open_store, store_option
from perfx.cli.output import print_json, print_sheet
from perfx.cli.view_options import view_from, view_options
from perfx.core.text import printable_lines


@click.command("table")
@experiment_argument
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "csv", "markdown", "latex"]),
    default="text",
    show_default=True,
)
@json_option
@view_options
@click.option("--limit", type=click.IntRange(0), help="At most this many rows.")
@store_option
def command(experiment: str, style: str, as_json: bool, limit: int | None, **options: Any) -> None:
    """Print an experiment's rows, best first.

    \b
    Examples:
      perfx table 7z-flags --stat min
      perfx table 7z-flags --where '"-flto" in flags' --sort=-binary_size
      perfx table 7z-flags --pareto time,binary_size --format json
      perfx table compress --group-by flags --pivot threads --format markdown
    """
    from perfx.tables.loading import open_sheet

    store = open_store()
    sheet = open_sheet(store, experiment, view_from(store.experiment(experiment), **options), limit)
    if as_json or style == "json":
        print_json(sheet.records())
    elif style == "text":
        print_sheet(sheet)
    else:
        from perfx.operations.exporting import table_text

        # A file gets the exact values, but a terminal must not obey an escape sequence among them.
        text = table_text(sheet, style)
        click.echo(printable_lines(text) if sys.stdout.isatty() else text, nl=False, color=True)
