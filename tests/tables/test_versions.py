import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import stdtrit

from perfx.core.errors import PerfxError
from perfx.core.experiment import View
from perfx.stats.comparison import compare_runs
from perfx.stats.student import ALPHA, student_quantile
from perfx.storage.adding import add_dataset
from perfx.tables.history import entries_of
from perfx.tables.layout import default_layout
from perfx.tables.loading import sheet_of_runs
from perfx.tables.marks import folded_line, marks
from perfx.tables.scope import scope_of
from perfx.tables.sheet import make_sheet
from tests.builders import dataset, run, table
from tests.tables.versioned import measured, versions

# The names sort the other way round.
THREE = versions("z", "m", "a")


def sheet(runs, known=THREE, at=(), **view):
    return make_sheet(table(runs, View(**view), versions=known), View(**view), at=at)


def shown(made, *names):
    def rounded(value):
        return round(value, 2) if isinstance(value, float) else value

    return [tuple(rounded(record[name]) for name in names) for record in made.records()]


def signs(made):
    return marks(made.table, made.rows)


def test_a_row_shows_the_newest_version_although_an_old_one_ran_later():
    runs = [measured("z", 1, 1, x=1), measured("m", 2, 2, x=1), measured("z", 4, 3, x=1)]
    assert shown(sheet(runs), "version", "time", "change") == [("m", 2, -0.5)]


def test_the_change_is_against_the_run_of_the_same_batch():
    runs = [
        measured("z", 1, 1, batch="b", x=1),
        measured("m", 2, 1, batch="b", x=1),
        measured("z", 4, 3, x=1),
    ]
    assert shown(sheet(runs), "change") == [(1,)]


def test_a_version_that_failed_does_not_show_the_old_time():
    made = sheet([measured("z", 1, 1, x=1), measured("m", [], 2, status="build-failed", x=1)])
    assert shown(made, "version", "status", "time", "change") == [("m", "build-failed", None, None)]


def partly_remeasured():
    old = [measured("z", x, 1, x=x, y=x % 2) for x in (1, 2, 3, 4, 5, 6)]
    return [*old, measured("m", 50, 2, x=5, y=1), measured("m", 40, 2, x=6, y=0)]


@pytest.mark.parametrize("sort", [(), ("time",)])
def test_points_of_an_older_version_are_marked_and_ranked_apart(sort):
    made = sheet(partly_remeasured(), sort=sort)
    assert shown(made, "x") == [(6,), (5,), (1,), (2,), (3,), (4,)]
    assert signs(made) == ["★+", "+", "«", "«", "«", "«"]


def test_frontiers_groups_and_baselines_stay_within_a_version():
    runs = partly_remeasured()
    assert shown(sheet(runs, pareto=("time", "x:min")), "x") == [(6,), (5,), (1,)]
    groups = shown(sheet(runs, group_by=("y",)), "version", "y", "points")
    assert groups == [("m", 0, 1), ("m", 1, 1), ("z", 1, 2), ("z", 0, 2)]
    best = sheet(runs).records()[0]["uid"]
    assert shown(sheet(runs, baseline=best), "time_rel") == [(0,), (0.25,), *[(None,)] * 4]


def test_versions_of_one_program_are_ranked_together():
    made = sheet(partly_remeasured(), versions("z", "m", programs={"m": "z"}))
    assert shown(made, "x") == [(x,) for x in (1, 2, 3, 4, 6, 5)]
    assert signs(made)[:2] == ["★", ""]


def test_imported_rows_are_not_outdated_in_their_own_environment():
    made = sheet([run([1], x=1), run([2], x=2), measured("z", 3, 1, host="b", x=1)])
    assert signs(made) == ["★", "↳", ""]


def test_all_versions_gives_a_row_each_in_the_versions_order():
    runs = [measured(version, time, time, x=1) for version, time in (("m", 1), ("a", 3), ("z", 2))]
    made = sheet(runs, all_versions=True, sort=("version",))
    assert shown(made, "version", "change") == [("z", None), ("m", -0.5), ("a", 2)]
    pivot = sheet(runs, all_versions=True, group_by=("x",), pivot="version")
    assert pivot.columns == ["x", "version=z", "version=m", "version=a"] and len(pivot.rows) == 1


def test_a_parameter_called_version_keeps_its_name():
    runs = [measured("z", 1, 1, x=1)]
    runs[0].parameters["version"] = "1.2"
    assert shown(sheet(runs), "version", "version_2") == [("1.2", "z")]


def test_an_excluded_run_counts_in_no_figure():
    runs = [
        measured("z", 1, 1, x=1),
        measured("z", 9, 2, excluded=True, x=1),
        measured("z", 2, 3, x=1),
        measured("m", 7, 4, excluded=True, x=1),
        measured("z", 0.1, 1, excluded=True, x=2),
    ]
    made = sheet(runs)
    assert shown(made, "version", "time", "change") == [("z", 2, 1), ("z", None, None)]
    assert signs(made) == ["+", "⊘"]
    assert shown(made, "x", "status") == [(1, "ok"), (2, "excluded")]


@pytest.mark.parametrize("status", ["running", "failed"])
def test_the_main_metric_keeps_its_column_while_no_row_has_a_value(status):
    made = sheet([run([1], status=status, x=x) for x in (1, 2)])
    assert made.columns == ["uid", "x", "time", "status"]


def test_twins_are_marked_and_name_each_other():
    same = "ab" * 8
    runs = [measured("z", x, 1, fingerprint=same if x < 3 else "cd" * 8, x=x) for x in (1, 2, 3)]
    made = sheet([*runs, measured("z", 1, 2, host="b", fingerprint=same, x=4)])
    assert signs(made) == ["★≡", "≡", "", ""]
    first, second = made.table.runs.run(0), made.table.runs.run(1)
    assert entries_of(made.table, [first])[0].twins == (second.uid,)


def test_the_machine_shows_only_where_nothing_else_tells_environments_apart():
    def made(*hosts):
        return table([run([1], host=host, facts={"machine": f"m{i}"}, x=i) for i, host in enumerate(hosts)])

    assert "machine" in default_layout(made("pi", "pi")).columns
    assert "machine" not in default_layout(made("pi", "box")).columns
    assert "m0" not in folded_line(made("pi"), [])


def test_each_given_run_has_a_row(store):
    runs = [measured("z", 1, 1, x=1), measured("z", 2, 2, x=1), measured("m", 3, 2, x=1)]
    made = dataset(runs, versions=THREE)
    add_dataset(store, made)
    ids = [made.runs.run(row).id for row in range(3)]
    assert shown(sheet_of_runs(store, "demo", ids[1:]), "version", "change") == [("m", 0.5), ("z", 1)]
    assert len(sheet_of_runs(store, "demo", ids).rows) == 3


def test_an_analysis_takes_the_newest_version_with_enough_points_and_names_it():
    def taken(runs, **options):
        scope = scope_of(sheet(runs, **options))
        return scope.version, scope.table.numbers("time")[scope.rows].round().tolist(), scope.notes[-1]

    runs = partly_remeasured()
    assert taken(runs) == ("z", [1, 2, 3, 4, 5, 6], "An older version, z. demo@VERSION chooses another.")
    assert taken(runs, at=("m",))[:2] == ("m", [50, 40])
    assert taken([*runs, measured("m", 30, 2, x=4, y=0)])[:2] == ("m", [30, 50, 40])


def test_a_host_and_a_version_can_be_chosen():
    runs = [*partly_remeasured(), measured("z", 9, 3, host="b", x=5, y=1)]
    assert shown(sheet(runs, at=("z", "a"), where="x > 4"), "time") == [(5,), (6,)]
    assert shown(sheet(runs, at=("b",)), "time") == [(9,)]
    with pytest.raises(PerfxError, match="no results for @b@m"):
        sheet(runs, at=("b", "m"))
    with pytest.raises(PerfxError, match="host or version called q"):
        sheet(runs, at=("q",))


_RUNS = st.tuples(
    st.sampled_from(["", "z", "m", "a"]),
    st.sampled_from("ab"),
    st.integers(1, 2),
    st.sampled_from(["ok", "ok", "failed"]),
    st.sampled_from(["", "p", "q"]),
    st.sampled_from([False, False, True]),
    st.lists(st.floats(1, 2), min_size=1, max_size=7),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(_RUNS, min_size=1, max_size=9))
def test_the_table_and_a_point_s_history_follow_the_stated_rule(drawn):
    runs = [
        measured(version, times, when, host=host, x=x, status=status, batch=batch, excluded=excluded)
        for when, (version, host, x, status, batch, excluded, times) in enumerate(drawn)
    ]
    made = table(runs, versions=THREE)
    runs = [made.runs.run(row) for row in range(len(runs))]
    place = ["", "z", "m", "a"].index
    assert len(made) == len({(run.uid, run.environment["host"]) for run in runs})
    for row, position in enumerate(made.rows.shown):
        new = runs[position]
        point = [run for run in runs if run.uid == new.uid]
        here = [run for run in point if run.environment == new.environment and not run.excluded]
        if here:
            assert place(new.version) == max(place(run.version) for run in here)
        if new.excluded or new.status != "ok":
            assert np.isnan(made.numbers("time")[row])
            continue
        good = [run for run in here if run.status == "ok"]
        before = max(
            (run.version for run in good if place(run.version) < place(new.version)), key=place, default=None
        )
        older = [run for run in good if run.version == before]
        together = [run for run in older if run.details.batch and run.details.batch == new.details.batch]
        previous = [run for run in good if run.version == new.version and run.started < new.started]
        entry = entries_of(made, point)[point.index(new)]
        if expected := together or older or previous:
            assert entry.reference == expected[-1]
        reference = made.rows.reference[row]
        assert entry.reference == (runs[reference] if reference >= 0 else None)
        if entry.reference:
            comparison = compare_runs(entry.reference, new)
            assert entry.change == made.numbers("change")[row] == pytest.approx(comparison.ratio - 1)
            noise = comparison.verdict in ("same", "unclear")
            assert entry.within_noise == made.column("change_within_noise").at(row) == noise


def test_the_stored_quantiles_are_scipy_s():
    freedom = np.geomspace(2, 1e6, 500)
    assert student_quantile(freedom, ALPHA) == pytest.approx(stdtrit(freedom, 1 - ALPHA / 2), abs=1e-6)


def test_a_change_of_few_samples_is_judged_without_scipy():
    program = (
        "import sys; from tests.builders import run, table\n"
        "made = table([run([t, t * 1.01, t * 1.02], started=t, x=1) for t in (1, 2)])\n"
        "print(made.column('change_within_noise').at(0), 'scipy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False False\n"
