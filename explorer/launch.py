"""Starting the explorer."""

import codecs
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from perfx.core.errors import PerfxError
from perfx.explorer.housekeeping import share_one_heap, start_collecting
from perfx.explorer.memory import Memory
from perfx.explorer.workspace import Place, Workspace
from perfx.storage.store import Store

if TYPE_CHECKING:
    from perfx.explorer.app import Explorer


def load(
    path: Path, experiment_id: int, place: Place | None = None, earlier: Workspace | None = None
) -> Workspace:
    """Read an experiment, under whatever name it has now, on a connection that belongs to this thread."""
    with Store(path) as store, store.transaction(write=False):
        name = store.name_of(experiment_id)
        if name is None:
            raise PerfxError("The experiment was deleted.")
        workspace = Workspace.load(store, name, place, earlier)
    _ = workspace.table.best, workspace.table.runs.offsets  # These are cached, so drawing finds them ready.
    return workspace


def make_app(store: Store, name: str = "") -> "Explorer":
    """A named experiment opens afresh; with no name, the explorer reopens where it was left."""
    memory, afresh = Memory.of(store), bool(name)
    name = name or store.name_of(memory.experiment_id) or next(iter(store.names()), "")
    # numpy and SQLite let go of the interpreter, so the data loads while Textual is imported.
    with ThreadPoolExecutor(1) as pool:
        loading = None
        if name:
            key = store.id_of(name)
            loading = pool.submit(load, store.path, key, None if afresh else memory.places_by_id.get(key))
        from perfx.explorer.app import Explorer

        return Explorer(store, memory, loading.result() if loading else None)


def _tolerate_stray_bytes() -> None:
    """Textual ends with a traceback when a typed byte is not UTF-8, and has no setting for that."""
    if os.name == "posix":
        from textual.drivers import linux_driver

        decoder = partial(codecs.getincrementaldecoder("utf-8"), errors="replace")
        vars(linux_driver)["getincrementaldecoder"] = lambda _: decoder


def explore(store: Store, name: str = "", messages: tuple[str, ...] = ()) -> int:
    """Run the explorer, and return its exit status."""
    share_one_heap()
    app = make_app(store, name)
    for message in messages:
        app.tell(message)
    _tolerate_stray_bytes()
    app.call_after_refresh(start_collecting)
    app.run()
    return app.return_code or 0
