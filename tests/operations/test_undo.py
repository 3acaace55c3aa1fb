import json
import os
import random
import time

import pytest
from msgspec.structs import replace

import perfx as api
from perfx.core.records import Sample
from perfx.operations.exporting import read_dataset
from perfx.readers.bundle import encode_bundle
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run


@pytest.fixture
def two(store):
    add_dataset(store, dataset([run([1, 1], started=1, n=1), run([5, 5], started=2, n=1)], "a", notes="mine"))
    theirs = [run([2], host="b", n=1, k=0), run([3], host="b", metrics={"size": 7}, n=2, k=1)]
    add_dataset(store, dataset(theirs, "b", notes="theirs"))


@pytest.fixture
def measured(perfx, tmp_path):
    (tmp_path / "r.toml").write_text('name = "m"\nrun = "true {n}"\nruns = 2\n[parameters]\nn = [1, 2]')
    (tmp_path / "m.csv").write_text("n,time_s\n3,0.5\n4,0.7\n")
    perfx("run", tmp_path / "r.toml")


def state(store):
    return {name: json.loads(encode_bundle(read_dataset(store, name))) for name in store.names()}


def times(perfx, name):
    return [row["time"] for row in perfx("table", name, "--format", "json").json]


def address(store, name, row):
    found = store.runs(name).run(row)
    return f"{name}:{found.uid}@{found.id}"


def test_an_excluded_run_gives_its_row_back_to_the_one_before(perfx, store, two):
    assert times(perfx, "a") == [5]
    [changed] = perfx("exclude", address(store, "a", 1), "--json").json
    assert (changed["run"], times(perfx, "a")) == (store.runs("a").run(1).id, [1])
    assert "already" in perfx("exclude", address(store, "a", 1)).err
    perfx("exclude", store.runs("a").run(0).uid)
    assert times(perfx, "a") == [None]
    perfx("undo")
    assert times(perfx, "a") == [1]
    perfx("exclude", store.runs("a").run(0).uid, "--include")
    assert times(perfx, "a") == [5]


def test_a_wrong_target_excludes_nothing(perfx, store, two):
    uid = store.runs("a").run(0).uid
    for wrong in (f"{uid}@", f"{uid}@nowhere"):
        assert "names no run" in perfx("exclude", uid, wrong, status=2).err
    store.journal.put_runs("a", [replace(run([], status="running", n=1), uid=uid, id="1" * 16)])
    assert "still being measured" in perfx("exclude", uid, status=2).err
    assert not store.runs("a").excluded.any()


def test_a_bundle_brings_its_exclusions_only_with_new_runs(perfx, store, two, tmp_path):
    perfx("export", "a", "-o", tmp_path / "counted.json")
    perfx("exclude", address(store, "a", 1))
    perfx("export", "a", "-o", tmp_path / "excluded.json")
    assert "1 run excluded here" in perfx("import", tmp_path / "counted.json").err
    perfx("import", tmp_path / "excluded.json", "-e", "copy")
    assert times(perfx, "a") == times(perfx, "copy") == [1]
    perfx("undo")
    assert "1 run counted here" in perfx("import", tmp_path / "excluded.json").err
    assert times(perfx, "a") == [5]


@pytest.mark.parametrize("seed", range(8))
def test_undoing_every_step_passes_through_every_earlier_state(perfx, store, two, tmp_path, seed):
    (tmp_path / "new.csv").write_text("x,time_s\n3,0.5\n4,0.7\n")
    add_dataset(store, dataset([run([4], n=3)], "c"))
    chance, states = random.Random(seed), []
    while len(store.names()) > 1 and len(states) < 6:
        first, second = chance.sample(store.names(), 2)
        before, count = state(store), len(store.steps())
        steps = [
            ["delete", first, "--yes"],
            ["merge", first, second],
            ["merge", first, second, "-e", f"both{len(states)}"],
            ["exclude", address(store, first, 0)],
            ["import", tmp_path / "new.csv", "-e", first, "--replace"],
        ]
        perfx(*chance.choice(steps))
        if len(store.steps()) > count:
            states.append(before)
    assert len(perfx("undo", "--list", "--json").json) == len(states) > 1
    for earlier in reversed(states):
        perfx("undo")
        assert state(store) == earlier
    assert "is left" in perfx("undo", status=2).err


def test_replace_says_what_it_sets_aside_and_undo_loses_neither(perfx, store, measured, tmp_path):
    before = state(store)
    assert "its 2 runs and its recipe" in perfx("import", tmp_path / "m.csv", "--replace").err
    perfx("undo")
    assert state(store) == before
    [step] = perfx("undo", "--list", "--json").json
    perfx("undo", step["step"])
    assert times(perfx, "m (replacement)") == [0.5, 0.7]


def test_a_replacement_that_was_measured_into_stays(perfx, store, measured, tmp_path):
    perfx("import", tmp_path / "m.csv", "--replace")
    perfx("run", tmp_path / "r.toml")
    perfx("undo")
    assert {name: store.run_count(name) for name in store.names()} == {"m": 2, "m (replacement)": 4}


def test_a_failed_replacement_sets_nothing_aside(perfx, store, measured, tmp_path):
    perfx("import", tmp_path / "m.csv", "--replace", "--unit", "nothing=ms", status=2)
    assert (store.names(with_deleted=True), store.steps()) == (["m"], [])


def test_a_name_that_is_taken_again_must_first_be_freed(perfx, store, two):
    perfx("delete", "a", "--yes")
    assert "lies deleted" in perfx("rename", "a (deleted)", "hidden", status=2).err
    perfx("rename", "b", "a")
    assert "perfx rename a a-new" in perfx("undo", status=2).err
    perfx("rename", "a", "a-new")
    perfx("undo")
    assert times(perfx, "a") == [5]


def test_undoing_a_merge_keeps_what_came_since(perfx, store, two):
    perfx("merge", "a", "b")
    perfx("annotate", "a", "--note", "written since")
    later = [run([9], host="b", started=9, n=2, k=1)]
    add_dataset(store, dataset(later, "a"), merge=True)
    perfx("undo")
    assert sorted(times(perfx, "a")) == [5, 9]
    assert [d.name for d in store.experiment("a").dimensions] == ["n", "time", "k"]
    assert store.experiment("a").notes == "written since"


def test_undoing_a_merge_moves_a_profile_of_a_copy_to_its_source(perfx, store, two, tmp_path):
    perfx("merge", "a", "b")
    (tmp_path / "stacks.folded").write_text("main;parse 3\n")
    perfx("profile", address(store, "a", 2), "--import", tmp_path / "stacks.folded")
    assert "Moved 1 profile of those runs to b." in perfx("undo").err
    assert times(perfx, "a") == [5]
    functions = perfx("profile", address(store, "b", 0), "--stored", "--json").json["functions"]
    assert {each["name"]: each["self"] for each in functions} == {"parse": 3, "main": 0}


def test_undoing_a_merge_takes_the_recipe_and_versions_back(perfx, store, two, measured, tmp_path):
    before = state(store)
    perfx("merge", "a", "m")
    assert store.recipe("a")
    perfx("undo")
    assert state(store) == before


def test_a_note_on_an_unmerged_point_spoils_no_bundle(perfx, store, two, tmp_path):
    perfx("merge", "a", "b")
    perfx("annotate", f"a:{store.runs('a').run(3).uid}", "--tag", "best")
    perfx("undo")
    perfx("export", "a", "-o", tmp_path / "a.json")
    perfx("import", tmp_path / "a.json", "-e", "copy")
    assert times(perfx, "copy") == [5]


def test_undoing_a_merge_never_removes_the_only_copy(perfx, store, two):
    perfx("merge", "a", "b")
    perfx("delete", "b", "--yes")
    assert "Undo that deletion first" in perfx("undo", 1, status=2).err
    perfx("delete", "b", "--purge", "--yes")
    assert "keeps 2 merged runs" in perfx("undo").err
    assert sorted(times(perfx, "a")) == [2, 3, 5]


def test_a_job_goes_on_into_a_deleted_experiment(perfx, store, two):
    live = replace(run([], status="running", started=9, n=7), uid="7" * 16, id="1" * 16)
    with store.following({"a": store.id_of("a")}):
        store.journal.put_runs("a", [live])
        perfx("delete", "a", "--yes")
        store.journal.add_samples([(live.id, 0, Sample({"time": 8.0}))])
        store.journal.put_runs("a", [replace(live, status="ok")])
        store.compact("a")
    assert store.names() == ["b"]
    perfx("undo")
    assert times(perfx, "a") == [5, 8]


def test_a_purge_leaves_no_byte_and_shrinks_the_file(perfx, store, two):
    secret = os.urandom(300_000).hex()
    perfx("annotate", "b", "--note", secret)
    perfx("merge", "a", "b", "-e", "both")
    perfx("delete", "b", "--yes")
    large = store.path.stat().st_size
    perfx("delete", "both", "--purge", "--yes")
    assert "b (deleted) (2 runs)" in perfx("delete", "--purge", status=2).err
    perfx("delete", "--purge", "--yes")
    assert (store.names(with_deleted=True), store.steps()) == (["a"], [])
    assert store.path.stat().st_size < large - len(secret)
    assert not any(secret[:40].encode() in path.read_bytes() for path in store.path.parent.glob("store*"))


def test_a_purge_of_one_keeps_the_recipe_that_a_deleted_one_needs(perfx, store, two, measured):
    before = state(store)["m"]
    perfx("delete", "m", "--yes")
    perfx("delete", "a", "--purge", "--yes")
    perfx("undo")
    assert state(store)["m"] == before


@pytest.mark.parametrize(("days", "kept"), [(29, True), (31, False)])
def test_what_is_set_aside_stays_for_30_days(perfx, store, two, monkeypatch, days, kept):
    perfx("delete", "a", "--yes")
    later = time.time() + days * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert len(perfx("undo", "--list", "--json").json) == kept
    perfx("delete", "b", "--yes")
    assert ("a (deleted)" in store.names(with_deleted=True)) == kept


def test_the_api_does_the_same(store, two):
    with api.open_store() as opened:
        first = opened["a"]
        assert len(opened.exclude(address(store, "a", 1))) == 1
        opened.delete("a")
        whats = [step["what"] for step in opened.undoable()]
        assert whats == ["deleted a (2 runs)", "excluded 1 run of a (deleted)"]
        assert opened.undo()["experiments"] == ["a"]
        assert first.points()["time"].tolist() == [1]
        opened.delete("a")
        opened.purge()
        assert opened.undoable() == []
