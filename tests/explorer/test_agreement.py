"""The table, show, compare, the explorer and Python say the same of a program that was edited."""

import pytest

import perfx as api
from perfx.storage.adding import add_dataset
from tests.builders import dataset
from tests.tables.versioned import measured, versions

ESSENTIALS = {"baseline", "candidate", "ratio", "low", "high", "verdict", "parameters"}


@pytest.fixture
def edited(store):
    """Host a was used first, although x=2 reached it last. Version one was measured again after two."""
    runs = [
        measured("one", 1.1, 1, x=1),
        measured("one", 8, 2, host="b", x=2),
        measured("one", 4, 3, x=2),
        measured("one", 1, 4, batch="edit", x=1),
        measured("two", 1.5, 4, batch="edit", x=1),
        measured("one", 3, 5, x=1),
    ]
    made = dataset(runs, versions=versions("one", "two"))
    add_dataset(store, made)
    return [made.runs.run(row) for row in range(len(runs))]


@pytest.mark.parametrize(("new", "old", "change"), [(4, 3, 0.5), (1, 2, 1.0)])
async def test_every_front_end_has_the_same_change(edited, perfx, store, explore, new, old, change):
    new, old = edited[new], edited[old]
    host = new.environment["host"]
    rows = perfx("table", "demo", "--format", "json").json
    [row] = [row for row in rows if (row["uid"], row["host"]) == (new.uid, host)]
    assert (row["version"], row["change"]) == (new.version, pytest.approx(change))

    [entry] = [run for run in perfx("show", new.uid, "--json").json["runs"] if run["id"] == new.id]
    assert (entry["version"], entry["change"], entry["reference"]) == (new.version, row["change"], old.id)

    report = perfx("compare", new.uid, "--json").json
    [comparison] = report["comparisons"]
    assert (comparison["baseline_run"], comparison["candidate_run"]) == (old.id, new.id)
    assert comparison["ratio"] - 1 == row["change"] and comparison.keys() >= ESSENTIALS

    with api.open_store(store.path) as opened:
        assert opened.compare(new.uid)["comparisons"][0]["ratio"] == comparison["ratio"]
        frame = opened["demo"].points()
        assert frame[(frame.uid == new.uid) & (frame.host == host)].change.tolist() == [row["change"]]

    async with explore("demo") as user:
        await user.press(" ".join(["home", *["down"] * rows.index(row)]))
        await user.until(f"{change:+.1%}")
        await user.press("c")
        await user.until("slower")
        await user.until(f"demo:{new.uid}@one")


@pytest.mark.parametrize("sides", [["demo"], ["demo@one", "demo@two"], ["demo@a@one", "demo@a"]])
def test_two_versions_are_compared_by_their_interleaved_runs(edited, perfx, sides):
    report = perfx("compare", *sides, "--json", "--fail-if-slower", "3%", status=1).json
    [comparison] = report["comparisons"]
    assert (comparison["ratio"], comparison["paired"]) == (pytest.approx(1.5), True)
    assert report["baseline"].count("@one") == report["candidate"].count("@two") == 1
    assert [label.split()[0] for label in report["missing"]] == ["x=2"]
    assert report["geometric_mean"].keys() >= ESSENTIALS


def test_a_point_s_versions_can_be_named(edited, perfx):
    uid = edited[0].uid
    for sides, ratio in ((("one", "two"), 1.5), (("two", "one"), 1 / 1.5)):
        [comparison] = perfx("compare", *(f"{uid}@{side}" for side in sides), "--json").json["comparisons"]
        assert comparison["ratio"] == pytest.approx(ratio)


def test_two_points_are_compared_in_a_version_that_both_have(edited, perfx):
    report = perfx("compare", edited[0].uid, edited[2].uid, "--json").json
    assert report["comparisons"][0]["ratio"] == pytest.approx(4 / 3) and report["baseline"].endswith("@one")


def test_two_hosts_are_compared_in_a_version_that_both_have(edited, perfx):
    [comparison] = perfx("compare", "demo@a", "demo@b", "--json").json["comparisons"]
    assert (comparison["ratio"], comparison["parameters"]) == (pytest.approx(2), {"x": 2})


def test_a_version_that_broke_does_not_pass_the_gate(perfx, store):
    runs = [measured("one", 1, 1, x=1), measured("two", [], 2, status="build-failed", x=1)]
    made = dataset(runs, versions=versions("one", "two"))
    add_dataset(store, made)
    for side in ("demo", made.runs.run(0).uid):
        assert "x=1 (build-failed) did not" in perfx("compare", side, "--fail-if-slower", "3%", status=1).err
