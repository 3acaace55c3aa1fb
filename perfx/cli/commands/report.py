from pathlib import Path
from typing import Any

import click

from perfx.cli.answering import print_answer
from perfx.cli.options import experiment_argument, open_store, output_option, store_option
from perfx.cli.view_options import typed_view_options, view_options


@click.command("report")
@experiment_argument
@output_option
@view_options
@store_option
def command(experiment: str, output: Path, **options: Any) -> None:
    """Write one page with the findings, plots, table, system and how to reproduce each point.

    It is HTML, or Markdown if the file's name ends in .md.

    \b
    Examples:
      perfx report compress -o compress.html
      perfx report 7z-flags --view basic --stat min -o 7z.html
    """
    from perfx.operations.report import report

    print_answer(report(open_store(), experiment, output, typed_view_options(**options)))
