import subprocess

import pytest


def git(*words, date="2026-01-01T00:00:00"):
    variables = [
        "env",
        f"GIT_COMMITTER_DATE={date}",
        "git",
        "-c",
        "user.name=t",
        "-c",
        "user.email=t@example.org",
    ]
    return subprocess.run([*variables, *words], check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def commits():
    """Their dates run backwards, so only ancestry gives their order."""
    git("init", "-q")
    for number in range(3):
        git("commit", "--allow-empty", "-m", f"Change {number}", date=f"2026-01-0{9 - number}T00:00:00")
    return git("rev-list", "--reverse", "HEAD").split()


@pytest.fixture
def take(perfx, tmp_path):
    def take(text, *more, status=0):
        (tmp_path / "results.csv").write_text(text)
        return perfx("import", "results.csv", "-e", "ci", *more, status=status)

    return take


def result(seconds):
    return f"benchmark,time (s)\nparse,{seconds}\n"


def values(perfx):
    [series] = perfx("history", "ci", "--json").json["series"]
    return [(each["version"], each["value"]) for each in series["versions"]]


def test_an_older_commit_imported_later_is_not_the_newest(perfx, store, take, commits):
    for rev, seconds in [("HEAD", 3), ("HEAD~2", 1), (commits[1][:8], 2), ("HEAD", 3)]:
        take(result(seconds), "--rev", rev)
    assert values(perfx) == [(commit[:7], seconds) for seconds, commit in enumerate(commits, 1)]
    assert [v.commit.subject for v in store.experiment("ci").versions] == ["Change 0", "Change 1", "Change 2"]
    assert [row["time"] for row in perfx("table", "ci", "--json").json] == [3]


def test_a_repeated_job_stays_in_the_one_history(perfx, take, commits):
    for rev, seconds in [("HEAD~2", 1), ("HEAD~2", 2), ("HEAD~1", 4), ("HEAD", 4)]:
        take(result(seconds), "--rev", rev)
    assert [value for _, value in values(perfx)] == [1.5, 4, 4]


def test_a_table_of_short_hashes_is_ordered_by_ancestry_and_joins_later_imports(perfx, take, commits):
    rows = "".join(f"parse,{commits[n][:9]},{n + 1}\n" for n in (2, 0, 1))
    take(f"benchmark,commit,time (s)\n{rows}")
    take(result(3), "--rev", "HEAD")
    assert values(perfx) == [(commit[:7], seconds) for seconds, commit in enumerate(commits, 1)]


def test_a_mistyped_revision_stores_nothing(store, take, commits):
    assert "no commit called mian" in take(result(1), "--rev", "mian", status=2).err
    assert "ci" not in store


def test_outside_a_repository_names_are_taken_as_they_are(perfx, take):
    take(result(2), "--rev", "v1.10")
    take(result(1), "--rev", "v1.9")
    assert values(perfx) == [("v1.9", 1), ("v1.10", 2)]
    assert "outside a git repository" in take(result(1), "--rev", "HEAD", status=2).err


def test_a_file_with_its_own_versions_cannot_go_under_one(take):
    assert (
        "names its own versions"
        in take("commit,time (s)\nabc1234,1\nabc9999,2\n", "--rev", "v1", status=2).err
    )


@pytest.mark.parametrize(
    ("heading", "cells", "versions"),
    [
        ("commit", "abc1234 1234567", 2),
        ("Git SHA", "abc1234 12e4567", 2),
        ("commit_hash", "7654321 1234567", 2),
        ("revision", "abc1234 abc1234-dirty", 2),
        ("sha", "abc1234 abc9999", 2),
        ("sha", f"{'a' * 40} {'b' * 40}", 0),
        ("hash", "abc1234 abc9999", 0),
        ("commit", "1048576 2097152", 0),
        ("commit", "sync async", 0),
    ],
)
def test_only_a_column_that_is_certainly_commits_gives_versions(store, take, heading, cells, versions):
    take(f"{heading},time (s)\n" + "".join(f"{cell},1.5\n" for cell in cells.split()))
    assert len(store.experiment("ci").versions) == versions


def test_a_role_keeps_the_commit_a_parameter(store, take):
    take("commit,time (s)\nabc1234,1\nabc9999,2\n", "--role", "commit=parameter")
    assert store.experiment("ci").parameter_names == ["commit"]


def test_columns_about_the_commit_do_not_split_a_point(perfx, store, take):
    take("commit,date,author,message,time (s)\nabc9999,2026-02-02,b,Second,2\nabc1234,2026-02-01,a,First,1\n")
    assert values(perfx) == [("abc1234", 1), ("abc9999", 2)]
    assert [version.commit.subject for version in store.experiment("ci").versions] == ["First", "Second"]
