from typing import Any

import click

from perfx.cli.answering import print_answer
from perfx.cli.options import experiment_argument, json_option, open_store, store_option
from perfx.cli.view_options import typed_view_options, view_options
from perfx.cli.whole_number import WholeNumber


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
@click.option("--limit", type=WholeNumber(0), help="At most this many rows.")
@store_option
def command(experiment: str, style: str, as_json: bool, **options: Any) -> None:
    """Print an experiment's rows, best first.

    \b
    Examples:
      perfx table 7z-flags --stat min
      perfx table 7z-flags --where '"-flto" in flags' --sort=-binary_size
      perfx table 7z-flags --pareto time,binary_size --format json
      perfx table compress --group-by flags --pivot threads --format markdown
    """
    from perfx.operations.table import table

    print_answer(table(open_store(), experiment, typed_view_options(**options)), as_json, style)
