"""Tuning and reducing, with the table and the best-so-far plot following along."""

import asyncio
import random
from functools import partial
from pathlib import Path

from perfx.core.errors import PerfxError
from perfx.core.recipe import PackedRecipe
from perfx.core.recipe_file import load_recipe
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.moving import go_to
from perfx.explorer.handlers.running import agreed
from perfx.explorer.screens.picker import Choice, FilePicker, Picker
from perfx.explorer.screens.prompt import Form
from perfx.explorer.screens.reader import Reader
from perfx.measuring.plan import Options
from perfx.measuring.session import Result
from perfx.measuring.tuning.goal import DEFAULT_BUDGET, Goal
from perfx.measuring.tuning.job import Tuned, TuneJob
from perfx.measuring.tuning.plan import Flags, Tuning, has_flags, plan_tuning, stored_recipe
from perfx.measuring.tuning.program import DEFAULT_BASE, SOURCE_SUFFIXES, Program, program_recipe
from perfx.measuring.tuning.reduce import Reduced, ReduceJob, plan_reduction
from perfx.measuring.tuning.summary import outcome_text, reduced_text
from perfx.storage.address import Address

_BUDGET = "Budget: evaluations, or a time such as 10min"
_OBJECTIVES = "Objectives: several, as in time,binary_size, give a frontier"
_HOSTS = "Hosts: local, user@host, a saved group or slurm"
_BASE, _ARGUMENTS = "Base flags", "The program's arguments"
_LOOK_SECONDS = 0.2


async def tune(app: Explorer) -> None:
    name = app.workspace.name if app.workspace else ""
    choices = [Choice("file", "A file", "a recipe's parameters, or a C program's flags")]
    if packed := app.store.recipe(name) if name else None:
        own = [Choice("parameters", f"The parameters of {packed.recipe.name}", "the values its recipe lists")]
        own += [Choice("flags", f"The compiler's flags for {packed.recipe.name}")] * has_flags(packed.recipe)
        choices = own + choices
    kind = await app.ask(Picker("What shall be tuned?", choices)) if packed else "file"
    if kind == "file":
        tuning = await _plan_of_file(app)
    else:
        tuning = await _plan_of_stored(app, name, flags=kind == "flags") if kind else None
    if tuning:
        app.jobs.add(tuning, partial(_tuned, app), TuneJob)
        app.run_worker(app.guarded(lambda: _follow(app, tuning)))


async def _plan_of_file(app: Explorer) -> Tuning | None:
    if not (text := await app.ask(FilePicker("Tune a recipe, or a C program"))):
        return None
    path = Path(text).expanduser()
    if path.suffix not in SOURCE_SUFFIXES:
        return await _ask_goal(app, await app.in_thread(lambda: load_recipe(path)))

    def accept(texts: dict[str, str]) -> PackedRecipe:
        return program_recipe(Program([path], arguments=texts[_ARGUMENTS]), texts[_BASE])

    packed = await app.ask(Form(f"Tune {path.name}", {_ARGUMENTS: "", _BASE: DEFAULT_BASE}, accept))
    return await _ask_goal(app, packed, Flags()) if packed else None


async def _plan_of_stored(app: Explorer, name: str, *, flags: bool) -> Tuning | None:
    packed, experiment = stored_recipe(app.store, name)
    tuning = await _ask_goal(app, packed, Flags() if flags else None, experiment)
    if tuning and not app.store.has_consent(tuning.consent):
        text = f"A stored recipe may have been imported. It would run as you.\n\n{tuning.describe()}"
        if not await app.ask(Reader("Run these commands?", text, [("y", "trust and run")])):
            return None
        app.store.give_consent([tuning.consent])
    return tuning


async def _ask_goal(
    app: Explorer, packed: PackedRecipe, flags: Flags | None = None, experiment: str = ""
) -> Tuning | None:
    def accept(texts: dict[str, str]) -> Tuning:
        objectives = tuple(filter(None, map(str.strip, texts[_OBJECTIVES].split(","))))
        goal = Goal(texts[_BUDGET], objectives, seed=random.randrange(2**31))
        options = Options(on=(texts[_HOSTS],))
        return plan_tuning(app.store, packed, goal, options, flags=flags, experiment=experiment)

    fields = {_BUDGET: DEFAULT_BUDGET, _OBJECTIVES: "time", _HOSTS: "local"}
    return await app.ask(Form(f"Tune {packed.recipe.name}", fields, accept))


async def _follow(app: Explorer, tuning: Tuning) -> None:
    """Shows the experiment as soon as the search has made it."""
    while tuning.experiment not in app.store:
        if not any(entry.plan is tuning for entry in app.jobs.unfinished):
            return
        await asyncio.sleep(_LOOK_SECONDS)
    await app.watcher.look()
    await app.watcher.open(tuning.experiment)
    objective = tuning.search_progress().objectives[0].name
    app.plot.axes[tuning.experiment, "search"] = {} if objective == "time" else {"y": objective}
    app.opened.show_plot("search")
    app.sync()


def _tuned(app: Explorer, result: Result) -> None:
    assert isinstance(result, Tuned)
    if not result.cancelled:
        outcome = result.outcome
        address = outcome.best and Address(outcome.experiment, str(outcome.best["uid"]))
        text = "\n\n".join([outcome_text(outcome), *outcome.notes])
        app.run_worker(app.guarded(lambda: _show(app, f"Tuned {outcome.experiment}", text, address or None)))


async def reduce(app: Explorer) -> None:
    address = app.opened.address
    reduction = await app.with_store(lambda store: plan_reduction(store, address))
    if not reduction.removable:
        raise PerfxError("This point has no flags beyond its base.")
    if await agreed(app, reduction):
        app.jobs.add(reduction, partial(_reduced, app, address), ReduceJob)


def _reduced(app: Explorer, origin: Address, result: Result) -> None:
    assert isinstance(result, Reduced)
    if not result.cancelled:
        address = origin._replace(uid=str(result.row["uid"])) if result.row else None
        text = "\n\n".join(filter(None, [reduced_text(result), *result.notes]))
        app.run_worker(app.guarded(lambda: _show(app, f"Reduced {origin.uid[:8]}", text, address)))


async def _show(app: Explorer, title: str, text: str, address: Address | None) -> None:
    """Waits for the user to finish any dialog. The cursor moves only in the experiment that is open."""
    while app.dialogs:
        await asyncio.sleep(_LOOK_SECONDS)
    if address and app.workspace and app.workspace.name == address.experiment:
        await go_to(app, address)
        app.sync()
    await app.ask(Reader(title, text))
