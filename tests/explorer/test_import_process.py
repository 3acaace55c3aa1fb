"""An import runs in a process of its own, so the screen goes on, and giving up stores nothing."""

import os
import signal
import threading
from pathlib import Path

import psutil
import pytest

from perfx.core.errors import PerfxError
from perfx.operations.import_process import ImportProcess
from perfx.operations.import_results import ImportOptions

TABLE = "size,time (ms)\n1,5\n2,9\n"


def unwatched(what, done, total):
    pass


def workers():
    """The import processes that this test has started, and that have not ended."""
    found = []
    for child in psutil.Process().children():
        try:
            if "perfx.operations.import_worker" in child.cmdline():
                found.append(child)
        except psutil.NoSuchProcess:
            continue
    return found


@pytest.fixture
def table(tmp_path):
    (tmp_path / "r.csv").write_text(TABLE)
    return str(tmp_path / "r.csv")


@pytest.fixture
def process(store):
    started = ImportProcess(store.path)
    yield started
    started.close()


def test_what_is_staged_is_kept_only_by_a_commit(store, table, process):
    [added] = process.stage(table, ImportOptions(), unwatched)
    assert (added["points"], store.names()) == (2, [])
    process.commit()
    assert store.run_count("r") == 2


def test_stopping_after_more_was_written_than_the_cache_holds_leaves_the_store_whole(
    store, tmp_path, process
):
    path = tmp_path / "large.csv"
    path.write_text("a,b,time (ms)\n" + "".join(f"{n % 500},{n // 500},{n}.5\n" for n in range(250_000)))
    process.stage(str(path), ImportOptions(), unwatched)
    assert Path(f"{store.path}-wal").stat().st_size > 2**20
    process.close()
    with store.transaction():  # The lock is free again.
        assert store.names(with_deleted=True) == []
    assert store._query("PRAGMA integrity_check") == [("ok",)]


def test_a_process_whose_caller_has_gone_stores_nothing(store, table, process):
    process.stage(table, ImportOptions(), unwatched)
    process._process.stdin.close()
    assert (process._process.wait(30), store.names()) == (0, [])


def test_what_is_stored_is_what_was_shown(store, table, process):
    assert process.read(table, ImportOptions(), unwatched).runs == 2
    Path(table).write_text(f"{TABLE}3,11\n")
    with pytest.raises(PerfxError, match="nope"):
        process.read(table, ImportOptions(time="nope"), unwatched)
    process.stage(table, ImportOptions(name="shown"), unwatched)
    process.commit()
    assert store.run_count("shown") == 2


def test_a_refusal_frees_the_store_and_the_import_can_go_on(store, perfx, table, tmp_path, process):
    (tmp_path / "other.csv").write_text("threads,time (ms)\n1,5\n2,3\n")
    perfx("import", tmp_path / "other.csv", "-e", "r")
    with pytest.raises(PerfxError, match="other parameters"):
        process.stage(table, ImportOptions(), unwatched)
    perfx("annotate", "r", "--note", "written meanwhile")
    process.stage(table, ImportOptions(merge=True), unwatched)
    process.commit()
    assert store.run_count("r") == 4


async def test_modules_in_the_working_folder_are_not_imported(explore, table):
    Path("numpy.py").write_text("raise SystemExit(9)")
    async with explore() as user:
        await user.type("ir.csv")
        await user.until("first values")


async def test_a_reading_that_never_ends_shows_progress_and_escape_cancels_it(explore, store, table):
    async with explore() as user:
        await user.press("i")
        await user.until(workers)
        workers()[0].suspend()
        await user.type("r.csv")
        await user.until("1 s  Reading r.csv")
        await user.press("q n enter")
        assert "esc cancel" in user.screen
        await user.press("escape")
        await user.until(lambda: "Nothing was stored" in user.messages and not workers())
        await user.press("?")
        await user.until("Help")
    assert store.names() == []


async def test_cancelling_while_it_is_stored_goes_back_to_the_preview(explore, store, table):
    async with explore() as user:
        await user.type("ir.csv")
        await user.until("first values")
        with store.transaction():  # The import waits for this lock.
            await user.press("enter")
            await user.until("Storing r")
            await user.press("escape")
            await user.until("first values")
        assert ("Nothing was stored" in user.messages, store.names()) == (True, [])
        await user.press("enter")
        await user.until(lambda: "r: 2 points, 2 new runs" in user.messages and not workers())


async def test_a_process_that_is_killed_gives_a_message(explore, store, table):
    async with explore() as user:
        await user.type("ir.csv")
        await user.until("first values")
        os.kill(workers()[0].pid, signal.SIGKILL)
        await user.press("enter")
        await user.until(lambda: "ended with status -9" in user.messages)
        assert (user.app.dialogs, store.names()) == ([], [])


async def test_closing_the_explorer_ends_the_process(explore, table):
    async with explore() as user:
        await user.press("i")
        await user.until(workers)
        workers()[0].suspend()
        await user.type("r.csv")
        await user.until("Reading r.csv")
    await user.until(lambda: not workers())


async def test_work_that_takes_a_while_shows_a_sign_and_keys_go_on(explore, samples):
    done = threading.Event()
    async with explore(size=(80, 24)) as user:
        work = user.app.run_worker(user.app.in_thread(lambda: done.wait(30)))
        await user.until("working")
        await user.press("j")
        assert user.opened.cursor == 1
        done.set()
        await work.wait()
        await user.until(lambda: "working" not in user.screen)
