import asyncio
from pkgutil import resolve_name

import pytest
from textual.worker import WorkerFailed

from perfx.core.dimension import Dimension
from perfx.explorer.actions import ACTIONS
from perfx.explorer.screens.reader import Reader
from perfx.explorer.theme_colours import ThemeColours
from perfx.explorer.widgets.plot_pane import TABS
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run


@pytest.fixture
def grid(store):
    """Time is 10 x + y seconds."""
    runs = [run([10 * x + y] * 2, x=x, y=y) for x in (9, 10, 2) for y in (1, 2)]
    add_dataset(store, dataset([*runs, run([1, 9], x=5, y=1), run([], status="timeout", x=7, y=1)]))


def test_every_action_has_a_handler_and_no_key_is_bound_twice():
    for action in ACTIONS:
        assert callable(resolve_name(f"perfx.explorer.handlers.{action.handler}"))
    for pane in ("table", "experiments", "jobs"):
        keys = [key for a in ACTIONS if a.pane in (pane, "anywhere") for key in a.keys.split()]
        assert len(keys) == len(set(keys))


async def test_opens_in_the_order_of_the_table_command(samples, explore, perfx):
    rows = perfx("table", "7z-flags", "--format", "json").json
    async with explore() as user:
        assert user.column("uid", 24) == [row["uid"] for row in rows]
        await user.press("m m")
        assert "7113588d  -O3 -fno-ivopts" in user.screen.split("\n")[3]
        assert "5.369 s ±  2.7% (2)" in user.screen


async def test_sorting(grid, explore):
    async with explore() as user:
        await user.press("l s")
        assert user.column("x", 8) == [2, 2, 5, 7, 9, 9, 10, 10]
        await user.press("s l S S")
        assert list(zip(user.column("x"), user.column("y"), strict=True)) == [(10, 2), (10, 1), (9, 2)]
        await user.press("l s s")
        assert user.column("time", 8)[::7] == [102, None]


async def test_filter_completes_points_at_mistakes_and_keeps_a_history(grid, explore):
    async with explore() as user:
        await user.type("/ti", then="tab")
        await user.type(" > 3MB")
        assert "^ This is in B" in user.screen
        assert len(user.opened.sheet.rows) == 8
        await user.type("", then="end backspace backspace 0 enter")
        assert "4 of 8 points" in user.screen
        await user.press("escape / up enter l f")
        assert user.opened.view.where == "time > 30 and x == 9"
        await user.type("/x > 99")
        assert "No point matches" in user.screen


async def test_group_drill_down_and_pivot(grid, explore):
    async with explore() as user:
        await user.press("l l g")
        assert user.column("points") == [5, 3]
        await user.press("j enter")
        assert user.column("time", 9) == [22, 92, 102]
        await user.press("escape")
        assert (user.opened.view.group_by, user.opened.cursor) == (("y",), 1)
        await user.type("Gx")
        assert user.column("x=9") == [91, 92]


async def test_dimensions_views_and_reopening(grid, explore, store):
    async with explore() as user:
        await user.press("d ctrl+n t i m e space x space enter")
        assert user.opened.sheet.columns == ["uid", "time", "status", "x"]
        await user.press("=")
        await user.type("time * y", then="tab w enter")
        assert user.column("w") == [5, 21, 44]
        await user.type("vsave")
        await user.type("mine")
        await user.press("j j b")
        assert user.column("time_rel")[2] == 0
    assert store.experiment("demo").views["mine"].derived == {"w": "time * y"}
    async with explore() as user:
        assert (user.opened.cursor, user.opened.column_name) == (2, "w")
    async with explore("demo") as user:
        assert "w" not in user.opened.sheet.columns


async def test_empty_columns_wait_until_asked_for(store, explore):
    add_dataset(store, dataset([run([x], metrics={"faults": 0}, x=x) for x in (1, 2)]))
    async with explore() as user:
        await user.press("d")
        assert "faults" not in user.screen
        await user.press("tab")
        assert "faults" in user.screen


@pytest.mark.parametrize(
    ("keys", "expected"),
    [("space j V", {5, 2}), ("!", {5}), ("#", {7}), ("l j f a escape escape a", {2, 5, 7, 9, 10})],
)
async def test_selecting(grid, explore, keys, expected):
    async with explore() as user:
        await user.press(keys)
        table = user.opened.table
        assert set(table.numbers("x")[user.opened.is_selected(table.rows.shown)]) == expected


async def test_tags_notes_and_copying(grid, explore, store):
    async with explore() as user:
        uid = user.opened.address.uid
        await user.type("tkeep")
        await user.type("nodd [one]")
        await user.press("Y")
        assert user.app.clipboard == f"perfx rerun demo:{uid}"
        await user.type('/"keep" in tags')
        assert user.column("note") == ["odd [one]"]


async def test_go_to_a_uid_in_another_experiment(samples, explore):
    async with explore("ftla-mira") as user:
        await user.type("u66687e45")
        assert user.opened.address == ("7z-flags", "66687e45ca4fe0ab")


async def test_rows_written_by_another_process_appear(grid, explore, store):
    async with explore() as user:
        await user.press("j")
        before = user.opened.address
        add_dataset(store, dataset([run([0.5], x=1, y=1)]))
        await user.until("9 points")
        assert user.opened.address == before


async def test_mouse(grid, explore):
    async with explore() as user:
        await user.pilot.click("Grid", offset=(13, 3))
        assert (user.opened.cursor, user.opened.column_name) == (2, "x")
        await user.pilot.click("Grid", offset=(13, 0))
        await user.until(lambda: user.opened.view.sort == ("x",))
        await user.pilot.click("#plot", offset=(16, 0))
        assert user.app.plot.kind == "scaling"


async def test_the_scroll_bar_carries_the_cursor_along(store, explore):
    add_dataset(store, dataset([run([x + 1], x=x) for x in range(500)]))
    async with explore() as user:
        grid = user.app.table_pane.grid
        await user.pilot.click(grid.vertical_scrollbar, offset=(0, 10))
        await user.until(lambda: user.opened.cursor >= grid.page_size)
        await user.press("end")
        assert "500.0 s" in user.screen


async def test_users_text_stays_text(store, explore):
    odd = ["[/x]", "-DX=[b", "\x1b[31mred", "[@click=app.quit]q"]
    runs = [run([n + 1, n + 2], host="[/h]", **{"[b]": text, "n": n}) for n, text in enumerate(odd)]
    made = dataset(runs, name="[/e]", dimensions=[Dimension("[b]", "parameter", label="[/l]")])
    add_dataset(store, made)
    async with explore() as user:
        for text in ("[/e]", "[/x]", "-DX=[b", "\\x1b[31mred", "[@click=app.quit]q"):
            assert text in user.screen
        for _ in TABS:
            await user.press("p")
            assert "\x1b" not in await user.settled()
        await user.press("l f enter tab tab tab")
        assert "[b]: [/x]" in user.screen
        await user.press("escape")
        assert 'where `[b]` == "[/x]"' in user.screen


@pytest.mark.parametrize("filled", [False, True])
async def test_no_key_fails_on_an_empty_store_or_an_empty_table(explore, store, filled):
    if filled:
        add_dataset(store, dataset([run([1], x=1)]))
    async with explore(size=(80, 24)) as user:
        assert filled or "i to import a file" in user.screen
        for action in ACTIONS:
            if filled:
                user.opened.change(where="x > 1")
            if (
                action.handler != "general:quit_app"
                and action.pane != "jobs"
                and "samples" not in action.handler
            ):
                await user.app.perform(action)
                if user.app.dialogs or user.app.table_pane.filter_bar:
                    await user.press("escape")
        assert user.app.is_running
        assert ("There is no row" if filled else "No experiment is open") in user.messages


async def test_an_experiment_with_no_points_shows_its_dimensions(explore, store):
    add_dataset(store, dataset([], dimensions=[Dimension("size", "parameter")]))
    async with explore() as user:
        assert "size" in user.screen
        assert "no points yet" in await user.settled()


async def test_every_theme_gives_every_ink(explore):
    async with explore() as user:
        for theme in user.app.available_themes:
            user.app.theme = theme
            assert ThemeColours(user.app).accent.color


async def test_tab_goes_through_the_completions(grid, explore):
    async with explore() as user:
        await user.type("/x == ", then="tab tab tab enter")
        assert user.opened.view.where == "x == 7"


async def test_a_small_terminal_shows_ten_rows_the_whole_title_and_wide_letters(store, explore):
    runs = [run([x], host=f"h{x % 2}", x=f"日本語{x}") for x in range(1, 30)]
    add_dataset(store, dataset(runs, name="a-long-name-" * 6))
    async with explore(size=(80, 24)) as user:
        screen = await user.settled()
        assert "… · 29 points · median ± sd (n)" in screen
        assert user.app.table_pane.grid.page_size == 10
        assert "日本語11" in screen.split("Variance")[0]


async def test_the_cursor_s_row_stays_above_a_zoomed_plot(grid, explore):
    async with explore(size=(80, 24)) as user:
        await user.type("/x > 2", then="enter j z")
        assert user.opened.address.uid[:8] in (await user.settled()).split("\n")[2]


@pytest.mark.parametrize("lines", [4, 6, 12])
async def test_a_low_terminal_keeps_the_table_and_its_cursor(grid, explore, lines):
    async with explore(size=(60, lines)) as user:
        await user.press("end")
        user.app.table_pane.grid.scroll_end(animate=False)
        await user.press("l f")
        assert user.opened.value("x") == 7
        assert "Variance" not in user.screen


async def test_keys_work_after_a_dialog_that_no_action_opened(grid, explore):
    async with explore() as user:
        user.app.run_worker(user.app.ask(Reader("News", "A job has ended.")))
        await user.until("A job has ended.")
        await asyncio.wait_for(user.press("escape j"), 20)
        assert user.opened.cursor == 1


async def test_a_bug_in_a_handler_ends_the_app_with_its_cause(grid, explore, monkeypatch):
    monkeypatch.setattr("perfx.explorer.handlers.rows.sort", lambda app: 1 / 0)
    with pytest.raises(WorkerFailed, match="ZeroDivisionError"):
        async with explore() as user:
            await user.press("s")


async def test_a_word_finds_rows_as_it_is_typed_and_escape_takes_it_back(samples, explore):
    async with explore("7z-flags") as user:
        await user.type("j/flto", then="")
        assert user.column("flags", 9) == ["-O3 -flto", "-O3 -fno-inline -flto"]
        await user.press("escape")
        assert (len(user.opened.sheet.rows), user.opened.cursor) == (24, 1)
        await user.type("/flto", then="enter l f")
        assert user.opened.view.where == '"flto" and flags == "-O3 -flto"'
        assert len(user.opened.sheet.rows) == 1


async def test_a_range_follows_the_cursor_until_it_is_ended_or_cancelled(grid, explore):
    async with explore() as user:
        await user.press("j V j j j k")
        assert "rows 2 to 4" in user.screen
        assert len(user.opened.selected) == 3
        await user.press("V j V j escape")
        assert (len(user.opened.selected), user.opened.cursor) == (3, 5)
        await user.press("space space")
        assert (len(user.opened.selected), user.opened.cursor) == (5, 7)
