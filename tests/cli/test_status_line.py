"""A long command says what it is doing in a terminal, and leaves no trace of that."""

import os
import select
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress

import pyte
import pytest

from perfx.cli import status_line
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run


class Terminal:
    def __init__(self, *words, **streams):
        self.master, child = os.openpty()
        self.screen = pyte.Screen(100, 20)
        self._stream = pyte.ByteStream(self.screen)
        self.process = subprocess.Popen(
            [sys.executable, "-m", "perfx", *words],
            env=os.environ | {"TERM": "xterm", "LC_ALL": "C.UTF-8"},
            **{"stdin": child, "stdout": child, "stderr": child} | streams,
        )
        os.close(child)

    @property
    def lines(self):
        return [line.rstrip() for line in self.screen.display if line.strip()]

    def _read(self):
        assert select.select([self.master], [], [], 30)[0], self.lines
        self._stream.feed(os.read(self.master, 2**16))

    def catch_up(self):
        if select.select([self.master], [], [], 0)[0]:
            self._read()

    def wait_for(self, text):
        while not any(text in line for line in self.lines):
            self._read()

    def finish(self):
        with suppress(OSError):  # That is how a terminal tells that the command has closed it.
            while True:
                self._read()
        os.close(self.master)
        return self.process.wait()


@pytest.fixture(autouse=True)
def experiments(store):
    for name in ("a", "b"):
        add_dataset(store, dataset([run([1.0], n=name)], name=name))


@contextmanager
def held_up(store):
    """Meanwhile no other process can write to the store."""
    with closing(sqlite3.connect(store.path)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


def test_the_line_gives_way_to_the_answer(store):
    with held_up(store):
        terminal = Terminal("merge", "a", "b")
        terminal.wait_for("Merging… ")
    assert terminal.finish() == 0
    assert terminal.lines == ["a gained 1 run, and has 2 points."]


def test_the_line_gives_way_to_an_error(store):
    with held_up(store):
        terminal = Terminal("rename", "a", "b")
        terminal.wait_for("Reading the store… ")
    assert terminal.finish() == 2
    assert terminal.lines == ["perfx: There is already an experiment called b."]


def test_json_gets_none_of_it_and_the_terminal_is_left_clean(tmp_path):
    with (tmp_path / "out").open("w+") as output:
        terminal = Terminal("bench", "sleep 0.5", "-r", "2", "--json", stdout=output)
        terminal.wait_for("/2 · ")
        assert terminal.finish() == 0
    assert not any("/2 · " in line for line in terminal.lines)
    assert (tmp_path / "out").read_text().startswith("{") and "\x1b" not in (tmp_path / "out").read_text()


def test_a_pipe_gets_none_of_it():
    command = [sys.executable, "-m", "perfx", "bench", "sleep 0.5", "-r", "2"]
    done = subprocess.run(command, capture_output=True, check=True)
    assert b"\r" not in done.stdout + done.stderr


def test_a_question_stays_readable_and_the_line_returns_after_it(store):
    with held_up(store):
        terminal = Terminal("delete", "a")
        terminal.wait_for("Delete a (1 run)?")
        time.sleep(0.8)
        terminal.catch_up()
        assert terminal.lines == ["Delete a (1 run)? [y/N]:"]
        os.write(terminal.master, b"y\n")
        terminal.wait_for("Deleting… ")
    assert terminal.finish() == 0
    assert terminal.lines[:2] == ["Delete a (1 run)? [y/N]: y", "Deleted a (1 run)."]


def test_an_import_says_what_it_reads():
    terminal = Terminal("import", "-", "-e", "piped", stdin=subprocess.PIPE)
    terminal.wait_for("Reading")
    terminal.process.stdin.write(b"n,time (s)\n1,2\n")
    terminal.process.stdin.close()
    assert terminal.finish() == 0
    assert terminal.lines[0] == "Imported piped (CSV): 1 point, 1 new run."


def test_a_tool_has_the_terminal_to_itself(perfx):
    uid = perfx("bench", "true", "-r", "1", "--json").json["points"][0]["uid"]
    terminal = Terminal("exec", uid, "--", "sh", "-c", "printf prompt; sleep 0.8")
    assert terminal.finish() == 0
    assert terminal.lines == ["prompt"]


def test_doctor_says_what_it_does_though_it_opens_no_store(perfx, monkeypatch):
    lines = []
    monkeypatch.setattr(status_line, "show", lambda text: lines.append(text()))
    perfx("doctor")
    assert [line.partition("…")[0] for line in lines] == ["Examining this machine"]
