import pytest

from perfx.core.dimension import Dimension
from perfx.core.experiment import View
from perfx.storage.adding import add_dataset
from perfx.tables.scope import scope_of
from perfx.tables.sheet import make_sheet
from tests.builders import dataset, run, table
from tests.tables.test_versions import shown, signs
from tests.tables.versioned import NOISE

# Only gcc was measured on the huge input, and icc is the slowest although it has only small times.
TIMES = {
    "gcc": {"small": 1, "large": 100, "huge": 9000},
    "clang": {"small": 2, "large": 12.5},
    "icc": {"small": 3, "large": 300},
}
RUNS = [
    run(NOISE / 1.0005 * time, cc=cc, input=name) for cc, own in TIMES.items() for name, time in own.items()
]


def sheet(runs=RUNS, dimensions=(), **view):
    return make_sheet(table(runs, View(**view), dimensions=dimensions), View(**view))


def test_each_workload_has_its_own_order_and_best():
    made = sheet()
    assert shown(made, "input", "cc") == [
        ("huge", "gcc"),
        *(("large", cc) for cc in ("clang", "gcc", "icc")),
        *(("small", cc) for cc in ("gcc", "clang", "icc")),
    ]
    assert signs(made) == ["", "★", "", "", "★", "", ""]


def test_a_parameter_can_be_declared_no_workload():
    made = sheet(dimensions=[Dimension("input", "parameter", workload=False)])
    assert signs(made) == ["★", *[""] * 6]


def test_a_frontier_and_a_search_stay_within_a_workload():
    runs = [run([size * x], x=x, size=size) for size in (1, 100) for x in (1, 2)]
    assert shown(sheet(runs, pareto=("time", "x:min")), "size", "x") == [(1, 1), (100, 1)]
    scope = scope_of(sheet(), one_workload=True)
    assert set(scope.table.take("input", scope.rows).tolist()) == {"large"}
    assert scope.notes == ["Only input=large, and not the 2 other workloads. A filter chooses another."]


def test_a_baseline_stands_for_its_setting_in_every_workload():
    [uid] = [row["uid"] for row in sheet().records() if (row["cc"], row["input"]) == ("clang", "small")]
    assert shown(sheet(baseline=uid), "time_rel") == [(None,), (0,), (7,), (23,), (-0.5,), (0,), (0.5,)]


def test_a_group_has_the_geometric_mean_over_the_shared_workloads_and_its_worst():
    found = shown(sheet(group_by=("cc",)), "cc", "time", "time_rel", "worst_rel", "workloads")
    assert found == [("clang", 5, -0.5, 1, 2), ("gcc", 10, 0, None, 2), ("icc", 30, 2, 2, 2)]
    assert shown(sheet(group_by=("cc",)), "worst_workload")[0] == ("small",)


def test_a_group_s_baseline_is_the_chosen_point_s():
    uid = next(row["uid"] for row in sheet().records() if row["cc"] == "icc")
    assert shown(sheet(group_by=("cc",), baseline=uid), "cc", "time_rel")[1:] == [("gcc", -0.67), ("icc", 0)]


def test_settings_that_share_no_workload_are_not_ranked():
    runs = [run([1], cc="a", input="small"), run([9], cc="b", input="large")]
    assert shown(sheet(runs, group_by=("cc",)), "time", "workloads") == [(None, 0), (None, 0)]


def test_means_over_different_workloads_say_which_they_cover():
    elsewhere = run([1], host="b", started=1, cc="gcc", input="small")
    found = shown(sheet([*RUNS, elsewhere], group_by=("cc",)), "host", "over")
    assert found == [*[("a", "small, large")] * 3, ("b", "small")]
    assert "over" not in sheet(group_by=("cc",)).columns


def test_a_pivot_s_cells_cover_the_same_workloads():
    runs = [run([time], cc=cc, input=name, o=2) for cc, own in TIMES.items() for name, time in own.items()]
    assert shown(sheet(runs, group_by=("o",), pivot="cc"), "cc=gcc", "cc=clang") == [(10, 5)]


def test_each_value_is_compared_with_the_first(perfx, store):
    add_dataset(store, dataset(RUNS))
    report = perfx("compare", "demo", "--by", "cc", "--json").json
    found = [(*c["parameters"].values(), round(c["ratio"], 3), c["verdict"]) for c in report["comparisons"]]
    assert found == [
        ("clang", "small", 2, "slower"),
        ("clang", "large", 0.125, "faster"),
        ("icc", "small", 3, "slower"),
        ("icc", "large", 3, "slower"),
    ]
    clang, icc = report["geometric_means"]
    assert (clang["ratio"], clang["worst"]["ratio"], icc["ratio"]) == pytest.approx((0.5, 2, 3))
    assert (clang["parameters"], clang["worst"]["label"]) == ({"cc": "clang"}, "small")
    assert report["missing"] == ["a partner for gcc huge"]
    assert (
        "icc small is more"
        in perfx("compare", "demo", "--by", "cc", "--fail-if-slower", "150%", status=1).err
    )


def test_values_are_compared_only_where_the_other_parameters_are_equal(perfx, store):
    times = {("a", 1): 1, ("a", 2): 10, ("b", 2): 20, ("b", 3): 7}
    add_dataset(store, dataset([run(NOISE * time, cc=cc, threads=n) for (cc, n), time in times.items()]))
    [comparison] = perfx("compare", "demo", "--by", "cc", "--json").json["comparisons"]
    assert (comparison["parameters"], comparison["ratio"]) == ({"cc": "b", "threads": 2}, pytest.approx(2))
    assert "not a parameter" in perfx("compare", "demo", "--by", "host", status=2).err
    assert "one experiment" in perfx("compare", "demo", "demo", "--by", "cc", status=2).err
