import itertools

import pytest
from textual.geometry import Size

from perfx.explorer.arrangement import Needs, arrange
from perfx.explorer.memory import PaneChoices

PANES = ("experiments", "inspector", "plot", "second-plot", "finding")


@pytest.mark.parametrize("room", [Size(40, 5), Size(80, 23), Size(120, 34), Size(200, 49)])
def test_the_panes_fill_the_room_and_never_overlap(room):
    for *shown, zoomed, card in itertools.product([False, True], repeat=7):
        for share, extra in [(None, 0), (0.01, -99), (1.5, 999)]:
            choices = PaneChoices(dict(zip(PANES, shown, strict=True)), share, extra)
            regions = arrange(room, choices, Needs(room, 40, Size(20, 8), zoomed, card))
            assert sum(region.area for region in regions.values()) == room.area
            assert all(room.region.contains_region(region) for region in regions.values() if region)
            assert not any(a.intersection(b) for a, b in itertools.combinations(regions.values(), 2))
            assert regions["table"]


async def test_panes_grow_and_hide_by_key_and_are_remembered(samples, explore):
    async with explore("7z-flags", (120, 36)) as user:
        before = user.app.table_pane.outer_size
        await user.press("_ _ 1 2")
        screen = await user.settled()
        assert "Inspector" in screen
        assert "Experiments" not in screen
        assert user.app.table_pane.outer_size.height == before.height - 4
    async with explore("7z-flags", (120, 36)) as user:
        assert await user.settled() == screen
        await user.type(":Reset the panes")
        await user.until(lambda: user.app.table_pane.outer_size == before)


async def test_a_wide_screen_inspects_the_cursor_s_point_beside_two_plots(samples, explore):
    async with explore("compress", (200, 50)) as user:
        await user.press("j j")
        screen = await user.settled()
        assert "time, rank 3 of 18" in screen
        assert "row 3 of 18" in screen
        assert "-O3 threads=2 has the lowest time" in screen
        assert user.app.plot.lines
        assert user.app.second_plot.lines


async def test_the_footer_has_ssh_import_and_export_at_120_columns(samples, explore):
    async with explore(size=(120, 36)) as user:
        footer = user.screen.split("\n")[-1]
        assert all(label in footer for label in ("R ssh", "i import", "e export", "? help"))


async def test_columns_come_back_when_the_terminal_grows(samples, explore):
    async with explore("7z-flags", (50, 24)) as user:
        await user.press("$")
        assert "flags " not in user.screen.split("\n")[1]
        await user.pilot.resize_terminal(105, 24)
        assert "flags " in (await user.settled()).split("\n")[1]


async def test_a_change_of_theme_leaves_no_colour_behind(samples, explore):
    def styles(user):
        strips = user.app.screen._compositor.render_strips()
        return {(part.style.color, part.style.bgcolor) for strip in strips for part in strip if part.style}

    async with explore("compress", (200, 50)) as user:
        await user.settled()
        await user.type(":Change the theme")
        await user.type("textual-light")
        await user.settled()
        changed = styles(user)
    async with explore("compress", (200, 50)) as user:
        await user.settled()
        assert user.app.theme == "textual-light"
        assert styles(user) == changed
