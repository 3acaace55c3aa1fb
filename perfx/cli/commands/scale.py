from typing import Any

import click

from perfx.cli.answering import analysis_options, print_answer, selection_from
from perfx.cli.options import experiment_argument, open_store
from perfx.core.text import split_names


@click.command("scale")
@experiment_argument
@click.option("--x", "axes", metavar="DIM", multiple=True, help="Up to three. Default: the processors.")
@click.option("--metric", default="", metavar="M", help="Default: time, or the main metric.")
@click.option("--predict", metavar="X", multiple=True, help="Where to predict: 32768, or p=64,n=1000.")
@click.option("--weak/--strong", help="Whether the work grows with the processors. Default: strong.")
@click.option("--limit", type=int, default=200, show_default=True, help="The most series.")
@analysis_options
def command(
    experiment: str,
    axes: tuple[str, ...],
    metric: str,
    predict: tuple[str, ...],
    weak: bool,
    limit: int,
    as_json: bool,
    **view: Any,
) -> None:
    """Tell how it scales: speed-up, a fitted law and predictions.

    \b
    Examples:
      perfx scale ftla-mira --x processors --predict 32768
      perfx scale compress --x threads --json
      perfx scale relearn --x p,n --predict p=1024,n=10000 --weak
    """
    from perfx.operations.scale import scale

    selection, names = selection_from(experiment, **view), split_names(",".join(axes))
    print_answer(scale(open_store(), selection, names, metric, predict, weak=weak, limit=limit), as_json)
