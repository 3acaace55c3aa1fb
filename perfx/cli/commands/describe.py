from typing import Any

import click

from perfx.cli.answering import analysis_options, print_answer, selection_from
from perfx.cli.options import experiment_argument, open_store


@click.command("describe")
@experiment_argument
@analysis_options
def command(experiment: str, as_json: bool, **view: Any) -> None:
    """Profile each column: its values, range, mean and histogram.

    \b
    Examples:
      perfx describe sgemm-opencl
      perfx describe compress --where 'threads == 1' --json
    """
    from perfx.operations.describe import describe

    print_answer(describe(open_store(), selection_from(experiment, **view)), as_json)
