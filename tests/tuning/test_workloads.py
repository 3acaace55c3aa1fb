import pytest

# The time is size times a factor. x=2 is best on size 1, x=4 on size 10, and x=3 on both together.
FACTORS = (
    "case {x}/{size} in 2/1) f=2;; 2/*) f=30;; 3/100) f=$UNSEEN;; 3/*) f=5;; 4/10) f=3;; 4/*) f=20;; "
    "*) f=10;; esac; "
)
PARAMETERS = "size = [1, 10, 100]\nx = [1, 2, 3, 4]"


@pytest.fixture
def path(formula):
    def write(unseen=8, parameters=PARAMETERS, **fields):
        return formula("{size} * f", parameters, before=f"UNSEEN={unseen}; {FACTORS}", **fields)

    return write


def tune(perfx, *words):
    return perfx("tune", *words, "--seed", 0, "--confirm", 8, "--json").json


def test_the_geometric_mean_wins_and_is_confirmed_on_a_workload_that_was_not_searched(perfx, path, runs):
    found = tune(perfx, path())
    assert (found["best"]["x"], len(found["trace"])) == (3, 4)
    assert found["gain"]["ratio"] == pytest.approx((0.5 * 0.5 * 0.8) ** (1 / 3))
    assert (found["gain"]["verdict"], found["gain"]["parameters"]) == ("faster", {"x": 3})
    each = [
        (w["parameters"]["size"], w["searched"], round(w["gain"]["ratio"], 3)) for w in found["workloads"]
    ]
    assert each == [(1, True, 0.5), (10, True, 0.5), (100, False, 0.8)]
    unseen = [run for run in runs() if run.parameters["size"] == 100 and run.parameters["x"] != 1]
    assert [len(run.samples) for run in unseen] == [8, 8, 8]


def test_the_smallest_workload_is_no_gain(perfx, formula):
    path = formula("{size} * 10", "size = [10, 1]\nx = [1, 2]")
    found = tune(perfx, path)
    assert (found["gain"], found["best"]["x"], len(found["trace"])) == (None, 1, 2)
    assert [workload["searched"] for workload in found["workloads"]] == [True, True]
    assert "nothing to tune" in perfx("tune", path, "--set", "x=1", status=2).err


def test_a_loss_on_the_unseen_workload_is_said_and_counts(perfx, path):
    output = perfx("tune", path(unseen=20), "--confirm", 8).out
    assert "-20.6% over 3 workloads" in output
    assert "worse on size=100 (unseen), +100.0%" in output
    assert tune(perfx, path(unseen=50))["gain"] is None


@pytest.mark.parametrize("size", [10, 100])
def test_what_fails_on_any_workload_never_wins(perfx, path, size):
    found = tune(perfx, path(check=f"test {{x}}/{{size}} != 3/{size}"))
    assert (found["best"]["x"], found["gain"]) == (1, None)


def test_a_setting_must_be_allowed_in_every_workload(perfx, path, runs):
    found = tune(perfx, path(constraints=["size != 1", "size != 100 or x != 3"]))
    assert {(run.parameters["size"], run.parameters["x"]) for run in runs()} == {
        (size, x) for size in (10, 100) for x in (1, 2, 4)
    }
    assert found["gain"]["ratio"] == pytest.approx(0.6**0.5)
    assert "every workload" in perfx("tune", path(constraints=["(size == 1) == (x == 1)"]), status=2).err


def test_only_settings_stored_for_all_searched_workloads_are_free(perfx, path):
    perfx("run", path(), "-r", 1, "--set", "x=1,3")
    perfx("run", path(), "-r", 1, "--set", "x=2", "--set", "size=1")
    found = tune(perfx, path())
    assert (len(found["trace"]), found["best"]["x"]) == (2, 3)


def test_of_many_workloads_six_are_searched_and_all_are_confirmed(perfx, formula):
    found = tune(perfx, formula("{size} * {x}", "size = { from = 1, to = 9 }\nx = [2, 1]"))
    assert sum(workload["searched"] for workload in found["workloads"]) == 6
    assert [round(workload["gain"]["ratio"], 3) for workload in found["workloads"]] == [0.5] * 9
    many = formula("{size} * {x}", "size = { from = 1, to = 101 }\nx = [2, 1]")
    assert "101 workloads" in perfx("tune", many, status=2).err


def test_a_frontier_lacks_what_failed_on_the_unseen_workload(perfx, path):
    found = tune(perfx, path(check="test {x}/{size} != 3/100"), "--objective", "time,wall_time")
    assert found["frontier"] and 3 not in [row["x"] for row in found["frontier"]]


def test_a_first_value_that_fails_on_the_unseen_workload_is_not_the_baseline(perfx, formula):
    path = formula("{size} * {x}", "size = [1, 2, 3]\nx = [4, 2, 1]", check="test {x}/{size} != 4/3")
    assert tune(perfx, path)["best"]["x"] == 1


def test_reduce_says_which_workload_it_measured(perfx, formula):
    path = formula("{size} * 10", "size = [1, 2]\nflags = '-O3 -a'", build="true CFLAGS={flags}")
    uid = perfx("run", path, "-r", 1, "--json").json["points"][1]["uid"]
    assert "Only size=2 was measured" in perfx("reduce", uid, "--runs", 6).err
