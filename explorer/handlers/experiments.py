"""Going between experiments, and looking after them."""

from perfx.core.errors import PerfxError
from perfx.core.experiment import check_name
from perfx.core.text import counted
from perfx.explorer.app import Explorer
from perfx.explorer.screens.picker import Choice, Picker
from perfx.explorer.screens.prompt import prompt
from perfx.explorer.screens.reader import Reader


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
    experiment, packed = app.opened.experiment, app.store.recipe(app.opened.name)
    parts = [experiment.notes, experiment.credit and f"Credit: {experiment.credit}"]
    if packed:
        role = "Stand-in recipe (another program)" if experiment.stand_in else "Recipe"
        parts.append(f"{role}: {packed.recipe.name}. {packed.recipe.description}")
    parts.append("\n".join(f"{d.name}: {d.note}" for d in experiment.dimensions if d.note))
    for facts in app.opened.table.rows.environments[:20]:
        parts.append(
            "Environment" + "".join(f"\n  {name}: {value}" for name, value in facts.items()) if facts else ""
        )
    await app.ask(Reader(experiment.name, "\n\n".join(filter(None, parts)) or "Nothing is noted."))


async def rename(app: Explorer) -> None:
    old = app.opened.name

    def accept(name: str) -> str:
        check_name(name)
        if name != old:
            app.store.rename(old, name)
        return name

    if name := await app.ask(prompt("Rename the experiment", accept, old, "Its UIDs stay as they are.")):
        app.memory.places[name] = app.opened.place
        await app.watcher.open(name)
        await app.watcher.look()


async def delete(app: Explorer) -> None:
    name, points = app.opened.name, counted(app.opened.table.point_count, "point")
    question = f"{name} and its {points} will be gone for good. Export it first to keep a copy."
    if await app.ask(Reader("Delete the experiment?", question, [("y", "delete")])):
        app.store.delete(name)
        await app.watcher.look()


async def add_samples(app: Explorer) -> None:
    from perfx.operations import samples

    added = await app.with_store(samples.add_samples)
    app.tell(f"Added {', '.join(added)}." if added else "The store has all the samples.")
    if added:
        await app.watcher.open(added[0])
    await app.watcher.look()
