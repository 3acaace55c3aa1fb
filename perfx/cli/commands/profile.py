from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from perfx.cli import measuring
from perfx.cli.answering import print_answer
from perfx.cli.options import json_option, open_store, store_option

if TYPE_CHECKING:
    from perfx.render.document import Answer

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("profile")
@click.argument("uids", nargs=-1, required=True, metavar="UID [UID]")
@click.option("--stored", is_flag=True, help="Show the last profile, and run nothing.")
@click.option("--import", "source", type=_FILE, help="Keep these folded stacks with the point's run.")
@click.option("--unit", default="", help="What a count of 1 in that file weighs: 10ms, us, 99Hz.")
@click.option("--export", type=_FILE, help="Also write FILE.folded, FILE.json for speedscope, or FILE.svg.")
@click.option("--top", type=measuring.COUNT, default=20, show_default=True, help="Functions to list.")
@click.option("--profiler", default="", help="perf or py-spy. Default: py-spy for Python, else perf.")
@click.option("-r", "--runs", type=measuring.COUNT, help="Exactly this many executions of each point.")
@click.option(
    "--max-time",
    "max_seconds",
    type=measuring.time,
    help="Or about this long. Default: 3 s, and 11 s for two.",
)
@click.option("--timeout", type=measuring.time, help="Stop an execution after this long. Default: 600 s.")
@click.option("--on", default="", metavar="HOST", help="local, user@host or a saved host.")
@measuring.seed_option
@measuring.no_lock_option
@measuring.trust_option
@measuring.dry_run_option
@json_option
@store_option
def command(
    uids: tuple[str, ...],
    stored: bool,
    source: Path | None,
    unit: str,
    export: Path | None,
    no_lock: bool,
    trust: bool,
    dry_run: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """List the functions in which a point spends its time, or in which two points or versions differ.

    \b
    Examples:
      perfx profile 7113588d
      perfx profile 7113588d 01350134             the change, in seconds
      perfx profile 7113588d@v1.2 7113588d@v1.3   one point in two versions
      perfx profile 7113588d 7113588d             its last change
      perfx profile 7113588d --stored --export flame.svg
    """
    from perfx.operations.profile import ProfileOptions, profile_job
    from perfx.operations.profile_answer import ProfileAnswer
    from perfx.operations.profile_files import check_export, export_profile, read_profile
    from perfx.operations.profile_stored import keep_profile, show_profiles

    options = ProfileOptions(lock=not no_lock, **given)
    if source and (stored or len(uids) > 1):
        raise click.UsageError("--import takes one UID, and goes without --stored.")
    if unit and not source:
        raise click.UsageError("--unit says what an imported file counts. Give it with --import.")
    if (source or stored) and (dry_run or options != ProfileOptions(top=options.top)):
        raise click.UsageError("--stored and --import run nothing, so they take no option on how to run.")
    if export:
        check_export(export)
    store = open_store()
    if source:
        answer: Answer = keep_profile(store, uids[0], read_profile(source, unit), options.top)
    elif stored:
        answer = show_profiles(store, uids, options.top)
    else:
        answer = measuring.run_job(store, profile_job(store, uids, options), trust=trust, dry_run=dry_run)
    if export and isinstance(answer, ProfileAnswer):
        answer.messages += export_profile(answer, export).messages
    print_answer(answer, as_json)
