"""Reading the store off the screen's thread: another experiment, or what any process has written since."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from perfx.core.errors import PerfxError
from perfx.core.records import STATUSES
from perfx.explorer.launch import load
from perfx.explorer.workspace import Place, Workspace
from perfx.storage.store import Listing, Store

if TYPE_CHECKING:
    from perfx.explorer.app import Explorer

_LOOK_SECONDS = 0.5
_LOOKS_PER_ROUND = 6
_MOST_BUSY = 0.05  # The share of the time spent looking. More could disturb a measurement.


class Watcher:
    def __init__(self, app: "Explorer") -> None:
        self.app = app
        self.opening = ""
        """The experiment that is being read."""
        self._reading = asyncio.Lock()
        self._has_jobs = False

    async def open(self, name: str) -> None:
        """Open an experiment. If several are asked for in a row, only the last is read."""
        app, self.opening = self.app, name
        app.sync()
        async with self._reading:
            if self.opening != name:
                return
            try:
                app.remember()
                key = app.store.id_of(name)
                place = app.memory.places_by_id.get(key)
                app.workspace = await self._load(key, place)
            except PerfxError as error:
                app.tell(str(error), error=True)
            if self.opening == name:
                self.opening = ""
        app.sync()

    async def keep_watching(self) -> None:
        collecting, spent = False, 0.0
        await asyncio.sleep(_LOOK_SECONDS)
        await self._load_ahead()
        while True:
            for look in range(_LOOKS_PER_ROUND):
                await asyncio.sleep(max(_LOOK_SECONDS, spent / _MOST_BUSY))
                if look and self.app.jobs.is_measuring_here:
                    continue  # One look a round leaves the processors to the job.
                start = time.monotonic()
                with suppress(PerfxError):  # Deleted between two reads; the next look settles it.
                    await self.look(doubt_running=look == 0)
                if self.app.is_current and not self.app.key_bar.is_busy:  # No thread uses an older one.
                    self.app.large_frames.free_all_but(self.app.workspace)
                spent = time.monotonic() - start
                if not collecting and self._has_jobs:
                    from perfx.explorer.handlers.hosts import keep_collecting

                    collecting = True
                    self.app.run_worker(keep_collecting(self.app))
            self.app.key_bar.update(status=await asyncio.to_thread(_machine_state))

    async def _load_ahead(self) -> None:
        """Import what the next keys may need while the user reads the first screen."""
        modules, workspace = ["perfx.render.plots.terminal.draw", "numpy.ma"], self.app.workspace
        with suppress(PerfxError):
            if workspace and self.app.store.recipe_key(workspace.name):
                modules += ["perfx.explorer.handlers.running", "perfx.explorer.handlers.profiling"]
        for module in modules:
            await asyncio.to_thread(import_module, module)

    async def look(self, *, doubt_running: bool = False) -> None:
        """Read the open experiment again if it has changed, or been renamed.

        With `doubt_running`, do so also if it has runs in progress, since a killed process writes nothing.
        """
        app = self.app
        async with self._reading:
            listing, old = await asyncio.to_thread(self._listing), app.workspace
            if listing != app.listing:  # The panes know an unchanged list by its identity.
                app.listing = listing
            revisions = {entry.id: entry.revision for entry in app.listing}
            if not old or old.experiment_id not in revisions:
                await self._open_in_place_of(old)
            elif revisions[old.experiment_id] != old.revision or (
                doubt_running and (old.table.runs.status == STATUSES.index("running")).any()
            ):
                new = await self._load(old.experiment_id, old.place, old)
                new.carry_on_from(old)
                app.workspace = new
                for dialog in list(app.dialogs):
                    await dialog.follow(new)
        app.sync()

    async def _open_in_place_of(self, gone: Workspace | None) -> None:
        """Open the experiment that now has the name of the one that is gone, or else the newest, if any."""
        app = self.app
        namesakes = [entry for entry in app.listing if gone and entry.name == gone.name]
        if gone:
            app.remember()
            app.workspace = None
            app.tell(f"{gone.name} was {'replaced' if namesakes else 'deleted'}.")
        if app.listing:
            key = (namesakes or app.listing)[-1].id
            app.workspace = await self._load(key, app.memory.places_by_id.get(key))

    async def _load(
        self, experiment_id: int, place: Place | None = None, earlier: Workspace | None = None
    ) -> Workspace:
        return await self.app.busy_with(partial(load, self.app.store.path, experiment_id, place, earlier))

    def _listing(self) -> list[Listing]:
        with Store(self.app.store.path) as store:
            self._has_jobs = store.has_jobs
            return store.listing()


def _machine_state() -> str:
    from perfx.operations.doctor import live_state

    return str(live_state())
