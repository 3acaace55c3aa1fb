"""A store of format version 1 that the released perfx wrote, and the bundles that it exported from it.

Never regenerate these fixtures. The store's experiments are:

- compress: the shipped sample.
- edited: three programs that print the scores 10, 20 and 30. The first fails for n=3, the last skips it.
- reverted: the first of those, the second, and the first again.
- other, and merged: a second recipe, and its merge with `edited`.
- split: two points measured here, and the same values imported under other UIDs.
- visitor: two runs from another store on a machine of the same name, then a rename, then one run here.
- cakes: a CSV file with a fact of its own called `recipe`.
- power: a saved model. search: an interrupted search. killed: a sweep that was killed.
- waiting: a job that Slurm still has, submitted before the experiment was renamed.
"""

import gzip
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from perfx.core.errors import PerfxError
from perfx.core.run_table import environment_of
from perfx.explorer.memory import Memory
from perfx.operations.exporting import read_dataset
from perfx.readers.bundle import encode_bundle, read
from perfx.readers.source import Options, Source
from perfx.runners.slurm import Submission
from perfx.storage import migration
from perfx.storage.adding import add_dataset
from perfx.storage.own_runs import claim_own_runs
from perfx.storage.store import Store

FIXTURES = Path(__file__).parents[1] / "fixtures"
OLD_STORE = gzip.decompress((FIXTURES / "version-1-lived-in.sqlite.gz").read_bytes())
BUNDLES = json.loads(gzip.decompress((FIXTURES / "version-1-lived-in.json.gz").read_bytes()))


@pytest.fixture
def path():
    path = Path(os.environ["PERFX_STORE"])
    path.write_bytes(OLD_STORE)
    return path


@pytest.fixture
def store(path):
    with Store(path) as opened:
        yield opened


def runs_of(store, name):
    table = store.runs(name, details=True)
    return [table.run(row) for row in range(len(table))]


def bundled(name):
    return read(Source("old.json", json.dumps(BUNDLES[name]).encode()), Options()).dataset


def sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement, values).fetchall()


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return [*connection.iterdump(), *connection.execute("PRAGMA user_version")]


def test_every_run_and_sample_is_there(store):
    assert sorted(store.names()) == sorted(BUNDLES)
    for name, old in BUNDLES.items():
        for dataset in (read_dataset(store, name), bundled(name)):
            new = json.loads(encode_bundle(dataset))
            assert new["samples"] == old["samples"]
            for column in ("uid", "id", "status", "started", "parameters", "counts"):
                assert new["runs"][column] == old["runs"][column]
            for part in ("name", "first_name", "dimensions", "annotations", "models"):
                assert new["experiment"].get(part) == old["experiment"].get(part)
            assert bool(dataset.recipe) == bool(old["recipe"])
    assert {run.status for run in runs_of(store, "killed")} == {"lost"}
    assert list(store.experiment("power").models) == ["board"]


def test_each_edit_is_a_version_of_one_environment(store, perfx):
    versions, runs = store.experiment("edited").versions, runs_of(store, "edited")
    scores = [{score for r in runs if r.version == v.id for score in r.values("score")} for v in versions]
    assert scores == [{10}, {20}, {30}]
    assert len(store.runs("edited").environment.levels) == 1
    assert "recipe" not in runs[0].environment
    rows = perfx("table", "edited", "--json").json
    assert {row["n"]: row["score"] for row in rows} == {1: 30, 2: 30, 3: 20}


def test_a_version_has_its_recipe_only_if_the_store_still_had_it(store):
    first, second, third = store.experiment("edited").versions
    assert b"score 10" in store.contents.recipe(first.recipe).files["go.sh"].content  # From `reverted`.
    assert (second.recipe, second.id) == ("", BUNDLES["edited"]["runs"]["environment"]["levels"][1]["recipe"])
    assert store.contents.recipe(third.recipe) == store.recipe("edited")
    assert third.id == third.program == store.recipe("edited").digest[:16]


def test_a_reverted_edit_is_the_newest_version(store, perfx):
    first, second, third = store.experiment("reverted").versions
    assert first.program == third.program != second.program
    rows = perfx("table", "reverted", "--where", "n < 3", "--json").json
    assert [row["score"] for row in rows] == [10, 10]


def test_merged_runs_keep_the_recipes_that_measured_them(store):
    recipes = {version.id: version.recipe for version in store.experiment("merged").versions}
    [run] = [run for run in runs_of(store, "merged") if run.parameters == {"n": 7}]
    assert store.contents.recipe(recipes[run.version]).recipe.name == "other"


def test_perfxs_own_features_are_typed(store):
    details = runs_of(store, "edited")[0].details
    assert (details.variables, details.read_from_output) == ({"LEVEL": "1"}, ("score",))
    assert details.sweep.runs == 3 and details.seed is not None and "cleanup" in details.cleanup_failure
    assert details.features.keys() <= {"inputs"}


def test_a_sources_own_fact_called_recipe_stays(store, perfx):
    assert not store.experiment("cakes").versions
    rows = perfx("table", "cakes", "--view", "basic", "--json").json
    assert [row["recipe"] for row in rows] == ["0123456789ab", "ba9876543210"]


def test_views_of_the_recipe_show_versions(store, perfx):
    def rows(view):
        return perfx("table", "edited", "--view", view, "--json").json

    assert [row["score"] for row in rows("by recipe") if row["n"] == 1] == [30, 20, 10]
    assert sorted((row["n"], row["score"] or 0) for row in rows("first")) == [(1, 10), (2, 10), (3, 0)]
    assert len(rows("grid")) == 3
    place = Memory.of(store).places_by_id[store.id_of("edited")]
    assert place.view == store.experiment("edited").views["by recipe"]


def test_what_never_travels_survives(store, perfx):
    assert "pi@pi4.example" in perfx("hosts").out
    assert (Memory.of(store).experiment_id, Memory.of(store).filters) == (store.id_of("edited"), ["n > 1"])
    trace = store.search_trace("search")
    assert len(trace) >= 3 and set(trace) <= {run.uid for run in runs_of(store, "search")}
    receipts = sql(store.path, "SELECT digest FROM receipts")
    assert sorted(store.receipt(digest) for (digest,) in receipts) == ["cakes", "power", "split"]


def test_consent_survives(store, perfx):
    uid = runs_of(store, "other")[0].uid
    assert perfx("rerun", f"other:{uid}", "-r", 1, "--json").json["points"][0]["status"] == "ok"


def test_a_pending_job_finds_its_renamed_experiment(store):
    [job] = store.jobs(Submission)
    [version] = store.experiment("waiting").versions
    assert store.contents.recipe(version.recipe).recipe.name == "queued"
    assert [(task.experiment, task.run.version) for task in job.tasks] == [
        (store.id_of("waiting"), version.id)
    ] * 2
    assert all(task.array and "recipe" not in task.run.environment for task in job.tasks)


def test_only_the_stores_own_runs_join_the_machine_that_connects(store):
    def machines(name):
        return [run.environment.get("machine") for run in runs_of(store, name)]

    facts = environment_of(store.runs("other").environment.at(0))
    before = [run.id for run in runs_of(store, "merged")]
    claim_own_runs(store, facts | {"cpu": "another", "machine": "namesake"})
    claim_own_runs(store, facts | {"machine": "this"})
    claim_own_runs(store, facts | {"machine": "a later twin"})
    assert set(machines("edited") + machines("merged") + machines("killed")) == {"this"}
    assert machines("visitor") == [None, None, "this"]
    assert machines("split")[2:] == [None, None]
    assert set(machines("compress")) == {"samples"}
    assert [run.id for run in runs_of(store, "merged")] == before


@pytest.mark.parametrize("name", ["edited", "reverted", "merged", "split"])
def test_an_old_bundle_adds_nothing_to_the_store_that_it_came_from(store, name):
    before = encode_bundle(read_dataset(store, name))
    assert add_dataset(store, bundled(name))[2:] == (0, 0)
    assert encode_bundle(read_dataset(store, name)) == before


def test_a_copy_is_kept_and_no_earlier_copy_is_overwritten(path):
    before = dump(path)
    path.chmod(0o644)
    earlier = path.with_name("store.sqlite.version-1")
    earlier.write_text("earlier")
    for _ in range(2):
        Store(path).close()
    [copy] = set(path.parent.glob("store.sqlite.version*")) - {earlier}
    assert (earlier.read_text(), copy.stat().st_mode & 0o777) == ("earlier", 0o600)
    assert dump(copy) == before


def test_an_interrupted_upgrade_changes_nothing(path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    before = dump(path)
    monkeypatch.setattr(migration, "note_own_runs", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Store(path)
    assert dump(path) == before
    assert not list(path.parent.glob("store.sqlite.version*"))


def test_the_upgrade_waits_for_an_older_perfx_that_is_measuring(path):
    sql(path, "UPDATE live_runs SET owner = ?", migration._identity(os.getpid()))
    with pytest.raises(PerfxError, match="An older perfx is measuring"):
        Store(path)
    assert sql(path, "PRAGMA user_version") == [(1,)]
