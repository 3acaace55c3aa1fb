"""Going between experiments, and looking after them."""

from perfx.core.errors import PerfxError
from perfx.core.experiment import View
from perfx.core.text import counted
from perfx.explorer.app import Explorer
from perfx.explorer.screens.picker import Choice, Picker
from perfx.explorer.screens.prompt import prompt
from perfx.explorer.screens.reader import Reader
from perfx.operations import experiments
from perfx.operations.undo import KEPT_DAYS
from perfx.tables.sheet import make_sheet


async def move(app: Explorer, step: int | str) -> None:
    app.experiments.move(step)
    if (name := app.experiments.value) and name != app.opened.name:
        await app.watcher.open(name)


async def pick(app: Explorer, title: str) -> str | None:
    choices = [Choice(entry.name, entry.name, counted(entry.points, "point")) for entry in app.listing]
    if not choices:
        raise PerfxError("The store has no experiments. Press i to import a file.")
    name: str | None = await app.ask(Picker(title, choices, app.workspace and app.workspace.name))
    return name


async def choose(app: Explorer) -> None:
    if name := await pick(app, "Open an experiment"):
        await app.watcher.open(name)


async def about(app: Explorer) -> None:
    from perfx.explorer.screens.answer import AnswerReader
    from perfx.operations.about import about
    from perfx.operations.selection import Selection

    await app.watcher.look()
    selection = Selection.of(make_sheet(app.opened.table, View()))
    await app.ask(AnswerReader(await app.with_store(lambda store: about(store, selection))))


async def profile_columns(app: Explorer) -> None:
    from perfx.explorer.handlers.explaining import selection_of
    from perfx.explorer.screens.answer import AnswerReader
    from perfx.operations.describe import describe

    selection = selection_of(app.opened)
    await app.ask(AnswerReader(await app.with_store(lambda store: describe(store, selection))))


async def describe(app: Explorer) -> None:
    from perfx.explorer.screens.editor import Editor
    from perfx.operations.annotate import Changes, annotate_experiment

    workspace = app.opened
    experiment = workspace.experiment

    def save(text: str) -> None:
        annotate_experiment(app.store, app.name_of(workspace), Changes(note=text.strip()))

    await app.ask(
        Editor(f"Notes of {experiment.name}", "They travel in bundles.", experiment.notes, save, "save")
    )
    await app.watcher.look()


async def merge(app: Explorer) -> None:
    workspace = app.opened
    if source := await pick(app, f"Copy another experiment's runs into {workspace.name}"):
        target = app.name_of(workspace)
        app.report(await app.with_store(lambda store: experiments.merge_experiments(store, [source], target)))
        await app.watcher.look()


async def rename(app: Explorer) -> None:
    workspace = app.opened

    def accept(new_name: str) -> None:
        name = app.name_of(workspace)
        if new_name != name:
            experiments.rename_experiment(app.store, name, new_name)

    await app.ask(prompt("Rename the experiment", accept, workspace.name, "Its UIDs stay as they are."))
    await app.watcher.look()


async def delete(app: Explorer) -> None:
    workspace = app.opened
    points = counted(workspace.table.point_count, "point")
    question = f"{workspace.name} and its {points} will be deleted. U brings them back, for {KEPT_DAYS} days."
    if await app.ask(Reader("Delete the experiment?", question, [("y", "delete")])):
        experiments.delete_experiments(app.store, [app.name_of(workspace)])
        await app.watcher.look()


async def add_samples(app: Explorer) -> None:
    answer = await app.with_store(experiments.add_missing_samples)
    app.report(answer)
    if added := answer.data["added"]:
        await app.watcher.open(added[0])
    await app.watcher.look()
