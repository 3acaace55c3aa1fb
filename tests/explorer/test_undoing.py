import pytest
from msgspec.structs import replace

from perfx.storage.adding import add_dataset
from tests.builders import dataset, run


@pytest.fixture
def demo(store):
    add_dataset(store, dataset([run([1], started=1, n=1), run([2], started=2, n=1), run([3], n=2)]))


async def test_a_run_is_excluded_and_brought_back(demo, explore):
    async with explore() as user:
        await user.press("D")
        await user.until(lambda: user.column("time") == [1, 3])
        await user.press("U")
        await user.until("excluded 1 run of demo")
        await user.press("enter")
        await user.until(lambda: user.column("time") == [2, 3])


async def test_a_deleted_experiment_comes_back_and_opens(demo, explore, perfx):
    async with explore() as user:
        perfx("delete", "demo", "--yes")
        await user.until(lambda: user.app.workspace is None)
        await user.press("U")
        await user.until("deleted demo (3 runs)")
        await user.press("enter")
        await user.until(lambda: user.app.workspace and user.opened.name == "demo")


async def test_a_replacement_and_its_undoing_keep_the_name_open(demo, explore, perfx, store, tmp_path):
    add_dataset(store, dataset([run([7], n=1)], name="newer"))
    (tmp_path / "new.csv").write_text("n,time_s\n1,9\n")
    async with explore("demo") as user:
        user.opened.change(sort=("-time",))
        perfx("import", tmp_path / "new.csv", "-e", "demo", "--replace")
        await user.until(lambda: user.app.workspace and user.column("time") == [9])
        assert "demo was replaced." in user.messages
        perfx("undo")
        await user.until(lambda: user.app.workspace and user.column("time") != [9])
        assert (user.opened.name, user.column("time")) == ("demo", [3, 2])


async def test_stored_runs_are_read_again_only_once_they_have_changed(demo, explore, perfx, store, tmp_path):
    async with explore() as user:
        uid, times = user.opened.address.uid, user.opened.table.runs.metrics["time"]
        perfx("annotate", uid, "--tag", "keep")
        await user.until("keep")
        perfx("rename", "demo", "main")
        await user.until(lambda: user.opened.name == "main")
        perfx("exclude", uid)
        await user.until(lambda: user.column("time") == [3, None])
        perfx("undo")
        await user.until(lambda: user.column("time") == [2, 3])
        assert user.opened.table.runs.metrics["time"] is times

        (tmp_path / "stacks").write_text("main;work 30\n")
        perfx("profile", uid, "--import", tmp_path / "stacks")
        await user.until(lambda: user.opened.table.runs.attachments())
        add_dataset(store, dataset([run([4], n=3)], name="main"))
        await user.until(lambda: user.column("time") == [2, 3, 4])


async def test_the_order_follows_what_the_rows_are_ranked_by(store, explore):
    add_dataset(store, dataset([run([1, 5, 5], n=1), run([2, 3, 3], n=2), run([4, 4, 4], n=3)]))
    async with explore() as user:
        assert user.column("n") == [2, 3, 1]
        user.opened.change(statistic="min")
        assert user.column("n") == [1, 2, 3]
        held = store.experiment("demo")
        reversed_time = [replace(d, better="higher") if d.name == "time" else d for d in held.dimensions]
        store.put_experiment(replace(held, dimensions=tuple(reversed_time)))
        await user.until(lambda: user.column("n") == [3, 2, 1])
