from typing import Any

import click

from perfx.cli.answering import analysis_options, print_answer, selection_from
from perfx.cli.options import experiment_argument, open_store


@click.command("explain")
@experiment_argument
@click.option("--metric", default="", metavar="M", help="Default: time, or the main metric.")
@click.option("--log/--linear", default=None, help="The metric's scale. Default: log, if it is positive.")
@click.option("--limit", type=int, default=15, show_default=True, help="Parameters to show.")
@analysis_options
def command(experiment: str, metric: str, log: bool | None, limit: int, as_json: bool, **view: Any) -> None:
    """Tell which parameters and pairs matter, and their best values.

    A column of compiler flags is split into single flags.
    Add @HOST or @VERSION to the experiment to choose one.

    \b
    Examples:
      perfx explain compress
      perfx explain compress --metric binary_size --linear
      perfx explain sgemm --where 'time < 50ms' --json
    """
    from perfx.operations.explain import explain

    answer = explain(open_store(), selection_from(experiment, **view), metric, log=log, limit=limit)
    print_answer(answer, as_json)
