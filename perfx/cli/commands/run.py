from pathlib import Path
from typing import Any

import click

from perfx.cli import measuring
from perfx.cli.answering import print_answer
from perfx.cli.options import json_option, open_store, store_option


@click.command("run")
@click.argument("recipe", type=click.Path(path_type=Path))
@click.option(
    "--set", "values", multiple=True, metavar="NAME=A,B", help="Replace a parameter's values, or a setting."
)
@measuring.experiment_option
@measuring.merge_option
@measuring.measuring_options
@measuring.dry_run_option
@json_option
@store_option
def command(
    recipe: Path,
    values: tuple[str, ...],
    experiment: str,
    merge: bool,
    dry_run: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Build and measure every point of a recipe. An interrupted sweep resumes.

    \b
    Examples:
      perfx init && perfx run recipe.toml
      perfx run recipe.toml --runs 5 --set threads=1,2
      perfx run recipe.toml --on pi4,me@server
      perfx run recipe.toml --on slurm:short@login --detach
    """
    from perfx.operations.run import run_recipe

    store, options, chosen = open_store(), measuring.options_from(**given), measuring.assignments(values)
    job = run_recipe(store, recipe, options, values=chosen, experiment=experiment, merge=merge)
    print_answer(measuring.run_job(store, job, dry_run=dry_run), as_json and not dry_run)
