"""The page of one point follows the store."""

from perfx.storage.adding import add_dataset
from tests.builders import dataset, run


async def test_it_lists_a_new_run_and_keeps_its_cursor(store, explore, perfx):
    add_dataset(store, dataset([run([1.25], started=1, n=1), run([9], n=2)]))
    add_dataset(store, dataset([run([1.75], started=2, n=1)], name="later"))
    async with explore("demo") as user:
        await user.press("enter")
        await user.until("Reproduce: perfx rerun demo:")
        page = user.app.dialogs[-1]
        first = page.runs.value
        perfx("merge", "later", "--into", "demo")
        await user.until(lambda: len(page.entries) == 2)
        await user.until("+40.0%")
        assert page.runs.value == first

        perfx("rename", "demo", "main")
        await user.until("Reproduce: perfx rerun main:")
        perfx("exclude", f"main:{page.uid}")
        await user.until(lambda: all(entry.run.excluded for entry in page.entries))
        await user.until("ok, excluded")
