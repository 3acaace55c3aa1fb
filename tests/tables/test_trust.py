"""Which runs a row trusts, and what its figures say of their own doubt."""

import numpy as np
import pytest
from msgspec.structs import replace

from perfx.core.errors import PerfxError
from perfx.core.experiment import View
from perfx.tables.cells import cells
from perfx.tables.marks import marks
from perfx.tables.sheet import make_sheet
from tests.builders import run, table
from tests.tables.versioned import NOISE, measured, versions

TWO = versions("old", "new")
ONE_ROW = np.array([0])


def disturbed(*arguments, **rest):
    return replace(measured(*arguments, **rest), disturbed=True)


def test_a_disturbed_run_takes_no_row_and_is_no_reference():
    runs = [measured("old", 1, 1), disturbed("old", 7, 2)]
    assert table(runs, versions=TWO).numbers("time") == pytest.approx([1], rel=0.01)
    for later in (measured("old", 2, 3), measured("new", 2, 3)):
        assert table([*runs, later], versions=TWO).numbers("change") == pytest.approx([1])


def test_a_version_with_only_a_disturbed_run_shows_it_with_a_mark():
    made = table([measured("old", 1, 1), disturbed("new", 7, 2)], versions=TWO)
    assert made.numbers("time") == pytest.approx([7], rel=0.01) and "≈" in marks(made, ONE_ROW)[0]


@pytest.mark.parametrize("status", ["cancelled", "lost"])
def test_an_interrupted_run_of_a_new_version_takes_no_row(status):
    made = table([measured("old", 1, 1), measured("new", [], 2, status=status)], versions=TWO)
    assert made.numbers("time") == pytest.approx([1], rel=0.01) and made.version_name(0) == "old"
    assert ("✗" in marks(made, ONE_ROW)[0]) == (status == "lost")


@pytest.mark.parametrize("workload", ["x", "size"])
def test_a_group_keeps_the_doubt_of_its_members(workload):
    runs = []
    for group, later in (("clear", NOISE * 2), ("noisy", [2.0])):
        for value in (1, 2):
            point = {"g": group, workload: value}
            runs += [measured("old", 1, 1, **point), measured("new", later, 2, **point)]
    view = View(group_by=("g",))
    frame = make_sheet(table(runs, view, versions=TWO), view).frame
    assert [cell.unit for cell in cells(frame, "change", np.arange(2))] == ["", "~"]


def test_one_outlier_does_not_blow_up_the_spread_beside_a_median():
    runs = [run([0.98, 0.99, 1, 1.01, 900])]
    assert table(runs).numbers("time_spread") == pytest.approx(
        [np.std([0.98, 0.99, 1, 1.01], ddof=1) / 0.995]
    )
    assert "!" in marks(table(runs), ONE_ROW)[0]
    assert table(runs, View(statistic="mean")).numbers("time_spread") > 2
    assert table(runs, View(statistic="min")).numbers("time_spread") == pytest.approx([900 / 0.98 - 1])


@pytest.mark.parametrize(
    ("expression", "unit", "better"),
    [
        ("x / time", "/s", "higher"),
        ("2 * x ** 3 / 1e9 / time", "/s", "higher"),
        ("time * x", "s", "lower"),
        ("-2 * time", "s", "higher"),
        ("energy * time", "J·s", "lower"),
        ("energy / time", "W", "lower"),
        ("time ** -1", "", "higher"),
        ("time / max_rss", "s/B", None),
        ("x * 2", "", None),
    ],
)
def test_a_derived_column_has_the_unit_and_direction_of_its_expression(expression, unit, better):
    runs = [run([1], x=2, metrics={"energy": 3, "max_rss": 4})]
    derived = table(runs, View(derived={"d": expression})).dimension("d")
    assert (derived.unit, derived.better) == (unit, better)


def test_the_frontier_of_two_derived_rates_has_the_best_points():
    runs = [run([time], x=time, metrics={"energy": time}) for time in (1, 2, 3)]
    view = View(derived={"a": "1 / time", "b": "1 / energy"}, pareto=("a", "b"))
    assert [row["x"] for row in make_sheet(table(runs, view), view).records()] == [1]
    with pytest.raises(PerfxError, match="x:min or x:max"):
        make_sheet(table(runs), View(pareto=("time", "x")))
