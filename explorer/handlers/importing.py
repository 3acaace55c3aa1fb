"""Importing: pick a file, correct the preview, store it."""

import asyncio
import os
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.explorer.app import Explorer
from perfx.explorer.screens.import_preview import ImportPreview
from perfx.explorer.screens.picker import Choice, FilePicker, Picker
from perfx.explorer.screens.prompt import prompt
from perfx.explorer.screens.reader import LiveReader
from perfx.operations.import_results import (
    ROLES,
    ImportOptions,
    Preview,
    Progress,
    import_preview,
    read_results,
)

_PATIENCE_SECONDS = 0.15
_PATTERN_ADVICE = r"A pattern reads any log, with a row per match: n=(?P<size>\d+) took (?P<time>\S+ ms)"


class _Cancelled(PerfxError):
    """The user stopped the reading."""


async def import_file(app: Explorer) -> None:
    if not (path := await app.ask(FilePicker("Import", "Type a path or openml:ID, or pick a file"))):
        return
    if path == "-":
        raise PerfxError("Standard input is the keyboard here. Use `perfx import -` in a pipe.")
    column = ""
    previewed, options = await _first_reading(app, path)
    while True:
        current = next(iter(previewed.experiments))
        answer = await app.ask(
            ImportPreview(previewed.imports, options.roles, column, exists=current in app.store)
        )
        if not answer:
            return
        key, column = answer
        try:
            if key in ("enter", "m"):
                await _keep(app, previewed, replace(options, merge=key == "m"))
                return
            if key == "p":
                previewed, options = await _by_pattern(app, path, options) or (previewed, options)
                continue
            if key == "n":
                changed = replace(
                    options, name=await app.ask(prompt("Import as", str, current)) or options.name
                )
            else:
                changed = await _corrected(app, options, key, column)
            if changed != options:
                previewed = await _reading(
                    app, partial(previewed.corrected, changed.corrections(), changed.name)
                )
                options = changed
        except PerfxError as error:
            app.tell(str(error), error=True)


async def _first_reading(app: Explorer, path: str) -> tuple[Preview, ImportOptions]:
    """Read by the file's format. Where that fails, say why and offer a pattern."""
    try:
        return await _reading(app, partial(read_results, [path], ImportOptions())), ImportOptions()
    except _Cancelled:
        raise
    except PerfxError as error:
        if os.path.isfile(path) and (chosen := await _by_pattern(app, path, ImportOptions(), str(error))):
            return chosen
        raise


async def _by_pattern(
    app: Explorer, path: str, options: ImportOptions, problem: str = ""
) -> tuple[Preview, ImportOptions] | None:
    """Ask for a pattern until one reads the file. Corrections of the earlier columns are dropped."""
    pattern = options.pattern
    while (
        pattern := await app.ask(
            prompt("Read by pattern", str, pattern, advice=f"{problem}\n{_PATTERN_ADVICE}".strip())
        )
        or ""
    ):
        options = ImportOptions(name=options.name, pattern=pattern)
        try:
            return await _reading(app, partial(read_results, [path], options)), options
        except _Cancelled:
            raise
        except PerfxError as error:
            problem = str(error)
    return None


async def _corrected(app: Explorer, options: ImportOptions, key: str, column: str) -> ImportOptions:
    if key == "r":
        roles = [Choice(role, role) for role in ROLES]
        if role := await app.ask(Picker(f"Role of {column}", roles)):
            return replace(options, roles={**options.roles, column: role})
    elif key == "u":
        if unit := await app.ask(
            prompt(f"Unit of {column}", str, advice="The unit of the file's numbers, such as ms.")
        ):
            return replace(options, units={**options.units, column: unit})
    elif key == "b":
        if way := await app.ask(
            Picker(f"Better {column}", [Choice(way, way) for way in ("lower", "higher")])
        ):
            return replace(options, better={**options.better, column: way})
    elif key == "t":
        return replace(options, time=column)
    return options


async def _keep(app: Explorer, previewed: Preview, options: ImportOptions) -> None:
    added = (await app.with_store(lambda store: import_preview(store, previewed, options))).data
    await app.watcher.open(added[0]["experiment"])
    await app.watcher.look()
    for entry in added[:3]:
        points, runs = counted(entry["points"], "point"), counted(entry["new_runs"], "new run")
        app.tell(f"{entry['experiment']}: {points}, {runs}.")


async def _reading(app: Explorer, work: Callable[[Progress], Preview]) -> Preview:
    """Read in a thread, and show a dialog once that takes a while. Escape cancels it."""
    state, cancelled = "Reading…", threading.Event()

    def progress(what: str, done: int, total: int) -> None:
        nonlocal state
        if cancelled.is_set():
            raise PerfxError("Cancelled.")
        state = f"{what}: {done / total:.0%}" if total > 1 else f"{what}…"

    task = asyncio.ensure_future(asyncio.to_thread(work, progress))
    await asyncio.wait([task], timeout=_PATIENCE_SECONDS)
    if not task.done():
        dialog = LiveReader("Import", lambda: state, wide=False)
        task.add_done_callback(lambda _: dialog.finish("done"))
        if not await app.ask(dialog):
            cancelled.set()
            task.cancel()
            raise _Cancelled("Cancelled. Nothing was stored.")
    return task.result()
