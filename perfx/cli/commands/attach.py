from pathlib import Path

import click

from perfx.cli.answering import print_answer
from perfx.cli.options import experiment_argument, open_store, store_option


@click.command("attach")
@experiment_argument
@click.argument("recipe", type=click.Path(path_type=Path))
@click.option(
    "--stand-in", is_flag=True, help="It runs another program: label its runs, and never rank them."
)
@store_option
def command(experiment: str, recipe: Path, stand_in: bool) -> None:
    """Bind a recipe to an experiment, so that its points can be rerun.

    RECIPE is a file, or an experiment whose recipe is borrowed as a stand-in.

    \b
    Example:
      perfx init --from results:3fa2 && $EDITOR recipe.toml
      perfx attach results recipe.toml
    """
    from perfx.operations.recipes import attach

    print_answer(attach(open_store(), experiment, recipe, stand_in=stand_in))
