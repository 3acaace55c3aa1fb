import click

from perfx.cli.answering import print_answer, selection_from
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

    Add @HOST or @VERSION to an experiment to choose among its systems or versions.

    \b
    Examples:
      perfx score spec-k20m
      perfx score suite@laptop suite@server
      perfx score new-machine --reference old-machine --json
    """
    from perfx.operations.score import score

    answer = score(open_store(), selection_from(experiment, where=where), candidate or "", reference)
    print_answer(answer, as_json)
