"""Trouble outside perfx gets a message, and Ctrl-C status 130. perfx runs as a process of its own here."""

import os
import pty
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from perfx.core.trouble import explaining_trouble
from perfx.runners.agent.workspace import Workspace
from tests.servers import wait_until

PERFX = [sys.executable, "-m", "perfx"]


@pytest.fixture(autouse=True)
def _results(tmp_path, monkeypatch, perfx):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("name,time\n中,1\n中,1.2\nb,2\nb,2.1\n")
    perfx("import", "a.csv")


def shell(line):
    """Runs a line of bash in which `p` is perfx."""
    words = ["bash", "-c", f'python=$0; p() {{ "$python" -m perfx "$@"; }}; {line}', sys.executable]
    return subprocess.run(words, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("p table a >/dev/full", "Cannot write to standard output: No space left on device."),
        ("p --help >/dev/full", "Cannot write to standard output: No space left on device."),
        ("p table a --json >&-", "Cannot write to standard output: Bad file descriptor."),
        (r"p annotate a --note $'caf\xe9'", r"caf\udce9"),
        (r"p table $'caf\xe9'", r"caf\udce9 is not UTF-8"),
        ("mkdir g; cd g; rmdir ../g; p bench -r 2 true", "The working folder has been deleted."),
        ("mkdir g; cd g; rmdir ../g; p doctor", "The working folder has been deleted."),
        ("mkfifo f; p run f", "f is a pipe that nothing writes to."),
        ("mkfifo f; p import f", "f is a pipe that nothing writes to."),
        ("p run /dev/zero", "/dev/zero is a device or socket, not a file."),
        ("p import /dev/zero", "/dev/zero is a device or socket, not a file."),
        ("PERFX_STORE='~nobody-of-this-name/s' p list", "There is no home folder"),
    ],
)
def test_trouble_gets_one_line(line, message):
    ended = shell(line)
    assert (ended.returncode, ended.stderr.count("\n")) == (2, 1), ended.stderr
    assert message in ended.stderr


def test_a_pipe_with_a_slow_writer_is_read():
    assert shell("p import <(sleep 3; cat a.csv) -e b && p table b").stdout.count("中") == 1


def test_messages_that_cannot_be_written_stop_nothing():
    assert (
        shell("p export a -o a.json 2>/dev/full <&- && p export a -o b.json 2>&- && cmp ?.json").returncode
        == 0
    )


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run([*PERFX, "table", "a"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


def test_a_latin_1_terminal_gets_what_it_can_show_and_a_file_gets_everything(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    assert "中" in shell("p table a --format csv").stdout
    screen, terminal = pty.openpty()
    subprocess.run([*PERFX, "table", "a"], stdout=terminal, check=True)
    assert b"?" in os.read(screen, 4096)
    ended = subprocess.run(PERFX, stdin=terminal, stdout=terminal, stderr=subprocess.PIPE, timeout=60)
    assert b"The explorer needs a UTF-8 terminal" in ended.stderr
    os.close(screen)
    os.close(terminal)


def test_ctrl_c_during_an_import_of_a_module_exits_130(monkeypatch):
    """numpy, like this stand-in for click, reports an interrupted import as an ImportError."""
    Path("click.py").write_text(
        "import signal\ntry:\n    signal.raise_signal(signal.SIGINT)\n"
        "except KeyboardInterrupt:\n    raise ImportError from None"
    )
    ended = shell("p list")
    assert (ended.returncode, ended.stderr) == (130, "")


def test_ctrl_c_at_a_prompt_exits_130(store):
    Path("a.json").write_text('{"results": [{"command": "true", "times": [1, 2], "mean": 1.5, "stddev": 1}]}')
    uid = shell("p import a.json -e h >&2; p table h --columns uid --format csv").stdout.split()[1][:16]
    screen, terminal = pty.openpty()
    with subprocess.Popen([*PERFX, "rerun", uid], stdin=terminal, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(screen, 4096)
        try:
            # A signal that comes just before Python starts to read waits for the next line.
            wait_until(lambda: psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING)
            process.send_signal(signal.SIGINT)
            assert process.wait(10) == 130
        finally:
            process.kill()
    os.close(screen)


def test_a_user_with_no_home_is_told_so(perfx, monkeypatch):
    for name in ("HOME", "PERFX_STORE", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(os, "getuid", lambda: 54321)
    assert "There is no home folder" in perfx("list", status=2).err


def test_a_user_with_no_home_works_in_the_temporary_folder(monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(os, "getuid", lambda: 54321)
    assert Path(Workspace("").root).parent == Path(tempfile.gettempdir())


@pytest.mark.parametrize("bug", [KeyError("a"), FileNotFoundError(2, "gone", "a"), RuntimeError("a")])
def test_a_bug_keeps_its_traceback(bug):
    with pytest.raises(type(bug)), explaining_trouble():
        raise bug
