"""The store on a network disk, read-only, copied, and shared between processes."""

import _thread
import gzip
import os
import re
import shutil
import socket
import sqlite3
import stat
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from perfx.core.errors import PerfxError
from perfx.storage import connecting, database
from perfx.storage.adding import add_dataset
from perfx.storage.store import Store
from tests.builders import dataset, run

OLD_STORE = Path(__file__).parents[1] / "fixtures" / "version-1-lived-in.sqlite.gz"
WRITER = """
import sys
from perfx.core.records import Run
from perfx.storage import connecting
from perfx.storage.store import Store
connecting.is_local = lambda path: sys.argv[1] == "local"
store = Store()
store.journal.put_runs("demo", [Run(id="1" * 16, uid="1" * 16, status="running")])
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def path():
    with Store() as store:
        add_dataset(store, dataset([run([1], x=0)]))
    return store.path


def start_writer(place="local"):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writer = subprocess.Popen([sys.executable, "-c", WRITER, place], **pipes)
    assert writer.stdout.readline() == b"\n"
    return writer


def journal_mode(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA journal_mode").fetchone()[0]


def statuses(path):
    with Store(path) as store:
        runs = store.runs("demo")
    return [runs.run(row).status for row in range(len(runs))]


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


@pytest.mark.parametrize(
    ("kind", "local"),
    [("xfs", True), ("nfs4", False), ("lustre", False), ("fuse.sshfs", False), ("new", False)],
)
def test_the_nearest_mount_decides_the_journal(tmp_path, monkeypatch, kind, local):
    kinds = [("/", "ext4"), (str(tmp_path), "autofs"), (str(tmp_path), kind), (f"{tmp_path}/s", "tmpfs")]
    mounts = [SimpleNamespace(mountpoint=place, fstype=kind) for place, kind in kinds]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    Store().close()
    assert journal_mode(tmp_path / "store.sqlite") == ("wal" if local else "delete")


def test_a_store_leaves_wal_mode_with_all_its_rows_and_never_returns(path, monkeypatch):
    monkeypatch.setattr(database, "_PATIENCE_SECONDS", 0.1)
    with monkeypatch.context() as network, start_writer() as writer:
        network.setattr(connecting, "is_local", lambda path: False)
        with pytest.raises(PerfxError, match="close any other perfx"):
            Store()
        writer.kill()
        writer.wait()
        assert statuses(path) == ["ok", "lost"]
    Store().close()
    assert journal_mode(path) == "delete"


@pytest.mark.parametrize("place", ["local", "network"])
def test_a_run_lives_as_long_as_its_process_whatever_the_host_is_called(path, monkeypatch, place):
    monkeypatch.setattr(socket, "gethostname", lambda: "renamed")
    with start_writer(place) as writer:
        assert statuses(path) == statuses(path) == ["ok", "running"]
        writer.kill()
    assert statuses(path) == ["ok", "lost"]


def test_a_plain_copy_holds_what_a_command_wrote_while_another_has_the_store_open(store, perfx, tmp_path):
    store.names()
    perfx("bench", "-r", "2", "true", "-e", "fresh")
    subprocess.run(["cp", store.path, tmp_path / "copy"], check=True)
    with Store(tmp_path / "copy") as copy:
        assert copy.runs("fresh").counts.tolist() == [2]


def test_a_writer_waits_for_a_lock_and_can_be_interrupted(path):
    with Store() as store, closing(sqlite3.connect(path, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        threading.Timer(0.3, _thread.interrupt_main).start()
        with pytest.raises(KeyboardInterrupt):
            store.rename("demo", "never")
        threading.Timer(0.5, other.rollback).start()
        store.rename("demo", "later")
        assert store.names() == ["later"]


def test_a_new_store_is_private_wherever_it_is(tmp_path):
    before = os.umask(0)
    try:
        with Store(tmp_path / "new" / "a?b#c%41.sqlite") as store:
            add_dataset(store, dataset([run([1], x=0)]))
            modes = {stat.S_IMODE(file.stat().st_mode) for file in store.path.parent.iterdir()}
    finally:
        os.umask(before)
    assert (modes, store.path.is_file()) == ({0o600}, True)


@pytest.mark.parametrize("left", ["closed", "killed", "killed, no -shm", "network", "version 1"])
def test_a_read_only_store_is_read_and_left_as_it_is(path, perfx, monkeypatch, left):
    if left == "version 1":
        path.write_bytes(gzip.decompress(OLD_STORE.read_bytes()))
    elif left != "closed":
        with start_writer("network" if left == "network" else "local") as writer:
            writer.kill()
    if "no -shm" in left:
        Path(f"{path}-shm").unlink()
    writable = shutil.copytree(path.parent, path.parent / "writable") / path.name
    expected = perfx("--store", writable, "list", "--json").json
    name = expected[0]["name"]
    table = perfx("--store", writable, "table", name).out
    before = files_in(path.parent)

    monkeypatch.setattr(connecting, "can_write", lambda path: False)  # Modes do not bind root.
    assert (perfx("list", "--json").json, perfx("table", name).out) == (expected, table)
    perfx("export", name, "-o", writable.with_name("out.json"))
    for words in (["rename", name, "x"], ["bench", "true"], ["hosts", "add", "x"], ["delete", name, "-y"]):
        assert "is read-only" in perfx(*words, status=2).err
    after = files_in(path.parent)
    assert (after.keys(), after[path.name]) == (before.keys(), before[path.name])


# What sqlite.org/changes.html lists as newer than 3.26. `make test-lowest` runs on that version itself.
_NEWER_SQL = re.compile(
    r"\b(RETURNING|ON CONFLICT DO UPDATE|VACUUM INTO|DROP COLUMN|STRICT|MATERIALIZED|NULLS (FIRST|LAST)"
    r"|GENERATED ALWAYS|(RIGHT|FULL)( OUTER)? JOIN|DISTINCT FROM|FILTER \(WHERE|sqlite_schema|table_list)\b"
    r"|\b(iif|unixepoch|concat_ws|octet_length|unhex|string_agg|json_\w+)\(|->>"
)


def test_no_sql_is_newer_than_sqlite_3_26():
    assert _NEWER_SQL.search("INSERT INTO t VALUES (1) ON CONFLICT DO UPDATE SET x = 1")
    files = sorted(Path(database.__file__).parent.glob("*.py"))
    assert [(file.name, found[0]) for file in files if (found := _NEWER_SQL.search(file.read_text()))] == []
