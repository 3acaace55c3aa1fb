"""Tuning and reducing, with the table and the best-so-far plot following along."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from perfx.core.text import split_names
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.running import checked, present, start
from perfx.explorer.screens.picker import Choice, FilePicker, Picker
from perfx.explorer.screens.prompt import Form
from perfx.operations import tune as tuning
from perfx.operations.job import Finished, Job, Options
from perfx.operations.tune import DEFAULT_BASE, DEFAULT_BUDGET, Subject, goal_of
from perfx.storage.address import Address
from perfx.storage.store import Store

_BUDGET = "Budget: evaluations, or a time such as 10min"
_OBJECTIVES = "Objectives: several, as in time,binary_size, give a frontier"
_HOSTS = "Hosts: local, user@host, a saved group or slurm"
_LEARN = "Learn from these experiments too (optional)"
_BASE, _ARGUMENTS = "Base flags", "The program's arguments"
_BUILD, _RUN = "Build, with {flags}", "Run, as in ./app {input}"
_INPUTS = "Values of {input}, with commas between them (optional)"
_TRAIN = "Make a profile with (optional: with 3 inputs or more, the run)"
_BUILDS = {
    "Makefile": "make CFLAGS={flags}",
    "makefile": "make CFLAGS={flags}",
    "GNUmakefile": "make CFLAGS={flags}",
    "CMakeLists.txt": "cmake -B build -DCMAKE_C_FLAGS={flags} -DCMAKE_CXX_FLAGS={flags} && make -C build",
}
_LOOK_SECONDS = 0.2


async def tune(app: Explorer) -> None:
    if not (subject := await _ask_subject(app)):
        return

    def accept(texts: dict[str, str]) -> tuple[Callable[[Store], Job], str]:
        goal, options = goal_of(texts[_BUDGET], [texts[_OBJECTIVES]]), Options(on=(texts[_HOSTS],))
        first = goal.objectives[0].partition(":")[0] if goal.objectives else "time"
        sources = split_names(texts[_LEARN])
        make = checked(app, lambda store: tuning.tune(store, subject, goal, options, learn_from=sources))
        return make, first

    fields = {_BUDGET: DEFAULT_BUDGET, _OBJECTIVES: "time", _HOSTS: "local", _LEARN: ""}
    title = Path(subject.names[0]).name if subject.names else Path.cwd().name
    if asked := await app.ask(Form(f"Tune {title}", fields, accept)):
        make, objective = asked
        if job := await start(app, make, partial(_show_result, app, "Tuned")):
            app.run_worker(app.guarded(partial(_follow, app, job, objective)))


async def _ask_subject(app: Explorer) -> Subject | None:
    name = app.workspace.name if app.workspace else ""
    choices = []
    if name and (stored := tuning.tunable(app.store, name)):
        recipe, has_flags = stored
        choices.append(Choice("parameters", f"The parameters of {recipe}", "the values its recipe lists"))
        if has_flags:
            choices.append(Choice("flags", f"The compiler's flags for {recipe}"))
    if build := next((command for file, command in _BUILDS.items() if Path(file).is_file()), ""):
        choices.append(Choice("project", "The project in this folder", "its flags, through its own build"))
    if choices:
        choices.append(Choice("file", "A file", "a recipe's parameters, or a C program's flags"))
        kind = await app.ask(Picker("What shall be tuned?", choices))
        if kind == "project":
            return await _ask_project(app, build)
        if kind != "file":
            return Subject([name], flags=kind == "flags") if kind else None
    if not (text := await app.ask(FilePicker("Tune a recipe, or a C program"))):
        return None
    subject = Subject([str(Path(text).expanduser().absolute())])
    if not subject.is_program:
        return subject

    def accept(texts: dict[str, str]) -> Subject:
        return replace(subject, args=texts[_ARGUMENTS], base=texts[_BASE])

    return await app.ask(Form(f"Tune {Path(text).name}", {_ARGUMENTS: "", _BASE: DEFAULT_BASE}, accept))


async def _ask_project(app: Explorer, build: str) -> Subject | None:
    def accept(texts: dict[str, str]) -> Subject:
        inputs = split_names(texts[_INPUTS])
        subject = Subject(
            [],
            base=texts[_BASE],
            build=texts[_BUILD],
            run=texts[_RUN],
            workloads={"input": inputs} if inputs else {},
            train=texts[_TRAIN] or None,
        )
        checked(app, lambda store: tuning.tune(store, subject, goal_of()))
        return subject

    fields = {_BUILD: build, _RUN: "", _INPUTS: "", _TRAIN: "", _BASE: DEFAULT_BASE}
    return await app.ask(Form(f"Tune {Path.cwd().name}", fields, accept))


async def _follow(app: Explorer, job: Job, objective: str) -> None:
    """Show the experiment as soon as the search has made it, and the search's card over its plot."""
    experiment = job.plan.points[0].experiment
    while experiment not in app.store:
        if not any(entry.job is job for entry in app.jobs.unfinished):
            return
        await asyncio.sleep(_LOOK_SECONDS)
    await app.watcher.look()
    await app.watcher.open(experiment)
    app.opened.show_plot("search")
    if entry := next((entry for entry in app.jobs.unfinished if entry.job is job), None):
        app.jobs.card.open(entry)
    app.plot.choose(y="" if objective == "time" else objective)
    app.sync()


async def replay(app: Explorer) -> None:
    """Search the matching rows as if each had to be measured."""
    name, where = app.opened.name, app.opened.view.where
    fields = {_BUDGET: DEFAULT_BUDGET, _OBJECTIVES: app.opened.table.main_metric, _LEARN: ""}
    if texts := await app.ask(Form(f"Replay a search of {name}", fields, dict)):
        goal, sources = goal_of(texts[_BUDGET], [texts[_OBJECTIVES]]), split_names(texts[_LEARN])
        answer = await app.with_store(
            lambda store: tuning.tune_recorded(store, name, goal, where, learn_from=sources)
        )
        best = answer.data["best"]
        _show_result(app, "Replayed", Finished(answer, focus=best and Address(name, best["uid"]), show=True))


async def reduce(app: Explorer) -> None:
    address = str(app.opened.address)
    await start(app, lambda store: tuning.reduce(store, address), partial(_show_result, app, "Reduced"))


def _show_result(app: Explorer, title: str, finished: Finished) -> None:
    """The cursor moves only within the experiment that is open."""
    here = bool(finished.focus and app.workspace and app.workspace.name == finished.focus.experiment)
    present(app, title, finished, go=here)
