"""Measuring against a revision, and over a range of them."""

import json
from pathlib import Path

import pytest

import perfx as api
from perfx.core.git import by_ancestry, known_commits, resolve_commit
from perfx.measuring import ranges
from perfx.measuring.revisions import Revisions
from perfx.measuring.source import Source
from perfx.operations import revision_range
from tests.repositories import PRINTED, Repository
from tests.servers import program

MAKEFILE = "app: main.o\n\tcc -g -o app main.o\nmain.o: main.c\n\tcc -g -c main.c\n"
WHOLE = f'name = "demo"\nrepository = true\nbuild = "make"\nrun = "./app"\nruns = 6\n{PRINTED}'


def main_c(seconds):
    return f'#include <stdio.h>\nint main(void) {{ return puts("took {seconds}") < 0; }}\n'


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repository = Repository(tmp_path / "repo")
    monkeypatch.chdir(repository.folder)
    return repository


@pytest.fixture
def c_repo(repo):
    program("cc"), program("make")
    repo.commit("First", {"Makefile": MAKEFILE, "main.c": main_c(1), "README.md": "Hello"})
    return repo


def ratios(output):
    return [(round(row["ratio"], 3), row["verdict"]) for row in output.json["comparisons"]]


def subjects(store, name="demo"):
    return [version.commit.subject for version in store.experiment(name).versions]


def test_both_sides_are_interleaved_and_the_repository_is_untouched(perfx, repo, runs, store):
    first = repo.takes(2.002, "Old")
    repo.git("checkout", "-qb", "work")
    repo.write({"prog.sh": "echo took 9"})
    repo.git("stash", "-q")
    repo.write({"prog.sh": "echo took 7"})
    repo.git("add", "prog.sh")
    repo.write({"prog.sh": "echo took 3.003"})
    path, before = repo.recipe("runs = 6", "[parameters]\nn = [1, 2]"), repo.state()
    output = perfx("run", path, "--against", "main", "--fail-if-slower", "10%", "--json", status=1)
    assert repo.state() == before
    assert ratios(output) == [(1.5, "slower")] * 2 and len(output.json["gate_failures"]) == 2
    assert [row["time"] for row in output.json["points"]] == [3.003, 3.003]
    assert len({run.details.batch for run in runs()}) == 1 and len(runs()) == 4
    commits = [version.commit for version in store.experiment("demo").versions]
    assert [(c.hash, c.subject, c.dirty) for c in commits] == [(first, "Old", False), (first, "Old", True)]
    assert ratios(perfx("compare", "demo", "--json")) == ratios(output)
    assert "| n=1 " in perfx("run", path, "--against", "main", "--format", "markdown").out
    assert len(store.experiment("demo").versions) == 2


def test_a_branch_that_has_moved_on_is_still_the_baseline(perfx, repo, store):
    repo.takes(1)
    repo.git("checkout", "-qb", "work")
    repo.takes(4, "Ours")
    path = repo.recipe("runs = 6")
    perfx("run", path)
    repo.git("checkout", "-q", "main")
    repo.takes(2, "Theirs")
    repo.git("checkout", "-q", "work")
    output = perfx("run", path, "--against", "main", "--json")
    assert ratios(output) == [(2, "slower")] and "main has 1 commit that" in output.json["notes"][0]
    assert subjects(store) == ["Theirs", "Ours"]


def test_a_baseline_that_does_not_build_fails_the_gate(perfx, repo):
    repo.takes(1, broken=True)
    repo.takes(1)
    output = perfx("run", repo.recipe(), "--against", "HEAD~", "--fail-if-slower", "5%", status=1)
    assert "demo at HEAD~ (build-failed)" in output.err


def test_bench_builds_each_side_and_runs_in_the_same_subfolder(perfx, repo, monkeypatch, tmp_path):
    log = tmp_path / "log"
    script = f"cat ../version linked new.txt big.dat >> {log}; echo >> {log}\n"
    repo.commit("First", {"version": "old ", "sub/make.sh": script, ".gitignore": "*.dat"})
    Path("sub/linked").symlink_to("../version")
    repo.git("add", "sub/linked")
    repo.git("commit", "-qm", "Link")
    repo.write({"version": "new ", "sub/new.txt": "untracked ", "sub/big.dat": "ignored"})
    monkeypatch.chdir("sub")
    words = ["bench", "--build", "cp make.sh app && chmod +x app", "--against", "HEAD", "sh app big.dat"]
    output = perfx(*words, "-r", 2, "--json")
    expected = ["new new untracked ignored"] * 2 + ["old old untracked ignored"] * 2
    assert sorted(log.read_text().splitlines()) == expected
    assert output.json["comparisons"][0]["paired"] and not Path("app").exists()


def test_leftovers_of_a_build_in_the_checkout_are_not_measured(perfx, c_repo):
    c_repo.write({"recipe.toml": WHOLE})
    c_repo.git("-c", "alias.make=!make -s", "make")
    c_repo.commit("Second", {"main.c": main_c(2)})
    c_repo.write({"main.c": main_c(6), "extra.c": "a new source"})
    assert ratios(perfx("run", "recipe.toml", "--against", "HEAD", "--json")) == [(3, "slower")]
    revisions = Revisions(Source.load(Path("recipe.toml")), [{}])
    old = set(revisions.at(resolve_commit(Path(), "HEAD")).packed.files)
    assert old == {"Makefile", "README.md", "main.c", "recipe.toml"}
    assert set(revisions.working.packed.files) == old | {"extra.c"}


def test_identical_programs_are_the_same_without_measuring(perfx, c_repo, store):
    c_repo.write({"main.c": "// A comment moves every line.\n" + main_c(1), "README.md": "Other"})
    output = perfx(
        "bench", "--build", "make", "--against", "main", "./app", "--fail-if-slower", "1%", "--json"
    )
    assert ratios(output) == [(1, "same")] and output.json["points"] == [] and store.names() == []


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        ("./app", "data.txt"),
        ("./app README.md", "README.md"),
        ("./app .", "README.md"),
        ("sh go.sh", "README.md"),
    ],
)
def test_an_identical_binary_is_measured_if_anything_that_it_may_read_differs(
    perfx, c_repo, command, changed
):
    c_repo.commit("Data", {"data.txt": "1", "go.sh": "./app"})
    c_repo.write({changed: "2"})
    output = perfx("bench", "--build", "make", "--against", "main", command, "-r", 2, "--json")
    assert output.json["identical"] == [] and output.json["comparisons"][0]["candidate_n"] == 2


def test_an_identical_binary_is_measured_if_its_shared_library_differs(perfx, c_repo):
    build = "cc -shared -fPIC -o libw.so w.c && cc -o app main.c -L. -lw -Wl,-rpath,$PWD"
    c_repo.commit(
        "Library",
        {"w.c": "int w(void) { return 0; }", "main.c": "int w(void); int main(void) { return w(); }"},
    )
    words = ["bench", "--build", build, "--against", "main", "./app", "-r", 2, "--json"]
    c_repo.write({"w.c": "/* Alike. */ int w(void) { return 0; }"})
    assert perfx(*words).json["identical"]
    c_repo.write({"w.c": "int w(void) { volatile int none = 0; return none; }"})
    assert not perfx(*words).json["identical"]


@pytest.mark.parametrize("taken", ["repository = true", 'files = ["lib"]', 'directory = "."'])
def test_a_submodule_is_taken_as_the_commit_had_it(perfx, repo, tmp_path, taken):
    library = Repository(tmp_path / "library")
    library.takes(2.002)
    repo.git("submodule", "add", "-q", str(library.folder), "lib")
    repo.git("commit", "-qm", "Add")
    library.takes(3.003)
    repo.git("-C", "lib", "pull", "-q")
    repo.write({"r.toml": f'name = "demo"\n{taken}\nrun = "sh lib/prog.sh"\nruns = 6\n{PRINTED}'})
    before = repo.state()
    assert ratios(perfx("run", "r.toml", "--against", "HEAD", "--json")) == [(1.5, "slower")]
    assert repo.state() == before


def test_a_commit_has_the_files_that_a_checkout_of_it_would_give(repo):
    files = {name: name for name in ("b/src/a.c", "b/src/gone.c", "b/src/.hidden", "b/x.h", "b/y.txt", "z.h")}
    repo.commit("First", files)
    Path("b/link.h").symlink_to("y.txt")
    repo.git("add", "b/link.h")
    repo.git("commit", "-q", "--amend", "--no-edit")
    first = repo.git("rev-parse", "HEAD")
    repo.write({"b/r.toml": 'name = "d"\nfiles = ["src", "*.h"]\nrun = "true"'})
    expected = Source.load(Path("b/r.toml")).version
    repo.commit("Second", {"b/src/gone.c": None, "b/src/new.c": "", "b/y.txt": "other"})
    old = Revisions(Source.load(Path("b/r.toml")), [{}]).at(resolve_commit(Path(), first))
    assert set(old.packed.files) == {"src/a.c", "src/gone.c", "x.h", "link.h"}
    assert old.version.program == expected.program


def test_a_commit_older_than_an_input_is_given_it_but_never_the_program(perfx, repo):
    repo.commit("Nothing yet", {"other": ""})
    repo.commit("Program", {"prog.sh": "echo took $(cat input)"})
    keys = f'name = "demo"\nfiles = ["prog.sh", "input"]\nrun = "sh prog.sh"\nruns = 1\n{PRINTED}'
    repo.commit("Benchmark", {"input": "5", "recipe.toml": keys})
    output = perfx("run", "recipe.toml", "--revs", "main", "--json").json
    assert [commit["status"] for commit in output["commits"]] == ["failed", "ok", "ok"]
    assert output["notes"] == ["A commit that lacks input was given the working tree's."]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--against", "nowhere", "true"], "has no commit called nowhere"),
        (["--against=--all", "true"], "has no commit called --all"),
        (["--against", "main", "./app"], "./app is not in git, so each commit must build it"),
        (["--against", "main", "sh HERE/prog.sh"], "every commit would use the working tree's copy"),
        (
            ["--against", "main", "--build", "make -C HERE", "./app"],
            "every commit would use the working tree",
        ),
    ],
)
def test_what_could_not_be_a_fair_comparison_is_refused(perfx, repo, store, words, message):
    repo.takes(1)
    given = [word.replace("HERE", str(repo.folder)) for word in words]
    assert message in perfx("bench", *given, status=2).err and store.names() == []


def test_revisions_need_a_repository(perfx):
    assert "need a git repository" in perfx("bench", "--against", "main", "true", status=2).err


def test_a_tree_stays_out_of_bundles_and_a_store_out_of_the_tree(perfx, repo, tmp_path):
    repo.takes(1)
    repo.write({"notes.txt": "private", ".env": "private"})
    words = ["--store", "store.sqlite", "-e", "b"]
    perfx("bench", "--build", "true", "sh prog.sh", "-r", 1, *words)
    listed = perfx("bench", "--build", "true", "sh prog.sh", "--dry-run", *words).out
    assert "notes.txt" in listed and "store.sqlite" not in listed and ".env" not in listed
    perfx("export", "b", "-o", tmp_path / "b.json", "--store", "store.sqlite")
    text = (tmp_path / "b.json").read_text()
    assert "notes.txt" not in text and repo.git("rev-parse", "HEAD") in json.dumps(json.loads(text))


def test_a_built_bench_is_rerun_from_the_working_tree(perfx, repo):
    repo.takes(1)
    [point] = perfx("bench", "--build", "true", "sh prog.sh", "-r", 2, "--json").json["points"]
    repo.write({"prog.sh": "true"})
    assert perfx("rerun", point["uid"], "-r", 2, "--json").json["changed"] == ["prog.sh"]


def test_a_tracked_file_that_no_command_names_makes_a_new_version_of_a_bench(perfx, repo, store):
    repo.commit("First", {"lib/part.sh": "true", "main.sh": ". lib/part.sh"})
    words = ["bench", "sh main.sh", "-e", "b", "-r", 2, "--json"]
    [point] = perfx(*words).json["points"]
    repo.write({"lib/part.sh": "true; true"})
    assert "a file that git tracks has changed" in perfx("rerun", point["uid"], "--as-recorded", status=2).err
    assert perfx("rerun", point["uid"], "-r", 2, "--json").json["changed"] == ["files that git tracks"]
    repo.write({"lib/part.sh": "false || true"})
    perfx(*words)
    repo.commit("Second", {"lib/part.sh": "false || true"})
    perfx(*words)
    first, second, third, committed = (version.program for version in store.experiment("b").versions)
    assert len({first, second, third}) == 3 and committed == third


def test_choosing_one_compiler_keeps_the_environment_of_the_whole_sweep(perfx, recipe, runs):
    program("gcc"), program("clang")
    path = recipe("[parameters]\ncc = ['gcc', 'clang']", build="{cc} --version", run="true", runs=1)
    perfx("run", path)
    perfx("run", path, "--set", "cc=gcc")
    assert len(runs()) == 3 and len({repr(run.environment) for run in runs()}) == 1


def test_a_range_is_interleaved_in_the_order_of_ancestry_and_not_measured_twice(perfx, repo, runs, store):
    commits = [repo.takes(n + 1, f"c{n}", broken=n == 3) for n in range(7)]
    path, before = repo.recipe("runs = 2"), repo.state()
    perfx("run", path, "--revs", f"{commits[0]}..", "--max-commits", 3)
    assert subjects(store) == ["c0", "c3", "c6"] and len({run.details.batch for run in runs()}) == 1
    output = perfx("run", path, "--revs", f"{commits[0]}..main", "--json").json
    assert [commit["status"] for commit in output["commits"]] == ["stored", "ok", "ok"] * 2 + ["stored"]
    assert subjects(store) == [f"c{n}" for n in range(7)]
    names = {version.id: version.commit.subject for version in store.experiment("demo").versions}
    measured = sorted((names[run.version], run.status, run.values("time")[:1]) for run in runs())
    anchors = [("c0", "ok", [1]), ("c6", "ok", [7])]
    once = [(f"c{n}", "ok", [n + 1]) for n in (0, 1, 2, 4, 5, 6)] + [("c3", "build-failed", [])]
    assert measured == sorted(once + anchors)
    perfx("run", path, "--revs", f"{commits[0]}..main")
    perfx("run", path)
    assert len(runs()) == len(measured) + 1 and len(subjects(store)) == 7 and repo.state() == before


def test_batches_span_the_range_and_share_anchors(perfx, repo, runs, store, monkeypatch):
    monkeypatch.setattr(revision_range, "MOST_IN_BATCH", 4)
    commits = [repo.takes(n, f"c{n}") for n in range(1, 11)]
    path = repo.recipe("runs = 1")
    perfx("run", path, "--revs", f"{commits[0]}..{commits[7]}")
    perfx("run", path, "--revs", f"{commits[8]}..")
    batches = {}
    for run in runs():
        batches.setdefault(run.details.batch, set()).update(run.values("time"))
    assert list(batches.values()) == [{1, 3, 5, 7}, {2, 4, 6, 8} | {1, 5, 7}, {9, 10} | {6, 7, 8}]


def test_a_history_from_a_bundle_is_extended_and_not_measured_again(perfx, repo, tmp_path):
    first = repo.takes(1)
    repo.takes(2)
    repo.write({"r.toml": f'name = "demo"\nrepository = true\nrun = "sh prog.sh"\nruns = 1\n{PRINTED}'})
    perfx("run", "r.toml", "--revs", "main")
    perfx("export", "demo", "-o", "history.json")
    repo.takes(3)
    with api.open_store(tmp_path / "other.sqlite") as other:
        other.import_files("history.json")
        commits = other.run("r.toml", revs=f"{first}..main")["commits"]
    assert [commit["status"] for commit in commits] == ["stored", "stored", "ok"]


def test_a_range_is_refused_if_it_is_backwards(perfx, repo):
    repo.takes(1), repo.takes(2)
    assert "Put the older one first" in perfx("run", repo.recipe(), "--revs", "HEAD..HEAD~", status=2).err


def test_sampling_keeps_both_ends():
    for count in range(2, 40):
        taken = ranges.evenly(range(100), count)
        assert len(set(taken)) == count and (taken[0], taken[-1]) == (0, 99)


def test_commits_are_found_by_name_and_versions_ordered_by_ancestry(perfx, repo, store):
    commits = [repo.takes(n, f"c{n}") for n in (1, 2, 3)]
    found = known_commits(Path(), [commits[1][:8], "main", "nothing", "two words"])
    assert {name: commit.subject for name, commit in found.items()} == {commits[1][:8]: "c2", "main": "c3"}
    perfx("run", repo.recipe("runs = 1"), "--revs", "main")
    versions = store.experiment("demo").versions
    assert by_ancestry(Path(), versions[::-1]) == versions
