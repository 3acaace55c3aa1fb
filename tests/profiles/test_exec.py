import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import pytest

import perfx as api

TABLES = '[parameters]\nn = [7]\n[env]\nWORDS = "it\'s {n}"'


@pytest.fixture
def built(recipe):
    Path("source").write_text("old\n")
    keys = {"build": "cp source made", "setup": "sh -c 'echo up > ready'", "run": "cat made ready"}
    return recipe(TABLES, files=["source"], **keys)


@pytest.mark.parametrize("remote", [False, True], ids=["here", "over ssh"])
def test_a_tool_runs_in_the_measured_build_with_its_variables(built, measured, client, request, remote):
    on = ["--on", request.getfixturevalue("fleet").add("far")] if remote else []
    [uid] = measured(built, *on)
    Path("source").write_text("new\n")
    script = 'echo "$WORDS" $0; "$@"; echo kept > report; exit 3'
    process = client("exec", uid, *on, "--", "sh", "-c", script, "a 'b", "{run}")
    out, err = process.communicate()
    assert (process.returncode, out) == (3, "it's 7 a 'b\nold\nup\n")
    folder = err.partition("kept in ")[2].removeprefix("far:").partition(": report")[0]
    assert Path(folder, "report").read_text() == "kept\n"


def test_what_a_tool_changes_does_not_reach_later_runs(built, measured, capfd):
    [uid] = measured(built)
    with api.open_store() as store:
        with pytest.warns(UserWarning, match="kept in"):
            assert store.exec(uid, "echo spoilt > made")["files"] == ["made"]
        assert store.exec(uid, ["{run}"]) == {"status": 0, "folder": None, "files": [], "ok": True}
        assert store.exec(uid, ["no-such-tool"])["status"] == 127
    assert capfd.readouterr().out == "old\nup\n"


def test_a_failing_point_can_be_visited_but_not_one_that_does_not_build(perfx, recipe):
    [row] = perfx("run", recipe(run="false"), "--json", status=1).json["points"]
    perfx("exec", row["uid"], "--", "true")
    [row] = perfx("run", recipe(name="b", build="false", run="true"), "--json", status=1).json["points"]
    assert "`build` exited with status 1" in perfx("exec", row["uid"], "--", "true", status=2).err


@pytest.mark.parametrize("remote", [False, True], ids=["here", "over ssh"])
def test_a_shell_gets_the_terminal(built, measured, request, remote):
    on = ["--on", request.getfixturevalue("fleet").add("far")] if remote else []
    [uid] = measured(built, *on)
    keyboard, terminal = pty.openpty()
    words = [
        "setsid",
        "--ctty",
        sys.executable,
        "-m",
        "perfx",
        "exec",
        uid,
        *on,
        "--",
        "env",
        "PS1=ready:",
        "sh",
    ]

    def answer(typed, expected):
        os.write(keyboard, typed)
        shown = b""
        while expected not in shown:
            assert select.select([keyboard], [], [], 30)[0], shown
            shown += os.read(keyboard, 4096)

    process = subprocess.Popen(words, stdin=terminal, stdout=terminal, stderr=terminal)
    try:
        answer(b"", b"ready:")
        answer(b"test -t 0 -a -t 1 && sh -c 'cat made; exec sleep 100'\r", b"old")
        answer(b"\x03", b"ready:")
        answer(b"touch report; exit 4\r", b": report")
        assert process.wait(30) == 4
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(terminal)
