"""Handing an experiment on, whole or some of its points, as a file."""

import gzip
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from perfx.core.columns import Ids
from perfx.core.credential_use import hidden_fields
from perfx.core.credentials import MARK
from perfx.core.dataset import Dataset, readdressed
from perfx.core.errors import PerfxError
from perfx.core.experiment import View
from perfx.core.files import check_writable, write_whole
from perfx.core.points import is_in
from perfx.core.uid import count_distinct, ids_from_text
from perfx.operations.handing_on import (
    credentials_of,
    store_without_credentials,
    without_credentials,
    without_repositories,
)
from perfx.readers.bundle import encode_bundle
from perfx.render.document import Answer, Results
from perfx.render.formats import formatted
from perfx.storage.store import Store
from perfx.tables.loading import open_sheet, repository_of, split_address
from perfx.tables.sheet import Sheet
from perfx.tables.timeline_line import with_bypasses

SUFFIXES = {".json": "bundle", ".csv": "csv", ".md": "markdown", ".tex": "latex", ".html": "report"}
"""The format that each gives. Any may be followed by `.gz`."""

_REPORT_MARKUPS = {"report": "html", "markdown report": "markdown"}
_GZIP_LEVEL = 3  # The default takes several times as long, for a file that is little smaller.


class Exported(NamedTuple):
    points: int
    files: tuple[str, ...] = ()
    """The paths of the recipes' files that a bundle packs."""
    hidden: tuple[str, ...] = ()
    """The variables whose values were left out."""


def export(
    store: Store,
    address: str,
    path: Path,
    uids: Collection[str] | None = None,
    view: View | None = None,
    *,
    format: str = "",
    limit: int | None = None,
) -> Exported:
    """Write the file, whole or not at all, and with no credential in it.

    `address` is an experiment, perhaps with `@HOST` or `@VERSION`. The points are those of `uids`
    that the view keeps. A bundle holds every run of each.
    """
    check_writable(path)
    format = format or _format_of(path)
    name, at = split_address(store, address)
    if at and format == "bundle" and name in store:
        raise PerfxError(
            f"A bundle holds every run of its points, on all hosts and in all versions. Leave out @{at[0]}."
        )
    view = view or View()
    if view.group_by and (format == "bundle" or uids is not None):
        view = msgspec.structs.replace(view, group_by=(), pivot="", sort=())
    with store.transaction(write=False):
        if format == "bundle":
            content, exported = _bundle(store, name, _kept(store, address, view, uids, limit))
        else:
            sheet = _sheet(store, address, view, uids, limit)
            content, exported = _text_without_credentials(store, address, sheet, format, uids, limit)
    write_whole(path, gzip.compress(content, _GZIP_LEVEL, mtime=0) if path.suffix == ".gz" else content)
    return exported._replace(hidden=_marked_names(content))


def _kept(store: Store, name: str, view: View, uids: Collection[str] | None, limit: int | None) -> Ids | None:
    """The points that a bundle is to hold, or None for all. Only a filter or a limit needs the table."""
    if limit is None and not (view.where or view.pareto):
        if uids is None:
            return None
        if is_in(wanted := ids_from_text(list(uids)), store.uids(name)).any():
            return wanted
    return _uids_in(_sheet(store, name, view, uids, limit))


def _bundle(store: Store, name: str, uids: Ids | None) -> tuple[bytes, Exported]:
    dataset = without_repositories(read_dataset(store, name, uids))
    versions = with_bypasses(dataset.experiment.versions, repository_of(store, dataset.experiment))
    dataset = replace(dataset, experiment=msgspec.structs.replace(dataset.experiment, versions=versions))
    files = sorted(
        {path for packed in [dataset.recipe, *dataset.recipes.values()] if packed for path in packed.files}
    )
    content = encode_bundle(without_credentials(dataset, credentials_of(store, name)))
    return content, Exported(count_distinct(dataset.runs.uid), tuple(files))


def _text_without_credentials(
    store: Store, address: str, sheet: Sheet, format: str, uids: Collection[str] | None, limit: int | None
) -> tuple[bytes, Exported]:
    dataset = read_dataset(store, sheet.table.experiment.name)
    with store_without_credentials(store, dataset) as clean:
        if clean is not store:
            view = hidden_fields(
                sheet.view, credentials_of(store, dataset.experiment.name), "where", "derived"
            )
            sheet = _sheet(clean, address, view, uids, limit)
        return _text(clean, sheet, format).encode(), Exported(count_distinct(_uids_in(sheet)))


def _marked_names(content: bytes) -> tuple[str, ...]:
    return tuple(sorted(set(MARK.findall(content.decode())))) if b"%secret:" in content else ()


def _format_of(path: Path) -> str:
    suffix = Path(path.name.removesuffix(".gz")).suffix.lower()
    if suffix in SUFFIXES or (not suffix and path.suffix == ".gz"):
        return SUFFIXES.get(suffix, "bundle")
    kinds = ", ".join(f"{suffix} ({format})" for suffix, format in SUFFIXES.items())
    raise PerfxError(f"Cannot tell a format from the name {path.name}. End it in one of {kinds}.")


def _text(store: Store, sheet: Sheet, format: str) -> str:
    if format not in _REPORT_MARKUPS:
        return formatted(Answer(blocks=[Results(sheet)]), format)
    from perfx.operations.report import report_answer

    return formatted(report_answer(store, sheet), _REPORT_MARKUPS[format])


def _sheet(store: Store, address: str, view: View, uids: Collection[str] | None, limit: int | None) -> Sheet:
    sheet = open_sheet(store, address, view)
    table = sheet.table
    if uids is not None:
        rows = sheet.rows[is_in(table.uids[sheet.rows], ids_from_text(list(uids)))]
        sheet = replace(sheet, points=rows, rows=rows)
    if not len(sheet.rows) and len(table):
        raise PerfxError(f"No point of {address} matches, so nothing was written.")
    return replace(sheet, rows=sheet.rows[:limit])


def _uids_in(sheet: Sheet) -> Ids:
    return sheet.table.uids[sheet.shown_points]


def read_dataset(store: Store, name: str, uids: Ids | None = None) -> Dataset:
    """The whole experiment, or these points with all their runs and the versions that those need."""
    with store.transaction(write=False):
        experiment = store.experiment(name)
        if uids is None:
            runs = store.runs(name, details=True)
        else:
            runs = store.runs_with(name, "uid", uids)
            needed = tuple(version for version in experiment.versions if version.id in runs.version.levels)
            experiment = msgspec.structs.replace(readdressed(experiment, runs.uid, runs.uid), versions=needed)
        inputs = {version.id: store.inputs(name, version.id) for version in experiment.versions}
        return Dataset(
            experiment,
            runs,
            store.recipe(name),
            store.contents.recipes(version.recipe for version in experiment.versions if version.recipe),
            {version: paths for version, paths in inputs.items() if paths},
            {digest: store.contents.get(digest) for digest in runs.attachments()},
        )
