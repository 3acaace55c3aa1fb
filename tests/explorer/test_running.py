import json
from pathlib import Path

import pytest

from perfx.storage.adding import add_dataset
from perfx.storage.address import Address
from perfx.tables.loading import point_runs
from tests.builders import dataset, run
from tests.servers import fleet  # noqa: F401

RECIPE = 'name = "nap"\nrun = "sleep {s}"\nruns = 3\n[parameters]\ns = [0.001, 0.002]\n'


@pytest.fixture
def nap(perfx, tmp_path):
    (tmp_path / "nap.toml").write_text(RECIPE)
    perfx("run", tmp_path / "nap.toml")


async def finished(user):
    await user.until(lambda: user.app.jobs.entries and not user.app.jobs.unfinished)
    await user.until("J jobs")


async def test_rerun_stands_beside_the_original(nap, explore, store):
    async with explore() as user:
        await user.press("a r")
        await finished(user)
        assert None not in user.column("change")
        assert [len(r.samples) for r in point_runs(store, user.opened.address)] == [3, 3]
        await user.press("escape escape c")
        await user.until("verdict")


async def test_rerun_over_ssh(nap, explore, fleet):  # noqa: F811
    host = fleet.add("board")
    async with explore() as user:
        await user.type(f"R{host}")
        await finished(user)
        assert "changed  host: " in user.screen
        assert user.column("host", 2)[1] == host
        assert user.column("uid", 2) == [user.opened.address.uid] * 2


async def test_a_bad_host_is_named_and_changes_nothing(nap, explore, store, monkeypatch):
    monkeypatch.setenv("PERFX_SSH", "sh -c 'echo no route >&2; exit 255' --")
    before = store.listing()
    async with explore() as user:
        await user.type("Rnowhere")
        await finished(user)
        assert "no route" in user.messages
    assert store.listing() == before


async def test_variant_cancel_and_quit(nap, explore, store):
    async with explore() as user:
        await user.type("E30")
        await user.until("measuring")
        await user.press("j q")
        assert "1 job will be cancelled," in user.screen
        await user.press("escape K")
        await finished(user)
        await user.until(lambda: user.column("status")[-1] == "cancelled")


async def test_imported_commands_wait_for_consent(nap, explore, perfx, store, tmp_path):
    (tmp_path / "theirs.toml").write_text(f'name = "nap"\nrun = "touch {tmp_path}/ran"\nruns = 1')
    perfx("--store", tmp_path / "theirs", "run", tmp_path / "theirs.toml")
    perfx("--store", tmp_path / "theirs", "export", "nap", "-o", tmp_path / "nap.json")
    (tmp_path / "ran").unlink()
    store.delete("nap")
    perfx("import", tmp_path / "nap.json")
    async with explore() as user:
        await user.press("r")
        await user.until("touch ")
        await user.press("enter escape")
        assert not user.app.jobs.entries
        await user.press("r")
        await user.until("touch ")
        await user.press("y")
        await finished(user)
    assert (tmp_path / "ran").exists()


async def test_r_after_an_edit_gives_the_verdict_and_the_row_shows_the_new_version(explore, perfx, tmp_path):
    (tmp_path / "prog.sh").write_text("echo took 1")
    keys = (
        'name = "v"\nfiles = ["prog.sh"]\nrun = "sh prog.sh"\nruns = 6\n[metrics.time]\npattern = "took (.+)"'
    )
    (tmp_path / "v.toml").write_text(keys)
    perfx("run", tmp_path / "v.toml")
    (tmp_path / "prog.sh").write_text("echo took 1.06")
    async with explore() as user:
        await user.press("r")
        await user.until("changed  prog.sh")
        assert "SLOWER   +6.0%  95%: +5.0% … +7.0%" in user.screen
        await user.press("J")
        await user.until("slower: +6.0%")
        assert user.column("time") == [1.06]


async def test_a_point_with_no_recipe_gets_a_starter(explore, store):
    add_dataset(store, dataset([run([1], size=64)]))
    async with explore() as user:
        await user.press("r")
        assert "size = [64]" in user.screen
        user.app.dialogs[-1].area.text = 'name = "demo"\nrun = "echo {size}"\nruns = 2\n'
        await user.press("ctrl+s")
        await user.until("echo 64")
        await user.press("y")
        await finished(user)
        latest = point_runs(store, Address("demo", user.opened.address.uid))[-1]
    assert (latest.status, Path("demo.toml").exists()) == ("ok", True)


async def test_import_with_a_correction_then_export_a_selection(explore, store):
    Path("r.csv").write_text("size,seed,time (ms)\n1,7,5\n1,8,7\n2,7,9\n")
    async with explore() as user:
        await user.type("ir.csv")
        await user.until("first values")
        await user.type("jrignore")
        await user.until("2 runs")
        await user.press("enter")
        await user.until("2 points")
        assert user.column("time") == [0.006, 0.009]
        await user.press("space e")
        await user.type("one.json")
        await user.until(lambda: "Wrote 1 point" in user.messages)
    assert json.loads(Path("one.json").read_text())["version"] == 2
