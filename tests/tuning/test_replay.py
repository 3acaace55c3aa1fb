import itertools

import pytest

from perfx.core.dimension import Dimension
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run


def bowl(x, y):
    return 1 + (x - 3) ** 2 + (y - 8) ** 2


@pytest.fixture
def add(store):
    def add(name="demo", time=bowl, extra=()):
        runs = [
            run([time(x, y)], metrics={"rate": float(x * y)}, x=x, y=y)
            for x, y in itertools.product(range(12), repeat=2)
        ]
        rate = Dimension("rate", "metric", better="higher")
        add_dataset(store, dataset([*runs, *extra], name, [rate]))

    return add


def test_the_target_only_cuts_the_trace_short(add, perfx, store):
    add()
    before = store.listing()
    whole = perfx("tune", "--replay", "demo", "--budget", 30, "--seed", 4, "--json").json
    cut = perfx("tune", "--replay", "demo", "--budget", 30, "--seed", 4, "--target", "1000ms", "--json").json
    assert (whole["best"]["x"], whole["best"]["y"], len(set(whole["trace"]))) == (3, 8, 30)
    assert cut["trace"] == whole["trace"][: whole["trace"].index(whole["best"]["uid"]) + 1]
    assert (whole["stopped"], cut["stopped"]) == ("budget spent", "target reached")
    assert store.listing() == before


def test_times_that_were_not_asked_for_have_no_say(add, perfx):
    def trace(name):
        rows = {row["uid"]: row for row in perfx("table", name, "--format", "json").json}
        uids = perfx("tune", "--replay", name, "--budget", 15, "--seed", 1, "--json").json["trace"]
        return [(rows[uid]["x"], rows[uid]["y"]) for uid in uids]

    add()
    seen = trace("demo")
    add("other", lambda x, y: bowl(x, y) if (x, y) in seen else 0.001)
    assert trace("other") == seen


def test_higher_is_better_turns_search_target_and_frontier_round(add, perfx):
    add()
    words = ("tune", "--replay", "demo", "--seed", 0, "--json", "--objective")
    found = perfx(*words, "rate", "--target", 121, "--budget", 20).json
    assert (found["best"]["rate"], found["stopped"]) == (121, "target reached")
    assert perfx(*words, "rate:min", "--budget", 20).json["best"]["rate"] == 0
    frontier = perfx(*words, "time,rate", "--budget", 999).json["frontier"]
    assert frontier == perfx("table", "demo", "--pareto", "time,rate", "--format", "json").json


def test_failed_points_and_other_environments_never_win(add, perfx):
    add(extra=[run([0.1], status="failed", x=20, y=20), run([0.2], host="b", x=0, y=0)])
    output = perfx("tune", "--replay", "demo", "--budget", 999, "--json")
    assert (output.json["best"]["time"], len(output.json["trace"])) == (1, 145)
    assert output.json["stopped"] == "space exhausted"
    assert "Only a, and not" in output.err
    assert "200.0 ms" in perfx("tune", "--replay", "demo", "--where", "host == 'b'").out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--budget", "0"], "budget"),
        (["--budget", "1.5"], "budget"),
        (["--budget", "3kB"], "budget"),
        (["--target", "3 W"], "Cannot read"),
        (["--objective", "tim"], "Did you mean time?"),
        (["--where", "x > 99"], "No point"),
        (["--on", "pi"], "--on does not apply"),
        (["recipe.toml"], "or else --replay"),
    ],
)
def test_mistakes_are_named(add, perfx, words, message):
    add()
    assert message in perfx("tune", "--replay", "demo", *words, status=2).err


def test_a_recorded_gpu_space(corpus, perfx):
    perfx("import", corpus / "spaces" / "dedispersion_MI250X.csv.xz", "-e", "space")
    [best] = perfx("table", "space", "--limit", 1, "--format", "json").json
    found = perfx("tune", "--replay", "space", "--target", best["time"] * 1.05, "--seed", 0, "--json").json
    assert found["stopped"] == "target reached"  # Random search needs some 400 evaluations, not 60.
