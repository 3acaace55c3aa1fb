from typing import Any

import click

from perfx.cli.answering import analysis_options, chosen_sheet, print_answer
from perfx.cli.options import experiment_argument, open_store, split_names
from perfx.cli.output import print_json, say
from perfx.core.errors import PerfxError

_FOR_TRAINING = ("target", "inputs", "hold_out", "train", "terms", "save")


@click.command("model")
@experiment_argument
@click.option("--target", default="", metavar="M", help="What to model. Default: time, or the main metric.")
@click.option("--inputs", metavar="GLOB,…", multiple=True, help="Default: counters, frequency and voltage.")
@click.option(
    "--hold-out", default="", metavar="DIM", help="Test on unseen values of this, such as workloads."
)
@click.option("--train", default="", metavar="TAG", help="Train on the tagged points, and apply to the rest.")
@click.option("--terms", type=click.IntRange(2, 200), help="The longest formula allowed. Default: 32.")
@click.option("--what-if", metavar="CHANGE", multiple=True, help="frequency=1.2GHz, or l2_misses=-20%.")
@click.option("--save", default="", metavar="NAME", help="Keep the model in the experiment.")
@click.option("--use", default="", metavar="[EXP:]NAME", help="Apply a saved model.")
@click.option("--list", "listing", is_flag=True, help="List the experiment's saved models.")
@click.option("--delete", default="", metavar="NAME", help="Delete a saved model.")
@analysis_options
def command(
    experiment: str,
    use: str,
    listing: bool,
    delete: str,
    what_if: tuple[str, ...],
    as_json: bool,
    **given: Any,
) -> None:
    """Model time or power from counters, and ask what if.

    \b
    Examples:
      perfx model runs --target power --hold-out workload --save board
      perfx model runs --target power --inputs 'l2_*,cycles,frequency' --terms 6
      perfx model runs --use board --what-if frequency=1.2GHz --what-if l2_misses=-20%
      perfx model new-runs --use runs:board --json
    """
    from perfx.core.text import printable
    from perfx.operations import saved_models as models
    from perfx.operations.model import applied_answer, train_model, trained_answer

    store = open_store()
    asked = {name: given.pop(name) for name in _FOR_TRAINING}
    if sum(map(bool, (use, listing, delete, any(asked.values())))) > 1:
        raise PerfxError("--use, --list and --delete go neither together nor with the options that train.")
    if delete:
        models.delete_model(store, experiment, delete)
        say(f"Deleted the model {delete}.")
    elif listing and as_json:
        saved = store.experiment(experiment).models.items()
        print_json([{"name": name, "target": one.target, "error": one.error} for name, one in saved])
    elif listing:
        for name, one in store.experiment(experiment).models.items():
            click.echo(printable(f"{name}: {one.target}, error {one.error:.1%}, from {one.trained_on}"))
    elif use:
        formula = models.saved_model(store, experiment, use)
        print_answer(applied_answer(chosen_sheet(store, experiment, **given), use, formula, what_if), as_json)
    else:
        sheet, inputs = chosen_sheet(store, experiment, **given), split_names(",".join(asked["inputs"]))
        training = train_model(
            sheet, asked["target"], inputs, asked["hold_out"], tag=asked["train"], terms=asked["terms"]
        )
        print_answer(trained_answer(training, what_if), as_json)
        if asked["save"]:
            models.save_model(store, experiment, asked["save"], training.trained)
            say(f"Saved the model as {asked['save']}.")
