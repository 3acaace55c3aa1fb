from msgspec.structs import replace

from perfx.core.records import Details, Finding, Run, Sample
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run
from tests.tables.versioned import NOISE


async def test_comparing_a_metric_with_no_direction_asks_for_one(explore, store):
    runs = [Run(parameters={"n": n}, samples=[Sample({"gf": n * v}) for v in NOISE]) for n in (1, 9)]
    add_dataset(store, dataset(runs))
    async with explore("demo") as user:
        await user.press("space down space c")
        await user.until("Better gf", 5)
        await user.type("higher")
        await user.until("higher is better")
        assert "faster" in user.screen


async def test_a_disturbed_run_has_its_mark_and_its_finding(explore, store):
    details = Details(findings=(Finding("disturbed", "Other programs held it up.", "Rerun it."),))
    add_dataset(store, dataset([replace(run(NOISE, x=1), disturbed=True, details=details)]))
    async with explore("demo") as user:
        assert "≈" in await user.settled()
        await user.press("P")
        await user.until("! Other programs held it up.")


async def test_a_job_that_was_disturbed_says_so(explore, perfx, monkeypatch, tmp_path):
    perfx("bench", "-r", "2", "-e", "demo", "true")
    monkeypatch.setattr("perfx.stats.diagnosis.disturbance", lambda run: "Other programs held it up.")
    async with explore("demo") as user:
        await user.press("r")
        await user.until("· 1 run disturbed")
