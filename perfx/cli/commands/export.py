from pathlib import Path
from typing import Any

import click

from perfx.cli.answering import print_answer
from perfx.cli.options import experiment_argument, open_store, output_option, store_option
from perfx.cli.view_options import typed_view_options, view_options
from perfx.cli.whole_number import WholeNumber


@click.command("export")
@experiment_argument
@click.argument("uids", metavar="[UID]...", nargs=-1)
@output_option
@click.option(
    "--format",
    type=click.Choice(["bundle", "csv", "markdown", "latex", "report"]),
    help="Default: by the file's ending.",
)
@view_options
@click.option("--limit", type=WholeNumber(1), help="At most this many rows.")
@store_option
def command(experiment: str, uids: tuple[str, ...], output: Path, format: str | None, **options: Any) -> None:
    """Write an experiment, or some of its points, to a file.

    A bundle (.json, .json.gz) holds everything: samples, views, notes, the recipe and its files.
    A .csv, .md or .tex file holds the table, and an .html file the report.

    \b
    Examples:
      perfx export compress -o compress.json.gz
      perfx export 7z-flags 7113588d 01350134 -o best.json
      perfx export compress --where 'threads == 1' -o serial.csv
    """
    from perfx.operations.export_points import export_points

    view = typed_view_options(**options)
    print_answer(
        export_points(open_store(), experiment, output, view, uids=uids or None, format=format or "")
    )
