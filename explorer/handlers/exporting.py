"""Writing files."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.core.uid import id_text
from perfx.explorer.app import Explorer
from perfx.explorer.screens.prompt import prompt
from perfx.explorer.screens.reader import Reader


async def ask_new_file(
    app: Explorer, title: str, name: str, suffixes: Collection[str], advice: str = ""
) -> Path | None:
    """Ask for the name of a file to write. One that exists is replaced only if the user agrees."""

    def accept(text: str) -> Path:
        if not text.lower().removesuffix(".gz" if ".json" in suffixes else "").endswith(tuple(suffixes)):
            raise PerfxError(f"End the name in {', '.join(suffixes)}.")
        return Path(os.path.expanduser(text))

    path = await app.ask(prompt(title, accept, re.sub(r"[^\w.-]+", "-", name).lstrip(".-"), advice))
    if not path or not os.path.exists(path):
        return path
    agreed = await app.ask(Reader("Replace the file?", f"{path} exists.", [("y", "replace")]))
    return path if agreed else None


async def export(app: Explorer) -> None:
    from perfx.operations.export_points import export_points
    from perfx.operations.exporting import SUFFIXES

    workspace = app.opened
    name, view, uids = workspace.name, workspace.view, [id_text(uid) for uid in workspace.selected] or None
    what = f"the {counted(len(uids), 'selected point')}" if uids else workspace.sheet.extent
    formats = ", ".join(f"{suffix} {format}" for suffix, format in SUFFIXES.items())
    advice = f"The name's ending picks the format: {formats}."
    if uids:  # A selected point is exported even where the filter now hides it.
        view = replace(view, where="", pareto=())
    if path := await ask_new_file(app, f"Export {what}", f"{name}.json.gz", SUFFIXES, advice):
        name = app.name_of(workspace)
        app.report(
            await app.with_store(lambda store: export_points(store, name, path, {"view": view}, uids=uids))
        )
