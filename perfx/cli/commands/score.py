import click

from perfx.cli.answering import chosen_sheet, print_answer
from perfx.cli.options import complete_experiment, experiment_argument, json_option, open_store, store_option
from perfx.cli.view_options import where_option


@click.command("score")
@experiment_argument
@click.argument("candidate", required=False, shell_complete=complete_experiment)
@click.option("--reference", default="", metavar="EXP", help="Take the reference times from this experiment.")
@where_option
@json_option
@store_option
def command(experiment: str, candidate: str | None, reference: str, where: str | None, as_json: bool) -> None:
    """Score a suite by SPEC's method, or compare two systems.

    Add @HOST to an experiment to choose among its systems.

    \b
    Examples:
      perfx score spec-k20m
      perfx score suite@laptop suite@server
      perfx score new-machine --reference old-machine --json
    """
    from perfx.operations.score import comparison_answer, score_answer
    from perfx.operations.scoring import card_at, split_address

    store = open_store()
    cards = [
        card_at(store, address, reference, chosen_sheet(store, split_address(store, address)[0], where=where))
        for address in filter(None, (experiment, candidate))
    ]
    print_answer(comparison_answer(*cards) if candidate else score_answer(*cards), as_json)
