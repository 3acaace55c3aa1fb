import signal
from collections import Counter

import pytest

from perfx.runners.trial import Trial
from tests.servers import wait_until

BOWL = "1 + ({x} - 2) * ({x} - 2) + ({y} - 3) * ({y} - 3)"
SMALL, LARGE = "x = [1, 2, 3]\ny = [1, 2, 3]", "x = { from = 0, to = 9 }\ny = { from = 0, to = 9 }"


def tune(perfx, *words, **options):
    return perfx("tune", *words, "--seed", 0, "--json", **options).json


def test_seven_points_are_evaluated_and_then_the_space_is_exhausted(perfx, formula, runs):
    path = formula(BOWL, SMALL, constraints=["x + y != 3"])
    assert "7 evaluations · space exhausted" in perfx("tune", path, "--budget", 20, "--confirm", 0).out
    assert len({run.uid for run in runs()}) == len(runs()) == 7
    assert all(run.parameters["x"] + run.parameters["y"] != 3 for run in runs())


def test_the_winner_is_confirmed_on_fresh_interleaved_samples(perfx, formula, runs):
    found = tune(perfx, formula(BOWL, SMALL), "--confirm", 8)
    final = [run for run in runs() if len(run.samples) == 8]
    assert len(final) == 4 and len({run.details.batch for run in final}) == 1
    assert {found["baseline"], found["best"]["uid"]} < {run.uid for run in final}
    assert (found["best"]["time"], found["best"]["time_n"]) == (1, 8)
    assert found["gain"]["verdict"] == "faster"
    assert found["gain"]["ratio"] == pytest.approx(1 / 6)


def test_a_lucky_first_run_does_not_win(perfx, formula, tmp_path):
    luck = f"t=10; test {{x}} = 1 -o -e {tmp_path}/{{x}} || t=5; touch {tmp_path}/{{x}}; "
    output = perfx("tune", formula("t", "x = [1, 2]", before=luck), "--runs", 1, "--confirm", 6).out
    assert "No better than the baseline" in output
    assert "10.00 s  x=1" in output


def test_higher_is_better_turns_best_and_verdict_round(perfx, formula):
    rate = "[metrics.rate]\npattern = 'rate ([0-9]+)'\nbetter = 'higher'\n"
    path = formula("{x}", "x = [1, 2, 3]\ny = [0, 1]", rate, before="echo rate $(( {x} * 10 - {y} )); ")
    found = tune(perfx, path, "--objective", "rate", "--confirm", 6)
    assert (found["best"]["rate"], found["gain"]["ratio"], found["gain"]["verdict"]) == (
        30,
        pytest.approx(3),
        "faster",
    )
    frontier = tune(perfx, path, "--objective", "time,rate", "--confirm", 0)["frontier"]
    assert [(row["x"], row["y"]) for row in frontier] == [(1, 0), (2, 0), (3, 0)]


def test_hopeless_candidates_get_one_sample_or_are_stopped(perfx, recipe, formula, runs):
    tune(perfx, formula("{x}", "x = [10, 50, 11]"), "--confirm", 0)
    assert {run.parameters["x"]: len(run.samples) for run in runs()} == {10: 3, 50: 1, 11: 3}
    tune(perfx, recipe("[parameters]\ns = [0, 500]", name="nap", run="sleep {s}"))
    assert [run.status for run in runs("nap")] == ["ok", "timeout"]


@pytest.fixture
def burst(monkeypatch, recipe):
    """A recipe whose point x takes x seconds. The first samples of x = 10 wait 30 s for a core."""

    def set_up(*, waits_known):
        hear, first_trials = Trial.hear, {}

        def held_up(trial, event):
            if event["event"] == "sample":
                x = trial.record().parameters["x"]
                wait = 30 if x == 10 and first_trials.setdefault(x, trial) is trial else 0
                event["metrics"] = {"time": x + wait} | ({"cpu_wait": wait} if waits_known else {})
            hear(trial, event)

        monkeypatch.setattr(Trial, "hear", held_up)
        monkeypatch.setattr(
            "perfx.stats.diagnosis.disturbance", lambda run: "Held up." if 40 in run.values("time") else ""
        )
        return recipe("[parameters]\nx = [20, 10, 12, 13, 14, 15]", run="true {x}")

    return set_up


def test_a_burst_of_load_does_not_hide_the_best_point(perfx, burst, runs):
    found = tune(perfx, burst(waits_known=True), "--confirm", 6)
    assert (found["best"]["x"], found["gain"]["ratio"]) == (10, pytest.approx(0.5))
    assert [run.values("time") for run in runs() if run.parameters["x"] == 10] == [[40] * 3, [10] * 6]
    assert not any("held up" in note for note in found["notes"])


def test_a_burst_of_load_does_not_keep_a_point_from_the_target(perfx, burst):
    printed = perfx("tune", burst(waits_known=True), "--target", "10s", "--confirm", 0).out
    assert "target reached" in printed and "10.00 s less waits  x=10" in printed


def test_a_search_says_when_load_may_have_hidden_a_point(perfx, burst):
    notes = tune(perfx, burst(waits_known=False), "--confirm", 6)["notes"]
    assert any("held up 1 point by an unknown amount" in note for note in notes)


def test_failures_are_kept_and_never_win(perfx, formula, runs):
    path = formula("{x} * 101", "x = [1, 2, 3, 4]", build="test {x} != 1", check="test {x} != 2")
    assert tune(perfx, path, "--confirm", 3)["best"]["x"] == 3
    assert {run.status for run in runs()} == {"build-failed", "wrong-output", "ok"}
    assert tune(perfx, path, "--set", "x=1,2", status=1)["best"] is None


def test_stored_points_are_a_start_unless_the_recipe_changed(perfx, formula):
    path = formula(BOWL, SMALL)
    swept = {row["uid"] for row in perfx("run", path, "-r", 1, "--set", "x=1,2", "--json").json["points"]}
    found = tune(perfx, path, "--confirm", 0)
    assert len(found["trace"]) == 3 and not swept & {*found["trace"]}
    assert found["best"]["uid"] in swept
    assert len(tune(perfx, path, "--confirm", 0, "--fresh")["trace"]) == 9
    assert len(tune(perfx, formula(f"1 + {BOWL}", SMALL), "--confirm", 0)["trace"]) == 9


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_search_resumes_within_its_budget(perfx, formula, client, runs, tmp_path, how):
    log = tmp_path / "log"
    path = formula(BOWL, LARGE, before=f"echo >> {log}; test $(wc -l < {log}) != 6 || sleep 100; ")
    words = (path, "--budget", 8, "--runs", 1, "--confirm", 0)
    process = client("tune", *words)
    wait_until(lambda: log.exists() and len(log.read_text()) == 6)
    process.send_signal(how)
    assert process.wait() == (130 if how == signal.SIGINT else -9)
    finished = [run.uid for run in runs() if run.status == "ok"]
    trace = tune(perfx, *words)["trace"]
    assert trace[:5] == finished and len(set(trace)) == 8
    assert Counter(run.uid for run in runs() if run.status == "ok") == Counter([*trace, trace[0]])


def test_an_identical_binary_is_not_measured_again(perfx, formula, runs):
    parameters = "width = [4, 2]\nunused = [1, 2, 3]\nn = [1, 2]"
    path = formula("$(cat out) * {n}", parameters, build="echo {width} > out # {unused}", binary="out")
    found = tune(perfx, path, "--confirm", 0, "--jobs", 3)
    assert len(found["trace"]) == len(perfx("table", "demo", "--format", "json").json) == 12
    measured = sorted((run.parameters["width"], run.parameters["n"]) for run in runs() if run.samples)
    assert measured == [(2, 1), (2, 2), (4, 1), (4, 2)]
    twin = next(run for run in runs() if not run.samples)
    assert "identical" in perfx("show", twin.uid).out
    assert tune(perfx, path, "--confirm", 0)["best"]["uid"] == found["best"]["uid"]


def test_a_stored_experiment_is_tuned_as_it_now_is_on_disk(perfx, formula):
    perfx("run", formula("{x}", "x = [1, 2]"), "-r", 1)
    formula("9 - {x}", "x = [1, 2]")
    assert tune(perfx, "demo", "--confirm", 0)["best"]["time"] == 7


def test_a_time_budget_and_a_target_stop_it(perfx, formula):
    assert tune(perfx, formula(BOWL, LARGE), "--budget", "1ms")["stopped"] == "budget spent"
    found = tune(perfx, formula(BOWL, LARGE), "--target", 2, "--confirm", 0)
    assert (found["stopped"], found["best"]["uid"]) == ("target reached", found["trace"][-1])


def test_a_stored_recipe_runs_only_once_its_values_are_agreed_to(perfx, formula, runs, tmp_path):
    perfx("run", formula("{x}", "x = [1, 2]"), "-r", 1, "--set", "x=1")
    perfx("export", "demo", "-o", "demo.json")
    perfx("delete", "demo", "--yes")
    perfx("import", "demo.json")
    assert "'1', '2'" in perfx("tune", "demo", status=2).err
    assert len(runs()) == 1
    assert len(tune(perfx, "demo", "--trust", "--confirm", 0)["trace"]) == 1
    tune(perfx, "demo", "--confirm", 0)
    perfx("--store", "other", "run", formula("{x}", "x = [1, 2, 'other']"), "-r", 1, "--set", "x=1")
    perfx("--store", "other", "export", "demo", "-o", "demo.json")
    perfx("import", "demo.json", "-e", "edited")
    assert "--trust" in perfx("tune", "edited", status=2).err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--objective", "size"], "No metric is called size"),
        (["--flags"], "{*flags}"),
        (["--cc", "gcc"], "--cc does not apply"),
        (["--set", "x=1", "--set", "y=1"], "leave no point"),
    ],
)
def test_mistakes_write_nothing(perfx, formula, store, words, message):
    assert message in perfx("tune", formula(BOWL, SMALL, constraints=["x > y"]), *words, status=2).err
    assert not store.names()


def test_hosts_share_the_candidates_and_a_slow_host_misleads_nobody(perfx, formula, fleet, runs):
    hosts = [fleet.add("quick", SLOW="1"), fleet.add("slow", SLOW="100")]
    found = tune(perfx, formula(f"$SLOW * ({BOWL})", SMALL), "--on", ",".join(hosts), "--confirm", 6)
    assert (found["best"]["time"], found["best"]["host"], len(found["trace"])) == (1, hosts[0], 9)
    assert {run.environment["host"] for run in runs() if run.uid != found["baseline"]} == set(hosts)


def test_slurm_measures_candidates_in_arrays(perfx, formula, slurm):
    path = formula("{x}", "x = [3, 1, 2]", "[slurm]\nexclusive = false\n")
    found = tune(perfx, path, "--on", "slurm", "--confirm", 3)
    assert (found["best"]["x"], found["best"]["host"], found["stopped"]) == (1, "slurm", "space exhausted")
