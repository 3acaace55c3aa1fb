"""No point sees what another wrote, and the folders that ensure it are few and do not last."""

import os
import random
import sys
from pathlib import Path

import pytest

from perfx.runners.agent.folders import Folders
from perfx.runners.agent.workspace import Workspace

THREE = "[parameters]\nn = [1, 2, 3]"


def lines(path):
    return Path(path).read_text().splitlines()


def statuses(result):
    return [row["status"] for row in result.json["points"]]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("setup", ["", "echo 42 > reference"])
def test_a_check_cannot_pass_on_another_points_output(perfx, recipe, setup):
    path = recipe(THREE, setup=setup, run="test {n} = 2 || echo 42 > out", check="test -e out", shell=True)
    for seed in (1, 2):
        assert statuses(perfx("run", path, "-r", 2, "--seed", seed, "--json", status=1)) == [
            "ok",
            "wrong-output",
            "ok",
        ]


@pytest.mark.parametrize("name", ["input", "new", "$(cat home)/new"])
def test_a_point_sees_its_own_writes_and_no_others(perfx, recipe, tmp_path, name):
    Path("input").touch()
    run, cleanup = f"printf {{n}} >> {name}", f"echo $(cat {name}) >> {tmp_path}/log"
    keys = {"files": ["input"], "build": "pwd > home", "shell": True, "interleave": True}
    path = recipe(THREE, run=run, cleanup=cleanup, **keys)
    for _ in range(2):
        perfx("run", path, "-r", 3)
    assert sorted(lines("log")) == ["111", "111", "222", "222", "333", "333"]


def test_folders_have_names_of_one_length_and_are_removed(perfx, recipe, tmp_path):
    Path("input").touch()
    run = f"echo $PWD >> {tmp_path}/log; rm -f input"
    perfx(
        "run", recipe("[parameters]\nn = {from = 1, to = 12}", files=["input"], run=run, shell=True), "-r", 1
    )
    folders = set(lines("log"))
    assert len(folders) == 12 and len({len(folder) for folder in folders}) == 1
    assert not any(Path(folder).parent.exists() for folder in folders)


def test_an_input_that_setup_generates_is_made_once(perfx, recipe, tmp_path):
    setup = f"test -e data || {{ echo 42 > data; echo made >> {tmp_path}/log; }}"
    path = recipe(THREE, setup=setup, run="cat data; echo spoilt > data", expect="42", shell=True)
    assert statuses(perfx("run", path, "-r", 1, "--json")) == ["ok"] * 3
    assert lines("log") == ["made"]


def test_a_server_from_setup_can_write_in_its_points_folder(perfx, recipe):
    server = "until test -e asked; do sleep 0.01; done; mv asked answer"
    run = "echo {n} > asked; until test -e answer; do sleep 0.01; done"
    path = recipe(THREE, setup=f"({server}) &", run=run, check="grep {n} answer", shell=True, timeout=10)
    assert statuses(perfx("run", path, "-r", 1, "--json")) == ["ok"] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says which processes are the agent's")
def test_a_servers_folder_outlives_its_batch(perfx, recipe, tmp_path):
    setup = f"test -e {tmp_path}/server || {{ echo 42 > page; pwd > {tmp_path}/server; sleep 60 & }}"
    run = f"cat $(cat {tmp_path}/server)/page"
    path = recipe(THREE, setup=setup, run=run, expect="42", shell=True, interleave=False)
    assert statuses(perfx("run", path, "-r", 1, "--json")) == ["ok"] * 3


@pytest.fixture
def folders(tmp_path):
    """Six points of one build, which lies in `build`."""
    Path("build/sub").mkdir(parents=True)
    Path("runs").mkdir()
    for name in ("a", "sub/b"):
        Path("build", name).write_text("0")
    made = Folders(lambda: str(tmp_path / "runs"))
    made.begin_batch(dict.fromkeys("123456", str(tmp_path / "build")))
    return made


def test_points_that_only_add_files_cost_one_copy_in_all_batches(folders, tmp_path):
    inode = Path(folders.enter("1"), "a").stat().st_ino
    for _ in range(3):
        folders.end_batch()
        folders.begin_batch(dict.fromkeys("123456", str(tmp_path / "build")))
        for key in "123456":
            with Path(folders.enter(key), "out").open("x"):
                pass
    assert [path.stat().st_ino for path in Path("runs").rglob("a")] == [inode]
    assert folders.enter("1").endswith("01")


@pytest.mark.parametrize("seed", range(10))
def test_each_point_always_finds_its_folder_as_it_left_it(folders, seed):
    chance = random.Random(seed)
    left = {key: contents(Path("build")) for key in "123456"}
    for _ in range(60):
        key = chance.choice("123456")
        folder = Path(folders.enter(key))
        assert contents(folder) == left[key]
        name = chance.choices(["a", "sub/b", "c", "sub/d", "new/deep/e"], [1, 1, 5, 5, 5])[0]
        if chance.random() < 0.3:
            (folder / name).unlink(missing_ok=True)
        else:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(key)
        left[key] = contents(folder)
    assert contents(Path("build")) == {"a": "0", "sub/b": "0"}


def test_a_killed_agents_folders_are_pruned_but_not_a_living_ones(tmp_path):
    workspace = Workspace(str(tmp_path))
    living = workspace.claim_run_folder()
    killed = f"{living[:-8]}00000000"
    os.mkdir(killed)
    workspace.prune()
    assert os.path.isdir(living) and not os.path.exists(killed)
