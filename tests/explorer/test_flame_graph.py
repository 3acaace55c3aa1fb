"""Flame graphs in the explorer and in the report."""

import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest

from perfx.core.profile import Profile, Sampling
from perfx.core.uid import id_text
from perfx.operations.profile_stored import keep_profile, stored_profiles
from tests.servers import fleet  # noqa: F401

OLD = {"main;parse;read": 0.2, "main;parse": 0.1, "main;sort;swap": 0.4, "main;[bold]x[/]\x1b[2J": 0.3}
NEW = OLD | {"main;parse;read": 0.6}
PROGRAM = """volatile long sink;
__attribute__((noinline)) void churn(void) { for (long i = 0; i < 20000000; i++) sink += i; }
int main(void) { churn(); }
"""


def profile_of(stacks, batch="turns"):
    executions = [
        {tuple(stack.split(";")): weight + jitter for stack, weight in stacks.items()}
        for jitter in (-0.002, -0.001, 0, 0, 0.001, 0.002)
    ]
    return Profile.of(executions, Sampling(profiler="perf", interval=0.00025, batch=batch))


def imported(perfx, store, path, text, *options):
    path.write_text(text)
    perfx("import", path, *options)
    runs = store.runs(path.stem)
    return [f"{path.stem}:{id_text(uid)}@{id_text(run)}" for uid, run in zip(runs.uid, runs.id, strict=True)]


@pytest.fixture
def points(perfx, store, tmp_path):
    targets = imported(perfx, store, tmp_path / "two.csv", "way,time_s\na,1\nb,1.4\n")
    for target, stacks in zip(targets, (OLD, NEW), strict=True):
        keep_profile(store, target, profile_of(stacks))
    return targets


@pytest.fixture
def versions(perfx, store, tmp_path):
    text = "way,release,time_s\na,1.0,1\na,2.0,1.4\n"
    targets = imported(perfx, store, tmp_path / "grown.csv", text, "--role", "release=version")
    for target, stacks in zip(targets, (OLD, NEW), strict=True):
        keep_profile(store, target, profile_of(stacks))
    return targets


@pytest.mark.parametrize("size", [(80, 24), (120, 35), (200, 50)])
async def test_moving_zooming_and_finding(explore, points, size):
    async with explore("two", size) as user:
        await user.press("Z")
        await user.until("6 functions")
        assert r"[bold]x[/]\x1b[2J" in user.screen
        await user.press("down down left down")
        await user.until("read ← parse ← main")
        assert "total 200 ms (20.0%) · self 200 ms" in user.screen
        await user.press("up enter")
        await user.until("Zoomed to 30.0%")
        await user.press("/")
        await user.type("SW")
        await user.until("1 found · in 40.0% of the time")
        assert "swap ← sort ← main" in user.screen
        await user.press("escape tab down")
        await user.until(r"[bold]x[/]\x1b[2J ← main")
        await user.press("escape")
        await user.until(lambda: not user.app.dialogs)


@pytest.mark.parametrize(("name", "keys"), [("two", "space space"), ("two", "space c"), ("grown", "")])
async def test_a_comparison_opens_on_its_largest_change(explore, points, versions, name, keys):
    async with explore(name) as user:
        await user.press(keys)
        await user.until(lambda: bool(user.app.dialogs) == keys.endswith("c"))
        await user.press("Z")
        await user.until("▲read")
        assert "total 200 ms → 600 ms" in user.screen
        assert "▲swap" not in user.screen
        await user.press("b")
        await user.until("widths: baseline")


async def test_sides_that_did_not_take_turns_mark_no_change(explore, store, versions):
    keep_profile(store, versions[1], profile_of(NEW, batch="later"))
    async with explore("grown") as user:
        await user.press("Z")
        await user.until("did not take turns")
        assert "▲read" not in user.screen


async def test_stacks_go_in_and_out(explore, store, points):
    Path("in.folded").write_text("top;leaf 30\ntop 10\n")
    async with explore("two") as user:
        await user.press(":")
        await user.type("Import folded")
        await user.type("in.folded")
        await user.type("100Hz")
        await user.until("2 functions")
        await user.press("down e")
        await user.type("out.json")
        await user.until("total 400 ms (100.0%) · self 100 ms")
    assert sorted(json.loads(Path("out.json").read_text())["profiles"][0]["weights"]) == [0.1, 0.3]
    assert stored_profiles(store, points[:1]).functions[0].name == "leaf"


@pytest.mark.skipif(not (shutil.which("perf") and shutil.which("cc")), reason="needs perf and a C compiler")
async def test_a_row_without_a_profile_is_profiled_once(explore, perfx):
    Path("churn.c").write_text(PROGRAM)
    recipe = (
        'name = "churn"\nfiles = ["churn.c"]\nbuild = "cc -O1 -o churn churn.c"\nrun = "./churn"\nruns = 2\n'
    )
    Path("recipe.toml").write_text(recipe)
    perfx("run", "recipe.toml")
    async with explore("churn") as user:
        for _ in range(2):
            await user.press("Z")
            await user.until("↓self", patience=90)
            assert user.app.dialogs[-1].content.functions[0].name == "churn"
            await user.press("q")
        assert len(user.app.jobs.entries) == 1


def test_the_report_has_each_profile_as_a_picture(perfx, points, versions, tmp_path):
    pages = {}
    for name in ("two", "grown"):
        perfx("report", name, "-o", tmp_path / "page.html")
        pages[name] = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert pages["two"].count("Callers are above their callees") == 2
    assert "\x1b" not in pages["two"]
    assert ">▲read<" not in pages["two"]
    assert ">▲read<" in pages["grown"]


async def test_a_tool_runs_in_the_built_folder(explore, perfx, tmp_path, monkeypatch):
    Path("recipe.toml").write_text('name = "made"\nbuild = "touch mark"\nrun = "true"\nruns = 2\n')
    perfx("run", "recipe.toml")
    monkeypatch.setattr("perfx.explorer.handlers.executing._WAIT_FOR_ENTER", ["true"])
    async with explore("made") as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)
        await user.press(":")
        await user.type("Exec:")
        await user.type("cp mark '")
        await user.until("No closing quotation")
        await user.type(f"{tmp_path}/a copy'")
        await user.until("exit status 0")
    assert (tmp_path / "a copy").read_text() == ""


@pytest.mark.skipif(not (shutil.which("perf") and shutil.which("cc")), reason="needs perf and a C compiler")
async def test_a_point_on_a_host_is_profiled_there(explore, perfx, fleet):  # noqa: F811
    Path("churn.c").write_text(PROGRAM)
    keys = 'name = "churn"\nfiles = ["churn.c"]\nbuild = "cc -O1 -o churn churn.c"\nrun = "./churn"\n'
    Path("recipe.toml").write_text(keys)
    perfx("hosts", "add", "lab", fleet.add("far"))
    perfx("run", "recipe.toml", "-r", 1, "--on", "lab")
    async with explore("churn") as user:
        await user.press("Z")
        await user.until("↓self", patience=90)
        answer = user.app.dialogs[-1].content
        assert (answer.functions[0].name, answer.data["sides"][0]["host"]) == ("churn", "lab")
