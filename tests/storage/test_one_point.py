"""What touches one point reads and writes only its own chunks, and agrees with the whole experiment."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from msgspec.structs import replace

from perfx.core.errors import PerfxError
from perfx.core.experiment import View
from perfx.core.records import Details
from perfx.core.uid import id_text
from perfx.render.point_details import point_entries
from perfx.storage import chunks
from perfx.storage.adding import add_dataset
from perfx.storage.address import Address, locate
from perfx.tables.history import entries_of
from perfx.tables.loading import open_table, point_runs
from tests.builders import dataset, run


@pytest.fixture
def uids(store, monkeypatch):
    """Points in many chunks. Host b measured first, but measured the last point after host a did."""
    monkeypatch.setattr(chunks, "_CHUNK_BYTES", 200)
    runs = [run([n + 1.0], host="b", started=n, n=n) for n in range(20)]
    runs += [run([5.0], host="a", started=30, n=20), run([4.0], host="b", started=40, n=20)]
    for twin in (2, 17):
        runs[twin] = replace(runs[twin], fingerprint="ab" * 8)
    add_dataset(store, dataset(runs))
    return list(map(id_text, store.uids("demo")))


def stored_chunks(store):
    with closing(sqlite3.connect(store.path)) as connection:
        return connection.execute("SELECT * FROM chunks ORDER BY id").fetchall()


def test_a_point_is_shown_as_the_whole_table_has_it(store, uids):
    table = open_table(store, "demo", View())
    shown = [point_entries(store, Address("demo", uid)) for uid in uids]
    assert shown == [entries_of(table, point_runs(store, Address("demo", uid))) for uid in uids]
    assert shown[2][0].twins == (uids[17],)
    assert [(entry.where, entry.change) for entry in shown[20]] == [("a", 0.25), ("b", None)]


def test_showing_a_point_decodes_only_its_runs(store, uids, monkeypatch):
    decoded, decode = [], chunks.Reader.runs

    def noted(reader, rows, details):
        decoded.append(decode(reader, rows, details=details))
        return decoded[-1]

    monkeypatch.setattr(chunks.Reader, "runs", noted)
    point_entries(store, Address("demo", uids[9]))
    assert [id_text(uid) for runs in decoded for uid in runs.uid] == [uids[9]]


def test_excluding_a_point_rewrites_no_chunk_and_keeps_the_order(store, uids, perfx):
    before, revision = stored_chunks(store), store.revision("demo")
    perfx("exclude", uids[9])
    assert stored_chunks(store) == before
    runs = store.runs("demo")
    assert list(map(id_text, runs.uid)) == uids and np.flatnonzero(runs.excluded).tolist() == [9]
    assert store.revision("demo") > revision
    perfx("undo")
    assert stored_chunks(store) == before and not store.runs("demo").excluded.any()


def test_a_bare_uid_is_sought_among_finished_and_running_runs_but_not_deleted_ones(store, uids, perfx):
    add_dataset(store, dataset([run([1.0], n=1)], name="other"))
    store.journal.put_runs("other", [replace(run([], status="running", n=2), id="1" * 16, uid="f" * 16)])
    assert locate(store, "f" * 16) == Address("other", "f" * 16)
    assert locate(store, uids[20]) == Address("demo", uids[20])
    perfx("delete", "demo", "--yes")
    with pytest.raises(PerfxError, match="No point in the store"):
        locate(store, uids[20])


def test_a_history_that_is_imported_piece_by_piece_keeps_few_chunks_and_every_run(store):
    for day in range(30):
        add_dataset(store, dataset([run([day + 1.0], started=day, n=n) for n in (1, 2)]))
    assert len(stored_chunks(store)) <= 8
    assert store.runs("demo").metrics["time"].tolist() == np.repeat(np.arange(1.0, 31), 2).tolist()


def test_values_and_details_are_gathered_from_every_chunk_and_the_journal(store, uids):
    live = replace(run([], status="running", n=99, m="x"), id="1" * 16, uid="f" * 16)
    store.journal.put_runs("demo", [replace(live, details=Details(message="going"))])
    values = store.parameter_values("demo")
    assert (set(values["n"]), values["m"]) == ({*range(21), 99}, ["x"])
    assert store.distinct_details("demo") == store.runs("demo", details=True).details.levels
    assert len(store.distinct_details("demo")) == 2
