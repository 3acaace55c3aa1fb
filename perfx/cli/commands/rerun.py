from typing import Any

import click

from perfx.cli import measuring
from perfx.cli.options import json_option, open_store, store_option


@click.command("rerun")
@click.argument("uids", nargs=-1, required=True, metavar="UID…")
@click.option(
    "--set", "values", multiple=True, metavar="NAME=VALUE", help="Run a variant of one point instead."
)
@measuring.measuring_options
@measuring.trust_option
@measuring.dry_run_option
@json_option
@store_option
def command(
    uids: tuple[str, ...], values: tuple[str, ...], trust: bool, dry_run: bool, as_json: bool, **given: Any
) -> None:
    """Measure points again, interleaved, and show each beside its original.

    \b
    Examples:
      perfx rerun 7113588d
      perfx rerun 7113588d 01350134 --on me@pi4 --runs 5
      perfx rerun 7113588d --set flags='-O2 -flto'
    """
    from perfx.cli import results
    from perfx.measuring.plan import plan_rerun, plan_variant, stored_parameters, typed
    from perfx.storage.address import locate

    store, options = open_store(), measuring.options_from(**given)
    addresses = [locate(store, uid) for uid in uids]
    if not values:
        plan = plan_rerun(store, addresses, options)
    elif len(addresses) == 1:
        [(experiment, uid)] = addresses
        changes = {name: typed(text) for name, text in measuring.assignments(values).items()}
        plan = plan_variant(
            store, experiment, stored_parameters(store, experiment, [uid])[uid] | changes, options
        )
    else:
        raise click.UsageError("--set makes a variant of one point: give one UID.")
    result = measuring.carry_out(store, plan, trust=trust, dry_run=dry_run)
    if not as_json:
        results.print_beside_originals(store, result)
    results.finish(store, plan, result, {} if as_json else None)
