"""Which files a recipe takes in a git repository, and its workloads."""

import subprocess
from pathlib import Path

import pytest

from perfx.core.errors import PerfxError
from perfx.core.recipe_file import load_recipe
from tests.servers import program

KEPT = ["src/a.c", "src/forced.o", "src/new/b.c"]


def git(*words):
    subprocess.run([program("git"), "-c", "user.name=a", "-c", "user.email=a@b", *words], check=True)


def loaded(keys):
    Path("recipe.toml").write_text(f"name = 'a'\nrun = 'true'\n{keys}")
    return load_recipe(Path("recipe.toml"))


def listed(*patterns):
    return sorted(loaded(f"files = {list(patterns)}").files)


@pytest.fixture(autouse=True)
def _repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [*KEPT, "src/a.o", "src/new/b.o", "src/out/deep/c.c", "src/é x.o"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    Path(".gitignore").write_text("*.o\nout/\n")
    git("init", "-q")
    git("add", "-f", "src/a.c", "src/forced.o")


@pytest.mark.parametrize("pattern", ["src", "src/", "./src", "src/*", "s*", "src/**/*.[co]"])
def test_a_folder_or_pattern_leaves_out_what_git_ignores(pattern):
    assert listed(pattern) == KEPT


def test_an_untracked_folder_leaves_it_out_too():
    assert listed("src/new") == ["src/new/b.c"]


@pytest.mark.parametrize("pattern", ["src/out", "src/out/deep", "src/out/deep/*.c", "src/out/deep/c.c"])
def test_what_is_named_outright_is_kept(pattern):
    assert listed(pattern, "src/a.o") == ["src/a.o", "src/out/deep/c.c"]


def test_a_pattern_that_matches_only_ignored_files_is_refused():
    with pytest.raises(PerfxError, match="git ignores all that src/new/"):
        listed("src/new/*.o")


def test_a_submodule_has_its_own_rules():
    git("init", "-q", "src/new")
    Path("src/new/.gitignore").write_text("*.tmp\n")
    Path("src/new/b.tmp").touch()
    git("-C", "src/new", "add", "b.c")
    git("-C", "src/new", "commit", "-qm", "First")
    git("submodule", "-q", "add", "./src/new", "src/new")
    assert listed("src") == [*KEPT, "src/new/b.o"]


def test_a_hooks_variables_do_not_mislead_git(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / ".git"))
    assert listed("src") == KEPT


def test_without_git_nothing_is_ignored(monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    assert len(listed("src")) == 7


@pytest.mark.parametrize("given", ["'input'", "['input']"])
def test_workloads_are_one_name_or_a_list(given):
    assert loaded(f"workloads = {given}\nparameters.input = [1, 2]").recipe.workloads == ("input",)


def test_a_workload_must_be_a_parameter():
    with pytest.raises(PerfxError, match=r"`workloads`: no parameter is called inptu.*input"):
        loaded("workloads = 'inptu'\nparameters.input = [1, 2]")
