"""The consent prompt shows a recipe's files, in the explorer and in the command line."""

import pytest

from perfx.cli import measuring


@pytest.fixture
def uid(perfx, tmp_path):
    """The point of an imported recipe, whose script leaves the file `ran`."""
    (tmp_path / "go.sh").write_text(f"# [b]read me \x1b[2J\ntouch {tmp_path}/ran\n")
    (tmp_path / "recipe.toml").write_text('name = "go"\nfiles = ["go.sh"]\nrun = "sh go.sh"\nruns = 1')
    [point] = perfx("--store", tmp_path / "theirs", "run", tmp_path, "--json").json["points"]
    perfx("--store", tmp_path / "theirs", "export", "go", "-o", tmp_path / "go.json")
    (tmp_path / "ran").unlink()
    perfx("import", tmp_path / "go.json")
    return point["uid"]


async def test_f_shows_a_file_and_returns_to_the_question(uid, explore):
    async with explore() as user:
        await user.press("r")
        await user.until("read a file")
        await user.press("f enter")
        await user.until(r"# [b]read me \x1b[2J")
        await user.press("y escape")
        await user.until("Run these commands?")
        assert not user.app.jobs.entries


@pytest.mark.parametrize(("answer", "status"), [("y", 0), ("", 2)])
def test_the_command_line_shows_a_file_before_the_answer(uid, perfx, monkeypatch, tmp_path, answer, status):
    monkeypatch.setattr(measuring, "can_prompt", lambda: True)
    assert r"# [b]read me \x1b[2J" in perfx("rerun", uid, input=f"f\n1\n{answer}\n", status=status).err
    assert (tmp_path / "ran").exists() == (answer == "y")
