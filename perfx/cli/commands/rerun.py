from typing import Any

import click

from perfx.cli import measuring
from perfx.cli.answering import print_answer
from perfx.cli.options import json_option, open_store, store_option


@click.command("rerun")
@click.argument("uids", nargs=-1, required=True, metavar="UID…")
@click.option(
    "--set", "values", multiple=True, metavar="NAME=VALUE", help="Run a variant of one point instead."
)
@click.option("--as-recorded", is_flag=True, help="Measure the stored version alone, whatever is on disk.")
@click.option(
    "--command", "harness", default="", metavar="COMMAND", help="What runs an imported benchmark's harness."
)
@measuring.measuring_options
@measuring.trust_option
@measuring.dry_run_option
@json_option
@store_option
def command(
    uids: tuple[str, ...],
    values: tuple[str, ...],
    as_recorded: bool,
    harness: str,
    trust: bool,
    dry_run: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Measure points again. After an edit, measure both versions, interleaved, and give the verdict.

    \b
    Examples:
      perfx rerun 7113588d
      perfx rerun 7113588d 01350134 --on me@pi4 --runs 5
      perfx rerun 7113588d --set flags='-O2 -flto'
      perfx rerun 7113588d@3fa2c1d          an older version, as it was recorded
    """
    from perfx.operations.rerun import rerun

    store, options = open_store(), measuring.options_from(**given)
    job = rerun(
        store, uids, options, values=measuring.assignments(values), as_recorded=as_recorded, command=harness
    )
    print_answer(measuring.run_job(store, job, trust=trust, dry_run=dry_run), as_json)
