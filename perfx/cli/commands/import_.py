import gc
from typing import Any

import click

from perfx.cli.answering import print_answer
from perfx.cli.options import json_option, open_store, store_option
from perfx.cli.output import say
from perfx.cli.reading import reading_progress


def _by_column(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """Turn the repeats of an option like `--unit wall=ms` into a dictionary."""
    values = {}
    for text in given:
        column, _equals, value = text.rpartition("=")
        if not column:
            raise click.BadParameter(f"write it as {option.metavar}.")
        values[column] = value if option.name == "units" else value.lower()
    return values


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False))
@click.option(
    "-e", "--experiment", "name", default="", help="Put everything into the experiment of this name."
)
@click.option(
    "--rev", default="", metavar="REV", help="File the results under this commit, to make a history."
)
@click.option("--merge", is_flag=True, help="Add to the experiment even if its parameters or recipe differ.")
@click.option("--replace", is_flag=True, help="First set the experiment aside. `perfx undo` brings it back.")
@click.option(
    "--role",
    "roles",
    multiple=True,
    metavar="COLUMN=ROLE",
    callback=_by_column,
    help="Make a column a parameter, workload, version, environment, metric or counter, or ignore it.",
)
@click.option(
    "--unit",
    "units",
    multiple=True,
    metavar="COLUMN=UNIT",
    callback=_by_column,
    help="The unit of its numbers.",
)
@click.option(
    "--better",
    multiple=True,
    metavar="COLUMN=WAY",
    callback=_by_column,
    help="Whether lower or higher is better.",
)
@click.option("--time", default="", metavar="COLUMN", help="The column that is the main time.")
@click.option("--format", default="", metavar="FORMAT", help="Read it as this format, such as table.")
@click.option(
    "--pattern", default="", metavar="REGEX", help="Read any log: a row per match, a column per named group."
)
@click.option("--dry-run", is_flag=True, help="Show the roles and units, and store nothing.")
@json_option
@store_option
def command(paths: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Import results, telling their format from their content.

    A PATH is a file, a folder, an archive, - for standard input, or openml:ID. Each gives an experiment,
    unless -e puts them into one.

    It reads bundles, tables (CSV, TSV, JSON records, JSON Lines, xlsx), Collective Knowledge, SPEC, MuMMI,
    ARFF, OpenML, hyperfine, Google Benchmark, pytest-benchmark, pyperf, Go benchmarks, JMH, perf stat,
    Kernel Tuner, T4, Extra-P, criterion, libtest, BenchmarkDotNet, Catch2, vitest, asv,
    github-action-benchmark, Bencher Metric Format, Optuna, Phoronix, ReFrame, OSU, Intel MPI Benchmarks,
    nccl-tests, nvbench and llama-bench.

    \b
    Examples:
      perfx import results.csv
      perfx import results.csv --replace --unit wall=ms --role seed=ignore
      perfx import old.txt new.txt -e crc
      go test -bench . -count 10 | perfx import - -e crc
      perfx import bench.json -e ci --rev HEAD
      perfx import target/criterion
      perfx import run.log --pattern 'n=(?P<size>[0-9]+) took (?P<time>[0-9.]+ ms)'
      perfx import openml:43871
    """
    from perfx.operations.import_results import ImportOptions, import_results

    gc.disable()  # Reading makes many objects and no cycles, so collecting would only cost time.
    click.get_current_context().call_on_close(gc.enable)
    options, store = ImportOptions(**given), open_store()
    with reading_progress() as progress:
        answer = import_results(store, paths, options, progress)
    print_answer(answer, as_json)
    if as_json or all(entry["format"] == "bundle" for entry in answer.data):
        return
    if options.dry_run:
        say("To correct a column, repeat with --role, --unit or --time.")
    elif all(entry["new_runs"] for entry in answer.data):
        say("To correct a column, repeat with --replace and --role, --unit or --time.")
