"""Comparing with a revision, and bisecting, from the palette."""

from tests.repositories import Repository


async def choose(user, action):
    await user.press("ctrl+p")
    await user.type(action)


async def test_a_point_is_bisected_between_two_revisions(perfx, explore, tmp_path):
    repo = Repository(tmp_path / "repo")
    commits = [repo.takes(seconds, f"Take {seconds}") for seconds in (1.001, 1.001, 2.002, 2.002)]
    perfx("run", repo.recipe("runs = 1"))
    async with explore("demo") as user:
        await choose(user, "Bisect this point")
        await user.until("Older revision")
        await user.type("HEAD~3")
        await user.until(f"{commits[2][:7]} changed time by +100.0%: Take 2.002")


async def test_a_command_is_benched_against_a_revision(explore, tmp_path, monkeypatch):
    repo = Repository(tmp_path / "repo")
    repo.takes(1)
    monkeypatch.chdir(repo.folder)
    async with explore() as user:
        await choose(user, "Bench a command against")
        await user.until("Build (optional)")
        await user.type("sh prog.sh")
        await user.until("Both sides built the same program")
