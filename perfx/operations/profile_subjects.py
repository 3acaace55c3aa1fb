"""The runs that `profile` and `exec` are asked about."""

import socket
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Ints
from perfx.core.errors import PerfxError
from perfx.core.profile import ATTACHMENT
from perfx.core.records import OK, STATUSES, Run
from perfx.core.run_table import RunTable, details_of, environment_of
from perfx.core.uid import ids_from_text
from perfx.core.version import version_names
from perfx.operations.exclude import named_runs
from perfx.storage.store import Store
from perfx.tables.comparing.sides import choose_sides
from perfx.tables.lineage import VersionOrder
from perfx.tables.loading import split_address


class Subject(NamedTuple):
    experiment: str
    run: Run
    profiled_run: Run
    """`run`, or if that has no profile, the newest run of its version and environment that has one."""
    label: str
    names_host: bool

    @property
    def host(self) -> str:
        return str(self.run.environment.get("host") or "")


def subjects_of(store: Store, targets: Sequence[str]) -> list[Subject]:
    """One target is its newest run. Two are the runs that `compare` takes."""
    if not 1 <= len(targets) <= 2:
        raise PerfxError("Give one point, or two to compare.")
    for target in targets:
        if target in store:
            raise PerfxError(f"{target} is an experiment. Give the UID of one of its points.")
    if len(targets) == 1:
        name, run = _newest_run(store, targets[0])
        return [_subject(store, name, run, store.runs_of(name, ids_from_text([run.uid])), targets[0])]
    sides = choose_sides(store, *targets)
    if sides.whole:
        raise PerfxError("A profile is of a point. Give UIDs, and not experiments.")
    old, new = (
        _subject(store, side.experiment.name, side.runs.run(int(side.rows[0])), side.runs, target)
        for side, target in zip((sides.baseline, sides.candidate), targets, strict=True)
    )
    if old.profiled_run.id == new.profiled_run.id:  # One profile cannot stand for both sides.
        return [subject._replace(profiled_run=subject.run) for subject in (old, new)]
    return [old, new]


def profiled_rows(runs: RunTable) -> Ints:
    """The runs that have a profile. They must have been read with their details."""
    # Searching the text first spares most runs the decoding.
    return np.flatnonzero(
        runs.details.where(lambda key: ATTACHMENT in str(key) and ATTACHMENT in details_of(key).attachments)
    )


def _newest_run(store: Store, target: str) -> tuple[str, Run]:
    """It may have failed, since that is when a debugger is wanted."""
    name, table = named_runs(store, target)
    place = VersionOrder(table, store.experiment(name).versions).of_run
    is_settled = (table.status != STATUSES.index("running")) & ~table.excluded
    is_here = table.environment.where(lambda key: environment_of(key).get("host") == socket.gethostname())
    # The last key counts most, and among equals the latest run comes last.
    return name, table.run(int(np.lexsort((table.status == OK, is_here, place, is_settled))[-1]))


def _subject(store: Store, name: str, run: Run, table: RunTable, target: str) -> Subject:
    """`table` has all the runs of the run's point, oldest first."""
    versions = store.experiment(name).versions
    _, parts = split_address(store, target)
    profiled = [
        other
        for other in map(table.run, profiled_rows(table).tolist())
        if (other.version, other.environment) == (run.version, run.environment)
    ]
    if not run.version and any(part and run.id.startswith(part) for part in parts):
        profiled = []  # The other runs may be of another program.
    label = f"{name}:{run.uid[:8]}"
    if len(versions) > 1 and run.version:
        label += f"@{version_names(versions)[run.version]}"
    return Subject(
        name,
        run,
        run if run in profiled or not profiled else profiled[-1],
        label,
        run.environment.get("host") in parts,
    )
