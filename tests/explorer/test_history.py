from tests.operations.test_history import keep, measured
from tests.repositories import Repository


async def test_the_overview_lists_steps_by_commit_and_leads_to_the_plot(explore, store):
    keep(
        store,
        measured([1] * 20, n=1) + measured([1] * 10 + [1.5] * 10, n=2) + measured([2] * 5 + [1] * 15, n=3),
    )
    async with explore("demo", size=(80, 24)) as user:
        await user.press("O")
        await user.until("◆ +")
        assert user.screen.index("c000010 Change 10") < user.screen.index("c000005 Change 5")
        await user.press("down")
        await user.until("◆ -")
        await user.press("enter")
        await user.until("★ -")
        assert user.opened.view.plot == "history"
        assert user.opened.table.take("n", user.opened.sheet.rows).at(user.opened.cursor) == 3


async def test_a_history_without_steps_says_so(explore, store):
    keep(store, measured([1] * 20))
    async with explore("demo") as user:
        await user.press("O")
        await user.until("No step.")


async def test_one_key_bisects_a_step_of_an_imported_history(explore, perfx, tmp_path):
    repository = Repository(tmp_path / "program")
    commits = [repository.takes(1 if n < 10 else 2, f"Change {n}") for n in range(21)]
    rows = "".join(f"{commits[n]},{1 if n < 10 else 2}\n" for n in range(0, 21, 4))
    (tmp_path / "demo.csv").write_text(f"commit,time (s)\n{rows}")
    perfx("import", "demo.csv")
    perfx("attach", "demo", repository.recipe())
    async with explore("demo") as user:
        await user.press("O")
        await user.until(commits[12][:7])
        await user.press("b")
        await user.until("Change 10")
        assert commits[10][:7] in user.screen
