"""Exclusions and attachments are kept beside their chunk, and stay with their runs whatever becomes of it."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from perfx.core.points import joined_uids
from perfx.core.records import Run
from perfx.core.run_table import RunTable
from perfx.core.uid import id_text, point_uid
from perfx.storage import chunks
from perfx.storage.adding import add_dataset, point_uids_for
from perfx.storage.profiles import profile_of
from perfx.storage.store import Store
from tests.builders import dataset, run


@pytest.fixture
def uids(store, monkeypatch):
    monkeypatch.setattr(chunks, "_CHUNK_BYTES", 300)
    add_dataset(store, dataset([run([n + 1.0], started=n, n=n) for n in range(12)]))
    return list(map(id_text, store.uids("demo")))


@pytest.fixture
def attach(perfx, tmp_path):
    def import_profile(point, function):
        (tmp_path / "stacks").write_text(f"main;{function} 30\n")
        perfx("profile", point, "--import", tmp_path / "stacks")

    return import_profile


def marked(store, name):
    """The values of `n` of the runs that are excluded, and of those that have a profile."""
    table = store.runs(name, details=True)
    runs = [table.run(row) for row in range(len(table))]
    return (
        sorted(one.parameters["n"] for one in runs if one.excluded),
        sorted(one.parameters["n"] for one in runs if profile_of(store, one)),
    )


def test_exclusions_and_profiles_last_through_an_experiments_life(store, uids, perfx, attach, tmp_path):
    add_dataset(store, dataset([run([50.0], n=n) for n in (20, 21)], name="more"))
    perfx("exclude", uids[1], uids[10])
    attach(uids[2], "work")
    perfx("exclude", id_text(store.uids("more")[1]))
    perfx("merge", "demo", "more")
    perfx("rename", "demo", "main")
    assert marked(store, "main") == ([1, 10, 21], [2])

    perfx("export", "main", "-o", tmp_path / "bundle.json")
    perfx("import", tmp_path / "bundle.json", "-e", "copy")
    perfx("undo")
    assert marked(store, "main") == ([1, 10], [2]) and store.run_count("main") == 12
    perfx("undo")
    assert (marked(store, "main"), marked(store, "more")) == (([1, 10], [2]), ([], []))
    perfx("undo")
    assert (marked(store, "main"), marked(store, "copy")) == (([], [2]), ([1, 10, 21], [2]))


def test_they_last_when_small_chunks_are_joined(store, uids, perfx, attach):
    perfx("exclude", uids[1])
    attach(uids[2], "work")
    for n in range(20, 30):
        add_dataset(store, dataset([run([1.0], n=n)]))
    assert marked(store, "demo") == ([1], [2])
    perfx("undo")
    assert marked(store, "demo") == ([], [2])


def test_each_exclusion_within_one_chunk_is_undone_alone(store, uids, perfx):
    for place in (0, 1, 2):
        perfx("exclude", uids[place])
    perfx("undo", 2)
    assert marked(store, "demo") == ([0, 2], [])
    assert [bool(store.runs_of("demo", store.uids("demo")[[n]]).excluded[0]) for n in (0, 1)] == [True, False]


def test_a_purge_keeps_the_present_profiles_and_leaves_no_amendment_behind(store, uids, perfx, attach):
    attach(uids[2], "before")
    replaced = store.runs("demo", details=True).attachments()
    attach(uids[2], "after")
    attach(uids[3], "neighbour")
    add_dataset(store, dataset([run([1.0], n=1)], name="other"))
    perfx("exclude", id_text(store.uids("other")[0]))
    perfx("delete", "other", "--purge", "--yes")
    assert marked(store, "demo") == ([], [2, 3]) and list(map(id_text, store.uids("demo"))) == uids
    with closing(sqlite3.connect(store.path)) as connection:
        kept = {digest for (digest,) in connection.execute("SELECT digest FROM contents")}
        assert connection.execute("SELECT field FROM amendments").fetchall() == [("details",)]
    assert len(kept) == 2 and not kept & replaced


def test_a_failed_transaction_leaves_no_mark(store, uids):
    with pytest.raises(KeyboardInterrupt), store.transaction():
        store.set_excluded("demo", store.runs("demo").id, True)
        raise KeyboardInterrupt
    assert marked(store, "demo") == ([], [])


@pytest.mark.parametrize("value", ["substr(content, 1, length(content) / 2)", "x''", "'{}'"])
def test_a_damaged_amendment_is_named_and_never_passed_over(store, uids, perfx, value):
    perfx("exclude", uids[1])
    with closing(sqlite3.connect(store.path)) as connection, connection:
        connection.execute(f"UPDATE amendments SET content = {value}")
    assert "some runs of demo cannot be read" in perfx("table", "demo", status=2).err


def test_a_run_that_was_excluded_in_a_store_of_format_2_can_count_again(tmp_path):
    old = Path(__file__).parents[1] / "fixtures" / "version-2.sqlite.gz"
    (tmp_path / "old").write_bytes(gzip.decompress(old.read_bytes()))
    with Store(tmp_path / "old") as store:
        runs = store.runs("demo")
        assert np.flatnonzero(runs.excluded).tolist() == [1]
        store.set_excluded("demo", runs.id[[1]], False)
        store.set_excluded("demo", runs.id[[2]], True)
        assert np.flatnonzero(store.runs("demo").excluded).tolist() == [2]
    assert (tmp_path / "old.version-2").read_bytes()[60:64] == (2).to_bytes(4, "big")


def test_values_find_the_uid_that_they_would_among_all_runs(store, monkeypatch):
    monkeypatch.setattr(chunks, "_CHUNK_BYTES", 200)
    held = [{"a": a, "b": b} for a in (1, 2, True) for b in ("x", "y", None)] + [{"a": 7, "b": "x", "c": 1}]
    runs = [replace(run([1.0], **values), uid=f"{place + 1:016x}") for place, values in enumerate(held)]
    add_dataset(store, dataset(runs))
    store.journal.put_runs("demo", [Run(id="e" * 16, uid="f" * 16, parameters={"a": 9}, status="running")])
    sought = [*held, {"a": 2.0, "b": "y"}, {"a": 9}, {"a": 7, "b": "x"}, {"a": 1, "b": "x", "d": 0}, {}]
    wanted = RunTable.of([Run(uid=point_uid("demo", values), parameters=values) for values in sought])
    expected = list(map(id_text, joined_uids(store.runs("demo"), wanted)))
    assert expected[:12] == [*(one.uid for one in runs), runs[4].uid, "f" * 16]
    assert [point_uids_for(store, "demo", [values])[0] for values in sought] == expected
    assert point_uids_for(store, "demo", sought) == expected
