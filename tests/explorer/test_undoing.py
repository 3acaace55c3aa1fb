import pytest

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
