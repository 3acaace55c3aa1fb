"""Rankings and analyses do not take other programs' work for the program's own."""

import numpy as np
import pytest
from msgspec.structs import replace

from perfx.storage.adding import add_dataset
from tests.builders import dataset, run
from tests.operations.test_history_under_load import held_up

THREADS = [1, 2, 4, 8]


def keep(store, disturbed, **options):
    """Time halves with each doubling, and `padding` does nothing. `disturbed` says which runs waited."""
    random, runs = np.random.default_rng(0), []
    for threads in THREADS:
        for padding in (0, 1):
            one = run((random.normal(1, 0.001, 10) / threads).tolist(), threads=threads, padding=padding)
            if disturbed(threads, padding):
                runs += held_up([one], **options)
            else:
                samples = [replace(s, metrics=s.metrics | {"cpu_wait": 0.0}) for s in one.samples]
                runs.append(replace(one, samples=samples))
    add_dataset(store, dataset(runs))


def test_speed_ups_are_those_of_a_quiet_machine(perfx, store):
    keep(store, lambda threads, _: threads == 1)
    answer = perfx("scale", "demo", "--json").json
    for series in answer["series"]:
        assert [row["speedup"] for row in series["rows"]] == pytest.approx(THREADS, rel=0.01)
    assert any("held up 2 points, so" in note for note in answer["notes"])


@pytest.mark.parametrize("kind", ["scaling", "heatmap"])
def test_a_plot_that_divides_or_ranks_says_that_waits_are_off(perfx, store, kind):
    keep(store, lambda threads, _: threads == 1)
    assert "waits for a core taken off" in perfx("plot", "demo", kind, "--width", 200).out
    assert "waits" not in perfx("plot", "demo", kind, "--width", 200, "--where", "threads > 1").out


def test_a_parameter_gets_no_share_for_the_load_that_came_with_it(perfx, store):
    keep(store, lambda _, padding: padding == 1)
    shares = {each["name"]: each["main"] for each in perfx("explain", "demo", "--json").json["effects"]}
    assert shares == pytest.approx({"threads": 1, "padding": 0}, abs=0.01)


def test_the_best_mark_goes_by_the_programs_own_time_and_the_table_keeps_the_wall_time(perfx, store):
    keep(store, lambda threads, _: threads == 8)
    [best] = [line for line in perfx("table", "demo").out.splitlines()[:-2] if "★" in line[:4]]
    [row] = [row for row in perfx("table", "demo", "--json").json if row["uid"] in best]
    assert row["threads"] == 8 and row["time"] > 2


def test_the_main_finding_names_the_row_with_the_best_mark(perfx, store, tmp_path):
    keep(store, lambda threads, _: threads == 8)
    perfx("report", "demo", "-o", tmp_path / "report.md")
    [finding] = [line for line in (tmp_path / "report.md").read_text().splitlines() if "lowest time" in line]
    assert "threads=8" in finding and "ms less its waits" in finding


def test_a_load_of_unknown_size_is_named(perfx, store):
    keep(store, lambda threads, _: threads == 8, waits_known=False)
    for command in ("scale", "explain"):
        notes = perfx(command, "demo", "--json").json["notes"]
        assert any("held up 2 points by an unknown amount" in note for note in notes)


def test_comparing_by_a_parameter_takes_the_waits_off_once(perfx, store):
    keep(store, lambda _, padding: padding == 1)
    comparisons = perfx("compare", "demo", "--by", "padding", "--json").json["comparisons"]
    assert [each["ratio"] for each in comparisons] == pytest.approx([1] * 4, rel=0.01)


def test_a_frontier_keeps_the_point_that_only_the_load_made_slow(perfx, store):
    keep(store, lambda threads, _: threads == 8)
    options = ("table", "demo", "--pareto", "time,threads:min", "--where", "padding == 0")
    assert sorted(row["threads"] for row in perfx(*options, "--json").json) == THREADS
    assert "held up 1 point, so the times that decide the frontier" in perfx(*options).out


def test_a_scatter_draws_the_frontier_of_the_table(perfx, store):
    keep(store, lambda threads, _: threads == 8)
    options = ("--x", "cost", "--derive", "cost=time * threads * threads", "--where", "padding == 0")
    plot = perfx("plot", "demo", "scatter", *options, "--width", 200).out
    assert all(f"threads={threads}" in plot for threads in THREADS)  # Only the frontier's points are named.
    assert "waits for a core taken off" in plot


def test_groups_and_pivots_have_the_times_of_a_quiet_machine(perfx, store):
    keep(store, lambda threads, _: threads == 8)
    options = ("table", "demo", "--group-by", "threads")
    groups = perfx(*options, "--json").json
    assert [group["threads"] for group in groups] == THREADS[::-1]
    assert [group["time"] for group in groups] == pytest.approx([1 / 8, 1 / 4, 1 / 2, 1], rel=0.01)
    cells = perfx(*options, "--pivot", "padding", "--json").json
    assert [row["padding=1"] for row in cells] == pytest.approx([1, 1 / 2, 1 / 4, 1 / 8], rel=0.01)
    assert "held up 2 points, so" in perfx(*options).out
    assert "held up" not in perfx(*options, "--where", "threads < 8").out
    plot = perfx("plot", "demo", "variance", "--group-by", "threads", "--width", 200).out
    assert "waits for a core taken off" in plot and f"{groups[0]['time'] * 1000:.1f} ms (2)" in plot


@pytest.mark.parametrize("option", [("--group-by", "threads"), ("--pareto", "time,threads:min")])
def test_a_table_that_hides_disturbed_rows_names_a_load_of_unknown_size(perfx, store, option):
    keep(store, lambda threads, _: threads == 8, waits_known=False)
    assert "held up 2 points by an unknown amount" in perfx("table", "demo", *option).out


def test_a_groups_change_takes_the_waits_off_once(perfx, store):
    old, new = ([time + step / 1000 for step in range(10)] for time in (1, 2))
    runs = [run(old, threads=1), *held_up([run(new, threads=1)])]
    add_dataset(store, dataset([replace(each, version=name) for each, name in zip(runs, "ab", strict=True)]))
    [point] = perfx("table", "demo", "--json").json
    [group] = perfx("table", "demo", "--group-by", "threads", "--json").json
    assert group["change"] == point["change"]


def test_an_excluded_row_is_not_called_disturbed(perfx, store):
    keep(store, lambda threads, padding: (threads, padding) == (8, 0))
    [row] = perfx("table", "demo", "--where", "threads == 8 and padding == 0", "--json").json
    perfx("exclude", row["uid"])
    printed = perfx("table", "demo").out
    assert "⊘" in printed and "≈" not in printed


def keep_suite(store, name, *, disturbed, **options):
    """Two benchmarks that take 1 s and 4 s of their own."""
    runs = [run([time + step / 1e4 for step in range(9)], benchmark=b) for b, time in (("a", 1), ("b", 4))]
    add_dataset(store, dataset(held_up(runs, **options) if disturbed else runs, name=name))


@pytest.mark.parametrize("disturbed", ["suite", "reference"])
def test_a_score_is_that_of_a_quiet_machine(perfx, store, disturbed):
    for name in ("suite", "reference"):
        keep_suite(store, name, disturbed=name == disturbed)
    answer = perfx("score", "suite", "--reference", "reference", "--json").json
    assert answer["scores"]["base"] == pytest.approx(1, rel=0.01)
    assert answer["ranges"]["base"] == pytest.approx([1, 1], rel=0.01)
    assert [each["base"]["time"] for each in answer["benchmarks"]] == pytest.approx([1, 4], rel=0.01)
    assert any("held up 2 points, so" in note for note in answer["notes"])


def test_a_score_names_a_load_of_unknown_size_on_its_reference(perfx, store):
    keep_suite(store, "suite", disturbed=False)
    keep_suite(store, "reference", disturbed=True, waits_known=False)
    notes = perfx("score", "suite", "--reference", "reference", "--json").json["notes"]
    assert any(note.startswith("In reference: ") and "by an unknown amount" in note for note in notes)


@pytest.mark.parametrize("disturbed", [1, 8])
def test_changes_against_a_baseline_are_those_of_a_quiet_machine(perfx, store, disturbed):
    keep(store, lambda threads, _: threads == disturbed)
    [base] = perfx("table", "demo", "--where", "threads == 1 and padding == 0", "--json").json
    options = ("table", "demo", "--baseline", base["uid"], "--where", "threads == 8 and padding == 0")
    [row] = perfx(*options, "--json").json
    assert row["time_rel"] == pytest.approx(-7 / 8, rel=0.01)
    assert "held up 1 point, so the times that decide the changes against the baseline" in perfx(*options).out


def test_the_best_so_far_of_a_search_is_less_its_waits(perfx, store):
    slow, fast = (run([time + step / 1e5 for step in range(9)], x=time) for time in (2, 1))
    add_dataset(store, dataset([replace(slow, started=1.0), *held_up([replace(fast, started=2.0)])]))
    plot = perfx("plot", "demo", "search", "--width", 200).out
    assert "best so far 1.000 s" in plot and "waits for a core taken off" in plot
