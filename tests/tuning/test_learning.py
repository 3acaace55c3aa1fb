"""A search that starts from what other machines and versions showed."""

import itertools
import statistics

import numpy as np
import pytest

from perfx.api.store import open_store
from perfx.operations.tune import Subject, goal_of, tune
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run

GRID = list(itertools.product(range(8), repeat=3))
RUGGED = dict(zip(GRID, np.random.default_rng(0).uniform(2, 9, len(GRID)).tolist(), strict=True))
BEST = (6, 1, 5)


def cost(point):
    """Nothing about its neighbours leads to the best point."""
    return 1.0 if point == BEST else RUGGED[point]


def bowl(point):
    return 1 + sum((a - b) ** 2 for a, b in zip(point, BEST, strict=True))


def keep(store, name, **hosts):
    runs = [
        run([value], host=host, **dict(zip("xyz", point, strict=True)))
        for host, timed in hosts.items()
        for point in GRID
        if (value := timed(point))
    ]
    add_dataset(store, dataset(runs, name))


def tried(perfx, *words, seed=0):
    found = perfx("tune", "--replay", *words, "--target", 1, "--budget", 60, "--seed", seed, "--json").json
    return len(found["trace"])


def test_another_host_leads_to_the_best_point_at_once(perfx, store):
    keep(store, "demo", here=cost, there=lambda point: 3 * cost(point))
    assert tried(perfx, "demo@here") == 1
    assert tried(perfx, "demo@here", "--fresh") > 20


def test_a_named_experiment_may_be_partial(perfx, store):
    keep(store, "demo", here=cost)
    keep(store, "theirs", there=lambda point: sum(point) % 2 == 0 and cost(point))
    assert tried(perfx, "demo", "--learn-from", "theirs") == 1
    assert tried(perfx, "demo") > 20


def test_a_source_that_misleads_costs_little(perfx, store):
    keep(store, "demo", here=bowl, there=lambda point: 1 / bowl(point))
    cold, misled = (
        statistics.median(tried(perfx, "demo@here", *words, seed=seed) for seed in range(9))
        for words in (["--fresh"], [])
    )
    assert misled <= 1.25 * cold


def test_a_source_with_nothing_to_say_is_named(perfx, store):
    keep(store, "demo", here=bowl)
    add_dataset(store, dataset([run([1], other=n) for n in range(9)], "unlike"))
    assert "unlike has fewer than" in perfx("tune", "--replay", "demo", "--learn-from", "unlike").err
    assert "No experiment" in perfx("tune", "--replay", "demo", "--learn-from", "none", status=2).err


@pytest.mark.parametrize(("words", "learns"), [([], True), (["--fresh"], False)])
def test_an_older_version_guides_a_real_search(perfx, formula, words, learns):
    values = f"x = {list(range(30))}"
    perfx("run", formula("({x} * 7 + 11) % 30 + 1", values), "-r", 1)
    edited = formula("({x} * 7 + 11) % 30 + 2", values)
    found = perfx("tune", edited, "--budget", 2, "--confirm", 0, "--seed", 1, "--json", *words).json
    assert (found["best"]["time"] == 2) == learns
    assert any("Learnt from" in note for note in found["notes"]) == learns


def notes_of(perfx, *words):
    return " ".join(perfx("tune", "--replay", *words, "--budget", 1, "--json").json["notes"])


def test_a_renamed_source_is_found_by_its_new_name(perfx, store):
    keep(store, "demo", here=cost)
    keep(store, "theirs", there=lambda point: 3 * cost(point))
    perfx("rename", "theirs", "a100")
    assert tried(perfx, "demo", "--learn-from", "a100@there") == 1
    refused = perfx("tune", "--replay", "demo", "--learn-from", "theirs", status=2)
    assert "No experiment is called theirs" in refused.err
    with open_store(store.path) as lab:
        assert lab.replay("demo", learn_from="a100", budget=1)["best"]["time"] == 1


@pytest.mark.parametrize(
    ("change", "note"),
    [
        (["rename", "theirs", "a100"], "Learnt from a100"),
        (["delete", "theirs", "--yes"], "theirs was deleted"),
    ],
)
def test_a_source_may_change_while_the_search_waits(perfx, store, formula, change, note):
    recipe = formula("({x} * 7 + 11) % 30 + 1", f"x = {list(range(30))}")
    perfx("run", recipe, "-r", 1, "-e", "theirs")
    goal = goal_of("2", seed=1)
    job = tune(store, Subject([str(recipe)]), goal, experiment="mine", confirm_runs=0, learn_from=["theirs"])
    perfx(*change)
    found = job.run().answer.data
    assert note in " ".join(found["notes"])
    assert (found["best"]["time"] == 1) == (change[0] == "rename")


def test_the_runs_that_a_merge_copied_count_once(perfx, store):
    keep(store, "demo", here=cost)
    keep(store, "theirs", there=lambda point: 3 * cost(point))
    perfx("merge", "demo", "theirs")
    assert tried(perfx, "demo@here") == 1
    assert notes_of(perfx, "demo@here", "--learn-from", "theirs").count("(512 points)") == 1
    with open_store(store.path) as lab:
        lab.merge("theirs", into="copy")
        notes = " ".join(lab.replay("demo@here", learn_from=["theirs", "copy"], budget=1)["notes"])
    assert notes.count("(512 points)") == 1
    assert "copy holds only runs that the search has already" in notes


def test_a_replay_does_not_learn_from_a_copy_of_its_own_runs(perfx, store):
    keep(store, "demo", here=cost)
    keep(store, "theirs", there=bowl)
    perfx("merge", "demo", "theirs", "-e", "both")
    notes = notes_of(perfx, "demo", "--learn-from", "both")
    assert "both @ there" in notes and "both @ here" not in notes
    assert tried(perfx, "demo", "--learn-from", "both@here") == tried(perfx, "demo") > 20
