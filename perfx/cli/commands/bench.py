import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from perfx.cli import measuring
from perfx.cli.answering import print_answer
from perfx.cli.options import format_option, json_option, open_store, store_option
from perfx.core.text import split_names

if TYPE_CHECKING:
    from decimal import Decimal

    from perfx.core.recipe import Level
    from perfx.operations.bench import Bench

_F = TypeVar("_F", bound=Callable[..., Any])
_EXPORTS = ("json", "csv", "markdown")
_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


def _elsewhere(*names: str, advice: str, is_flag: bool = False) -> Callable[[_F], _F]:
    """An option of hyperfine's that perfx has no use for."""

    def refuse(context: click.Context, option: click.Parameter, value: object) -> None:
        if value:
            raise click.UsageError(f"perfx has no {names[-1]}. {advice}")

    return click.option(*names, is_flag=is_flag, hidden=True, expose_value=False, callback=refuse)


@click.command("bench")
@click.argument("commands", nargs=-1, required=True, metavar="COMMAND…")
@click.option(
    "-P", "--parameter-scan", "scans", nargs=3, multiple=True, metavar="VAR MIN MAX", help="Vary {VAR}."
)
@click.option("-D", "--parameter-step-size", "step", metavar="DELTA", help="The scan's step. Default: 1.")
@click.option(
    "-L", "--parameter-list", "lists", nargs=2, multiple=True, metavar="VAR A,B", help="Vary {VAR}."
)
@click.option("-n", "--command-name", "names", multiple=True, help="A name for each command, in order.")
@click.option("--reference", default="", metavar="COMMAND", help="A baseline that takes no parameters.")
@click.option("--reference-name", default="", help="A name for it.")
@click.option("-s", "--setup", multiple=True, metavar="COMMAND", help="Before a command's first execution.")
@click.option("-p", "--prepare", multiple=True, metavar="COMMAND", help="Before each execution.")
@click.option("-C", "--conclude", multiple=True, metavar="COMMAND", help="After each execution.")
@click.option("-c", "--cleanup", multiple=True, metavar="COMMAND", help="After a command's last execution.")
@click.option(
    "-i", "--ignore-failure", is_flag=True, help="Time a command that exits non-zero like any other."
)
@click.option("-N", "no_shell", is_flag=True, help="The same as --shell=none.")
@click.option("-S", "--shell", help="Run every command under this shell, or under none.")
@click.option("--input", default="", metavar="FILE", help="The commands' standard input.")
@click.option(
    "--output",
    multiple=True,
    metavar="WHERE",
    help="Standard output, of all or of each: null, pipe or a file.",
)
@click.option(
    "--export-json", type=_FILE, help="Also write the results, in hyperfine's layout; - is standard output."
)
@click.option("--export-csv", type=_FILE, help="Also write the results, as hyperfine's CSV.")
@click.option("--export-markdown", type=_FILE, help="Also write the table.")
# Scripts written for hyperfine ask for plain text, which they get anyway.
@click.option("--style", "plain", hidden=True, expose_value=False)
@_elsewhere("--show-output", is_flag=True, advice="Use --output FILE. A failure's output is shown anyway.")
@_elsewhere("-u", "--time-unit", advice="Each time shows its unit; JSON and CSV are in seconds.")
@_elsewhere("--sort", advice="Afterwards, use `perfx table EXPERIMENT --sort COLUMN`.")
@click.option(
    "--interleave", is_flag=True, default=None, help="Even though --setup differs or there is a --cleanup."
)
@click.option("--cpus", default="", metavar="0-3,8", help="Pin the commands to these processors.")
@click.option("--counters", metavar="A,B", help="Performance counters, such as cycles,instructions.")
@click.option("--gpu", is_flag=True, help="Record NVIDIA GPUs' frequency and power.")
@click.option("--build", default="", metavar="COMMAND", help="Build a copy of the repository, and run there.")
@click.option(
    "--results", default="", metavar="auto|FORMAT", help="Each command is a harness: compare its benchmarks."
)
@click.option("--pattern", default="", metavar="REGEX", help="Read such results by named groups.")
@measuring.against_option
@measuring.tolerance_option
@measuring.gate_option
@measuring.experiment_option
@measuring.merge_option
@measuring.measuring_options
@measuring.dry_run_option
@format_option
@json_option
@store_option
def command(
    experiment: str,
    merge: bool,
    against: str | None,
    style: str,
    tolerance: float,
    limit: float | None,
    dry_run: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Time commands in shuffled rounds, and compare each with the first.

    A command runs under a shell only if it uses shell syntax.

    \b
    Examples:
      perfx bench 'gzip -1 -c big.txt' 'zstd -1 -c big.txt'
      perfx bench -w 2 -P threads 1 8 'make -j {threads}' -p 'make clean'
      perfx bench -L level 1,6,9 'gzip -{level} -c big.txt' --json
      perfx bench ./old ./new --fail-if-slower 3%
      perfx bench --results auto ./old_benchmarks ./new_benchmarks
      perfx bench --build make --against main './app input.txt'
    """
    measuring.start_agent(given["on"], dry_run=dry_run)
    from perfx.operations.bench import bench

    exports = {format: path for format in _EXPORTS if (path := given.pop(f"export_{format}"))}
    piped = [format for format, path in exports.items() if path == Path("-")]
    if len(piped) + as_json > 1:
        raise click.UsageError("Standard output takes only one of --json and the exports to -.")
    exports |= dict.fromkeys(piped, Path("/dev/stdout"))
    commands, store = _bench(given), open_store()
    job = bench(
        store,
        commands,
        measuring.options_from(**given),
        experiment=experiment,
        merge=merge,
        tolerance=tolerance,
        fail_if_slower=limit,
        exports=exports,
        against=against,
    )
    answer = measuring.run_job(store, job, dry_run=dry_run)
    with redirect_stdout(sys.stderr if piped else sys.stdout):
        print_answer(answer, as_json, style)


def _bench(given: dict[str, Any]) -> "Bench":
    """The commands and their steps. Their options are taken out of `given`."""
    from dataclasses import fields

    from perfx.operations.bench import Bench

    shell = "none" if given.pop("no_shell") else given["shell"]
    given["shell"] = {"none": False, "default": True}.get(shell, shell)
    given["parameters"] = _parameters(given.pop("scans"), given.pop("step"), given.pop("lists"))
    if "inherit" in given["output"]:
        raise click.UsageError("perfx does not show output while it measures. Use --output FILE.")
    given["input"] = "" if given["input"] == "null" else given["input"]
    given["output"] = ["" if place == "null" else place for place in given["output"]]
    given["counters"] = split_names(given["counters"])
    return Bench(**{field.name: given.pop(field.name) for field in fields(Bench)})


def _parameters(
    scans: list[tuple[str, str, str]], step: str | None, lists: list[tuple[str, str]]
) -> dict[str, list["Level | Decimal"]]:
    from perfx.operations.bench import listed_values, scanned_values

    if step and not scans:
        raise click.UsageError("--parameter-step-size goes with --parameter-scan.")
    listed = measuring.listed_parameters(lists, taken=[name for name, _, _ in scans])
    scanned = {name: scanned_values(first, last, step) for name, first, last in scans}
    return scanned | {name: listed_values(texts) for name, texts in listed.items()}
