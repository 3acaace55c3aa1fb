from typing import Any

import click

from perfx.cli.answering import analysis_options, print_answer, selection_from
from perfx.cli.measuring import percent
from perfx.cli.options import experiment_argument, format_option, open_store


@click.command("history")
@experiment_argument
@click.option("--metric", default="", metavar="M", help="Default: time, or the main metric.")
@click.option(
    "--fail-if-slower",
    "limit",
    type=percent,
    help="Exit 1 if a slowdown of more than this still stands, or a point could not be checked.",
)
@click.option("--since", default="", metavar="VERSION", help="Accept the steps up to this version.")
@click.option("--plots", type=int, default=3, show_default=True, help="How many histories to draw.")
@format_option
@analysis_options
def command(
    experiment: str,
    metric: str,
    limit: float | None,
    since: str,
    plots: int,
    style: str,
    as_json: bool,
    **view: Any,
) -> None:
    """Show each point over its versions, and the commits where it changed.

    Fill a history with `perfx run RECIPE --revs A..B`, or `perfx import FILE --rev COMMIT`.

    \b
    Examples:
      perfx history wordcount
      perfx history wordcount --metric max_rss
      perfx history ci --fail-if-slower 5% --since 3fa2c1d
    """
    from perfx.operations.history import HistoryOptions, history

    options = HistoryOptions(metric=metric, since=since, fail_if_slower=limit, plots=plots)
    print_answer(history(open_store(), selection_from(experiment, **view), options), as_json, style)
