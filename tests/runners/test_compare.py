import numpy as np
import pytest
from msgspec.structs import replace

from perfx.core.dimension import Dimension
from perfx.core.records import Details, Run, Summary
from perfx.operations.compare import CompareOptions, compare
from perfx.render.terminal import terminal_text
from perfx.stats.comparison import WAITS_TAKEN_OFF, compare_runs
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run

NOISE = np.array([1, 1.002, 0.998, 1.001, 0.999, 1.003])


def stored(store, name, *runs, **fields):
    add_dataset(store, dataset(runs, name=name, **fields))


def interleaved(*runs):
    return [replace(each, details=Details("batch")) for each in runs]


def test_ties_and_zero_variance_give_a_verdict():
    result = compare_runs(run([115, 114, 115, 115, 115]), run([78.8] * 5))
    assert (result.verdict, result.baseline_n) == ("faster", 5) and result.ratio == pytest.approx(78.8 / 115)
    assert compare_runs(*interleaved(run([2.125] * 3), run([2.125] * 3))).verdict == "same"


def test_too_few_samples_are_unclear():
    few = compare_runs(run([1, 1]), run([9, 9]))
    assert (few.verdict, few.low, few.needs) == ("unclear", None, 1)


def test_same_needs_the_whole_interval_inside_the_tolerance():
    assert compare_runs(*interleaved(run(NOISE), run(NOISE * 1.002))).verdict == "same"
    wide = compare_runs(*interleaved(run(NOISE**10), run(NOISE[::-1] ** 10)))
    assert wide.verdict == "unclear" and wide.needs > 0
    assert compare_runs(run(NOISE**10), run(NOISE**10), tolerance=0.1).verdict == "same"


def test_pairing_sees_through_drift():
    drift = np.linspace(1, 2, 12)
    a, b = run(drift), run(drift * 1.03)
    assert compare_runs(a, b).verdict == "unclear"
    paired = compare_runs(*(replace(side, details=Details("batch")) for side in (a, b)))
    assert (paired.verdict, paired.caveats) == ("slower", ())


def test_a_summary_is_compared_as_one():
    summary = Run(environment={"host": "a"}, summaries={"time": Summary(n=20, mean=2, stdev=0.02)})
    result = compare_runs(run(NOISE), summary)
    assert result.low < 2 < result.high < 2.1 and "summary" in result.caveats[-1]


def test_experiments_are_compared_over_their_common_points(perfx, store):
    stored(store, "old", run(NOISE * 100, k="A"), run(NOISE * 10000, k="B"))
    stored(store, "new", run(NOISE * 100, k="A"))
    report = perfx("compare", "old", "new", "--json").json
    assert report["geometric_mean"]["ratio"] == 1 and report["missing"] == ["B (from new)"]


def test_a_parameter_that_only_follows_the_others_does_not_stop_a_match(perfx, store):
    for name, cc in (("old", "gcc"), ("new", "icc")):
        stored(store, name, *(run(NOISE * k, k=k, cc=cc, flags=f"-{cc}{k}") for k in (1, 2, 3)))
    report = perfx("compare", "old", "new", "--json").json
    assert [(c["label"], c["ratio"]) for c in report["comparisons"]] == [("k=1", 1), ("k=2", 1), ("k=3", 1)]
    assert report["caveats"][0] == "The matched points differ in cc, flags."


def test_a_narrow_comparison_keeps_every_figure(store):
    for name in ("old", "new"):
        stored(store, name, run(NOISE**10, k="-O3 " * 15))
    answer = compare(store, CompareOptions("old", "new"))
    narrow = terminal_text(answer, 72)
    assert max(map(len, narrow.splitlines())) <= 72
    assert sorted(narrow.split()) == sorted(terminal_text(answer).split())


def test_tiny_times_and_hostile_labels_reach_markdown(perfx, store):
    stored(store, "old", run(NOISE * 1.8e-9, k="a|<b>\x1b"))
    stored(store, "new", run(NOISE * 2.2e-9, k="a|<b>\x1b"))
    out = perfx("compare", "old", "new", "--format", "markdown", "--fail-if-slower", "3%", status=1).out
    assert "+22.2%" in out and r"a\|\<b\>" in out and "\x1b" not in out and "**slower**" in out
    perfx("compare", "old", "new", "--fail-if-slower", "30%")


def test_a_point_that_broke_trips_the_gate(perfx, store):
    stored(store, "old", run(NOISE, k="A"), run(NOISE, k="B"))
    stored(store, "new", run(NOISE, k="A"), run(NOISE / 9, k="B", status="failed"))
    assert "Failed: B" in perfx("compare", "old", "new").out
    perfx("compare", "old", "new", "--fail-if-slower", "3%", status=1)


def test_higher_is_better_turns_the_verdict_and_the_gate(perfx, store):
    for name, rate in (("old", 1), ("new", 2)):
        stored(store, name, run(NOISE * rate, k=1), dimensions=[Dimension("time", "metric", "", "higher")])
    assert perfx("compare", "old", "new", "--json").json["comparisons"][0]["verdict"] == "faster"
    perfx("compare", "new", "old", "--fail-if-slower", "3%", status=1)


def test_many_comparisons_raise_no_more_alarms_than_one(perfx, store):
    random = np.random.default_rng(0)
    for name in ("old", "new"):
        stored(store, name, *(run(random.lognormal(0, 0.1, 8), k=k) for k in range(300)))
    comparisons = perfx("compare", "old", "new", "--json").json["comparisons"]
    assert {comparison["verdict"] for comparison in comparisons} == {"unclear"}


def test_one_point_means_its_last_two_runs_unless_runs_are_named(perfx, store):
    made = dataset([run(NOISE * time, started=time, k=1) for time in (1, 2, 6)])
    add_dataset(store, made)
    first, _, last = map(made.runs.run, range(3))

    def ratio(*sides):
        return perfx("compare", *sides, "--json").json["comparisons"][0]["ratio"]

    assert ratio(first.uid) == pytest.approx(3)
    assert ratio(f"{first.uid}@{first.id[:6]}", f"demo:{first.uid}@{last.id}") == pytest.approx(6)
    assert "two points" in perfx("compare", "demo", first.uid, status=2).err
    assert "Did you mean demo" in perfx("compare", "demo", "dmo", status=2).err


def test_remeasuring_interleaves_both_sides(perfx):
    for name, command in (("old", "true"), ("new", "sleep 0.05")):
        perfx("bench", command, "-r", 1, "-e", name)
    assert "--remeasure" in perfx("compare", "old", "new").err
    for words in (["--remeasure", "-r", 6], []):
        [comparison] = perfx("compare", "old", "new", "--json", *words).json["comparisons"]
        assert (comparison["verdict"], comparison["paired"]) == ("slower", True)
        assert set(comparison["caveats"]) <= {WAITS_TAKEN_OFF}


def test_an_outlier_among_few_samples_does_not_turn_the_change_round():
    a, b = run([5.78, 5.8, 5.92]), run([5.7, 5.71, 14.06])
    for sides in ((a, b), [replace(side, details=Details("batch")) for side in (a, b)]):
        result = compare_runs(*sides)
        assert result.low < result.ratio < 1 < result.high and result.verdict == "unclear"


def test_a_large_change_in_few_samples_needs_few_more():
    sides = (replace(run(times), details=Details("batch")) for times in ([1, 1, 1], [1.5, 6, 7]))
    assert 1 <= compare_runs(*sides).needs <= 10


@pytest.mark.parametrize("version", ["same", "changed"])
def test_an_older_success_does_not_pass_the_gate_for_a_point_that_broke(perfx, store, version):
    stored(store, "old", run(NOISE, k="A"), run(NOISE, k="B"))
    before = [run(NOISE, k=k, started=1, facts={"recipe": "same"}) for k in "AB"]
    later = {"started": 2, "facts": {"recipe": version}}
    stored(store, "new", *before, run(NOISE, k="A", **later), run([], k="B", status="build-failed", **later))
    assert "B (build-failed)" in perfx("compare", "old", "new", "--fail-if-slower", "3%", status=1).err


def test_a_program_that_was_replaced_in_place_is_not_remeasured_against_itself(perfx):
    for name in ("old", "new"):
        perfx("bench", "true", "-r", 1, "-e", name)
    assert "very same commands" in perfx("compare", "old", "new", "--remeasure", status=2).err


RECIPE = """name = "v"
files = ["prog.sh"]
run = "sh prog.sh {cc}"
runs = 6
[parameters]
cc = [3, 1, 2]
[metrics.time]
pattern = "took ([0-9.]+)"
"""


def sweep(perfx, folder, program):
    (folder / "r.toml").write_text(RECIPE)
    (folder / "prog.sh").write_text(program)
    perfx("run", folder / "r.toml")


def test_two_versions_are_remeasured_as_recorded_and_interleaved(perfx, tmp_path):
    sweep(perfx, tmp_path, "echo took $1")
    sweep(perfx, tmp_path, "echo took ${1}0")
    (tmp_path / "prog.sh").write_text("exit 1")
    for words, paired in (([], False), (["--remeasure"], True), ([], True)):
        comparisons = perfx("compare", "v", "--json", *words).json["comparisons"]
        assert [(round(c["ratio"], 6), c["paired"]) for c in comparisons] == [(10, paired)] * 3
    assert [round(row["change"], 6) for row in perfx("table", "v", "--format", "json").json] == [9] * 3


@pytest.mark.parametrize("words", [[], ["--remeasure"]])
def test_a_parameter_s_first_value_is_the_recipe_s(perfx, tmp_path, words):
    sweep(perfx, tmp_path, "echo took $1")
    report = perfx("compare", "v", "--by", "cc", "--json", *words).json
    found = [(c["parameters"]["cc"], c["ratio"]) for c in report["comparisons"]]
    assert (report["baseline"], found) == ("cc=3", [(1, pytest.approx(1 / 3)), (2, pytest.approx(2 / 3))])


def test_points_compare_where_the_experiment_has_an_at_sign_in_its_name(perfx, store):
    runs = [run(NOISE, x=1), run(NOISE * 2, x=2), run(NOISE * 4, x=2)]
    stored(store, "app@v2", *(replace(each, started=float(time)) for time, each in enumerate(runs)))
    old, new = (f"app@v2:{row['uid']}" for row in perfx("table", "app@v2", "--json").json)
    [two_points] = perfx("compare", old, new, "--json").json["comparisons"]
    [two_runs] = perfx("compare", f"{new}@{two_points['candidate_run']}", "--json").json["comparisons"]
    assert (two_points["ratio"], two_runs["ratio"]) == pytest.approx((4, 2))
