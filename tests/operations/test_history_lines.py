"""A history holds the versions that lead to the newest one, however the repository has branched."""

import shutil

import pytest

from tests.repositories import Repository


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repository = Repository(tmp_path / "repository")
    monkeypatch.chdir(repository.folder)
    repository.recipe("runs = 3")
    return repository


def history(perfx, address="demo"):
    answer = perfx("history", address, "--json").json
    [series] = answer["series"]
    values = [version["value"] for version in series["versions"]]
    return values, [(step["subject"], step["ratio"]) for step in series["steps"]], answer["left_out"]


def measure_head(perfx):
    perfx("run", "recipe.toml", "--revs", "HEAD~..HEAD")


def test_amended_commits_and_dropped_edits_do_not_hide_a_step(perfx, repo):
    for number, seconds in enumerate([10] * 6 + [13] * 5):
        repo.takes(seconds, f"c{number}")
    perfx("run", "recipe.toml", "--revs", "main")
    repo.write({"prog.sh": "echo took 10\n"})
    perfx("run", "recipe.toml")
    amended = repo.takes(22)
    measure_head(perfx)
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.takes(13)
    measure_head(perfx)
    values, steps, left_out = history(perfx)
    assert values == [10] * 6 + [13] * 6
    assert steps == [("c6", pytest.approx(1.3))]
    assert len(left_out) == 2 and left_out[1] == amended[:7]
    assert amended[:7] in perfx("history", "demo", "--fail-if-slower", "5%", status=1).out
    assert "12 versions · 2 off this line left out" in perfx("plot", "demo", "history", "--width", 200).out


def test_a_branch_gives_no_step_to_the_commit_that_was_measured_after_it(perfx, repo, store):
    for _ in range(5):
        repo.takes(10)
    perfx("run", "recipe.toml", "--revs", "main")
    repo.git("checkout", "-qb", "fast")
    branch = [repo.takes(5, f"f{number}") for number in range(3)]
    perfx("run", "recipe.toml", "--revs", "main..fast")
    repo.git("checkout", "-q", "main")
    repo.commit("Docs", {"README": "text"})
    earlier = set(store.runs("demo").id.tolist())
    measure_head(perfx)
    runs = store.runs("demo")
    batch = [runs.run(row) for row, run_id in enumerate(runs.id.tolist()) if run_id not in earlier]
    assert [run.values("time")[0] for run in batch] == [10] * 4  # Three anchors, all on main.
    assert history(perfx) == ([10] * 6, [], [commit[:7] for commit in branch])
    assert history(perfx, f"demo@{branch[-1][:7]}") == ([10] * 5 + [5] * 3, [("f0", pytest.approx(0.5))], [])
    repo.git("merge", "-q", "--no-ff", "fast", "-m", "Merge")
    measure_head(perfx)
    assert history(perfx)[:2] == ([10] * 6 + [5], [("Merge", pytest.approx(0.5))])


def test_edits_stay_while_no_measured_commit_stands_for_them(perfx, repo):
    for seconds in (1, 2, 3):
        repo.takes(seconds)
        repo.write({"prog.sh": f"echo took {seconds}0\n"})
        perfx("run", "recipe.toml")
    repo.takes(4)
    perfx("run", "recipe.toml")
    repo.write({"prog.sh": "echo took 40\n"})
    perfx("run", "recipe.toml")
    assert history(perfx)[0] == [10, 20, 30, 4, 40]


def test_a_history_outlives_its_repository(perfx, repo, tmp_path, monkeypatch):
    for seconds in (1, 2, 3):
        repo.takes(seconds)
    perfx("run", "recipe.toml", "--revs", "main")
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(repo.folder)
    assert history(perfx)[0] == [1, 2, 3]


def test_a_bundle_carries_which_commits_are_off_the_line(perfx, repo, tmp_path):
    def hand_on():
        perfx("export", "demo", "-o", tmp_path / "demo.json")
        perfx("import", tmp_path / "demo.json", "-e", "copy")

    repo.takes(1)
    amended = repo.takes(9)
    measure_head(perfx)
    hand_on()
    repo.git("reset", "-q", "--hard", "HEAD~")
    second = repo.takes(2)
    measure_head(perfx)
    hand_on()
    assert history(perfx, "copy") == history(perfx) == ([1, 2], [("Change 3", 2)], [amended[:7]])
    assert history(perfx, f"copy@{amended[:7]}")[0] == [1, 9]
    repo.git("reset", "-q", "--hard", amended)
    repo.takes(8)
    measure_head(perfx)
    hand_on()
    values, _, left_out = copied = history(perfx, "copy")
    assert copied == history(perfx) and (values, left_out) == ([1, 9, 8], [second[:7]])


def test_an_imported_history_finds_its_line_through_an_attached_recipe(perfx, repo):
    first, amended = repo.takes(1), repo.takes(9)
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.write({"times.csv": f"commit,time (s)\n{first},1\n{amended},9\n{repo.takes(2)},2\n"})
    perfx("import", "times.csv", "-e", "copy")
    assert history(perfx, "copy")[2] == []
    perfx("attach", "copy", "recipe.toml")
    values, _, left_out = history(perfx, "copy")
    assert (values, left_out) == ([1, 2], [amended[:7]])


def test_a_history_of_plain_commands_leaves_out_an_amended_commit(perfx, repo):
    def bench_commit():
        commit = repo.takes(1)
        perfx("bench", "sh prog.sh", "-r", 1, "-e", "demo")
        return commit

    _, amended = bench_commit(), bench_commit()
    repo.git("reset", "-q", "--hard", "HEAD~")
    bench_commit()
    assert history(perfx)[2] == [amended[:7]]
