"""Bisecting real repositories, whose programs print the time that they are to have."""

import signal
from pathlib import Path

import pytest

import perfx as api
from tests.repositories import Repository
from tests.servers import program, wait_until


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repository = Repository(tmp_path / "repo")
    monkeypatch.chdir(repository.folder)
    return repository


def test_the_culprit_is_confirmed_against_its_parent_with_few_builds(perfx, repo, store):
    commits = [repo.takes(1.001 if n < 11 else 1.2012, f"c{n}") for n in range(17)]
    repo.write({"prog.sh": "echo took 50"})
    path, before = repo.recipe(), repo.state()
    found = perfx("bisect", path, commits[0], "main", "--json").json
    assert (found["commit"], found["parent"], found["candidates"]) == (
        commits[11],
        commits[10],
        [commits[11]],
    )
    assert found["comparison"]["ratio"] == pytest.approx(1.2) and found["comparison"]["verdict"] == "slower"
    assert found["comparison"]["paired"] and found["builds"] == 6
    assert store.names() == ["demo-bisect"] and repo.state() == before
    assert f"{commits[11][:7]} changed time by +20.0%: c11" in perfx("bisect", path, commits[0], "main").out


def test_nobody_is_blamed_if_the_ends_agree(perfx, repo):
    commits = [repo.takes(seconds) for seconds in (1.001, 5.001, 1.001)]
    found = perfx("bisect", repo.recipe(), commits[0], "main", "--json").json
    assert (found["commit"], found["candidates"], found["comparison"]["verdict"]) == (None, [], "same")
    assert found["builds"] == 2


def test_broken_commits_that_hide_the_culprit_are_its_candidates(perfx, repo):
    commits = [repo.takes(1.001), repo.takes(1.001), repo.takes(2.001, broken=True)]
    commits += [repo.commit("Crash", {"prog.sh": "exit 3"}), repo.takes(2.001), repo.takes(2.001)]
    found = perfx("bisect", repo.recipe(), commits[0], "main", "--json").json
    assert (found["commit"], found["candidates"]) == (None, commits[2:5])
    assert {each["commit"] for each in found["skipped"]} == set(commits[2:4])
    assert found["comparison"]["ratio"] == pytest.approx(2, rel=0.01)
    assert "is an end of the range" in perfx("bisect", "recipe.toml", commits[2], "main", status=1).err


def test_a_culprit_on_a_merged_branch_and_a_second_step_are_found(perfx, repo):
    first = repo.commit("First", {"prog.sh": "echo took $(($(cat a) + $(cat b))).001", "a": "10", "b": "0"})
    repo.git("checkout", "-qb", "side")
    side = [repo.commit(f"b{n}", {"b": f"{b}{' ' * n}"}) for n, b in enumerate((0, 5, 5))]
    repo.git("checkout", "-q", "main")
    own = [repo.commit(f"a{n}", {"a": f"{a}{' ' * n}"}) for n, a in enumerate((10, 12, 12))]
    repo.git("merge", "-q", "--no-edit", "side")
    path = repo.recipe()
    path.write_text(path.read_text().replace('files = ["prog.sh"]', "repository = true"))
    found = perfx("bisect", path, first, "main", "--json").json
    assert [change["commit"] for change in found["changes"]] == [side[1], own[1]] and found["commit"] == side[
        1
    ]


def test_any_metric_of_a_stored_point_is_bisected_from_python(repo):
    sizes = [
        repo.commit(f"c{n}", {"prog.sh": f"echo took 1 lost {0 if n < 2 else 7} #{n}"}) for n in range(5)
    ]
    longer = repo.commit("Longer", {"prog.sh": "echo took 1 lost 7 # A longer comment."})
    path = repo.recipe('binary = "prog.sh"', "[metrics.lost]\npattern = 'lost (\\d+)'\nbetter = 'lower'")
    with api.open_store() as store:
        [point] = store.run(path, runs=1)["points"]
        lost = store.bisect(point["uid"], sizes[0], "main", metric="lost")
        assert (lost["commit"], lost["comparison"]["verdict"]) == (sizes[2], "slower")
        assert store.bisect(path, sizes[0], "main", metric="binary_size")["commit"] == longer
        with pytest.raises(api.PerfxError, match="Did you mean lost"):
            store.bisect(path, sizes[0], "main", metric="losst")


def test_of_several_points_the_one_that_changed_is_followed(perfx, repo):
    scripts = [f"echo took $(($1 == 2 && {n} > 1 ? 3 : 2)).001" for n in range(4)]
    commits = [repo.commit("c", {"prog.sh": script}) for script in scripts]
    path = repo.recipe(tables="[parameters]\nn = [1, 2, 3]")
    path.write_text(path.read_text().replace('"sh prog.sh"', '"sh prog.sh {n}"'))
    found = perfx("bisect", path, commits[0], "main", "-r", 6, "--json").json
    assert (found["commit"], found["parameters"]) == (commits[2], {"n": 2})
    assert perfx("bisect", path, commits[0], "main", "--set", "n=1", "--json").json["commit"] is None


def test_a_recipe_that_cannot_be_interleaved_is_bisected_in_turns(perfx, repo):
    commits = [repo.takes(seconds) for seconds in (2.001, 2.001, 1.001)]
    found = perfx("bisect", repo.recipe('cleanup = "true"'), commits[0], "main", "--json").json
    assert (found["commit"], found["comparison"]["verdict"]) == (commits[2], "faster")


@pytest.mark.parametrize("excluding", [False, True])
def test_an_interrupted_bisection_resumes_unless_its_runs_are_excluded(
    perfx, repo, client, store, tmp_path, excluding
):
    hold = f"test -e {tmp_path}/go || {{ touch {tmp_path}/held; sleep 100; }}; "
    scripts = [f"{hold if n == 2 else ''}echo took {1 if n < 2 else 2}.001 #{n}" for n in range(9)]
    commits = [repo.commit("c", {"prog.sh": script}) for script in scripts]
    words = ["bisect", repo.recipe(), commits[0], "main", "--json"]
    process = client(*words)
    wait_until((tmp_path / "held").exists)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130 and "run it again to resume" in process.stderr.read()
    (tmp_path / "go").touch()
    if excluding:
        [name] = store.names()
        perfx("exclude", store.runs(name).run(0).uid)
    found = perfx(*words).json
    assert found["commit"] == commits[2]
    assert found["notes"] == ([] if excluding else ["Resumed, keeping 18 samples. --fresh starts anew."])
    assert perfx(*words).json["notes"] == []


def test_an_imported_point_is_not_bisected_without_consent(perfx, repo, tmp_path):
    first = repo.takes(1)
    repo.takes(2)
    [point] = perfx("bench", "sh prog.sh", "-r", 1, "-e", "b", "--json").json["points"]
    perfx("export", "b", "-o", tmp_path / "b.json")
    other = ["--store", tmp_path / "other.sqlite"]
    perfx("import", tmp_path / "b.json", *other)
    words = ["bisect", point["uid"], first, "main", "-r", 6, *other]
    assert "have not agreed" in perfx(*words, status=2).err
    assert perfx(*words, "--trust", "--json").json["builds"] == 2


@pytest.mark.parametrize(
    ("ends", "message"),
    [(["HEAD", "HEAD~"], "Give the older revision first"), (["HEAD", "main"], "are the same commit")],
)
def test_ends_that_enclose_nothing_are_refused(perfx, repo, ends, message):
    repo.takes(1), repo.takes(2)
    assert message in perfx("bisect", repo.recipe(), *ends, status=2).err


def test_revisions_are_measured_on_another_host(perfx, repo, fleet):
    program("cc")
    sources = [
        f'int puts(const char *); int main(void) {{ return puts("took {n}.001") < 0; }}' for n in (1, 1, 2)
    ]
    commits = [repo.commit("c", {"src/a.c": f"// {n}\n{source}"}) for n, source in enumerate(sources)]
    keys = 'name = "demo"\nrepository = true\nbuild = "cc -g a.c"\nrun = "./a.out"\nruns = 6\n'
    Path("src/r.toml").write_text(keys + "[metrics.time]\npattern = 'took (.+)'")
    on = ["--on", fleet.add("a"), "--json"]
    found = perfx("bisect", "src/r.toml", commits[0], "main", *on).json
    assert (found["commit"], found["samples"]) == (commits[2], 24)
    against = perfx("run", "src/r.toml", "--against", commits[0], *on).json
    assert against["comparisons"][0]["verdict"] == "slower" and against["points"][0]["host"] == "a"
    filled = perfx("run", "src/r.toml", "--revs", "main", *on).json
    assert [commit["status"] for commit in filled["commits"]] == ["stored", "ok", "ok"]
