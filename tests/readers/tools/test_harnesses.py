"""The readers that are built on `Points`, each on a small file in its tool's format."""

import json

import pytest

from perfx.core.errors import PerfxError
from tests.readers.tools.importing import FILES, Read

OK, FAILED = "ok", "failed"
EXPECTED = {
    "criterion.txt": {
        "benchmark": ["sort/quick", "a name that is too long for its line", "sort/quick", "broken"],
        "binary": ["sort", None, "other", None],
        "time": [1.25e-6, 1.01e-9, 2.5e-3, None],
        "throughput": [51.2e6, None, None, None],
        "status": [OK, OK, OK, FAILED],
    },
    "criterion.csv": {"benchmark": ["hash/fnv"], "arg2": [1024], "time": [2e-6], "throughput": [512e6]},
    "criterion.jsonl": {"value": [20]},
    "libtest.txt": {
        "time": [49480.25e-9, 1.2e-6, None],
        "throughput": [88e6, None, None],
        "status": [OK, OK, FAILED],
    },
    "benchmarkdotnet.json": {
        "Job": ["Runtime=.NET 8.0", "DefaultJob"],
        "Kind": ["a&b", None],
        "time": [2e-8, None],
        "allocated": [24, None],
        "status": [OK, FAILED],
    },
    "benchmarkdotnet.md": {
        "time": [1.2345e-3, 9e-4, None],
        "allocated": [1536, 0, None],
        "status": [OK, OK, FAILED],
    },
    "catch2.txt": {
        "benchmark": ["sort a vector that is nearly in order 2", "shuffle"],
        "time": [2.5e-6, None],
        "status": [OK, FAILED],
    },
    "catch2.xml": {"test_case": ["small", "large / cold"], "time": [3.5e-6, None], "status": [OK, FAILED]},
    "vitest.json": {"occurrence": [1, 2, None], "time": [1.5e-3, 4e-3, None], "status": [OK, OK, FAILED]},
    "asv.json": {
        "param1": [10, 20, 30, None],
        "time": [0.5, None, None, None],
        "peak_memory": [None, None, None, 4096],
        "status": [OK, FAILED, "cancelled", OK],
    },
    "data.js": {"time": [3e-7, None], "value": [None, 7]},
    "github_action.json": {"time": [0.012, None], "throughput": [None, 80]},
    "bencher.json": {"time": [3.2e-6], "blocks": [7]},
    "perf_stat.txt": {
        "command": ["./sort 'big' 5", "./sort small"],
        "time": [1.805, 0.25],
        "task-clock": [1.8037, None],
        "cpu_core/cycles/": [9302679015, None],
        "page-faults": [None, 1024],
    },
    "optuna.csv": {"lr": [1e-5, 0.01, 0.1], "value": [0.5, None, None], "status": [OK, "cancelled", FAILED]},
    "phoronix.xml": {
        "system": ["O2", "O3", "O2"],
        "flops": [2e7, None, None],
        "time": [None, None, 5],
        "status": [OK, FAILED, OK],
    },
    "reframe.log": {"size": [8, 16], "triad": [90.5e6, None], "status": [OK, FAILED]},
    "reframe3.log": {"test": ["Solve"], "wall": [2.5e-3], "speed": [3e9]},
    "osu.txt": {"Size": [4, 8, 4], "bandwidth": [None, None, 8e6], "status": [OK, "wrong-output", OK]},
    "imb.txt": {
        "processes": [2, 2, 4],
        "time": [2.5e-6, None, 2e-6],
        "bandwidth": [390 * 2**20, None, None],
        "status": [OK, FAILED, OK],
    },
    "nccl.txt": {"ranks": [2, 2], "size": [8, 16], "status": [OK, "wrong-output"]},
    "nvbench.json": {"N": [16, 32], "time": [0.002, None], "status": [OK, "cancelled"]},
    "llama_bench.jsonl": {"n_threads": [4, 8], "time": [2, 1], "avg_ts": [256, 512]},
    "llama_bench.md": {"test": ["pp512"], "avg_ts": [120.5]},
}


def text_of(name):
    return (FILES / name).read_text(encoding="utf-8")


def runs_of(read):
    return [read.run(row) for row in range(len(read.table.runs))]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_gives_its_values(name):
    read = Read(name)
    for column, values in EXPECTED[name].items():
        wanted = [pytest.approx(v, rel=1e-9, abs=0) if isinstance(v, float) else v for v in values]
        assert read[column] == wanted, column


@pytest.mark.parametrize(
    ("name", "metric", "unit", "better"),
    [
        ("criterion.jsonl", "value", "cycles", "lower"),
        ("criterion.txt", "throughput", "elem/s", "higher"),
        ("data.js", "value", "points", "higher"),
        ("github_action.json", "throughput", "Mb/s", "higher"),
        ("bencher.json", "blocks", "", None),
        ("optuna.csv", "value", "", None),
        ("reframe3.log", "speed", "flop/s", "higher"),
        ("nccl.txt", "busbw", "B/s", "higher"),
    ],
)
def test_units_and_directions_are_those_of_the_file(name, metric, unit, better):
    dimension = Read(name).dimensions[metric]
    assert (dimension.unit, dimension.better) == (unit, better)


@pytest.mark.parametrize(
    ("name", "workloads"),
    [
        ("criterion.csv", {"benchmark", "arg2"}),
        ("benchmarkdotnet.json", {"Type", "Method", "N", "Kind"}),
        ("benchmarkdotnet.md", {"N"}),
        ("llama_bench.jsonl", {"model_type", "n_prompt", "n_gen"}),
        ("phoronix.xml", {"Title", "Description"}),
    ],
)
def test_workloads(name, workloads):
    assert {d.name for d in Read(name).experiment.dimensions if d.is_workload} == workloads


@pytest.mark.parametrize(
    ("name", "executions"),
    [("criterion.csv", [1, 1, 1]), ("benchmarkdotnet.json", [1, 1, 2]), ("phoronix.xml", [0, 0, 0])],
)
def test_samples_of_one_process_share_an_execution(name, executions):
    assert [sample.execution for sample in Read(name).run(0).samples] == executions


def test_nccl_keeps_the_two_placements_apart():
    run = Read("nccl.txt").run(0)
    assert (run.values("time"), run.values("busbw_in_place")) == ([12.5e-6], [2.6e9])


def test_perf_stat_gives_its_command_and_a_deviation_from_the_standard_error():
    run = Read("perf_stat.txt").run(1)
    assert run.details.commands == {"run": "./sort small"}
    assert (run.summaries["time"].n, run.summaries["time"].stdev) == (4, 0.02)


def test_each_job_of_a_perflog_is_a_run():
    assert [run.values("jobid") for run in runs_of(Read("reframe.log"))][:2] == [[11], [12]]


def test_data_js_is_a_history_in_the_order_of_its_commits():
    commits = [version.commit for version in Read("data.js").experiment.versions]
    assert [(c.hash, c.subject) for c in commits] == [("a" * 10, "Start"), ("b" * 10, "Slow down")]


def test_libtest_pools_a_repeated_run_but_not_another_crate(read_text):
    def block(*names):
        return (
            "running 2 tests\n"
            + "".join(f"test {n} ... bench: 5 ns/iter (+/- 1)\n" for n in names)
            + "test result: ok.\n"
        )

    read = read_text(block("a", "b") + block("a", "c") + block("a", "b"))
    assert [(r.parameters["benchmark"], len(r.samples)) for r in runs_of(read)] == [
        ("a", 2),
        ("b", 2),
        ("a", 1),
        ("c", 1),
    ]


@pytest.mark.parametrize(
    ("name", "crash"),
    [
        ("osu.txt", "[node:1] Signal: Segmentation fault (11)"),
        ("nccl.txt", "node1: Test NCCL failure common.cu:9 'unhandled system error'"),
        ("llama_bench.md", "Aborted (core dumped)"),
    ],
)
def test_a_crash_is_a_failed_point(read_text, name, crash):
    read = read_text(f"{text_of(name)}{crash}\n")
    last = runs_of(read)[-1]
    assert (last.status, last.details.message) == (FAILED, crash)
    assert "crash" in read.messages


@pytest.mark.parametrize(
    ("name", "end", "line"),
    [
        ("libtest.txt", "1,200 ns/it", 5),
        ("criterion.txt", "2.5000 m", 12),
        ("catch2.txt", "2.6 us", 11),
        ("perf_stat.txt", "page-faults", 13),
        ("osu.txt", "3.50", 5),
        ("imb.txt", "3.00", 10),
        ("nccl.txt", "2.70", 8),
        ("reframe.log", "|90.", 3),
    ],
)
def test_a_result_that_is_cut_short_is_refused(read_text, name, end, line):
    with pytest.raises(PerfxError, match=f"line {line}:"):
        read_text("".join(text_of(name).partition(end)[:2]))


def test_a_log_of_two_tools_says_how_to_read_the_other(read_text):
    assert "--format perf-stat-text" in read_text(text_of("libtest.txt") + text_of("perf_stat.txt")).messages


def test_colours_and_a_ci_services_times_change_nothing(read_text):
    lines = text_of("criterion.txt").replace("1.2500 µs", "\x1b[1m1.2500 µs\x1b[0m").splitlines()
    read = read_text("".join(f"2025-01-01T10:00:00.1234567Z {line}\n" for line in lines))
    assert read["time"] == Read("criterion.txt")["time"]


def test_no_break_spaces_change_nothing(read_text):
    text = text_of("osu.txt").replace("OSU MPI Multiple", "OSU\xa0MPI Multiple")
    assert read_text(text)["benchmark"] == Read("osu.txt")["benchmark"]


def test_optuna_is_read_below_a_title_and_refuses_a_duration_without_a_unit(read_text):
    assert read_text(f"My study\n\n{text_of('optuna.csv')}")["lr"] == [1e-5, 0.01, 0.1]
    with pytest.raises(PerfxError, match="line 2: this duration"):
        read_text(text_of("optuna.csv").replace("0 days 00:01:01.500000", "61.5"))


def test_benchmarkdotnet_ranks_no_methods_across_tables(read_text):
    table = text_of("benchmarkdotnet.md")
    assert read_text(f"{table}\n{table.replace('Merge', 'Parse')}").dimensions["Method"].is_workload


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def save_criterion(folder, time):
    write(folder / "benchmark.json", {"group_id": "a b", "function_id": "c"})
    write(folder / "sample.json", {"iters": [1, 2], "times": [time, 2 * time]})
    write(folder / "estimates.json", {"mean": {"point_estimate": time}})


def test_a_criterion_folder_gives_the_last_run_and_baselines_saved_by_name(tmp_path):
    place = tmp_path / "criterion" / "a b" / "c"
    save_criterion(place / "base", 99)
    save_criterion(place / "new", 10)
    write(place / "change" / "estimates.json", {"mean": {"point_estimate": 0.1}})
    write(place / "report" / "index.html", "")
    read = Read(tmp_path)
    assert (read["benchmark"], read["time"], read.messages) == (["a b/c"], [1e-8], "")
    save_criterion(place / "main", 20)
    save_criterion(place / "tuned", 10)
    read = Read(tmp_path)
    assert (read["baseline"], read["time"]) == (["main", "tuned"], [2e-8, 1e-8])


def test_an_asv_folder_is_a_history_that_keeps_a_changed_benchmark_apart(tmp_path):
    write(
        tmp_path / "benchmarks.json",
        {"b.track_hits": {"version": "new", "param_names": ["kind"], "unit": "hits"}},
    )
    write(tmp_path / "box" / "machine.json", {"machine": "box"})
    for digit, date, code in (("c", 1, "old"), ("b", 2, "new"), ("a", 3, "new")):
        content = {
            "commit_hash": digit * 40,
            "date": date * 1000,
            "result_columns": ["result", "params", "version"],
        }
        write(
            tmp_path / "box" / f"{digit * 8}-py3.json",
            content | {"results": {"b.track_hits": [[date], [["'x'"]], code]}},
        )
    (tmp_path / "box" / "dddddddd-py3.json").write_text("{")
    read = Read(tmp_path)
    assert [version.commit.hash[0] for version in read.experiment.versions] == ["c", "b", "a"]
    assert (read["kind"], read["old_code"], read["value"]) == (["x", "x"], ["old", None], [1, 3])
    assert read.dimensions["value"].unit == "hits"
    assert "dddddddd-py3.json" in read.messages
