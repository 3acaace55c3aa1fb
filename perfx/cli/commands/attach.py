from pathlib import Path

import click

from perfx.cli.options import experiment_argument, open_store, store_option
from perfx.cli.output import say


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
    from perfx.core.commands import placeholders
    from perfx.operations.recipes import attach

    store = open_store()
    attached = attach(store, experiment, recipe, stand_in).recipe
    role = ", as a stand-in: another program" if store.experiment(experiment).stand_in else ""
    say(f"{experiment} now runs with the recipe {attached.name}{role}.")
    if unused := [
        name for name in store.experiment(experiment).parameter_names if name not in placeholders(attached)
    ]:
        say(f"It does not use {', '.join(unused)}: points that differ only there run the same commands.")
