import re

import pytest

from perfx.explorer.widgets.plot_pane import TABS
from perfx.operations.plot import PlotOptions, plot

pytestmark = pytest.mark.usefixtures("samples")


def drawn(user):
    return [line.plain for line in user.app.plot.lines]


async def click_on(user, sign):
    await user.settled()
    x, y = next((line.index(sign), y) for y, line in enumerate(drawn(user)) if sign in line)
    await user.pilot.click(user.app.plot, offset=(x + 1, y + 1))


@pytest.mark.parametrize("name", ["7z-flags", "ftla-mira", "spec-k20m", "compress", "sgemm-opencl"])
async def test_p_shows_only_plots_that_can_be_drawn(explore, store, name):
    async with explore(name) as user:
        seen = []
        while (kind := user.app.plot.kind) not in seen:
            seen.append(kind)
            await user.press("p")
    assert len(seen) > 3 and set(seen) < set(TABS)
    for kind in set(seen) - {"point"}:
        assert plot(store, name, PlotOptions(kind=kind), {}).figure.panels


async def test_a_click_goes_to_a_point_or_to_its_group(explore):
    async with explore("compress") as user:
        assert user.app.plot.kind == "scaling"
        user.app.plot.show_kind("heatmap")
        user.app.sync()
        await click_on(user, "163.4 ms")
        assert (user.opened.value("flags"), user.opened.value("threads")) == ("-O0", 1)
        user.opened.change(group_by=("flags",), to_top=True)
        user.app.sync()
        await click_on(user, "45.03 ms")
        assert user.opened.value("flags") == "-O1"


async def test_keys_walk_along_the_frontier(explore):
    async with explore("7z-flags") as user:
        assert user.app.plot.kind == "scatter"
        sizes = []
        for key in ["full_stop"] * 4 + ["comma"]:
            await user.press(key)
            sizes.append(user.opened.value("binary_size"))
        assert sizes[0] < sizes[1] < sizes[2] < sizes[3] and sizes[4] == sizes[2]
        assert sizes[0] == user.opened.table.numbers("binary_size").min()


async def test_a_view_keeps_its_axes(explore, store):
    async with explore("compress") as user:
        await user.press("ctrl+x")
        await user.type("threads")
        await user.press("x")
        await user.type("user_time")
        await user.press("L v")
        await user.type("Save")
        await user.type("mine")
    async with explore() as user:
        assert "→ user_time (ms, log)" in await user.settled()
    saved = plot(store, "compress", PlotOptions(), {"view": "mine"})
    assert {"user_time (ms, log)", "threads=2"} <= set(re.findall(">([^<]+)</text>", saved._repr_svg_()))


async def test_a_second_plot_has_its_own_kind_and_follows_the_cursor(explore):
    async with explore("compress", (200, 50)) as user:
        second = user.app.second_plot
        await user.until(lambda: second.is_current and second.lines)
        assert (user.app.plot.kind, second.kind) == ("scaling", "scatter")
        await user.press("j")
        await user.until(lambda: f"◆ {user.opened.address.uid[:8]}" in second.lines[-1].plain)
        await user.press("ctrl+n")
        assert (user.app.plot.kind, second.kind) == ("scaling", "effects")
