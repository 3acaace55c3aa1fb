"""Renaming, merging and describing experiments while the explorer shows them."""

import pytest

from perfx.storage.adding import add_dataset
from tests.builders import dataset, run


@pytest.fixture
def two(store):
    add_dataset(store, dataset([run([float(n)], n=n) for n in (1, 2, 3, 4)], name="mine"))
    add_dataset(store, dataset([run([9.0], n=9)], name="theirs"))


async def test_a_rename_elsewhere_keeps_the_cursor_filter_and_selection(two, explore, perfx):
    async with explore("mine") as user:
        await user.type("/n > 1")
        await user.press("space")
        perfx("rename", "mine", "new")
        perfx("rename", "theirs", "mine")
        await user.until("new · 3 of 4 points")
        assert (user.opened.value("n"), len(user.opened.selected)) == (3, 1)


async def test_the_remembered_place_survives_a_rename_while_closed(two, explore, perfx):
    async with explore("mine") as user:
        await user.press("j j")
    perfx("rename", "mine", "new")
    perfx("rename", "theirs", "mine")
    async with explore() as user:
        assert (user.opened.name, user.opened.value("n")) == ("new", 3)
        await user.press("]")
        await user.until(lambda: user.opened.name == "mine")
        perfx("rename", "new", "newer")
        await user.until("newer")
        await user.press("[")
        await user.until(lambda: user.opened.name == "newer")
        assert user.opened.value("n") == 3


async def test_a_deletion_hits_the_experiment_that_was_asked_about(two, explore, perfx, store):
    async with explore("mine") as user:
        await user.type(":delete this")
        await user.until("4 points will be deleted")
        perfx("rename", "mine", "new")
        perfx("rename", "theirs", "mine")
        await user.press("y")
        await user.until(lambda: store.names() == ["mine"])
    assert len(store.runs("mine")) == 1


async def test_a_rename_during_a_job_loses_no_run(explore, perfx, store, tmp_path):
    gate = tmp_path / "gate"
    gate.touch()
    (tmp_path / "wait.toml").write_text(
        f'name = "wait"\nshell = true\nruns = 2\nrun = "until test -e {gate}; do sleep 0.02; done # {{n}}"\n'
        "[parameters]\nn = [1, 2]\n"
    )
    perfx("run", tmp_path / "wait.toml")
    add_dataset(store, dataset([run([1.0], n=1)], name="last"))
    gate.unlink()
    async with explore("wait") as user:
        await user.press("j")
        uid = user.opened.address.uid
        await user.press("r")
        await user.until("measuring")
        perfx("rename", "wait", "new")
        await user.until(lambda: user.opened.name == "new")
        gate.touch()
        await user.until(lambda: not user.app.jobs.unfinished)
        await user.until(lambda: user.app.jobs.card.entry and user.app.jobs.card.entry.finished)
        assert user.opened.address == ("new", uid)
    runs = perfx("show", f"new:{uid}", "--json").json["runs"]
    assert [(entry["status"], len(entry["samples"]["time"])) for entry in runs] == [("ok", 2)] * 2
    assert store.names() == ["new", "last"]


async def test_renaming_merging_and_notes_from_the_palette(two, explore, store):
    async with explore("mine") as user:
        await user.press("j")
        await user.type(":rename this")
        await user.type("new")
        await user.until(lambda: user.opened.name == "new")
        await user.type(":merge another")
        await user.type("theirs")
        await user.until("new · 5 points")
        assert user.opened.value("n") == 2
        await user.type(":edit this experiment")
        await user.type("On battery.", then="ctrl+s")
        await user.until(lambda: store.experiment("new").notes == "On battery.")


async def test_a_column_becomes_the_version_and_a_key_shows_them_all(explore, tmp_path):
    (tmp_path / "r.csv").write_text("build,n,time (ms)\nold,1,5\nnew,1,7\n")
    async with explore() as user:
        await user.type("ir.csv")
        await user.until("first values")
        await user.type("rversion")
        await user.until("It holds 2 versions")
        await user.press("enter")
        await user.until(lambda: user.app.workspace)
        assert (user.column("version"), user.column("time")) == (["new"], [0.007])
        await user.press("@")
        assert sorted(user.column("time")) == [0.005, 0.007]
        await user.press("@")
        assert user.column("time") == [0.007]


async def test_the_doctor_answers(explore):
    async with explore() as user:
        await user.type(":doctor")
        await user.until("work folder")


async def test_closing_during_a_job_ends_it(explore, perfx, store):
    perfx("bench", "sleep 0.001", "-r", 2, "-e", "nap")
    async with explore() as user:
        await user.type("Esleep 30")
        await user.until("measuring")
    await user.until(lambda: "running" not in [row["status"] for row in perfx("table", "nap", "--json").json])
