import gc
from collections.abc import Callable
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import click

from perfx.cli.options import json_option, open_store, store_option
from perfx.cli.output import print_json, say
from perfx.core.text import counted, printable

if TYPE_CHECKING:
    from perfx.readers.source import Imported

_MOST_LISTED = 24
_MOST_READINGS = 6


def _pairs(*choices: str) -> Callable[[click.Context, click.Parameter, tuple[str, ...]], dict[str, str]]:
    def parse(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
        pairs = {}
        for column, _equals, value in (text.rpartition("=") for text in given):
            if not column or (choices and value.lower() not in choices):
                raise click.BadParameter(f"write it as COLUMN={'|'.join(choices) or 'UNIT'}.")
            pairs[column] = value.lower() if choices else value
        return pairs

    return parse


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False))
@click.option(
    "-e", "--experiment", "name", default="", help="Put everything into the experiment of this name."
)
@click.option("--merge", is_flag=True, help="Add to the experiment even if its parameters or recipe differ.")
@click.option("--replace", is_flag=True, help="First delete the experiment, with all its runs.")
@click.option(
    "--role",
    "roles",
    multiple=True,
    metavar="COLUMN=ROLE",
    callback=_pairs("parameter", "environment", "metric", "counter", "ignore"),
    help="Make a column a parameter, environment, metric or counter, or ignore it.",
)
@click.option(
    "--unit",
    "units",
    multiple=True,
    metavar="COLUMN=UNIT",
    callback=_pairs(),
    help="The unit of its numbers.",
)
@click.option(
    "--better",
    multiple=True,
    metavar="COLUMN=WAY",
    callback=_pairs("lower", "higher"),
    help="Whether lower or higher is better.",
)
@click.option("--time", default="", metavar="COLUMN", help="The column that is the main time.")
@click.option("--format", default="", metavar="FORMAT", help="Read it as this format, such as table.")
@click.option("--dry-run", is_flag=True, help="Show the roles and units, and store nothing.")
@json_option
@store_option
def command(
    paths: tuple[str, ...],
    name: str,
    format: str,
    merge: bool,
    replace: bool,
    dry_run: bool,
    as_json: bool,
    **corrections: Any,
) -> None:
    """Import results, telling their format from their content.

    A PATH is a file, a folder, an archive, - for standard input, or openml:ID. Each gives an experiment,
    unless -e puts them into one.

    It reads bundles, tables (CSV, TSV, JSON records, JSON Lines, xlsx), Collective Knowledge, SPEC, MuMMI,
    ARFF, OpenML, hyperfine, Google Benchmark, pytest-benchmark, pyperf, Go benchmarks, JMH, perf stat -x,
    Kernel Tuner, T4 and Extra-P.

    \b
    Examples:
      perfx import results.csv
      perfx import results.csv --replace --unit wall=ms --role seed=ignore
      perfx import old.txt new.txt -e crc
      go test -bench . -count 10 | perfx import - -e crc
      perfx import openml:43871
    """
    from perfx.cli.reading import reading_progress
    from perfx.operations.importing import keep, preview
    from perfx.readers.source import Options

    gc.disable()  # Reading makes many objects and no cycles, so collecting would only cost time.
    click.get_current_context().call_on_close(gc.enable)
    with reading_progress() as progress:
        previewed = preview(
            paths, name=name, options=Options(**corrections), format=format, progress=progress
        )
    imports = previewed.imports
    added = [] if dry_run else keep(open_store(), previewed, merge=merge, overwrite=replace)
    summaries = []
    for imported, outcome in zip_longest(imports, added):
        experiment, runs = imported.dataset.experiment, imported.dataset.runs
        if not outcome:
            say(f"Would import {counted(len(runs), 'run')} into {experiment.name} ({imported.format}).")
        elif outcome.new_runs or outcome.grown_runs or not len(runs):
            size = f"{counted(outcome.points, 'point')}, {counted(outcome.new_runs, 'new run')}"
            say(f"Imported {experiment.name} ({imported.format}): {size}.")
        else:
            say(f"{experiment.name} holds these results already: nothing changed.")
        if not outcome or outcome.new_runs or not len(runs):
            _describe(imported)
        summary = {
            "experiment": experiment.name,
            "format": imported.format,
            "dimensions": experiment.dimensions,
            "readings": imported.readings,
        }
        summaries.append(summary | (outcome._asdict() if outcome else {}) | {"messages": imported.messages})
    if as_json:
        print_json(summaries)
    elif any(imported.format != "bundle" for imported in imports) and all(a.new_runs for a in added):
        say(
            f"To correct a column, repeat with {'' if dry_run else '--replace and '}--role, --unit or --time."
        )


def _describe(imported: "Imported") -> None:
    from textwrap import fill

    from perfx.readers.corrections import fact_names

    dimensions = imported.dataset.experiment.dimensions
    columns: dict[str, list[str]] = {"parameter": [], "metric": [], "counter": []}
    for d in dimensions:
        unit = d.unit or ("no unit" if d.role == "metric" else "")
        about = ", ".join(filter(None, (unit, "higher is better" if d.better == "higher" else "")))
        if d.role in columns:
            columns[d.role].append(f"{d.name} ({about})" if about else d.name)
    columns["environment"] = fact_names(imported.dataset.runs)
    for role, names in columns.items():
        if names:
            more = f", and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED)
            text = f"  {role:12} {printable(', '.join(names[:_MOST_LISTED]))}{more}"
            say(fill(text, 100, subsequent_indent=" " * 15, break_long_words=False, break_on_hyphens=False))
    for index, line in enumerate(imported.readings[:_MOST_READINGS]):
        say(f"  {'' if index else 'read':12} {printable(line)}")
    if (further := len(imported.readings) - _MOST_READINGS) > 0:
        say(f"{'':15}and {further} more, which --json lists")
    for message in imported.messages:
        say(f"  {message}")
