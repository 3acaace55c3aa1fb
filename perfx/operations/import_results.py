"""The `import` operation: checks its options, and reports on what `importing` reads and stores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import fill
from typing import Any, get_args

import msgspec

from perfx.core.dimension import Dimension, Direction
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.text import counted, first_few, printable
from perfx.core.version import version_names
from perfx.operations.exclude import differing_exclusions
from perfx.operations.filing import filed
from perfx.operations.importing import Preview, keep, preview, unwatched
from perfx.operations.undo import replacing
from perfx.readers.corrections import fact_names
from perfx.readers.source import ColumnRole, Imported, Options, Progress, shown_role
from perfx.render.document import Answer
from perfx.storage.adding import Added
from perfx.storage.store import Store

__all__ = [
    "ROLES",
    "ColumnRole",
    "ImportOptions",
    "Imported",
    "Preview",
    "Progress",
    "import_preview",
    "import_results",
    "read_results",
    "shown_role",
]

ROLES: tuple[ColumnRole, ...] = get_args(ColumnRole)
_MOST_LISTED = 24
_MOST_READINGS = 6


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    name: str = ""
    """The one experiment that everything goes into. By default each path gives its own."""
    format: str = ""
    pattern: str = ""
    """A regular expression that makes a row of each match, and a column of each named group."""
    rev: str = ""
    """The commit to file the results under."""
    roles: Mapping[str, ColumnRole] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    better: Mapping[str, Direction] = field(default_factory=dict)
    time: str = ""
    """The column that is the main time."""
    merge: bool = False
    """Whether to add to an experiment even if its parameters or recipe differ."""
    replace: bool = False
    """Whether to set aside an experiment of the same name first."""
    dry_run: bool = False

    def corrections(self) -> Options:
        """The options that tell a reader how to take the columns, once they are checked."""
        for column, role in self.roles.items():
            if role not in ROLES:
                raise PerfxError(f"{column} cannot have the role {role}. {did_you_mean(str(role), ROLES)}")
        for column, direction in self.better.items():
            if direction not in get_args(Direction):
                raise PerfxError(f"A better {column} is lower or higher, not {direction}.")
        given = {"roles": self.roles, "units": self.units, "better": self.better, "time": self.time}
        try:
            return msgspec.convert(given, Options)
        except msgspec.ValidationError as error:
            raise PerfxError(f"{error}.") from None


def import_results(
    store: Store, paths: Sequence[str], options: ImportOptions, progress: Progress = unwatched
) -> Answer:
    """Import files, folders, archives, `-` or `openml:ID`, all or nothing."""
    previewed = read_results(paths, options, progress)
    progress("Storing", 0, 1)
    return import_preview(store, previewed, options)


def read_results(paths: Sequence[str], options: ImportOptions, progress: Progress = unwatched) -> Preview:
    """The first half of an import, which touches no store."""
    if not paths:
        raise PerfxError("Name a file or folder to import.")
    corrections = options.corrections()
    return preview(
        paths,
        name=options.name,
        options=corrections,
        format=options.format,
        pattern=options.pattern,
        progress=progress,
    )


def import_preview(store: Store, previewed: Preview, options: ImportOptions) -> Answer:
    """The second half of an import. The data have an entry for each experiment."""
    previewed = filed(store, previewed, options.rev)
    outcomes: Sequence[Added | None] = [None for _ in previewed.imports]
    notes: list[str] = []
    if not options.dry_run:
        with replacing(store, previewed.experiments if options.replace else ()) as notes:
            outcomes = keep(store, previewed, merge=options.merge)
    pairs = list(zip(previewed.imports, outcomes, strict=True))
    messages = [line for imported, added in pairs for line in _report(imported, added)]
    for imported, added in pairs:
        if added and added.new_runs < len(imported.dataset.runs):
            messages += differing_exclusions(store, added.experiment, imported.dataset.runs)
    return Answer(data=[_summary(imported, added) for imported, added in pairs], messages=[*messages, *notes])


def _summary(imported: Imported, added: Added | None) -> dict[str, Any]:
    experiment = imported.dataset.experiment
    return {
        "experiment": experiment.name,
        "format": imported.format,
        "dimensions": msgspec.to_builtins(list(experiment.dimensions)),
        "readings": list(imported.readings),
        **(added._asdict() if added else {}),
        "messages": list(imported.messages),
    }


def _report(imported: Imported, added: Added | None) -> list[str]:
    name, runs = imported.dataset.experiment.name, len(imported.dataset.runs)
    if not added:
        headline = f"Would import {counted(runs, 'run')} into {name} ({imported.format})."
    elif added.new_runs or added.grown_runs or not runs:
        size = f"{counted(added.points, 'point')}, {counted(added.new_runs, 'new run')}"
        headline = f"Imported {name} ({imported.format}): {size}."
    else:
        return [f"{name} holds these results already: nothing changed."]
    return ["\n".join([headline, *_column_lines(imported), *_reading_lines(imported)])]


def _column_lines(imported: Imported) -> Iterator[str]:
    """The columns, by the role that each was given."""
    columns: dict[str, list[str]] = {"parameter": [], "workload": [], "metric": [], "counter": []}
    for dimension in imported.dataset.experiment.dimensions:
        if shown_role(dimension) in columns:
            columns[shown_role(dimension)].append(_described(dimension))
    columns["environment"] = fact_names(imported.dataset.runs)
    columns["versions"] = list(version_names(imported.dataset.experiment.versions).values())
    for role, names in columns.items():
        if not names:
            continue
        text = f"  {role:12} {printable(first_few(names, _MOST_LISTED))}"
        yield fill(text, 100, subsequent_indent=" " * 15, break_long_words=False, break_on_hyphens=False)


def _described(dimension: Dimension) -> str:
    about = []
    if dimension.unit or dimension.role == "metric":
        about.append(dimension.unit or "no unit")
    if dimension.better == "higher":
        about.append("higher is better")
    return f"{dimension.name} ({', '.join(about)})" if about else dimension.name


def _reading_lines(imported: Imported) -> Iterator[str]:
    for index, line in enumerate(imported.readings[:_MOST_READINGS]):
        yield f"  {'' if index else 'read':12} {printable(line)}"
    if len(imported.readings) > _MOST_READINGS:
        yield f"{'':15}and {len(imported.readings) - _MOST_READINGS} more, which --json lists"
    for message in imported.messages:
        yield f"  {message}"
