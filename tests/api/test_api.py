import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import perfx as api
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run
from tests.repositories import Repository


@pytest.fixture
def lab():
    with api.open_store() as opened:
        yield opened


FRAME = pd.DataFrame(
    {
        "flags": ["-O2", "-O2", "007", "007"],
        "threads": [1, 1, 300, 300],
        "time_ms": [10.0, 12.0, 4.0, None],
        "link (mW)": [5.5, 6.5, 7.25, 7.75],
    }
)


def test_importing_perfx_loads_nothing():
    code = "import perfx, sys; print([m for m in sys.modules if m.startswith(('perfx.', 'numpy', 'pandas'))])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_a_frame_becomes_an_experiment_that_commands_see(lab, perfx):
    experiment = lab.add("demo", FRAME)
    points = experiment.points()
    assert points["time"].tolist() == [0.004, 0.011]
    assert (points["threads"] ** 2).tolist() == [90000, 1]
    assert experiment.dimensions["link"].unit == "W"
    assert (
        points.astype(object).where(points.notna(), None).to_dict("records")
        == perfx("table", "demo", "--json").json
    )
    assert experiment.points("threads == 1", stat="min", columns="time")["time"].tolist() == [0.01]
    assert FRAME["time_ms"][0] == 10


@pytest.mark.parametrize("part", ["points", "samples"])
def test_a_frame_from_perfx_can_be_added_again(lab, store, part):
    runs = [
        run([1.0, 2.0], n=1, v="1.10", facts={"cc": "gcc"}),
        run([3.0], n=2, v="2", host="b", status="timeout"),
    ]
    add_dataset(store, dataset(runs))
    original, copy = lab["demo"], lab.add("copy", getattr(lab["demo"], part)())
    pd.testing.assert_frame_equal(copy.points()[original.points().columns], original.points())
    assert len(copy.samples()) == (3 if part == "samples" else 0)


def test_samples_are_those_of_the_shown_runs_unless_all_are_asked_for(lab, store):
    add_dataset(
        store,
        dataset(
            [run([1.0, 2.0], n=1, started=1), run([3.0], n=1, started=2), run([9.0], n=2, status="failed")]
        ),
    )
    assert lab["demo"].samples()[["time", "status"]].to_numpy().tolist() == [[3, "ok"], [9, "failed"]]
    every = lab["demo"].samples("n == 1", all_runs=True)
    assert (every["time"].tolist(), every["sample"].tolist(), every["run_id"].nunique()) == (
        [1, 2, 3],
        [0, 1, 0],
        2,
    )


def test_an_excluded_run_gives_no_samples(lab, store):
    add_dataset(store, dataset([run([1.0], n=1, started=1), run([3.0], n=1, started=2), run([9.0], n=2)]))
    experiment = lab["demo"]
    first, second = experiment.samples().to_dict("records")
    lab.exclude(f"{first['uid']}@{first['run_id']}", second["uid"])
    assert experiment.samples()["time"].tolist() == experiment.samples(all_runs=True)["time"].tolist() == [1]
    lab.exclude(first["uid"])
    assert experiment.samples().empty


@pytest.mark.parametrize(
    ("given", "typed", "expected"),
    [
        (["-Wl,-O1", "-O3"], r"-Wl\,-O1,-O3", {"-Wl,-O1", "-O3"}),
        (pd.Series([1, 2]), "1,2", {1, 2}),
        (pd.Series([0.5, 2, 2]).unique(), "0.5,2", {0.5, 2}),
        ({1, 2}, "1,2", {1, 2}),
        (pd.Series([2.0])[0], "2", {2}),
        (pd.Series([True])[0], "true", {True}),
    ],
)
def test_set_measures_the_values_that_it_is_given(lab, perfx, tmp_path, given, typed, expected):
    path = tmp_path / "recipe.toml"
    path.write_text('name = "demo"\nrun = "true {x}"\n[parameters]\nx = [0]')
    own = lab.run(path, set={"x": given}, runs=1)["points"]
    commands = perfx("run", path, "--set", f"x={typed}", "-r", 1, "--json").json["points"]
    assert {point["x"] for point in own} == expected
    assert {point["uid"] for point in own} == {point["uid"] for point in commands}


def test_bench_takes_a_text_for_one_name_but_not_for_a_list_of_values(lab):
    assert [point["name"] for point in lab.bench("true", names="idle", runs=1)["points"]] == ["idle"]
    for values in ("abc", [], [1, float("nan")]):
        with pytest.raises(api.PerfxError, match="Give n a list"):
            lab.bench("true {n}", parameters={"n": values})


def test_pandas_types_are_understood(lab):
    frame = pd.DataFrame(
        {
            "kind": pd.Categorical(["a", "b"]),
            "shape": [[1, 2], [3]],
            "fast": [True, False],
            "n": pd.array([1, None], "Int64"),
            "at": pd.to_datetime(["2024-01-02 10:00", "2024-01-02 11:00"]),
            "took": pd.to_timedelta([1.5, 2], "ms"),
        }
    )
    points = lab.add("demo", frame.set_index("kind")).points()
    assert points.loc[0, ["kind", "shape", "fast", "n", "time"]].tolist() == ["a", "[1, 2]", True, 1, 0.0015]


def test_a_guess_is_a_warning_and_bad_input_changes_nothing(lab):
    with pytest.warns(UserWarning, match="no unit for time"):
        lab.add("demo", pd.DataFrame({"n": [1], "time": [2.0]}))
    for mistake in (
        lambda: lab.add("empty", FRAME[:0]),
        lambda: lab.add("demo", FRAME),
        lambda: lab.add("other", FRAME, roles={"threads": "nonsense"}),
        lambda: lab.add("other", FRAME, better={"time": "up"}),
        lambda: lab["demo"].points(stat="mode"),
        lambda: lab["nothing"],
    ):
        with pytest.raises(api.PerfxError):
            mistake()
    assert list(lab) == ["demo"]


def test_the_documented_examples_run(tmp_path, monkeypatch):
    text = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    monkeypatch.chdir(tmp_path)
    scope = {}
    exec("\n".join(re.findall("```python\n(.*?)```", text, re.S)), scope)
    assert scope["points"]["uid"][0] == "0135013438f49239"
    assert (tmp_path / "sorting.html").exists()


def test_a_second_frame_hides_no_row_of_the_first(lab, perfx, tmp_path):
    for seconds in (1.0, 5.0):
        frame = pd.DataFrame({"n": [1, 2], "time (s)": [seconds, seconds + 1]})
        frame.to_csv(tmp_path / f"{seconds}.csv", index=False)
        lab.add("frames", frame)
        lab.add("frames", frame)
        perfx("import", tmp_path / f"{seconds}.csv", "-e", "files")
    assert sorted(lab["frames"].points()["time"]) == sorted(lab["files"].points()["time"]) == [1, 2, 5, 6]
    assert lab.add("frames", frame, replace=True).points()["time"].tolist() == [5, 6]


def test_an_experiment_survives_a_rename_but_not_a_deletion(lab, perfx):
    experiment = lab.add("demo", FRAME)
    perfx("rename", "demo", "new")
    lab.add("demo", FRAME[:2])
    assert (experiment.name, len(experiment.points())) == ("new", 2)
    perfx("delete", "new", "--yes")
    lab.add("new", FRAME)
    with pytest.raises(api.PerfxError, match="new was deleted"):
        experiment.points()


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def test_every_view_option_gives_the_commands_rows(lab, perfx):
    experiment = lab.add("demo", FRAME)
    uid = experiment.points()["uid"][1]
    cases = [
        ({"group_by": "flags", "pivot": "threads"}, ["--group-by", "flags", "--pivot", "threads"]),
        ({"baseline": uid[:8], "stat": "min"}, ["--baseline", uid[:8], "--stat", "min"]),
        (
            {"derive": {"work": "time * threads"}, "sort": "work"},
            ["--derive", "work=time * threads", "--sort", "work"],
        ),
    ]
    for options, words in cases:
        expected = perfx("table", "demo", "--json", *words).json
        assert records(experiment.points(**options)) == expected != records(experiment.points())
        experiment.save_view("mine", **options)
        assert perfx("table", "demo", "--json", "--view", "mine").json == expected
    experiment.delete_view("mine")
    assert experiment.views == {}
    for options, message in [({"colums": "n"}, "Did you mean columns"), ({"limit": -1}, "limit")]:
        with pytest.raises(api.PerfxError, match=message):
            experiment.points(**options)
    with pytest.raises(api.PerfxError, match="nothing"):
        experiment.save_view("broken", columns="nothing")


def test_versions_are_listed_chosen_and_named_in_samples(lab, perfx):
    frame = pd.DataFrame({"build": ["old", "old", "new"], "n": 1, "time (s)": [1.0, 2.0, 4.0]})
    experiment = lab.add("demo", frame, roles={"build": "version"})
    assert [version["version"] for version in experiment.versions] == ["old", "new"]
    assert experiment.points()[["version", "time"]].to_numpy().tolist() == [["new", 4]]
    assert records(experiment.points(at="old")) == perfx("table", "demo@old", "--json").json
    assert experiment.samples(at="old")["time"].tolist() == [1, 2]
    assert (
        records(experiment.points(all_versions=True))
        == perfx("table", "demo", "--all-versions", "--json").json
    )
    every = experiment.samples(all_runs=True)
    assert every[["version", "time"]].to_numpy().tolist() == [["old", 1], ["old", 2], ["new", 4]]
    copy = lab.add("copy", every[::-1])
    assert copy.points()[["version", "time"]].to_numpy().tolist() == [["new", 4]]


def test_show_list_plot_and_export_equal_their_commands(lab, perfx, tmp_path):
    experiment = lab.add("demo", FRAME)
    uid = experiment.points()["uid"][0]
    assert experiment.show(uid[:8]) == lab.show(uid) == perfx("show", uid, "--json").json
    assert lab.listing() == perfx("list", "--json").json
    perfx("plot", "demo", "scatter", "--x", "link", "--uid", uid, "-o", tmp_path / "a.svg")
    assert experiment.plot("scatter", x="link", uid=uid).svg() == (tmp_path / "a.svg").read_text()
    perfx("export", "demo", uid, "--columns", "time", "-o", tmp_path / "a.csv")
    assert experiment.export(tmp_path / "b.csv", uids=uid[:8], columns="time") == 1
    assert (tmp_path / "b.csv").read_text() == (tmp_path / "a.csv").read_text()
    for mistake in (
        lambda: experiment.plot("pie"),
        lambda: experiment.plot().save(tmp_path / "c.png"),
        lambda: experiment.export(tmp_path / "c.csv", uids=[]),
        lambda: experiment.export(tmp_path / "c.csv", format="word"),
    ):
        with pytest.raises(api.PerfxError):
            mistake()
    assert not list(tmp_path.glob("c.*"))


def test_importing_files_reports_what_the_command_does(lab, perfx, tmp_path):
    FRAME.to_csv(tmp_path / "a.csv", index=False)
    printed = perfx("import", tmp_path / "a.csv", "--role", "threads=workload", "--dry-run", "--json").json
    assert lab.import_files(tmp_path / "a.csv", roles={"threads": "workload"}, dry_run=True) == printed
    assert lab.names() == []
    [summary] = lab.import_files(tmp_path / "a.csv", name="demo", roles={"threads": "workload"})
    assert summary["points"] == 2 and lab["demo"].dimensions["threads"].is_workload


def test_hosts_are_saved_grouped_checked_and_removed(lab, perfx):
    lab.add_host("here", "local", setup="true")
    lab.group_hosts("lab", "here")
    assert lab.hosts() == perfx("hosts", "--json").json
    assert (lab.hosts()[0]["groups"], lab.hosts()[0]["setup"]) == (["lab"], ["true"])
    [checked] = lab.check_hosts("lab")
    assert checked["reachable"] and checked["facts"] == lab.doctor()["facts"]
    assert list(lab.clean_hosts("here")) == ["here"]
    lab.remove_host("here")
    assert lab.hosts() == []


def test_files_that_are_imported_together_keep_their_versions_in_order(lab, tmp_path):
    for release, seconds in (("1.10", 1), ("1.9", 2)):
        (tmp_path / f"{seconds}.csv").write_text(f"release,n,time (s)\nv{release},1,{seconds}\n")
    lab.import_files(tmp_path / "1.csv", tmp_path / "2.csv", name="both", roles={"release": "version"})
    assert lab["both"].points()[["version", "change"]].to_numpy().tolist() == [["v1.10", -0.5]]


def test_logs_are_imported_by_a_pattern_under_their_commits(lab, tmp_path, monkeypatch):
    repository = Repository(tmp_path / "project")
    monkeypatch.chdir(repository.folder)
    commits = [repository.takes(1), repository.takes(2)]
    for commit, milliseconds in zip(commits, (20, 30), strict=True):
        (tmp_path / "run.log").write_text(f"starting\nn=8 took {milliseconds} ms\n")
        pattern = "n=(?P<size>[0-9]+) took (?P<time>[0-9.]+ ms)"
        lab.import_files(tmp_path / "run.log", name="ci", pattern=pattern, rev=commit)
    assert [version["commit"]["hash"] for version in lab["ci"].versions] == commits
    assert lab["ci"].points()[["size", "time", "change"]].to_numpy().tolist() == [
        [8, 0.03, pytest.approx(0.5)]
    ]


def test_show_takes_the_change_of_the_chosen_statistic(lab, store, perfx):
    add_dataset(store, dataset([run([1.0, 4.0, 4.0], started=1, n=1), run([2.0, 4.0, 4.0], started=2, n=1)]))
    uid = lab["demo"].points()["uid"][0]
    shown = lab["demo"].show(uid, stat="min")
    assert shown == lab.show(uid, stat="min") == perfx("show", uid, "--stat", "min", "--json").json
    assert (shown["runs"][1]["change"], lab.show(uid)["runs"][1]["change"]) == (1, 0)


def test_a_deleted_model_is_gone_and_the_others_stay(lab):
    frame = pd.DataFrame({"n": range(1, 41), "power (W)": [3 + 2 * n for n in range(1, 41)]})
    experiment = lab.add("board", frame, roles={"n": "parameter"})
    for name in ("old", "new"):
        experiment.model("power", "n", save=name)
    experiment.delete_model("old")
    assert [model["name"] for model in experiment.models()] == ["new"]
    for mistake in (experiment.apply_model, experiment.delete_model):
        with pytest.raises(api.PerfxError, match="old"):
            mistake("old")


def test_an_imported_profile_stays_with_its_point(lab, perfx, tmp_path):
    uid = lab.add("demo", FRAME).points()["uid"][0]
    (tmp_path / "stacks").write_text("main;work 30\nmain 10\n")
    imported = lab.import_profile(uid, tmp_path / "stacks", unit="ms")
    seconds = {function["name"]: (function["self"], function["total"]) for function in imported["functions"]}
    assert seconds == {"work": pytest.approx((0.03, 0.03)), "main": pytest.approx((0.01, 0.04))}
    assert perfx("profile", uid, "--stored", "--json").json["functions"] == imported["functions"]


def test_exec_works_where_standard_input_is_closed_as_in_a_pool_of_processes(lab, monkeypatch):
    uid = lab.bench("true", runs=1)["points"][0]["uid"]
    with open(os.devnull) as closed:
        monkeypatch.setattr(sys, "__stdin__", closed)
    assert lab.exec(uid, "exit 3")["status"] == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("parameters", [1, 120])
def test_a_frame_is_the_users_to_change(lab, store, parameters):
    add_dataset(store, dataset([run([1.0, 2.0], **{f"p{i}": n for i in range(parameters)}) for n in (1, 2)]))
    for read in (lab["demo"].points, lab["demo"].samples):
        frame, before = read(), read()
        frame.iloc[0] = frame.iloc[-1]
        frame["mine"] = 1
        assert frame["p0"][0] == 2
        pd.testing.assert_frame_equal(read(), before)


@pytest.mark.parametrize("host", ["pi@board", "slurm:short@me@login"])
def test_a_host_with_an_at_sign_in_its_name_can_be_chosen(lab, perfx, host):
    frame = pd.DataFrame(
        {"build": ["old", "old", "new"], "host": ["pi", host, host], "n": 1, "time (s)": [1.0, 2.0, 4.0]}
    )
    experiment = lab.add("demo", frame, roles={"build": "version", "host": "environment"})
    for at, seconds in ((host, 4), (f"{host}@old", 2), (f"old@{host}", 2), ("pi@old", 1)):
        assert [row["time"] for row in perfx("table", f"demo@{at}", "--json").json] == [seconds]
        assert experiment.points(at=at)["time"].tolist() == [seconds]
    uid = experiment.points()["uid"][0]
    for name in ("demo", uid, f"demo:{uid}"):
        assert lab.compare(f"{name}@pi", f"{name}@{host}@old")["comparisons"][0]["ratio"] == 2
    assert len(lab.exclude(f"{uid}@{host}")) == 2
    assert experiment.samples()["time"].tolist() == [1]
