"""What lies outside a recipe: files that it names, the user's variables, and other users."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from perfx.runners.agent import lock
from perfx.runners.agent.outside import absolute_paths, files_below
from perfx.runners.agent.workspace import Workspace
from tests.runners.test_run import interrupted, lines, stalling
from tests.servers import need, program

ANOTHER_USER = 54321


def test_paths_are_found_in_shell_lines_and_options():
    words = ["sh", "-c", "cc -I/inc '/src/a.c' --sysroot=/sdk a/b>/log", "/a b/c"]
    assert {"/inc", "/src/a.c", "/sdk", "/log", "/a b/c"} <= set(absolute_paths(words))
    assert "/b" not in absolute_paths(words)


def test_a_directory_has_the_same_files_within_a_git_hook(tmp_path, monkeypatch):
    subprocess.run([program("git"), "init", "-q", tmp_path], check=True)
    (tmp_path / ".gitignore").write_text("*.log\n")
    (folder := tmp_path / "bench").mkdir()
    (folder / "input").touch()
    (folder / "old.log").touch()
    monkeypatch.setenv("GIT_DIR", str(tmp_path / ".git"))
    assert files_below(str(folder)) == ([str(folder / "input")], True)


def test_a_build_is_redone_for_an_outside_source_or_flags_but_not_its_log(
    perfx, recipe, tmp_path, monkeypatch
):
    Path("source").write_text("1")
    Path("log").touch()
    path = recipe(build=f"cp {tmp_path}/source copy && echo x >> {tmp_path}/log", run="true", shell=True)

    def builds():
        perfx("run", path, "-r", 1)
        return len(lines("log"))

    assert (builds(), builds()) == (1, 1)
    Path("source").write_text("22")
    assert (builds(), builds()) == (2, 2)
    monkeypatch.setenv("CFLAGS", "-Onew")
    assert (builds(), builds()) == (3, 3)


@pytest.mark.parametrize("changed", [False, True])
@pytest.mark.parametrize("relative", [False, True])
def test_a_sweep_resumes_only_if_the_files_that_it_names_are_unchanged(
    perfx, recipe, store, tmp_path, runs, changed, relative
):
    Path("data").write_text("1")
    Path("log").touch()
    keys = {"directory": ".", "prepare": "cat data"} if relative else {"input": f"{tmp_path}/data"}
    interrupted(store, path := stalling(recipe, tmp_path, **keys))
    Path("log").write_text("x\n" * 6)
    if changed:
        Path("data").write_text("22")
    assert ("program has changed" if changed else "Resumed") in perfx("run", path, "-r", 8).err
    assert len(runs()) == (4 if changed else 2)


def test_commands_whose_folder_is_gone_touch_no_other(perfx, tmp_path, monkeypatch):
    Path("gone").mkdir()
    monkeypatch.chdir("gone")
    Path("precious").touch()
    [row] = perfx("bench", "rm precious", "-r", 1, "--json").json["points"]
    monkeypatch.chdir(tmp_path)
    shutil.rmtree("gone")
    Path("precious").touch()
    assert "there is no such folder" in perfx("rerun", row["uid"], "-r", 1, status=2).err
    assert Path("precious").exists()


@pytest.mark.parametrize(
    "keys", [{"run": "cat data"}, {"run": "./data"}, {"run": "true", "build": "cat data"}]
)
def test_a_file_that_stayed_behind_is_explained_once(perfx, recipe, keys):
    Path("data").touch()
    assert perfx("run", recipe(**keys), "-r", 2, status=1).err.count("lists in `files`") == 1


def test_exported_functions_and_unusual_variables_reach_every_sample(perfx, monkeypatch):
    monkeypatch.setenv("BASH_FUNC_mine%%", "() { :; }")
    perfx("bench", "-S", program("bash"), "mine", "-r", 5)
    monkeypatch.setenv("a.b", "1")
    perfx("bench", "printenv a.b", "-r", 5)


def test_the_lock_is_private_and_another_users_file_cannot_block_it(tmp_path):
    def opened():
        with os.fdopen(lock.open_own(lambda: str(tmp_path / "work"), str(tmp_path))) as file:
            return os.fstat(file.fileno())

    Path("work").mkdir()
    usual = tmp_path / f"perfx-{os.geteuid()}.lock"
    assert opened().st_ino == usual.stat().st_ino and not usual.stat().st_mode & 0o077
    need(os.geteuid() == 0, "root, to make another user's file")
    os.chown(usual, ANOTHER_USER, -1)
    assert opened().st_ino == next(Path("work").iterdir()).stat().st_ino


def test_a_shared_folder_is_not_a_shared_work_folder(tmp_path):
    need(os.geteuid() == 0, "root, to make another user's folder")
    tmp_path.chmod(0o1777)
    root = Path(Workspace(str(tmp_path)).claim())
    assert root.name == "perfx-work-0" and not root.stat().st_mode & 0o077
    os.chown(root, ANOTHER_USER, -1)
    with pytest.raises(OSError, match="another user"):
        Workspace(str(tmp_path)).missing(["digest"])
