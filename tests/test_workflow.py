"""The manual's GitHub Actions workflow is valid, and its commands work."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from scripts.wordcount_repository import build_repository
from tests.repositories import Repository

[WORKFLOW] = re.findall(
    r"```yaml\n(.*?)```", (Path(__file__).parents[1] / "docs/history.md").read_text(), re.S
)


def job(name, repository, machine, **variables):
    """Run a job's scripts in a fresh clone and store, as a new machine would. Return status and summary."""
    text = re.search(rf"^  {name}:\n(.*?)(?=^  \w|\Z)", WORKFLOW, re.S | re.M)[1]
    scripts = [dedent(script) for script in re.findall(r"run: \|\n((?: {10}.*\n)+)", text)]
    folder = repository.folder.parent / machine
    repository.git("clone", "-q", ".", str(folder / "clone"))
    (folder / "summary").touch()
    variables |= {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PERFX_STORE": str(folder / "store.sqlite"),
        "PERFX_MACHINE": machine,
        "RUNNER_TEMP": str(folder),
        "GITHUB_STEP_SUMMARY": str(folder / "summary"),
    }
    done = subprocess.run(["bash", "-ec", "".join(scripts)], cwd=folder / "clone", env=os.environ | variables)
    return done.returncode, (folder / "summary").read_text()


@pytest.fixture
def repository(tmp_path):
    made = Repository(tmp_path / "origin")
    made.commit("Add a recipe", {"recipe.toml": made.recipe().read_text().replace("demo", "app")})
    return made


def test_actionlint_finds_nothing():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed")
    done = subprocess.run(["actionlint", "-"], input=WORKFLOW, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_a_slower_pull_request_fails(repository):
    base = repository.takes(1)
    repository.takes(1.01)
    assert job("gate", repository, "first", BASE=base)[0] == 0
    repository.takes(1.3)
    status, summary = job("gate", repository, "second", BASE=base)
    assert (status, "slower" in summary) == (1, True)


def test_pushes_on_three_machines_make_one_history(repository):
    repository.takes(1)
    before = repository.takes(1)
    assert job("history", repository, "first", BEFORE="0" * 40, SINCE="")[0] == 0
    slow = repository.takes(1.3, "Do more work")
    status, summary = job("history", repository, "second", BEFORE=before, SINCE="")
    assert (status, "Do more work" in summary) == (1, True)
    repository.takes(1.3)
    status, summary = job("history", repository, "third", BEFORE=slow, SINCE=slow)
    assert (status, "1 point · 4 versions" in summary) == (0, True)


def test_the_sample_shows_the_commits_that_its_script_builds(perfx, tmp_path):
    build_repository(tmp_path / "wordcount")
    log = subprocess.check_output(["git", "log", "--format=%H %s"], cwd=tmp_path / "wordcount", text=True)
    perfx("samples")
    worst = perfx("history", "wordcount", "--json").json["commits"][0]
    assert f"{worst['commit']} Shrink the table to save memory" in log.splitlines()
