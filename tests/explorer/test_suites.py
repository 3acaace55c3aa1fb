"""`r` on an imported benchmark."""

import json

import pytest

RESULT = "test fib ... bench: {} ns/iter (+/- 1)\n"


async def test_one_question_gives_the_command(perfx, explore, tmp_path):
    (tmp_path / "old.txt").write_text(RESULT.format(100) + RESULT.replace("fib", "sum").format(500))
    (tmp_path / "now").write_text(RESULT.format(150) + RESULT.replace("fib", "sum").format(500))
    perfx("import", tmp_path / "old.txt")
    async with explore("old") as user:
        await user.press("r")
        await user.until("Which command runs these benchmarks?")
        await user.type("cat now")
        await user.until(lambda: user.app.jobs.entries and user.app.jobs.entries[0].finished)
    rows = perfx("table", "old", "--json").json
    [new] = [row for row in rows if row["change"] is not None]
    assert (new["benchmark"], new["change"], len(rows)) == ("fib", pytest.approx(0.5), 3)
    assert "cat now" in perfx("rerun", rows[-1]["uid"], "--dry-run").out


async def test_the_card_of_a_harness_with_no_time_has_the_unit_of_what_it_prints(perfx, explore):
    perfx("bench", "--pattern", r"(?P<benchmark>\w+) (?P<speed>.+)", "echo a 1.25 MiB/s", "-r", 6)
    async with explore() as user:
        await user.press("r")
        await user.until("REPRODUCED")
        card = "\n".join(line.plain for line in user.app.jobs.card.lines)
        assert "1.25 MiB/s (6) → 1.25 MiB/s" in card and "speed" in card


async def test_the_card_shows_the_live_samples_of_a_harness_with_no_time(perfx, explore, tmp_path):
    (tmp_path / "h.sh").write_text(f"[ ! -e {tmp_path}/slow ] || sleep 0.2; echo a 1.25 MiB/s")
    perfx("bench", "--pattern", r"(?P<benchmark>\w+) (?P<speed>.+)", f"sh {tmp_path}/h.sh", "-r", 6)
    (tmp_path / "slow").touch()
    async with explore() as user:
        await user.type("Rlocal", then="tab")
        await user.type("500")
        await user.until(lambda: any("so far" in line.plain for line in user.app.jobs.card.lines))
        card = "\n".join(line.plain for line in user.app.jobs.card.lines)
        assert "1.25 MiB/s (6) → 1.25 MiB/s (" in card and "speed" in card


async def test_a_command_from_the_file_waits_for_consent(perfx, explore, tmp_path):
    row = {"name": "BM_Sum", "iterations": 1, "real_time": 1, "cpu_time": 1, "time_unit": "ns"}
    report = {"context": {"executable": "./theirs; touch ran"}, "benchmarks": [row]}
    (tmp_path / "old.json").write_text(json.dumps(report))
    perfx("import", tmp_path / "old.json")
    async with explore("old") as user:
        await user.press("r")
        await user.until("Run these commands?")
        assert "'./theirs; touch ran'" in user.screen and not user.app.jobs.entries
