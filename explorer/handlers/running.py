"""Starting jobs: reruns, variants, recipes and benches."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from perfx.core.columns import as_text
from perfx.core.errors import PerfxError
from perfx.core.files import write_whole
from perfx.core.text import counted
from perfx.core.uid import id_text
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.moving import go_to
from perfx.explorer.screens.answer import AnswerReader
from perfx.explorer.screens.editor import Editor
from perfx.explorer.screens.picker import Choice, FilePicker, Picker
from perfx.explorer.screens.prompt import Form
from perfx.explorer.screens.reader import Reader
from perfx.explorer.screens.rerun_on import RerunOn
from perfx.explorer.widgets.job_entry import Entry
from perfx.operations import recipes
from perfx.operations import rerun as rerunning
from perfx.operations.bench import Bench
from perfx.operations.bench import bench as bench_commands
from perfx.operations.hosts import host_choices
from perfx.operations.job import Finished, Job, Options
from perfx.operations.rerun_result import RerunWatch
from perfx.operations.review import file_text, files_of
from perfx.operations.run import run_recipe as run_recipe_file
from perfx.storage.address import Address
from perfx.storage.store import Store

_MANY_POINTS = 100
_MOST_HOSTS_REMEMBERED = 8


async def start(
    app: Explorer,
    make: Callable[[Store], Job],
    then: Callable[[Finished], None] | None = None,
    *,
    is_rerun: bool = False,
) -> Job | None:
    """Plan a job off the screen's thread, ask for any consent, and queue it. None if the user declines."""
    job = await app.with_store(make)
    if job.plan.needs_consent(app.store):
        if not await _agrees(app, job):
            return None
        job.plan.give_consent(app.store)
    watch = await app.with_store(lambda store: RerunWatch(store, job.plan)) if is_rerun else None
    app.jobs.add(Entry(job, make, then or partial(present, app, job.title, go=False), watch))
    return job


async def _agrees(app: Explorer, job: Job) -> bool:
    text = f"These commands came from an import. They would run as you, on {', '.join(job.hosts)}."
    files, keys = files_of(job), [("y", "trust and run")]
    if files:
        keys.append(("f", "read a file"))
    while (
        key := await app.ask(Reader("Run these commands?", f"{text}\n\n{job.plan.describe()}", keys))
    ) == "f":
        choices = [Choice(path, path, counted(len(file.content), "byte")) for path, file in files.items()]
        if path := await app.ask(Picker("Read a file", choices)):
            await app.ask(Reader(path, await app.in_thread(partial(file_text, files[path]))))
    return key == "y"


def present(app: Explorer, title: str, finished: Finished, *, go: bool) -> None:
    """Bring a job's result into view, once any dialog is closed.

    With `go` the cursor moves to its point. Otherwise a user who has moved on is left where they are.
    """

    async def show() -> None:
        await app.until_nothing_is_asked()
        focus, workspace = finished.focus, app.workspace
        if focus and go:
            await go_to(app, focus)
        elif focus and not (workspace and workspace.name == focus.experiment):
            app.tell(f"{title} has ended. Press o to open {focus.experiment}.")
        app.sync()
        if finished.show:
            finished.answer.title = finished.answer.title or title
            await app.ask(AnswerReader(finished.answer))
        else:
            for note in finished.notes:
                app.tell(note)

    if finished.answer.outcome != "interrupted":
        app.run_worker(app.guarded(show))


async def rerun(app: Explorer, ask_where: bool = False, as_recorded: bool = False) -> None:
    uids = app.opened.chosen()
    if len(uids) > _MANY_POINTS:
        question = f"{counted(len(uids), 'point')} are selected. Each will be built and measured."
        if not await app.ask(Reader("Rerun them all?", question, [("y", "rerun")])):
            return
    await rerun_points(
        app,
        [Address(app.opened.name, id_text(uid)) for uid in uids],
        ask_where=ask_where,
        as_recorded=as_recorded,
    )


async def rerun_points(
    app: Explorer, addresses: Sequence[Address], *, ask_where: bool, as_recorded: bool = False
) -> None:
    if (command := await _harness_command(app, addresses[0])) is None:
        return
    options = Options()
    if ask_where:
        if not (chosen := await app.ask(RerunOn(app.memory.hosts, host_choices(app.store)))):
            return
        options = chosen

    def make(store: Store) -> Job:
        return rerunning.rerun(store, addresses, options, as_recorded=as_recorded, command=command)

    def ended(finished: Finished) -> None:
        if ask_where:  # Only now, so that a mistyped host is not remembered.
            hosts = dict.fromkeys([*options.on, *app.memory.hosts])
            app.memory.hosts = list(hosts)[:_MOST_HOSTS_REMEMBERED]
        if not finished.rerun or not finished.rerun.points:
            present(app, "Rerun", finished, go=False)
        elif not (app.jobs.card.entry and app.jobs.card.entry.finished is finished):
            for note in finished.notes:
                app.tell(note)

    await start(app, make, ended, is_rerun=True)


async def _harness_command(app: Explorer, address: Address) -> str | None:
    """Ask for what a rerun lacks: a harness's command, or a recipe. None if the user gives up."""
    if app.store.recipe_key(address.experiment):
        return ""
    try:
        await app.with_store(lambda store: rerunning.rerun(store, [address]))
    except rerunning.NoCommandError:
        return await _ask_for_harness(app, address)
    except rerunning.NoRecipeError:
        return "" if await _has_recipe(app, address) else None
    return ""


async def _ask_for_harness(app: Explorer, address: Address) -> str | None:
    def accept(texts: dict[str, str]) -> str:
        [command] = texts.values()
        if not command.strip():
            raise PerfxError("Type the command, such as cargo bench.")
        checked(app, lambda store: rerunning.rerun(store, [address], command=command))
        return command

    return await app.ask(
        Form("Which command runs these benchmarks?", {"Command, in this folder": ""}, accept)
    )


async def _has_recipe(app: Explorer, address: Address) -> bool:
    """Where there is none, the user is offered a starter recipe to finish."""
    if app.store.recipe_key(address.experiment):
        return True
    path = recipes.free_recipe_path(address.experiment)

    def save(text: str) -> None:
        write_whole(path, text.encode())
        recipes.attach(app.store, address.experiment, path)

    advice = (
        f"{address.experiment} has no recipe yet. Here is a starter with this point's parameters: say how to "
        f"run your program, and it is saved as {path} and attached. `perfx attach` binds one that you have."
    )
    starter = await app.with_store(lambda store: recipes.starter_recipe(store, address), hold_keys=True)
    return bool(await app.ask(Editor("Starter recipe", advice, starter, save, "save, attach and run")))


async def run_variant(app: Explorer) -> None:
    address = app.opened.address
    if not await _has_recipe(app, address):
        return
    old = {
        name: as_text(app.opened.value(name)) for name in rerunning.variable_parameters(app.store, address)
    }
    if not old:
        raise PerfxError("The recipe uses none of this point's parameters, so there is nothing to vary.")

    def accept(texts: dict[str, str]) -> Callable[[Store], Job]:
        edited = {name: text for name, text in texts.items() if text != old[name]}
        return checked(app, lambda store: rerunning.rerun(store, [address], values=edited))

    if make := await app.ask(Form("Run a variant", old, accept)):
        await start(app, make, partial(present, app, "Variant", go=True))


async def run_recipe(app: Explorer) -> None:
    if path := await app.ask(FilePicker("Run a recipe")):
        await start(
            app, lambda store: run_recipe_file(store, Path(path)), partial(present, app, path, go=True)
        )


async def bench(app: Explorer, results: str = "") -> None:
    """With `results`, each command is a harness."""

    def accept(texts: dict[str, str]) -> Callable[[Store], Job]:
        if not (commands := [text for text in texts.values() if text]):
            raise PerfxError("Type a command.")
        return checked(app, lambda store: bench_commands(store, Bench(commands, results=results)))

    fields = {"Command": "", "Another, to compare (optional)": "", "A third (optional)": ""}
    if make := await app.ask(Form("Bench suites" if results else "Bench", fields, accept)):
        await start(app, make, partial(present, app, "Bench", go=True))


def checked(app: Explorer, make: Callable[[Store], Job]) -> Callable[[Store], Job]:
    """`make`, once it has planned without an error. A form then shows the error, and keeps what was typed."""
    make(app.store)
    return make


async def attach_recipe(app: Explorer) -> None:
    name = app.opened.name
    if path := await app.ask(FilePicker(f"Attach a recipe to {name}")):
        kinds = [
            Choice("own", "The program that was measured", "reruns are shown as a change"),
            Choice("stand-in", "Another program, as a stand-in", "its runs are labelled and never ranked"),
        ]
        if kind := await app.ask(Picker("What does the recipe run?", kinds)):
            app.report(recipes.attach(app.store, name, Path(path), stand_in=kind == "stand-in"))
            await app.watcher.look()
