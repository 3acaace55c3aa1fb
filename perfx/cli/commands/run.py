from pathlib import Path
from typing import Any

import click

from perfx.cli import measuring
from perfx.cli.answering import print_answer
from perfx.cli.options import format_option, json_option, open_store, store_option


@click.command("run")
@click.argument("recipe", type=click.Path(path_type=Path))
@click.option(
    "--set", "values", multiple=True, metavar="NAME=A,B", help="Replace a parameter's values, or a setting."
)
@measuring.against_option
@measuring.tolerance_option
@measuring.gate_option
@click.option("--revs", "revisions", metavar="A..B", help="Measure the commits from A to B, for a history.")
@click.option("--max-commits", type=measuring.COUNT, help="Of those, this many, evenly spaced. Default: 50.")
@measuring.experiment_option
@measuring.merge_option
@measuring.measuring_options
@measuring.dry_run_option
@format_option
@json_option
@store_option
def command(
    recipe: Path,
    values: tuple[str, ...],
    against: str | None,
    tolerance: float,
    limit: float | None,
    revisions: str | None,
    max_commits: int | None,
    style: str,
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
      perfx run recipe.toml --against main --fail-if-slower 3% --format markdown
      perfx run recipe.toml --revs v1.0..main
      perfx run recipe.toml --on pi4,me@server
      perfx run recipe.toml --on slurm:short@login --detach
    """
    measuring.start_agent(given["on"], dry_run=dry_run)
    from perfx.operations.run import run_recipe

    store, options, chosen = open_store(), measuring.options_from(**given), measuring.assignments(values)
    job = run_recipe(
        store,
        recipe,
        options,
        values=chosen,
        experiment=experiment,
        merge=merge,
        against=against,
        tolerance=tolerance,
        fail_if_slower=limit,
        revisions=revisions,
        most_commits=max_commits,
    )
    print_answer(measuring.run_job(store, job, dry_run=dry_run), as_json, style)
