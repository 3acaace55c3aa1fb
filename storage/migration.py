"""Bringing the rows of a store of format version 1 into the present tables.

It runs within the transaction that makes those tables. `perfx.core.format_1` converts each experiment.
"""

import dataclasses
import socket
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
import psutil
from msgspec.structs import replace

from perfx.core import format_1
from perfx.core.columns import Ids
from perfx.core.dataset import Dataset
from perfx.core.errors import PerfxError
from perfx.core.experiment import View
from perfx.core.recipe import PackedRecipe
from perfx.core.records import Run
from perfx.core.run_table import RunTable
from perfx.core.uid import ids_from_text
from perfx.storage.database import Database
from perfx.storage.own_runs import note_own_runs
from perfx.storage.store import Store

_Json = dict[str, Any]
_NO_EXPERIMENT = 0


def from_version_1(store: Store, database: Database) -> None:
    if _is_being_written(database):
        raise PerfxError(
            f"An older perfx is measuring into the store {store.path}, which this one must first upgrade. "
            "Let it finish, or stop it, and try again."
        )
    rows = database.query("SELECT experiment, content FROM recipes")
    recipes = {key: msgspec.msgpack.decode(content, type=PackedRecipe) for key, content in rows}
    settings = {
        name: msgspec.json.decode(content) for name, content in database.query("SELECT * FROM settings")
    }
    jobs = settings.get("jobs", [])
    receipts = {
        name.removeprefix("imported "): receipt
        for name, receipt in settings.items()
        if name.startswith("imported ")
    }
    waiting = _waiting_tasks(store, jobs)
    last_imported = ids_from_text([run for _, run in receipts.values()])
    imported = [last_imported]
    memory = settings.get("explorer", {})
    places, places_by_id = memory.pop("places", {}), {}
    for name in store.names():
        dataset = _convert(store, name, recipes, waiting[name])
        imported.append(_up_to_the_last(dataset.runs.id, last_imported))
        _put_receipts(store, name, dataset.runs.id, receipts)
        if trace := settings.get(f"search of {name}"):
            store.put_search_trace(name, trace)
        if name in places:
            places_by_id[store.id_of(name)] = _converted_place(places[name], dataset)
    if memory:
        last = memory.pop("experiment", "")
        last_id = store.id_of(last) if last in store else _NO_EXPERIMENT
        store.put_setting("explorer", memory | {"experiment_id": last_id, "places_by_id": places_by_id})
    note_own_runs(store, np.concatenate(imported))
    for job in jobs:
        store.put_job(job["id"], job)
    database.query(
        "DELETE FROM settings WHERE name = 'jobs' OR name GLOB 'imported *' OR name GLOB 'search of *'"
    )


def _is_being_written(database: Database) -> bool:
    """Whether a living process on this machine has a run in progress."""
    owners = database.query("SELECT DISTINCT owner FROM live_runs WHERE status = 'running'")
    return any(owner == _identity(int(owner.rsplit(" ", 2)[1])) for (owner,) in owners)


def _identity(pid: int) -> str:
    """How version 1 named the owner of a run: by host, process id, and start counted from boot."""
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return ""
        return f"{socket.gethostname()} {pid} {process.create_time() - psutil.boot_time():.1f}"
    except psutil.NoSuchProcess:
        return ""


def _waiting_tasks(store: Store, jobs: list[_Json]) -> dict[str, list[tuple[_Json, float]]]:
    """Slurm's tasks, each with the time of its submission, by experiment. They now refer to its id."""
    # A task kept the name that its experiment had then, which after a rename may still be its first name.
    names = {store.experiment(name).first_name: name for name in reversed(store.names())}
    names |= {name: name for name in store.names()}
    waiting = defaultdict(list)
    for job in jobs:
        for task in job["tasks"]:
            name = names.get(task["experiment"])
            task["experiment"] = store.id_of(name) if name else _NO_EXPERIMENT
            if name:
                waiting[name].append((task, job["submitted"]))
    return waiting


def _convert(
    store: Store, name: str, recipes: Mapping[int, PackedRecipe], tasks: list[tuple[_Json, float]]
) -> Dataset:
    """Rewrite the experiment, and the blank runs of its tasks, whose versions it must have too."""
    stored = store.runs(name, details=True)
    blanks = [replace(msgspec.convert(task["run"], Run), started=submitted) for task, submitted in tasks]
    runs = RunTable.concat([stored, RunTable.of(blanks)])
    recipe = recipes.get(store.id_of(name))
    dataset = format_1.converted(Dataset(store.experiment(name), runs, recipe), recipes.values())
    for row, (task, _) in enumerate(tasks, len(stored)):
        task["run"] = replace(dataset.runs.run(row), started=None)
    if tasks:
        dataset = dataclasses.replace(dataset, runs=dataset.runs.take(np.arange(len(stored))))
    store.put_experiment(dataset.experiment)
    store.replace_runs(name, dataset.runs)
    if recipe:
        store.put_recipe(name, recipe)
    for packed in dataset.recipes.values():
        store.contents.put_recipe(packed)
    return dataset


def _converted_place(place: _Json, dataset: Dataset) -> _Json:
    """Where the explorer was in an experiment, with the view that it had there."""
    if not place.get("view"):
        return place
    view = msgspec.convert(place["view"], View)
    return place | {"view": format_1.converted_view(view, dataset.experiment, dataset.runs)}


def _put_receipts(store: Store, name: str, ids: Ids, receipts: Mapping[str, list[str]]) -> None:
    """A receipt held the experiment's name and its last run. The run finds it even after a rename."""
    held = np.isin(ids_from_text([run for _, run in receipts.values()]), ids)
    for (digest, (named, _)), is_held in zip(receipts.items(), held, strict=True):
        if is_held and (named == name or store.receipt(digest) is None):
            store.put_receipt(digest, name)


def _up_to_the_last(ids: Ids, marks: Ids) -> Ids:
    """Runs lie in the order of their arrival, so those after the last import were not imported."""
    marked = np.flatnonzero(np.isin(ids, marks))
    return ids[: marked.max(initial=-1) + 1]
