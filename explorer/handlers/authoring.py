"""Writing a recipe in a form, and opening one in the user's editor."""

import os
import shlex
import shutil
import subprocess
from functools import partial

from textual.app import SuspendNotSupported

from perfx.core.errors import PerfxError
from perfx.core.text import suggested
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.running import present, start
from perfx.explorer.screens.new_experiment import NewExperiment
from perfx.operations import recipes
from perfx.operations.job import Options
from perfx.operations.run import run_recipe


async def new_experiment(app: Explorer) -> None:
    if not (saved := await app.ask(NewExperiment())):
        return
    path, host = saved
    app.tell(f"Saved {path}. `{suggested('run', path)}` measures it from a shell.")
    if host:
        then = partial(present, app, str(path), go=True)
        await start(app, lambda store: run_recipe(store, path, Options(on=(host,))), then)


def edit_recipe(app: Explorer) -> None:
    path = recipes.recipe_on_disk(app.store, app.name_of(app.opened))
    editor = _editor_command()
    if app.jobs.unfinished:
        # The screen's thread waits for the editor, and what the user does there would disturb the samples.
        raise PerfxError("A job is running. Edit the recipe once it has ended, or cancel it with K.")
    before = path.read_bytes()
    try:
        with app.suspend():
            problem = _run_editor([*editor, str(path)])
    except SuspendNotSupported as error:
        raise PerfxError(f"This terminal cannot be lent to an editor. The recipe is {path}.") from error
    if problem:
        raise PerfxError(problem)
    if path.read_bytes() == before:
        app.tell(f"{path.name} is unchanged.")
        return
    recipes.check_edited(app.store, app.name_of(app.opened), path)
    app.tell(f"{path.name} has changed. Press r for the verdict.")


def _editor_command() -> list[str]:
    variable = "VISUAL" if os.environ.get("VISUAL", "").strip() else "EDITOR"
    try:
        words = shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise PerfxError(f"Cannot read ${variable}: {error}.") from error
    if not words:
        raise PerfxError("No editor is set. Start perfx with one, as in: EDITOR=nano perfx")
    if not shutil.which(words[0]):
        raise PerfxError(f"${variable} names {words[0]}, but there is no such program.")
    return words


def _run_editor(words: list[str]) -> str:
    """What went wrong, if anything. Textual does not take the terminal back after an exception."""
    try:
        status = subprocess.call(words)
    except OSError as error:
        return f"Cannot start {words[0]}: {error.strerror}."
    return f"{words[0]} ended with status {status}." if status else ""
