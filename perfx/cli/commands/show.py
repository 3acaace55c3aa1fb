import click

from perfx.cli.options import json_option, open_store, store_option
from perfx.cli.output import print_json
from perfx.cli.view_options import stat_option
from perfx.core.experiment import Statistic
from perfx.core.text import printable

_MOST_SAMPLES = 20


@click.command("show")
@click.argument("uid")
@json_option
@click.option("--features", "all_features", is_flag=True, help="List every feature of each run.")
@stat_option
@store_option
def command(uid: str, as_json: bool, all_features: bool, stat: Statistic | None) -> None:
    """Show a point and its runs, oldest first.

    UID may be a unique prefix, or EXPERIMENT:UID.

    \b
    Examples:
      perfx show 7113588d
      perfx show 7z-flags:7113588d --json
    """
    from perfx.core.columns import as_text
    from perfx.render import point_details as point
    from perfx.storage.address import locate
    from perfx.tables.loading import point_runs

    store = open_store()
    address = locate(store, uid)
    experiment, runs = store.experiment(address.experiment), point_runs(store, address)
    if as_json:
        print_json(point.point_document(experiment, runs))
        return
    lines = [str(address), *(f"  {k} = {as_text(v)}" for k, v in point.parameters_of(runs).items())]
    if annotation := experiment.annotations.get(address.uid):
        lines += filter(None, (" ".join(f"#{tag}" for tag in annotation.tags), annotation.note))
    for entry in point.point_history(experiment, runs, stat or "median"):
        run = entry.run
        facts = point.features(run) if all_features else {**run.environment, **run.details.commands}
        header, *rows = point.sample_rows(experiment, run, _MOST_SAMPLES)
        listed = [row[2] if row[1] == "ok" else row[1] for row in rows if len(header) > 2]
        more = ", …" if len(run.samples) > _MOST_SAMPLES else ""
        details = [
            f"run: {run.id}",
            *([f"samples of {header[2]}: {', '.join(listed)}{more}"] if listed else []),
            *point.metric_lines(experiment, run, stat or "median"),
            *(f"{path}: {value}" for path, value in point.flattened(facts) if path),
        ]
        lines += ["", *point.entry_lines(entry), *(f"  {line}" for line in details)]
    lines += ["", f"Reproduce: {point.reproduce_command(*address)}"]
    click.echo("\n".join(map(printable, lines)))
