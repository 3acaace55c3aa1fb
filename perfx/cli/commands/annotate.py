import click

from perfx.cli.options import complete_experiment, open_store, store_option
from perfx.cli.output import say
from perfx.core.errors import PerfxError
from perfx.core.text import printable_lines


@click.command("annotate")
@click.argument(
    "targets", metavar="EXPERIMENT|UID...", nargs=-1, required=True, shell_complete=complete_experiment
)
@click.option("--note", "--notes", metavar="TEXT", help="Replace the note. An empty one removes it.")
@click.option("--credit", metavar="TEXT", help="Replace an experiment's credit.")
@click.option("--tag", "tags", metavar="WORD", multiple=True, help="Add a tag to points.")
@click.option("--untag", metavar="WORD", multiple=True, help="Remove a tag from points.")
@store_option
def command(
    targets: tuple[str, ...],
    note: str | None,
    credit: str | None,
    tags: tuple[str, ...],
    untag: tuple[str, ...],
) -> None:
    """Set the notes of experiments, or the tags and notes of points. With no option, print them.

    \b
    Examples:
      perfx annotate compress --note 'Measured on battery.'
      perfx annotate 7113588d 01350134 --tag best
    """
    from perfx.operations.manage import annotate, describe
    from perfx.storage.address import locate

    store = open_store()
    changes = bool(tags or untag) or (note, credit) != (None, None)
    with store.transaction(write=changes):
        for target in targets:
            if target in store or target.rpartition(":")[2].lower().strip("0123456789abcdef"):
                experiment = store.experiment(target)
                if tags or untag:
                    raise PerfxError(f"{target} is an experiment, and tags are for points. Give their UIDs.")
                if changes:
                    describe(store, target, notes=note, credit=credit)
                texts = [experiment.notes, experiment.credit]
            else:
                name, uid = locate(store, target)
                if credit is not None:
                    raise PerfxError(f"{target} is a point, and credit is for experiments.")
                if changes:
                    annotate(store, name, [uid], note=note, tags=tags, untag=untag)
                held = store.experiment(name).annotations.get(uid)
                texts = [" ".join(held.tags), held.note] if held else []
            for text in () if changes else filter(None, texts):
                click.echo(printable_lines(text))
    if changes:
        say(f"Annotated {', '.join(targets)}.")
