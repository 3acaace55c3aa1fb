import numpy as np
import pytest
from msgspec.structs import replace

from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.records import Details, Finding, Run, Sample
from perfx.operations.compare import CompareOptions, compare
from perfx.render.terminal import terminal_text
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run
from tests.tables.versioned import NOISE, measured, versions

GO = "pkg: demo\n" + "".join(f"BenchmarkA-4\t1000\t{100 + n / 10} ns/op\t0 allocs/op\n" for n in range(6))


def stored(store, name, *runs, **fields):
    add_dataset(store, dataset(runs, name=name, **fields))


def failures(store, *sides, **options):
    answer = compare(store, CompareOptions(*(sides or ("old", "new")), fail_if_slower=0.03, **options))
    assert (answer.outcome == "failed") == bool(answer.data["gate_failures"])
    return answer.data["gate_failures"]


def scored(values, metric="gf"):
    return Run(samples=[Sample({metric: value}, round=n) for n, value in enumerate(values)])


def test_too_few_samples_fail_only_where_the_estimate_is_past_the_limit(store):
    stored(store, "old", run([1.0], k="a"), run([1.0], k="b"))
    stored(store, "new", run([10.0], k="a"), run([1.02], k="b"))
    assert failures(store) == ["a seems more than 3% slower, and 1 sample a side cannot rule that out."]


def test_an_unclear_change_fails_unless_it_is_only_just_past_the_limit(store):
    scattered = np.array([0.8, 0.9, 1, 1.1, 1.25])
    for name, factor in (("old", 1), ("near", 1.05), ("far", 1.25)):
        stored(store, name, run(scattered * factor, k="a"))
        assert (
            name == "old"
            or compare(store, CompareOptions("old", name)).report.comparisons[0].verdict == "unclear"
        )
    assert failures(store, "old", "near") == []
    assert failures(store, "old", "far")[0].startswith("a seems more than 3% slower")


def test_a_point_that_the_candidate_lacks_fails_unless_it_is_left_out(store):
    stored(store, "old", run(NOISE, k="a"), run(NOISE, k="b"))
    stored(store, "new", run(NOISE, k="a"), run(NOISE, k="c"))
    [reason] = failures(store)
    assert "could not be checked: b." in reason
    assert failures(store, where='k != "b"') == []


def test_a_newest_version_that_was_cancelled_does_not_pass_on_older_runs(store):
    runs = [measured("u", 1, 1), measured("v", 1, 2), measured("w", [], 3, status="cancelled")]
    stored(store, "demo", *runs, versions=versions("u", "v", "w"))
    [reason] = failures(store, "demo")
    assert reason.endswith("(cancelled) did not succeed.")


def test_with_no_direction_the_gate_asks_for_one(perfx, store):
    stored(store, "old", scored(NOISE))
    stored(store, "new", scored(NOISE * 9))
    assert "--better" in failures(store)[0]
    assert failures(store, better="higher") == []
    assert failures(store, better="lower")[0].endswith("is more than 3% worse.")
    assert perfx("compare", "old", "new", "--better", "higher", "--json").json["better"] == "higher"


def test_a_direction_counts_on_either_side_and_two_must_agree(store):
    stored(store, "old", scored(NOISE))
    stored(store, "new", scored(NOISE * 9), dimensions=[Dimension("gf", "metric", better="higher")])
    stored(store, "odd", scored(NOISE), dimensions=[Dimension("gf", "metric", better="lower")])
    assert failures(store) == [] and failures(store, "new", "old")
    with pytest.raises(PerfxError, match="--better"):
        failures(store, "odd", "new")


def test_a_direction_that_is_corrected_in_the_recipe_counts(perfx, store, tmp_path):
    recipe = 'name="g"\nrun="echo gf {n}"\nruns=3\n[parameters]\nn=[1,9]\n[metrics.gf]\npattern="gf (.+)"\n'
    for better in ("lower", "higher"):
        (tmp_path / "g.toml").write_text(f'{recipe}better="{better}"')
        perfx("run", tmp_path / "g.toml")
        assert bool(failures(store, "g", by="n", metric="gf")) == (better == "lower")


@pytest.mark.parametrize(
    ("ending", "failed"),
    [
        (
            "BenchmarkB-4\tpanic: oh\n\ngoroutine 7 [running]:\nexit status 2\nFAIL\tdemo\t1s\nFAIL\n",
            "BenchmarkB",
        ),
        ("panic: oh\nexit status 2\nFAIL\tdemo\t1s\n", "(go test)"),
        ("signal: killed\nFAIL\tdemo\t1s\n", "(go test)"),
        ("PASS\nok  \tdemo\t1s\nFAIL\tother [build failed]\nFAIL\n", "(go test)"),
        ("--- FAIL: BenchmarkB\nFAIL\nexit status 1\nFAIL\tdemo\t1s\nFAIL\n", "BenchmarkB"),
        ("panic: recovered by the benchmark\nPASS\nok  \tdemo\t1s\n", None),
    ],
)
def test_a_go_run_that_crashed_fails(perfx, store, tmp_path, ending, failed):
    (tmp_path / "old.txt").write_text(GO + "PASS\nok  \tdemo\t1s\n")
    (tmp_path / "new.txt").write_text(GO + ending)
    perfx("import", str(tmp_path / "old.txt"), str(tmp_path / "new.txt"))
    assert [reason.split(" (failed)")[0].removesuffix(" gomaxprocs=4") for reason in failures(store)] == (
        [failed] if failed else []
    )


def test_a_rise_from_zero_fails_and_shows_without_being_asked_for(perfx, store, tmp_path):
    (tmp_path / "old.txt").write_text(GO)
    (tmp_path / "new.txt").write_text(GO.replace("\t0 allocs", "\t12 allocs"))
    perfx("import", str(tmp_path / "old.txt"), str(tmp_path / "new.txt"))
    assert failures(store, metric="allocs_per_op") and not failures(store)
    answer = compare(store, CompareOptions("old", "new"))
    [change] = answer.data["other_changes"]
    assert (change["metric"], change["baseline_value"], change["candidate_value"]) == ("allocs_per_op", 0, 12)
    assert "allocs_per_op" in terminal_text(answer) and "worse" in terminal_text(answer)


def test_other_metrics_raise_few_false_alarms_and_find_a_real_change(store):
    random = np.random.default_rng(3)

    def point(k, memory=1):
        values = np.exp(random.normal(0, 0.05, (20, 11))).tolist()
        samples = [
            Sample(
                {"time": row[0], "max_rss": row[1] * memory} | {f"m{n}": row[n] for n in range(2, 11)},
                round=r,
            )
            for r, row in enumerate(values)
        ]
        return Run(parameters={"k": k}, samples=samples, details=Details(batch="one"))

    alarms = 0
    for trial in range(40):
        stored(store, f"a{trial}", *(point(k) for k in range(5)))
        stored(store, f"b{trial}", point(0, memory=2), *(point(k) for k in range(1, 5)))
        changes = compare(store, CompareOptions(f"a{trial}", f"b{trial}")).data["other_changes"]
        found = {(change["metric"], change["label"]) for change in changes}
        assert ("max_rss", "k=0") in found
        alarms += len(found) > 1
    assert alarms <= 1


def test_compare_and_show_name_a_stored_finding(perfx, store):
    finding = Finding("disturbed", "Other programs held it up.", "Rerun it.")
    stored(store, "old", run(NOISE, k="a"))
    stored(store, "new", replace(run(NOISE, k="a"), disturbed=True, details=Details(findings=(finding,))))
    assert (
        "! a in new: Other programs held it up." in compare(store, CompareOptions("old", "new")).data["notes"]
    )
    [row] = perfx("table", "new", "--json").json
    assert "! Other programs held it up. Rerun it." in perfx("show", f"new:{row['uid']}").out


def test_a_scan_compares_commands_with_the_same_values(perfx):
    options = ("-r", "3", "-L", "n", "0.001,0.06", "--json")
    compared = perfx("bench", *options, "sleep {n}", "sleep 0 {n}").json["comparisons"]
    assert [row["label"] for row in compared] == ["sleep 0.001 → sleep 0 0.001", "sleep 0.06 → sleep 0 0.06"]


def test_a_bench_of_one_command_has_nothing_to_pass(perfx):
    assert "nothing to compare" in perfx("bench", "-r", "1", "true", "--fail-if-slower", "3%", status=1).err
