from pathlib import Path

from tests.servers import program

RECIPE = """name = "bowl"
build = "echo {*flags} > out"
binary = "out"
run = "t=20; grep -q good out && t=10; echo t $(( t + {x} ))"
shell = true
[parameters]
flags = ["-O2", "-O2 -idle -good"]
x = [3, 2, 1, 0]
[metrics.time]
pattern = 't ([0-9]+)'
"""


async def test_tuning_fills_the_table_and_plot_and_the_winner_is_reduced(explore, store):
    Path("bowl.toml").write_text(RECIPE)
    async with explore() as user:
        await user.type("Tbowl.toml")
        await user.until("Budget")
        await user.type("0")
        await user.until("Cannot read the budget")
        await user.type("", then="backspace 2 0 enter")
        await user.until("Confirmed against")
        await user.press("escape")
        progress = user.app.jobs.entries[0].job.progress()
        assert (progress.done, len(progress.search.values), progress.search.best[-1]) == (8, 8, 10)
        await user.until("best so far 10.00 s")
        assert (len(user.opened.table), user.opened.value("time")) == (8, 10)
        await user.press("ctrl+p")
        await user.type("Reduce this")
        await user.until("Kept 1 of 2 flags")
        assert user.opened.value("flags") == "-O2 -good"


async def test_a_search_counts_the_stored_points_that_it_starts_from(explore, perfx):
    Path("bowl.toml").write_text(RECIPE)
    perfx("tune", "bowl.toml", "--budget", 3)
    async with explore() as user:
        await user.type("T")
        await user.until("Budget")
        await user.type("20")
        await user.until("Confirmed against")
        await user.press("escape")
        progress = user.app.jobs.entries[0].job.progress()
        assert (len(progress.search.stored), len(progress.search.values)) == (3, 5)
        assert "after 3 stored points" in progress.phase
        await user.until(" of 8")


async def test_a_stored_recipe_is_shown_before_it_runs(explore, perfx, store):
    Path("bowl.toml").write_text(RECIPE)
    perfx("run", "bowl.toml", "-r", 1, "--set", "x=3")
    Path("bowl.toml").unlink()
    async with explore() as user:
        await user.type("T", then="enter enter")
        await user.until("'3', '2', '1', '0'")
        await user.press("n")
        assert not user.app.jobs.entries


async def test_the_project_in_this_folder_is_tuned_over_its_inputs(explore, store, tmp_path, monkeypatch):
    program("cc")
    program("make")
    (tmp_path / "app").mkdir()
    monkeypatch.chdir(tmp_path / "app")
    Path("Makefile").write_text("app: app.c\n")
    Path("app.c").write_text("int main(void) { return 0; }\n")
    async with explore() as user:
        await user.press("T")
        await user.until("The project in this folder")
        await user.press("enter")
        await user.until("make CFLAGS={flags}")
        await user.press("tab")
        await user.type("./app {input}", then="tab")
        await user.type("a,b")
        await user.until("Budget")
        await user.type("", then="ctrl+u 2 enter")
        await user.until("geometric mean of input=a, input=b")
    assert len(store.runs("app-flags")) >= 4
