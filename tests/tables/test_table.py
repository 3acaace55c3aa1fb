import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfx.core.dimension import Dimension
from perfx.core.experiment import View
from perfx.core.records import Run, Sample, Summary
from perfx.render.text_table import text_table
from perfx.tables.cells import cells
from perfx.tables.history import entries_of
from perfx.tables.layout import default_layout
from perfx.tables.marks import folded_line, marks
from perfx.tables.ordering import sort_rows
from perfx.tables.pareto import undominated
from perfx.tables.sheet import make_sheet
from tests.builders import run, table


def rows(runs, dimensions=(), **view):
    return make_sheet(table(runs, View(**view), dimensions=dimensions), View(**view)).records()


def picked(records, *names):
    return [tuple(record[name] for name in names) for record in records]


@given(st.lists(st.lists(st.floats(0.001, 1000), min_size=0, max_size=9), min_size=1, max_size=8))
def test_statistics_match_the_standard_library(series):
    runs = [run([1.0], x=-1), *(run(times, x=i) for i, times in enumerate(series))]
    for name, centre in (("median", statistics.median), ("mean", statistics.mean), ("min", min)):
        for row, times in zip(rows(runs, statistic=name, sort=("x",))[1:], series, strict=True):
            assert row["time_n"] == len(times)
            assert row["time"] == (pytest.approx(centre(times)) if times else None)
            if len(times) < 2:
                assert row["time_spread"] is None
            elif name == "min":
                assert row["time_spread"] == pytest.approx((max(times) - min(times)) / min(times))
            elif name == "median":
                middle = centre(times)
                reach = max(10 * centre([abs(time - middle) for time in times]), 0.1 * middle)
                kept = [time for time in times if abs(time - middle) <= reach]
                assert row["time_spread"] == pytest.approx(
                    statistics.stdev(kept) / statistics.mean(kept), abs=1e-9
                )
            else:
                expected = statistics.stdev(times) / statistics.mean(times)
                assert row["time_spread"] == pytest.approx(expected, abs=1e-9)


@given(
    st.lists(st.floats(allow_infinity=False) | st.sampled_from([1.0, 1.0 + 2**-52, 0.0, -0.0])), st.booleans()
)
def test_float_sort_is_stable_with_unknowns_last(values, descending):
    column = np.array(values, float)
    expected = np.argsort(-column if descending else column, kind="stable")
    assert sort_rows(np.arange(len(values)), column, descending=descending).tolist() == expected.tolist()


def test_nine_sorts_before_ten_and_unknown_last_either_way():
    runs = [run([1], x=10), run([2], x=None), run([3], x=9)]
    assert picked(rows(runs, sort=("x",)), "x") == [(9,), (10,), (None,)]
    assert picked(rows(runs, sort=("-x",)), "x") == [(10,), (9,), (None,)]


def test_row_shows_latest_success_and_marks_a_newer_failure():
    runs = [run([4], started=1, x=1), run([3], started=2, x=1), run([0.1], started=3, status="failed", x=1)]
    assert picked(rows(runs), "status", "time", "change") == [("ok", 3, -0.25)]
    assert marks(table(runs), np.array([0])) == ["✗+"]


def test_failed_run_has_a_row_but_no_value_or_rank():
    runs = [run([0.001], status="failed", x=1), run([2], x=2), run([3], x=3)]
    assert picked(rows(runs), "x", "status", "time") == [(2, "ok", 2), (3, "ok", 3), (1, "failed", None)]
    assert table(runs).best == [1]


def test_mixed_outcomes_are_counted():
    assert Run(samples=[Sample({})] * 7 + [Sample({}, "failed")] * 3).outcome == "7 ok, 3 failed"


def test_rerun_elsewhere_stands_under_its_original():
    runs = [run([2], x=1), run([3], x=2), run([4], x=3), run([0.3], host="b", started=5, x=2)]
    found = picked(rows(runs), "x", "host", "change")
    assert found == [(1, "a", None), (2, "a", None), (2, "b", pytest.approx(-0.9)), (3, "a", None)]
    assert table(runs).best == [0]


@pytest.mark.parametrize("sort", [(), ("time",), ("x",)])
def test_stand_in_is_never_ranked_or_a_change(sort):
    stand_ins = [run([0.1 * x], host="b", started=5, facts={"stand_in": "lz"}, x=x) for x in (1, 2)]
    runs = [run([2], x=1), run([3], x=2), *stand_ins]
    found = rows(runs, sort=sort)
    assert picked(found, "stand_in") == [(None,), (None,), ("lz",), ("lz",)]
    assert "change" not in found[0]
    assert table(runs).best == [0]
    assert "stand_in" in make_sheet(table(runs), View(columns=("time",))).columns


def test_summary_is_marked_and_names_the_statistic_that_it_gives():
    made = table([Run(summaries={"time": Summary(n=2, min=5.0, max=5.5)})])
    assert str(cells(made, "time", np.array([0]))[0]) == "5.000 s ± 10.0% (2, min†)"
    assert made.runs.run(0).samples == []


def test_equal_dimensions_fold_but_size_and_frequency_stay():
    extra = {"binary_size": 918088, "cpu_freq": 1.2e9, "faults": 0}
    made = table([run([t, t], host="pi-3", metrics=extra, flags=f"-O{t}", cores=4) for t in (2, 3)])
    layout = default_layout(made)
    assert layout.columns == ["uid", "flags", "time", "binary_size", "cpu_freq"]
    assert layout.blank == ["faults"]
    assert folded_line(made, layout.columns) == "same in every row: pi-3 · cores 4"
    shown = [str(cells(made, name, np.array([0]))[0]) for name in layout.columns[2:]]
    assert shown == ["2.000 s ± 0.0% (2)", "897 KiB", "1.2 GHz"]


def test_higher_is_better_turns_order_best_and_frontier_round():
    score = Dimension("score", "metric", better="higher")
    runs = [Run(parameters={"x": x}, samples=[Sample({"score": s})]) for x, s in ((1, 5), (2, 9), (3, 7))]
    assert picked(rows(runs, [score]), "x") == [(2,), (3,), (1,)]
    assert picked(rows(runs, [score], pareto=("score", "x:min")), "x") == [(2,), (1,)]
    assert picked(rows(runs, [score], pareto=("score", "x:max")), "x") == [(2,), (3,)]


@given(
    st.integers(2, 3).flatmap(
        lambda k: st.lists(st.tuples(*[st.integers(0, 4)] * k), min_size=1, max_size=25)
    )
)
def test_frontier_matches_its_definition(points):
    def beaten(p):
        return any(q != p and all(a <= b for a, b in zip(q, p, strict=True)) for q in points)

    assert undominated(np.array(points, float).T).tolist() == [not beaten(p) for p in points]


def test_groups_never_pool_environments():
    runs = [
        run([1], x=1, y=1),
        run([3], x=1, y=2),
        run([9], x=2, y=1),
        run([50], host="b", started=1, x=1, y=1),
    ]
    found = picked(rows(runs, group_by=("x",)), "x", "host", "points", "time", "best")
    assert found == [(1, "a", 2, 2, 1), (2, "a", 1, 9, 9), (1, "b", 1, 50, 50)]


def test_pivot_has_a_column_per_value():
    runs = [run([1], x=1, y=10), run([3], x=1, y=9), run([9], x=2, y=10)]
    assert rows(runs, group_by=("x",), pivot="y") == [
        {"x": 1, "y=9": 3, "y=10": 1},
        {"x": 2, "y=9": None, "y=10": 9},
    ]


def test_derived_and_relative_columns():
    runs = [run([2], x=1), run([3], x=2), run([30], host="b", started=1, x=2)]
    found = rows(runs, derived={"work": "time * x"}, baseline=rows(runs)[0]["uid"][:8])
    assert picked(found, "work", "time_rel") == [(2, 0), (6, 0.5), (60, None)]


@pytest.mark.parametrize(
    "view", [{}, {"group_by": ("x",)}, {"group_by": ("x",), "pivot": "y"}, {"pareto": ("x:min", "y:min")}]
)
def test_a_filter_may_match_nothing(view):
    assert rows([run([1], x=1, y=1), run([1], host="b", x=2, y=1)], where="x > 5", **view) == []


def test_text_gives_way_to_numbers_in_a_narrow_terminal():
    extra = {"binary_size": 918088, "max_rss": 1e6}
    made = table(
        [run([t, t], metrics={k: v * t for k, v in extra.items()}, flags="-fx " * 30 * t) for t in (2, 3)]
    )
    lines = ["".join(text for text, _ in line) for line in text_table(make_sheet(made, View()), 80)]
    assert max(map(len, lines)) <= 80
    assert "…  2.000 s ± 0.0% (2)  1.75 MiB" in lines[2]
    assert lines[-1] == "1 more column for --columns: max_rss"


def test_a_change_that_could_be_noise_says_so():
    old, new = ([1, 5], [10, 10.1, 9.9], [7]), ([2, 7], [11, 11.1, 10.9], [9])
    runs = [
        run(times, started=when, x=x) for when, side in enumerate((old, new)) for x, times in enumerate(side)
    ]
    made = table(runs)
    assert list(map(str, cells(made, "change", np.arange(3)))) == ["+50.0% ~", "+10.0%", "+28.6% ~"]
    entries = entries_of(made, [made.runs.run(0), made.runs.run(3)])
    assert entries[1].result.endswith("+50.0% (could be noise)")


def two_compilers():
    return [
        run([x * slow], facts={"compiler": cc, "os": "linux"}, x=x, y=1)
        for cc, slow in (("gcc 12", 1), ("gcc 13", 2))
        for x in (1, 2)
    ]


@pytest.mark.parametrize("view", [{"columns": ("x", "time")}, {"columns": ("time",), "group_by": ("x",)}])
def test_environments_on_one_host_are_told_apart_whatever_the_columns(view):
    assert set(picked(rows(two_compilers(), **view), "compiler", "time")) == {
        ("gcc 12", 1),
        ("gcc 12", 2),
        ("gcc 13", 2),
        ("gcc 13", 4),
    }
    assert {table(two_compilers()).where_measured(row) for row in range(4)} == {
        "a, compiler gcc 12",
        "a, compiler gcc 13",
    }


def test_a_pivot_sets_environments_side_by_side_but_pools_none():
    assert rows(two_compilers(), group_by=("x",), pivot="compiler") == [
        {"x": 1, "compiler=gcc 12": 1, "compiler=gcc 13": 2},
        {"x": 2, "compiler=gcc 12": 2, "compiler=gcc 13": 4},
    ]
    by_host = rows(two_compilers(), group_by=("y",), pivot="host")
    assert sorted(picked(by_host, "compiler", "host=a")) == [("gcc 12", 1.5), ("gcc 13", 3)]


def test_a_group_s_change_has_no_relative_spread():
    runs = [run([t], started=when, x=x, y=1) for x, when, t in ((1, 1, 4), (1, 2, 5), (2, 1, 4), (2, 2, 3.1))]
    groups = make_sheet(table(runs), View(group_by=("y",))).frame
    assert str(cells(groups, "change", np.array([0]))[0]) == "+1.3% ~"


def test_groups_show_no_best_time_beside_another_metric():
    runs = [run([x], metrics={"binary_size": 9 * x}, x=x) for x in (1, 2)]
    sheet = make_sheet(table(runs), View(group_by=("x",), columns=("binary_size",)))
    assert sheet.columns == ["x", "points", "binary_size"]


def test_the_folded_line_names_all_but_the_system():
    made = table([run([x], host="minibox", x=x, prepare="true") for x in (1, 2)])
    assert folded_line(made, []) == "same in every row: minibox · prepare true"
