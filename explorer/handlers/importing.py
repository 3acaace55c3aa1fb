"""Importing: pick a file, correct the preview, store it."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.explorer.app import Explorer
from perfx.explorer.screens.import_preview import ImportPreview
from perfx.explorer.screens.picker import Choice, FilePicker, Picker
from perfx.explorer.screens.prompt import prompt
from perfx.explorer.screens.waiting import Waiting
from perfx.operations.import_process import ImportEndedError, ImportProcess, Outline
from perfx.operations.import_results import ROLES, ImportOptions, Progress

_T = TypeVar("_T")
_PATIENCE_SECONDS = 0.15
_PATTERN_ADVICE = r"A pattern reads any log, with a row per match: n=(?P<size>\d+) took (?P<time>\S+ ms)"


class _CancelledError(PerfxError):
    """The user stopped the work in progress."""


class _Import:
    """The import of one path, from its first reading until it is stored or given up."""

    def __init__(self, app: Explorer) -> None:
        self.app, self.process, self.path = app, ImportProcess(app.store.path), ""

    async def run(self) -> None:
        app, column = self.app, ""
        self.path = await app.ask(FilePicker("Import", "Type a path or openml:ID, or pick a file")) or ""
        if not self.path:
            return
        if self.path == "-":
            raise PerfxError("Standard input is the keyboard here. Use `perfx import -` in a pipe.")
        outline, options = await self._first_reading()
        while answer := await app.ask(
            ImportPreview(outline, options.roles, column, exists=outline.name in app.store)
        ):
            key, column = answer
            try:
                if key in ("enter", "m"):
                    await self._keep(replace(options, merge=key == "m"))
                    return
                if key == "p":
                    outline, options = await self._by_pattern(options) or (outline, options)
                    continue
                if key == "n":
                    name = await app.ask(prompt("Import as", str, outline.name))
                    changed = replace(options, name=name or options.name)
                else:
                    changed = await _corrected(app, options, key, column)
                if changed != options:
                    outline, options = await self._read(changed), changed
            except ImportEndedError:
                raise
            except PerfxError as error:
                app.tell(str(error), error=True)

    async def _first_reading(self) -> tuple[Outline, ImportOptions]:
        """Read by the file's format. Where that fails, say why and offer a pattern."""
        try:
            return await self._read(ImportOptions()), ImportOptions()
        except (_CancelledError, ImportEndedError):
            raise
        except PerfxError as error:
            if os.path.isfile(self.path) and (chosen := await self._by_pattern(ImportOptions(), str(error))):
                return chosen
            raise

    async def _by_pattern(
        self, options: ImportOptions, problem: str = ""
    ) -> tuple[Outline, ImportOptions] | None:
        """Ask for a pattern until one reads the file. Corrections of the earlier columns are dropped."""
        while pattern := await self.app.ask(
            prompt("Read by pattern", str, options.pattern, advice=f"{problem}\n{_PATTERN_ADVICE}".strip())
        ):
            options = ImportOptions(name=options.name, pattern=pattern)
            try:
                return await self._read(options), options
            except (_CancelledError, ImportEndedError):
                raise
            except PerfxError as error:
                problem = str(error)
        return None

    async def _read(self, options: ImportOptions) -> Outline:
        return await self._wait_for(lambda progress: self.process.read(self.path, options, progress))

    async def _keep(self, options: ImportOptions) -> None:
        app = self.app
        added = await self._wait_for(lambda progress: self.process.stage(self.path, options, progress))
        await app.in_thread(self.process.commit)
        self.process.stop()  # Its memory is free before the experiment is read.
        await app.watcher.open(added[0]["experiment"])
        await app.watcher.look()
        for entry in added[:3]:
            points, runs = counted(entry["points"], "point"), counted(entry["new_runs"], "new run")
            app.tell(f"{entry['experiment']}: {points}, {runs}.")

    async def _wait_for(self, request: Callable[[Progress], _T]) -> _T:
        """Make a request of the process, and show a dialog once that takes a while. Escape cancels it."""
        dialog = Waiting("Import", f"Reading {self.path}")
        task = asyncio.ensure_future(asyncio.to_thread(request, dialog.progress))
        await asyncio.wait([task], timeout=_PATIENCE_SECONDS)
        if not task.done():
            task.add_done_callback(lambda _: dialog.finish(True))
            if not await self.app.ask(dialog):
                self.process.stop()
                await asyncio.gather(task, return_exceptions=True)
                self.process.close()
                self.process = ImportProcess(self.app.store.path)  # The user may go on from the preview.
                raise _CancelledError("Cancelled. Nothing was stored.")
        return task.result()


async def import_file(app: Explorer) -> None:
    started = _Import(app)
    try:
        await started.run()
    finally:
        started.process.stop()
        await asyncio.to_thread(started.process.close)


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
