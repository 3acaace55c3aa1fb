import numpy as np
import pytest
from msgspec.structs import replace

from perfx import open_store
from perfx.core.dimension import Dimension
from perfx.core.records import Details
from perfx.core.version import Commit, Version
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run


def measured(levels, *, first=0, batch="", seed=0, hosts=None, facts=None, **parameters):
    """A run of ten samples for each level, in consecutive versions. None is a run that failed."""
    random, runs = np.random.default_rng(seed), []
    for place, level in enumerate(levels, first):
        times = (level * np.exp(random.normal(0, 0.01, 10))).tolist() if level else []
        host = hosts(place) if hosts else "a"
        own = facts(place) if facts else {}
        made = run(times, host, place, "ok" if level else "build-failed", facts=own, **parameters)
        runs.append(replace(made, version=f"v{place}", details=Details(batch=batch)))
    return runs


def keep(store, runs, **fields):
    count = max(int(each.version[1:]) for each in runs) + 1
    versions = tuple(
        Version(id=f"v{n}", program=f"v{n}", commit=Commit(f"c{n:06}" + "0" * 33, f"Change {n}"))
        for n in range(count)
    )
    add_dataset(store, dataset(runs, versions=versions, **fields))


def series(perfx, *more):
    return perfx("history", "demo", "--json", *more).json["series"]


def indices(one):
    return [step["index"] for step in one["steps"]]


def gate(perfx, *more, status):
    return perfx("history", "demo", "--fail-if-slower", "5%", *more, status=status).err


def test_steps_are_grouped_by_commit_and_agree_with_the_api(perfx, store):
    keep(store, measured([1] * 12 + [1.2] * 12, n=1) + measured([2] * 6 + [1] * 6 + [1.1] * 12, seed=1, n=2))
    data = perfx("history", "demo", "--json").json
    [step] = data["series"][0]["steps"]
    assert (step["index"], step["version"], step["previous"]) == (12, "c000012", "c000011")
    assert step["low"] < 1.2 < step["high"] < 1.22
    assert [(each["subject"], len(each["steps"])) for each in data["commits"]] == [
        ("Change 12", 2),
        ("Change 6", 1),
    ]
    assert open_store()["demo"].history() == data
    assert "c000012 Change 12" in perfx("history", "demo").out
    assert "c000012 Change 12" in perfx("plot", "demo", "history").out
    assert [len(one["versions"]) for one in series(perfx, "--where", "n == 2")] == [24]
    assert len(perfx("history", "demo@c000009", "--json").json["series"][0]["versions"]) == 10


@pytest.mark.parametrize(
    ("levels", "reason"),
    [
        ([1] * 20, ""),
        ([1] * 10 + [0.8] * 10, ""),
        ([1] * 10 + [1.03] * 10, ""),
        ([1] * 10 + [1.2] * 10 + [1] * 10, ""),
        ([1] * 10 + [1.2] * 10, "slower since c000010"),
        ([1] * 10 + [1.3] * 10 + [1.15] * 10, "slower since c000010"),
        ([1] * 10 + [1.04] * 10 + [1.08] * 10, "slower since c000010"),
        ([1] * 10 + [0.5] * 10 + [0.6] * 10, "slower since c000020"),
        ([1] * 20 + [1.2], "slower since c000020"),
        ([1, 1.2], "slower since c000001"),
        ([1, 1.06], "Measure that again"),
        ([1] * 20 + [None], "has no time in c000020"),
        ([1], "could not be checked"),
    ],
)
def test_the_gate_trips_on_what_stands_and_on_what_it_cannot_check(perfx, store, levels, reason):
    keep(store, measured(levels))
    assert reason in gate(perfx, status=1 if reason else 0)


def test_since_accepts_old_steps_and_retired_points(perfx, store):
    keep(store, measured([1] * 10 + [1.2] * 10, n=1) + measured([1] * 8, n=2))
    assert "n=2 was not measured in c000019" in gate(perfx, status=1)
    assert "n=2" not in gate(perfx, "--since", "c000009", status=1)
    assert gate(perfx, "--since", "c000010", status=0) == ""


def test_a_fall_is_the_slowdown_where_higher_is_better(perfx, store):
    keep(store, measured([2] * 10 + [1] * 10), dimensions=[Dimension("time", "metric", "", "higher")])
    assert "since c000010" in gate(perfx, status=1)


def test_a_metric_without_a_direction_cannot_be_gated(perfx, store):
    keep(store, measured([1] * 10), dimensions=[Dimension("time", "metric")])
    assert "--better time=lower" in gate(perfx, status=2)


def test_a_count_that_leaves_zero_is_a_step_without_a_ratio(perfx, store):
    runs = [replace(run([1.0], metrics={"allocs": 3 * (n > 6)}), version=f"v{n}") for n in range(12)]
    keep(store, runs, dimensions=[Dimension("allocs", "metric", "", "lower")])
    [step] = series(perfx, "--metric", "allocs")[0]["steps"]
    assert (step["index"], step["before"], step["after"], step["ratio"]) == (7, 0, 3, None)
    assert "0 → 3" in gate(perfx, "--metric", "allocs", status=1)


@pytest.mark.parametrize(("new_level", "steps"), [(1, []), (1.1, [15])])
def test_drift_between_batches_is_no_step_and_hides_none(perfx, store, new_level, steps):
    drift = 1.25
    later = measured([drift] * 3 + [drift * new_level] * 15, first=12, batch="second", seed=1)
    keep(
        store,
        measured([1] * 15, batch="first") + [replace(each, started=each.started + 99) for each in later],
    )
    [one] = series(perfx)
    assert indices(one) == steps
    assert one["versions"][-1]["value"] / one["versions"][0]["value"] == pytest.approx(new_level, rel=0.02)


def test_jobs_that_each_measure_a_commit_and_its_parent_show_a_step_below_their_machines_differences(
    perfx, store
):
    random, runs = np.random.default_rng(3), []
    for job in range(1, 60):
        speed = random.uniform(0.85, 1.15)
        levels = [speed * (1.06 if place >= 40 else 1) for place in (job - 1, job)]
        runs += measured(
            levels,
            first=job - 1,
            batch=f"b{job}",
            seed=job,
            hosts=lambda _, job=job: f"r{job}",
            facts=lambda _: {"cpu": "X"},
        )
    keep(store, runs)
    [one] = series(perfx)
    assert indices(one) == [40]


def test_ci_machines_of_one_kind_are_one_history_and_kinds_stay_apart(perfx, store):
    def facts(cpu):
        return lambda n: {"cpu": cpu, "machine": f"{cpu}{n}", "os": f"Linux 6.{n // 7}.0-azure x86_64"}

    epyc = measured([1] * 10 + [1.2] * 10, hosts=lambda n: f"fv-az{n}", facts=facts("EPYC"))
    keep(store, epyc + measured([2] * 20, hosts=lambda n: f"fv-az{n + 50}", facts=facts("Xeon")))
    found = {one["environment"]: indices(one) for one in series(perfx)}
    assert found == {"20 machines (EPYC)": [10], "20 machines (Xeon)": []}


@pytest.mark.parametrize(
    ("hosts", "histories"),
    [
        (lambda n: f"runner-{n * 7919:x}", 1),
        (lambda n: f"{n * 7919:012x}", 1),
        (lambda n: f"ci-{n % 3}", 1),
        (lambda n: f"ci-{['arm', 'x64'][n % 2]}-{n}", 2),
        (lambda n: ["pi3", "pi4"][n % 2], 2),
        (lambda n: ["laptop", "server", "pi4"][n // 7], 3),
    ],
)
def test_without_facts_only_passing_hosts_with_like_names_are_joined(perfx, store, hosts, histories):
    keep(store, measured([1] * 20, hosts=hosts))
    assert len(series(perfx)) == histories


def test_machines_and_compilers_that_are_used_side_by_side_stay_apart(perfx, store):
    runs = []
    for host, compiler in [("a", "gcc 12.1"), ("b", "gcc 12.1"), ("a", "gcc 13.2")]:
        runs += measured(
            [1] * 10, hosts=lambda _, host=host: host, facts=lambda _, cc=compiler: {"cpu": "X", "cc": cc}
        )
    keep(store, runs)
    assert len(series(perfx)) == 3


def test_a_step_at_an_upgrade_says_so(perfx, store):
    keep(store, measured([1] * 10 + [1.2] * 10, facts=lambda n: {"cc": "gcc 12.1" if n < 10 else "gcc 13.2"}))
    [one] = series(perfx)
    assert one["steps"][0]["caveat"] == "cc changed too"


def test_an_excluded_run_is_in_no_history(perfx, store):
    runs = measured([1] * 10 + [3])
    keep(store, [*runs[:-1], replace(runs[-1], excluded=True)])
    assert len(series(perfx)[0]["versions"]) == 10


def test_without_versions_it_says_how_to_get_them(perfx, store):
    add_dataset(store, dataset([run([1.0])]))
    assert "--rev" in perfx("history", "demo", status=2).err
