"""Exporting the points that a user chose. `exporting` writes the files."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.text import counted
from perfx.operations.exporting import SUFFIXES, export
from perfx.operations.views import ViewOptions, chosen_view, several, uids_in
from perfx.render.document import Answer
from perfx.storage.store import Store
from perfx.tables.loading import split_address

_MOST_FILES_NAMED = 40


def export_points(
    store: Store,
    address: str,
    path: Path,
    view: ViewOptions,
    *,
    uids: Sequence[str] | None = None,
    format: str = "",
) -> Answer:
    """Write the points of `uids`, or else all, that the view keeps. By default the ending sets the format."""
    if format and format not in SUFFIXES.values():
        raise PerfxError(f"No format is called {format}. {did_you_mean(format, SUFFIXES.values())}")
    limit = view.get("limit")
    if limit == 0:
        raise PerfxError("A limit of 0 rows leaves nothing to write.")
    name, _ = split_address(store, address)
    narrowed = "@".join([address, *several(view.get("at", ()))])
    chosen = None if uids is None else uids_in(store, name, uids)
    exported = export(
        store, narrowed, path, chosen, chosen_view(store, name, view), format=format, limit=limit
    )
    messages = [f"Wrote {counted(exported.points, 'point')} to {path}."]
    if exported.files:
        messages.append(f"It packs {counted(len(exported.files), 'file')}: {_listed(exported.files)}")
    if exported.hidden:
        messages.append(f"It leaves out the values of {', '.join(exported.hidden)}.")
    data = {"path": str(path), "points": exported.points, "files": exported.files, "hidden": exported.hidden}
    return Answer(data=data, messages=messages)


def _listed(paths: Sequence[str]) -> str:
    """A long list names each file at the top, and each folder there with its count."""
    if len(paths) <= _MOST_FILES_NAMED:
        return ", ".join(paths)
    folders = Counter(path.partition("/")[0] for path in paths if "/" in path)
    counts = [f"{folder}/ ({counted(count, 'file')})" for folder, count in folders.items()]
    return ", ".join([*(path for path in paths if "/" not in path), *counts])
