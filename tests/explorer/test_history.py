from tests.operations.test_history import keep, measured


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
