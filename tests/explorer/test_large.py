"""What the explorer does differently for large experiments and answers."""

import gc
import weakref
from functools import partial

import pytest

from perfx.explorer import app as app_module
from perfx.explorer import housekeeping, launch
from perfx.explorer.screens.answer import AnswerReader
from perfx.render.document import Answer, Grid, Section


async def test_the_middle_of_a_huge_table_is_left_out_and_the_answer_says_so(explore, samples):
    grid = Grid.of(["name", "value"], [[f"row{n}", str(n)] for n in range(5000)])
    async with explore() as user:
        user.app.run_worker(user.app.ask(dialog := AnswerReader(Answer("Long", [Section("All", [grid])]))))
        await user.until("the first 1,150 and the last 50 of 5,000 rows")
    firsts = [line.plain.split()[0] for line in dialog.page.lines[-52:]]
    assert firsts == ["row1149", "…", *(f"row{n}" for n in range(4950, 5000))]


async def test_keys_typed_ahead_wait_for_a_view_that_is_made_in_a_thread(explore, samples, monkeypatch):
    async def place_after_keys():
        async with explore("7z-flags") as user:
            await user.press("l s s j j m g j enter escape escape l S j")
            return user.opened.place

    at_once = await place_after_keys()
    monkeypatch.setattr(app_module, "_MANY_RUNS", 0)
    assert await place_after_keys() == at_once
    assert at_once.view.sort and at_once.view.statistic != "median"


async def test_a_large_experiment_is_freed_once_another_is_open(explore, samples, monkeypatch):
    monkeypatch.setattr(housekeeping, "_MANY_RUNS", 0)
    async with explore() as user:
        await user.settled()
        first = weakref.ref(user.opened.table)
        gc.freeze()  # As at the explorer's start.
        try:
            await user.press("]")
            await user.until(lambda: first() is None)
        finally:
            gc.unfreeze()


@pytest.mark.parametrize(("pause", "most_delay"), [(0, 1000), (1000, 0)])
async def test_freeing_waits_for_a_pause_but_not_for_ever(explore, samples, monkeypatch, pause, most_delay):
    monkeypatch.setattr(housekeeping, "_MANY_RUNS", 0)
    monkeypatch.setattr(housekeeping, "_PAUSE_SECONDS", 1000)
    monkeypatch.setattr(housekeeping, "_MOST_DELAY_SECONDS", 1000)
    async with explore() as user:
        await user.settled()
        first = weakref.ref(user.opened.table)
        gc.freeze()
        try:
            await user.press("]")
            await user.until(lambda: user.opened.table is not first())
            await user.settled()
            user.app.large_frames.free_all_but(user.opened)
            assert first() is not None
            monkeypatch.setattr(housekeeping, "_PAUSE_SECONDS", pause)
            monkeypatch.setattr(housekeeping, "_MOST_DELAY_SECONDS", most_delay)
            await user.until(lambda: first() is None)
        finally:
            gc.unfreeze()


def test_collecting_garbage_begins_once_the_table_is_laid_out(store, samples, monkeypatch):
    app = launch.make_app(store)
    monkeypatch.setattr(launch, "make_app", lambda *_: app)
    monkeypatch.setattr(launch, "start_collecting", lambda: app.exit(app.table_pane.grid.size))
    monkeypatch.setattr(app, "run", partial(app.run, headless=True))
    assert launch.explore(store) == 0
    assert app.return_value.height > 5


async def test_a_comparison_of_thousands_of_points_is_summed_up(explore, perfx, tmp_path):
    for name, slow in (("old", 0), ("new", 1234)):
        rows = (f"{n},{(30 if n == slow else 10) + step / 100}" for n in range(1, 1501) for step in range(6))
        (tmp_path / f"{name}.csv").write_text("n,time (ms)\n" + "\n".join(rows))
        perfx("import", tmp_path / f"{name}.csv")
    async with explore("new") as user:
        await user.type("Cold")
        await user.until("1,500 comparisons: 1 slower · 1,499 unclear")
        assert "n=1234" in user.screen
