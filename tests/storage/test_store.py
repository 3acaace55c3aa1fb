import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from perfx.core.errors import PerfxError
from perfx.core.records import STATUSES, Details, Run, Sample, Summary
from perfx.core.run_table import RunTable
from perfx.storage import chunks
from perfx.storage.adding import add_dataset
from perfx.storage.store import Store
from tests.builders import dataset, run

NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
IDS = st.binary(min_size=8, max_size=8).map(bytes.hex)
SAMPLES = st.builds(
    Sample, st.dictionaries(st.sampled_from("tu"), NUMBERS), st.sampled_from(STATUSES), st.integers(0, 999)
)
RUNS = st.builds(
    Run,
    id=IDS,
    uid=IDS,
    parameters=st.dictionaries(st.sampled_from("ab"), st.text() | st.integers() | NUMBERS | st.booleans()),
    environment=st.dictionaries(st.just("host"), st.text()),
    status=st.sampled_from(STATUSES),
    started=st.none() | NUMBERS,
    samples=st.lists(SAMPLES, max_size=3),
    summaries=st.dictionaries(st.just("t"), st.builds(Summary, n=st.integers(1, 9), mean=NUMBERS)),
    details=st.builds(Details, message=st.text()),
)


def listed(table):
    return [table.run(row) for row in range(len(table))]


@given(st.lists(RUNS, max_size=4), st.lists(RUNS, max_size=4))
def test_chunks_round_trip(first, second):
    encoded = [chunk for runs in (first, second) for chunk in chunks.encode(RunTable.of(runs))]
    readers = [chunks.Reader(partial(getattr, chunk), {}) for chunk in encoded]
    assert listed(RunTable.concat([reader.runs(details=True) for reader in readers])) == first + second


@given(st.lists(RUNS, min_size=1, max_size=6), st.lists(st.integers(0, 5), max_size=4))
def test_some_runs_of_a_chunk_are_read_as_the_whole_has_them(runs, places):
    [chunk] = chunks.encode(RunTable.of(runs))
    rows = np.array(places, int) % len(runs)
    read = chunks.Reader(partial(getattr, chunk), {}).runs(rows, details=True)
    assert listed(read) == [runs[row] for row in rows]


def test_compaction_changes_nothing_that_is_read(store):
    add_dataset(store, dataset([run([1], x=0)]))
    for number in range(1, 12):
        live = replace(run([], started=number, x=number), id=f"{number:016x}", uid=f"{number:016x}")
        store.journal.put_runs("demo", [replace(live, status="running")])
        store.journal.add_samples([(live.id, 0, Sample({"time": 2.0})), (live.id, 0, Sample({"time": 9.0}))])
        store.journal.put_runs("demo", [replace(live, details=Details(message="done"))])
        before = listed(store.runs("demo", details=True))
        assert store.listing()[0].points == number + 1
        store.compact("demo")
        assert sorted(listed(store.runs("demo", details=True)), key=str) == sorted(before, key=str)
    assert before[-1].values("time") == [2.0]


WRITER = """
import os, sys
from perfx.core.experiment import Experiment
from perfx.core.records import Run, Sample
from perfx.storage.store import Store
store, run = Store(), sys.argv[1] * 16
with store.transaction():
    store.put_experiment(Experiment(name="demo", first_name="demo"))
store.journal.put_runs("demo", [Run(id=run, uid=run, status="running")])
for index in range(200):
    store.journal.add_samples([(run, index, Sample({"time": index}))])
    store.compact("demo")
os._exit(0)
"""


def test_writers_share_a_new_store_and_a_killed_run_is_lost_with_its_samples():
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, digit]) for digit in "12"]
    with Store() as store:
        while any(writer.poll() is None for writer in writers):
            for name in store.names():
                store.runs(name)
        assert [writer.returncode for writer in writers] == [0, 0]
        found = [(r.status, r.values("time")) for r in listed(store.runs("demo"))]
    assert found == [("lost", list(range(200)))] * 2


def test_a_failed_transaction_leaves_nothing(store):
    with pytest.raises(PerfxError), store.transaction():
        add_dataset(store, dataset([run([1], x=0)]))
        store.experiment("absent")
    assert store.listing() == []
    assert store.is_new


def test_large_imports_are_split_and_rejoined(store, monkeypatch):
    monkeypatch.setattr(chunks, "_CHUNK_BYTES", 300)
    made = dataset([run([x, x + 1], x=x) for x in range(40)])
    add_dataset(store, made)
    assert listed(store.runs("demo")) == listed(made.runs)
    assert listed(store.runs_of("demo", made.runs.uid[np.array([33])])) == [made.runs.run(33)]


@pytest.mark.parametrize(
    ("sql", "message"),
    [("CREATE TABLE t (x)", "another program's"), ("PRAGMA user_version = 99", "newer perfx")],
)
def test_other_databases_are_left_alone(tmp_path, sql, message):
    path = tmp_path / "other.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(sql)
    before = path.read_bytes()
    with pytest.raises(PerfxError, match=message):
        Store(path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("some notes " * 50)
    with pytest.raises(PerfxError, match=r"notes\.txt"):
        Store(tmp_path / "notes.txt")
