import re
from pathlib import Path

import pytest
from rich.text import Text

from perfx.explorer.widgets import jobs_pane
from perfx.explorer.widgets.card_lines import CardLines
from perfx.operations.job import Options, Searching
from perfx.operations.rerun import rerun
from perfx.operations.rerun_result import TIME, RerunWatch
from perfx.storage.address import Address
from perfx.tables.loading import point_runs
from perfx.tables.marks import marks
from tests.servers import fleet  # noqa: F401

RECIPE = """name = "v"
files = ["prog.sh"]
run = "sh prog.sh {n}"
runs = 6
[parameters]
n = [1, 2, 3]
[metrics.time]
pattern = "took (.+)"
"""


@pytest.fixture
def program(perfx, tmp_path):
    """Its times are 10, 20 and 30 seconds, but it sleeps while a file called `hold` has over 3 lines."""
    hold = tmp_path / "hold"
    wait = f"if [ -e {hold} ]; then echo >> {hold}; [ $(wc -l < {hold}) -gt 3 ] && sleep 60; fi"
    (tmp_path / "prog.sh").write_text(f"{wait}\necho took $(( $1 * 10 ))")
    (tmp_path / "v.toml").write_text(RECIPE)
    perfx("run", tmp_path / "v.toml")
    return tmp_path / "prog.sh"


def card_text(user):
    return "\n".join(line.plain for line in user.app.jobs.card.lines)


async def test_samples_land_while_the_user_browses_and_cancelling_fails_no_row(program, explore):
    Path("hold").touch()
    async with explore() as user:
        await user.press("r")
        await user.until("10.00 s (6) → 10.00 s (3)")
        await user.press("j")
        assert (user.opened.value("n"), "so far" in user.screen) == (2, True)
        await user.press("K")
        await user.until("CANCELLED")
        assert not any("✗" in signs for signs in marks(user.opened.table, user.opened.sheet.points))
        assert user.column("time") == [10, 20, 30]


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_several_rows_get_a_forest_with_each_verdict(program, explore, size):
    program.write_text("case $1 in 1) echo took 5;; 2) echo took 30;; 3) exit 1;; esac")
    async with explore(size=size) as user:
        await user.press("a r")
        await user.until("1 faster")
        rows = [line for line in user.screen.splitlines() if " n=" in line]
        for label, verdict in [("n=1", "-50.0% ▼ faster"), ("n=2", "+50.0% ▲ slower"), ("n=3", "✗ failed")]:
            assert any(label in line and verdict in line for line in rows), user.screen
        assert "changed  prog.sh" in user.screen


async def test_a_hidden_card_leaves_one_line_which_goes_and_j_brings_the_card_back(
    program, explore, monkeypatch
):
    monkeypatch.setattr(jobs_pane, "_LINGER_SECONDS", 1.5)
    Path("hold").touch()
    async with explore() as user:
        await user.press("r")
        await user.until("so far")
        await user.press("escape K")
        await user.until("■ cancelled")
        await user.until(lambda: not user.app.jobs.display)
        await user.press("J")
        await user.until("CANCELLED")
        await user.press("enter")
        await user.until("The finished samples are kept")
        await user.press("escape escape p")
        await user.until(lambda: not user.app.jobs.display and not user.app.jobs.card.entry)


async def test_hosts_that_were_reached_are_remembered_and_samples_can_be_chosen(
    program,
    explore,
    store,
    fleet,  # noqa: F811
):
    host = fleet.add("board")
    async with explore() as user:
        await user.type(f"R{host}", then="tab x enter")
        await user.until("a whole number")
        await user.press("backspace 4 enter")
        await user.until(lambda: f"→ {host}" in card_text(user) and "host: " in card_text(user))
        assert len(point_runs(store, user.opened.address)[-1].samples) == 4
    async with explore() as user:
        await user.press("R")
        assert user.app.dialogs[-1].menu.value == host


def test_the_result_by_point_is_that_of_the_answer(program, store):
    program.write_text("echo took $(( $1 * 1000 + $$ % 50 ))")
    addresses = [Address("v", f"{uid:016x}") for uid in store.uids("v").tolist()]
    job = rerun(store, addresses, Options(runs=5))
    watch = RerunWatch(store, job.plan)
    finished = job.run()
    expected = {c["parameters"]["n"]: c for c in finished.answer.data["comparisons"]}
    live = {point.label: point for point in watch.points(job.progress())}
    assert len(finished.rerun.points) == 3
    for point in finished.rerun.points:
        row, comparison = expected[int(point.label[2:])], point.comparison
        assert (point.verdict, comparison.low, comparison.high) == (row["verdict"], row["low"], row["high"])
        assert (live[point.label].before, live[point.label].after) == (point.before, point.after)
        assert len(point.before) == 5


def test_a_second_rerun_is_watched_against_the_run_that_its_verdict_takes(program, store):
    program.write_text("echo took 5")
    address = Address("v", f"{store.uids('v')[0]:016x}")
    rerun(store, [address]).run()
    job = rerun(store, [address])
    watch = RerunWatch(store, job.plan)
    [ended] = job.run().rerun.points
    [live] = watch.points(job.progress())
    assert live.before == ended.before != ended.after


async def test_a_search_from_stored_points_numbers_them_as_the_search_plot_does(explore, samples):
    search = Searching(TIME, values=(3.0, 1.0), best=(2.0, 1.0), stored=(5.0, 2.0, 4.0))
    async with explore() as user:
        *_, ticks, last = lines = [
            line.plain for line in CardLines(90, 16, user.app.colours).searching(search, Text())
        ]
    assert "3 stored" in "\n".join(lines)
    assert re.findall(r"\d", ticks + last)[:5] == ["1", "2", "3", "4", "5"]
