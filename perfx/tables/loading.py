"""Reading an experiment as a table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from perfx.core.columns import Mask, Value
from perfx.core.experiment import Experiment, View
from perfx.core.recipe import program_folder
from perfx.core.records import Run
from perfx.core.run_table import RunTable, environment_of
from perfx.core.uid import ids_from_text
from perfx.storage.address import Address, locate, looks_like_uid
from perfx.storage.store import Store
from perfx.tables.rows import Rows, rank_environments
from perfx.tables.sheet import Sheet, make_sheet
from perfx.tables.table import Table


def split_address(store: Store, text: str) -> tuple[str, tuple[str, ...]]:
    """Split `EXPERIMENT@HOST@VERSION` or `EXPERIMENT:UID@RUN` at each `@` that is not in a name."""
    name, parts = _split_after_name(store, text)
    return name, with_whole_hosts(store, name, parts)


def with_whole_hosts(store: Store, name: str, parts: Sequence[str]) -> tuple[str, ...]:
    """Join the parts that are one host's name, as in `user@host`. `name` is an experiment or a point."""
    if len(parts) < 2 or not (name in store or looks_like_uid(name)):
        return tuple(parts)
    experiment = name if name in store else locate(store, name).experiment
    hosts = {environment_of(key).get("host") for key in store.environments(experiment).levels}
    for length in range(len(parts), 1, -1):
        for start in range(len(parts) - length + 1):
            if (host := "@".join(parts[start : start + length])) in hosts:
                return (*parts[:start], host, *parts[start + length :])
    return tuple(parts)


def _split_after_name(store: Store, text: str) -> tuple[str, list[str]]:
    parts = text.split("@")
    for count in range(len(parts), 0, -1):
        name = "@".join(parts[:count])
        if name in store or (looks_like_uid(name) and name.rpartition(":")[0] in store):
            return name, parts[count:]
    return parts[0], parts[1:]


def load_rows(store: Store, experiment: Experiment, *, all_versions: bool = False) -> Rows:
    """Details are read only where a change may need them, to tell which runs were interleaved."""

    def read(*, details: bool) -> Rows:
        runs = store.runs(experiment.name, details=details)
        return Rows(runs, experiment.versions, all_versions=all_versions, repository=repository)

    repository = repository_of(store, experiment)
    if len(experiment.versions) > 1:
        return read(details=True)
    rows = read(details=False)
    return rows if rows.one_run_each else read(details=True)


def repository_of(store: Store, experiment: Experiment) -> Path | None:
    """The folder of the newest commit that was measured from this machine, or else of the attached recipe."""
    committed = [version for version in experiment.versions if version.commit]
    origins = store.origins(experiment.name) if len(committed) > 1 else {}
    for version in reversed(committed):
        if version.recipe and (origin := origins.get(version.id)):
            recipe, _ = store.contents.listed_recipe(version.recipe)
            if folder := program_folder(recipe, origin):
                return folder
    return origins[""].home if "" in origins else None


def rows_excluding(rows: Rows, experiment: Experiment, excluded: Mask) -> Rows:
    """The rows of the same runs, of which just those that are marked here are excluded."""
    if np.array_equal(excluded, rows.runs.excluded):
        return rows
    runs = replace(rows.runs, excluded=excluded)
    return Rows(runs, experiment.versions, all_versions=rows.all_versions, repository=rows.repository)


def open_table(store: Store, name: str, view: View | None = None) -> Table:
    view = view or View()
    with store.transaction(write=False):
        experiment = store.experiment(name)
        return Table(experiment, load_rows(store, experiment, all_versions=view.all_versions), view)


def rows_of_part(store: Store, experiment: Experiment, runs: RunTable, showing: Mask | None = None) -> Rows:
    """What `load_rows(…).part(runs, showing)` gives, but the experiment's other runs are not loaded."""
    order: list[Value] = []
    if len(runs.environment.levels) > 1:
        environment = store.environments(experiment.name)
        ranks = rank_environments(environment, store.starts(experiment.name))
        order = [environment.levels[code] for code in np.argsort(ranks).tolist()]
    return Rows(runs, experiment.versions, showing=showing, environment_order=order)


def table_of_point(store: Store, address: Address, view: View) -> Table:
    """The rows that the experiment's table has for a point, and for the points that share its binary."""
    name = address.experiment
    with store.transaction(write=False):
        experiment, runs = store.experiment(name), store.runs_with(name, "uid", ids_from_text([address.uid]))
        if len(fingerprints := runs.fingerprint[runs.fingerprint != 0]):
            runs = store.runs_with(name, "uid", store.runs_with(name, "fingerprint", fingerprints).uid)
        return Table(experiment, rows_of_part(store, experiment, runs), view)


def open_sheet(store: Store, address: str, view: View | None = None) -> Sheet:
    """`address` is an experiment's name, perhaps with `@HOST`, `@VERSION` or both."""
    name, at = split_address(store, address)
    return make_sheet(open_table(store, name, view), view or View(), at=at)


def point_runs(store: Store, address: Address) -> list[Run]:
    """A point's runs, oldest first."""
    runs = store.runs_of(address.experiment, ids_from_text([address.uid]))
    return [runs.run(row) for row in range(len(runs))]


def sheet_of_runs(store: Store, name: str, run_ids: Sequence[str]) -> Sheet:
    """A row for each of these runs, whatever its status, with its change against what came before."""
    wanted = ids_from_text(run_ids)
    with store.transaction(write=False):
        experiment = store.experiment(name)
        runs = store.runs_with(name, "uid", store.runs_with(name, "id", wanted).uid)
        table = Table(experiment, rows_of_part(store, experiment, runs, showing=np.isin(runs.id, wanted)))
    return Sheet(table, View(), table.default_order, table, table.default_order)
