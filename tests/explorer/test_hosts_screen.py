from perfx.measuring.detached import detached_jobs
from perfx.measuring.hosts import saved_hosts
from tests.servers import _cluster, fleet, slurm  # noqa: F401


async def test_a_host_is_added_checked_regrouped_and_removed(explore, store, fleet, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/config").write_text("Host offered\n")
    async with explore(size=(80, 24)) as user:
        await user.press("H")
        await user.until("offered")
        await user.press("a")
        await user.type("box", then="tab")
        await user.type(fleet.add("a"))
        await user.press("c")
        await user.until("work folder")
        assert "✓" in user.screen
        await user.press("e tab tab")
        await user.type("lab")
        await user.until(lambda: saved_hosts(store)["box"].groups == ("lab",))
        await user.press("x y")
        await user.until(lambda: not saved_hosts(store))


async def test_the_explorer_collects_what_slurm_has_finished(explore, store, slurm, perfx, monkeypatch):  # noqa: F811
    monkeypatch.setattr("perfx.explorer.handlers.hosts._COLLECT_SECONDS", 0.2)
    perfx("bench", "true", "-r", 2, "--on", "slurm", "--detach")
    async with explore() as user:
        await user.until(lambda: "Collected 1 run" in user.messages)
    assert not detached_jobs(store)


async def test_a_slurm_job_can_be_cancelled(explore, store, slurm, perfx):  # noqa: F811
    perfx("bench", "sleep 60", "-r", 2, "--on", "slurm", "--detach")
    async with explore() as user:
        await user.type(":jobs with slurm")
        await user.until("Type to search")
        await user.press("enter y")
        await user.until(lambda: not detached_jobs(store))
