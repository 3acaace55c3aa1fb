from typing import Any

import click

from perfx.cli.answering import analysis_options, print_answer, selection_from
from perfx.cli.options import experiment_argument, open_store
from perfx.core.text import split_names


@click.command("model")
@experiment_argument
@click.option("--target", default="", metavar="M", help="What to model. Default: time, or the main metric.")
@click.option("--inputs", metavar="GLOB,…", multiple=True, help="Default: counters, frequency and voltage.")
@click.option(
    "--hold-out", default="", metavar="DIM", help="Test on unseen values of this, such as workloads."
)
@click.option("--train", default="", metavar="TAG", help="Train on the tagged points, and apply to the rest.")
@click.option("--terms", type=int, help="The longest formula allowed.")
@click.option("--what-if", metavar="CHANGE", multiple=True, help="frequency=1.2GHz, or l2_misses=-20%.")
@click.option("--save", default="", metavar="NAME", help="Keep the model in the experiment.")
@click.option("--use", default="", metavar="[EXP:]NAME", help="Apply a saved model.")
@click.option("--list", "listing", is_flag=True, help="List the experiment's saved models.")
@click.option("--delete", default="", metavar="NAME", help="Delete a saved model.")
@analysis_options
def command(
    experiment: str,
    *,
    target: str,
    inputs: tuple[str, ...],
    hold_out: str,
    train: str,
    terms: int | None,
    save: str,
    use: str,
    listing: bool,
    delete: str,
    what_if: tuple[str, ...],
    as_json: bool,
    **view: Any,
) -> None:
    """Model time or power from counters, and ask what if.

    \b
    Examples:
      perfx model runs --target power --hold-out workload --save board
      perfx model runs --target power --inputs 'l2_*,cycles,frequency' --terms 6
      perfx model runs --use board --what-if frequency=1.2GHz --what-if l2_misses=-20%
      perfx model new-runs --use runs:board --json
    """
    from perfx.operations.model import TrainingOptions, model

    selection = selection_from(experiment, **view)
    training = TrainingOptions(target, split_names(",".join(inputs)), hold_out, train, terms, save)
    answer = model(
        open_store(), selection, training, use=use, listing=listing, delete=delete, what_if=what_if
    )
    print_answer(answer, as_json)
