"""The explorer ranks disturbed points by their own times, and says so."""

from tests.operations.test_analyses_under_load import keep


async def test_the_row_with_the_best_mark_has_the_first_rank(store, explore):
    keep(store, lambda threads, _: threads == 8)
    async with explore(size=(170, 40)) as user:
        await user.press("u")
        await user.type(f"{user.opened.table.uids[user.opened.table.best[0]]:016x}")
        await user.until("time, rank 1 of 8 less waits")
        assert user.opened.value("threads") == 8


async def test_groups_say_how_many_of_their_points_count_less_their_waits(store, explore):
    keep(store, lambda threads, _: threads == 8)
    async with explore(size=(80, 24)) as user:
        await user.press("right g")
        await user.until("≈ 2 less waits")
        assert user.column("threads") == [8, 4, 2]


async def test_the_variance_plot_says_that_its_changes_are_less_waits(store, explore):
    keep(store, lambda threads, _: threads == 8)
    async with explore() as user:
        user.opened.show_plot("variance")
        user.app.sync()
        await user.until("change less waits against ▸")
