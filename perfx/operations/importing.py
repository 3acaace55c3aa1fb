"""Importing: first `preview`, which reads and touches no store, and then `keep`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from hashlib import sha256
from typing import TypeAlias

import msgspec

from perfx.core.dataset import Dataset
from perfx.core.errors import PerfxError
from perfx.core.experiment import check_name
from perfx.core.points import is_in
from perfx.core.run_table import RunTable
from perfx.core.text import first_few, numbered, printable, suggested
from perfx.core.uid import count_distinct
from perfx.core.version import joined_versions
from perfx.operations.filing import put_in_order
from perfx.readers.corrections import corrected
from perfx.readers.overlap import side_by_side
from perfx.readers.registry import ARFF, BUNDLE, OPENML, TABLE, Format, by_pattern, named, recognise
from perfx.readers.source import ROWS, Imported, Options, Progress, Source
from perfx.readers.unpack import Unpacker
from perfx.readers.versions import oldest_first
from perfx.storage.adding import Added, add_dataset
from perfx.storage.store import Store

_AS_READ = Options()
_TABLE_FILE = re.compile(r"\.([ct]sv|xlsx|jsonl?|ndjson)(\.\w{2,3})?$", re.IGNORECASE)


def unwatched(what: str, done: int, total: int) -> None:
    """The `Progress` of an import that nobody watches."""


@dataclass(frozen=True)
class _File:
    path: str
    """What the user named: the file itself, or a folder or archive that holds it."""
    source: Source
    format: Format
    among_others: bool = False
    """Whether the folder or archive holds more files than this one."""

    @cached_property
    def digest(self) -> str:
        return sha256(self.source.data).hexdigest()


_Part: TypeAlias = tuple[_File, Imported]


@dataclass(frozen=True)
class Preview:
    """What an import would store."""

    files: list[_File]
    skipped: tuple[str, ...]
    experiments: dict[str, list[_Part]]
    unreadable: tuple[str, ...] = ()
    """Why files in a folder or archive could not be read."""

    @cached_property
    def imports(self) -> list[Imported]:
        """What each experiment would receive."""
        imports: list[Imported] = []
        for parts in self.experiments.values():
            messages = _messages(parts)
            dataset = _together(parts, RunTable.concat([imported.dataset.runs for _, imported in parts]))
            formats = ", ".join(dict.fromkeys(imported.format for _, imported in parts))
            readings = tuple(dict.fromkeys(line for _, imported in parts for line in imported.readings))
            skipped = () if imports else (*self.skipped, *self.unreadable)
            imports.append(Imported(formats, dataset, (*messages, *skipped), readings))
        return imports

    def corrected(self, options: Options, name: str = "", progress: Progress = unwatched) -> "Preview":
        """Read again from memory, with these corrections in place of any earlier ones."""
        if name:
            check_name(name)
        parts, problems = [], []
        for done, file in enumerate(self.files):
            progress(f"Importing {file.source.name}", done, len(self.files))
            try:
                parts.append((file, _read(file, options)))
            except PerfxError as error:
                # A mistake in the corrections is no fault of the file.
                if not file.among_others or (options != _AS_READ and _is_readable(file)):
                    raise
                problems.append((file, error))
        paths_read = {file.path for file, _ in parts}
        for file, problem in problems:
            if file.path not in paths_read:
                raise problem
        experiments: dict[str, list[_Part]] = {}
        for (file, imported), default in zip(parts, _default_names(parts), strict=True):
            experiments.setdefault(name or default, []).append(
                (file, _named(file, imported, name or default))
            )
        unreadable = tuple(f"Skipped {problem}" for _, problem in problems)
        return replace(self, experiments=experiments, unreadable=unreadable)


def preview(
    paths: Sequence[str],
    *,
    name: str = "",
    options: Options = _AS_READ,
    format: str = "",
    pattern: str = "",
    progress: Progress = unwatched,
) -> Preview:
    """Each path is a file, a folder, `-` or `openml:ID`, and gives an experiment. A name joins them."""
    if format and pattern:
        raise PerfxError("Give a format or a pattern, not both.")
    chosen = None
    if format or pattern:
        chosen = named(format) if format else by_pattern(pattern)
    return _unread(paths, chosen, progress).corrected(options, name, progress)


def preview_of_table(imported: Imported, name: str) -> Preview:
    """A preview of a table that was read from memory and not from a file."""
    check_name(name)
    file = _File(name, Source(imported.format), TABLE)
    return Preview([], (), {name: [(file, _named(file, imported, name))]})


def _unread(paths: Sequence[str], format: Format | None, progress: Progress) -> Preview:
    files, skipped = [], []
    for path in paths:
        unpacker = Unpacker(progress)
        if path.startswith("openml:"):
            from perfx.readers.tools.openml.download import download

            sources = [download(path, progress)]
        else:
            sources = unpacker.sources(path)
        skipped += [f"Skipped a file. {problem}" for problem in unpacker.problems]
        found = [_File(path, source, format or recognise(source), len(sources) > 1) for source in sources]
        for file in found:
            # Any text passes for a table, so among other files a table must be named like one.
            if len(found) > 1 and file.format.name == TABLE.name and not _TABLE_FILE.search(file.source.name):
                skipped.append(f"Skipped {file.source.name}, which is in no known format.")
            else:
                files.append(file)
        if not files or files[-1].path != path:
            advice = unpacker.problems[0] if unpacker.problems else "See `perfx import --help`."
            raise PerfxError(f"{path} holds no results in a known format. {advice}")
    return Preview(_paired(files), tuple(skipped), {})


def _messages(parts: list[_Part]) -> Iterator[str]:
    """Each message once, with the files that it is about, unless it is about them all."""
    files: dict[str, list[str]] = {}
    for file, imported in parts:
        for message in imported.messages:
            files.setdefault(message, []).append(file.source.name)
    for message, names in files.items():
        yield message if len(names) >= len(parts) else f"{first_few(names, 1)}: {message}"


def _paired(files: list[_File]) -> list[_File]:
    """An OpenML description and an ARFF file that are imported together are one data set."""
    by_format = {file.format: file for file in files}
    if len(files) != 2 or by_format.keys() != {OPENML, ARFF} or by_format[OPENML].source.members:
        return files
    described, rows = by_format[OPENML], by_format[ARFF].source
    return [replace(described, source=replace(described.source, members={ROWS: lambda: rows}))]


def _read(file: _File, options: Options) -> Imported:
    if not file.source.members and (not file.source.data or file.source.data.isspace()):
        raise file.source.error("the file is empty.")
    imported = file.format.read(file.source, options)
    if file.format.corrects:
        return imported
    with file.source.named_in_errors():
        return replace(imported, dataset=corrected(imported.dataset, options))


def _is_readable(file: _File) -> bool:
    try:
        _read(file, _AS_READ)
    except PerfxError:
        return False
    return True


def _default_names(parts: list[_Part]) -> Iterator[str]:
    """Files of one kind in a folder or archive share its name. Otherwise each has its own."""
    kinds: dict[str, list[object]] = {}
    for file, imported in parts:
        kinds.setdefault(file.path, []).append((file.format, *imported.dataset.experiment.parameter_names))
    shared = {path for path, found in kinds.items() if len(found) > 1 and len(set(found)) == 1}
    for file, imported in parts:
        own = file.path not in shared or file.format.whole_experiment
        name = imported.dataset.experiment.name if own else Source(file.path).stem
        yield printable(name).strip()[:200] or "results"


def _named(file: _File, imported: Imported, name: str) -> Imported:
    experiment = imported.dataset.experiment
    first_name = experiment.first_name if file.format is BUNDLE else name
    experiment = msgspec.structs.replace(experiment, name=name, first_name=first_name)
    return replace(imported, dataset=replace(imported.dataset, experiment=experiment))


def _together(parts: list[_Part], runs: RunTable) -> Dataset:
    datasets = [imported.dataset for _, imported in parts]
    experiments = [dataset.experiment for dataset in datasets]
    experiment = msgspec.structs.replace(
        experiments[0].with_dimensions(d for other in experiments[1:] for d in other.dimensions),
        notes="\n\n".join(dict.fromkeys(other.notes for other in experiments if other.notes)),
        credit="\n\n".join(dict.fromkeys(other.credit for other in experiments if other.credit)),
        versions=oldest_first(reduce(joined_versions, (other.versions for other in experiments))),
    )
    return Dataset(experiment, runs, next((dataset.recipe for dataset in datasets if dataset.recipe), None))


def keep(store: Store, previewed: Preview, *, merge: bool = False) -> list[Added]:
    """Store it, all or nothing."""
    with store.transaction():
        return [_keep(store, name, parts, merge) for name, parts in previewed.experiments.items()]


def _keep(store: Store, name: str, parts: list[_Part], merge: bool) -> Added:
    merge = merge or name not in store
    added = [add_dataset(store, i.dataset, merge=merge) for file, i in parts if file.format.whole_experiment]
    if loose := [(file, imported) for file, imported in parts if not file.format.whole_experiment]:
        first_name = store.experiment(name).first_name if name in store else name
        runs = side_by_side(
            [file.source.name for file, _ in loose],
            [imported.dataset.runs.identified(first_name) for _, imported in loose],
            store.runs(name) if name in store else RunTable.of([]),
        )
        added.append(add_dataset(store, _together(loose, runs), merge=merge))
    if any(imported.dataset.experiment.versions for _, imported in parts):
        put_in_order(store, name)
    for file, _ in parts:
        if file.source.data:  # A folder or a frame has no bytes by which to know it again.
            store.put_receipt(file.digest, name)
    if len(added) == 1:
        return added[0]
    points = count_distinct(store.uids(name))
    return Added(name, points, sum(a.new_runs for a in added), sum(a.grown_runs for a in added))


def open_file(store: Store, path: str, progress: Progress = unwatched) -> tuple[str, tuple[str, ...]]:
    """The experiment that shows this file, and the messages of its import if it is new to the store."""
    if path.startswith("openml:"):
        raise PerfxError(f"Opening never downloads. Run `{suggested('import', path)}` first.")
    unread = _unread([path], None, progress)
    if len(unread.files) == 1 and (known := _holder(store, unread.files[0])):
        return known, ()
    previewed = unread.corrected(_AS_READ, progress=progress)
    experiments = {}
    for name, parts in previewed.experiments.items():
        if parts[0][0].format is not BUNDLE:
            untaken = (each for each in numbered(name) if each not in experiments)
            name = next(each for each in untaken if _free_or_holds(store, each, parts))
        experiments[name] = [(file, _named(file, imported, name)) for file, imported in parts]
    added = keep(
        store, replace(previewed, experiments=experiments), merge=unread.files[0].format is not BUNDLE
    )
    new = [imported for imported, each in zip(previewed.imports, added, strict=True) if each.new_runs]
    return added[0].experiment, tuple(message for imported in new for message in imported.messages)


def _holder(store: Store, file: _File) -> str:
    """The experiment that the file went into, under whatever name and corrections, unless it was replaced."""
    return "" if file.source.members else store.receipt(file.digest) or ""


def _free_or_holds(store: Store, name: str, parts: list[_Part]) -> bool:
    if name not in store:
        return True
    first_name, held = store.experiment(name).first_name, store.runs(name).id
    return all(is_in(imported.dataset.runs.identified(first_name).id, held).all() for _, imported in parts)
