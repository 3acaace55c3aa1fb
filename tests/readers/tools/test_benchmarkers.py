"""A test for each tool that has one module."""

import json

import pytest
from pytest import approx

from perfx.core.errors import PerfxError
from tests.readers.tools.importing import FILES, Read


def test_mummi():
    read = Read("mummi.txt")
    assert (read["time"], read["processors"], read["frequency"][0]) == ([2, 1.5], [8, 16], 2e9)
    assert (read["host"][0], read["input"][0]) == ("Big Iron", "class=C, steps=2")
    assert read["power_sys_per_node"] == [200.5, 201.5]
    assert not {"power", "energy"} & read.dimensions.keys()


def test_hyperfine():
    read = Read("hyperfine.json")
    assert (read["time"], read["time_spread"], read["user_time"]) == (
        [0.1, None],
        [None, None],
        [0.001, None],
    )
    assert (read["n"], read["time_2"]) == ([9, 10], ["1.9", "1.10"])
    assert (read["status"], read.run(1).outcome) == (["ok", "failed"], "1 ok, 2 failed")


def test_hyperfine_2():
    read = Read("hyperfine2.json")
    assert (read["name"], read["command"], read["time"]) == (["quick"], ["true"], [0.6])
    assert (read["instructions"], read["max_rss"]) == ([7], [4096])


def test_hyperfine_csv_is_a_summary():
    read = Read("hyperfine.csv")
    assert (read["command"], read["n"], read["time"], read.run(0).samples) == (["seq 1,2"], [4], [0.19], [])


def test_hyperfine_commands_rerun_once_trusted(perfx, tmp_path, monkeypatch):
    monkeypatch.setenv("PERFX_LOCK", str(tmp_path / "lock"))
    perfx("import", FILES / "hyperfine2.json", "-e", "old")
    [row] = perfx("table", "old", "--format=json").json
    assert "--trust" in perfx("rerun", row["uid"], status=2).err
    perfx("rerun", row["uid"], "--trust", "--runs=2")
    assert [run["status"] for run in perfx("show", row["uid"], "--json").json["runs"]] == ["ok", "ok"]


def test_google_benchmark():
    read = Read("google_benchmark.json")
    assert read["benchmark"] == ["BM_a", "BM_mean", "BM_bad", "BM_x<std::pair>"]
    assert (read["arg1"][0], read["threads"][0]) == (8, 2)
    assert (read["time"], read["time_n"]) == ([0.002, 5, None, 40e-6], [2, 1, 0, 5])
    assert (read["time_spread"][3], read.run(3).samples) == (approx(0.1), [])
    assert (read.run(2).status, read.run(2).details.message) == ("failed", "no NaN, no device")


def test_pytest_benchmark():
    read = Read("pytest_benchmark.json")
    assert (read["time"], read["time_n"], read.run(0).samples) == ([0.2, 2], [50, 3], [])
    assert read.run(0).parameters == {"benchmark": "t.py::test_a", "id": "f-1", "n": 1}
    assert (read.run(1).parameters, read["rows"]) == ({"benchmark": "t.py::test_b", "n": 2}, [None, 7])


def test_pyperf():
    read = Read("pyperf.json")
    assert (read.run(0).values("time"), read["time"][1]) == ([1, 2, 3], None)
    assert (read["memory"], read.dimensions["memory"].unit, read["host"]) == ([None, 4096], "B", ["box"] * 2)


@pytest.mark.parametrize("as_json", [False, True])
def test_go(read_text, as_json):
    text = (FILES / "go.txt").read_text()
    if as_json:
        events = ({"Action": "output", "Package": "p", "Output": text[i : i + 50]} for i in range(0, 999, 50))
        text = "\n".join(map(json.dumps, events))
    read = read_text(text)
    assert [name[9:] for name in read["benchmark"]] == ["Get", "Loud", "Bad/inner", "Get", "Cache"]
    assert read["time"] == [approx(30e-9), 50e-9, None, 90e-9, None]
    assert (read["pkg"][0], read["pkg"][3], read["status"][2]) == ("example/a", "example/b", "failed")
    assert (read["throughput"][0], read["bytes_per_op"][0], read["size"][0]) == (3e8, 16, 8)
    assert (read["hits"][4], read.dimensions["hits"].better) == (12, "higher")


def test_jmh():
    read = Read("jmh.json")
    assert (read["mode"], read["mode_2"][0], read["n"][0]) == (["thrpt", "sample", "ss"], "x", 10)
    assert (read["throughput"][0], read.dimensions["throughput"].better) == (4000, "higher")
    assert (read["time"], read["time_n"]) == ([0.00025, 1e-6, 120], [3, 5, None])
    assert [d.name for d in read.experiment.dimensions if d.role == "counter"] == ["gc_time"]


def test_a_jmh_histogram_is_not_expanded_past_the_limit(read_text):
    with pytest.raises(PerfxError, match="more than 100,000,000 values"):
        read_text((FILES / "jmh.json").read_text().replace("[1.0, 3]", "[1.0, 3000000000000]"))


def test_perf_stat():
    read = Read("perf_stat.csv")
    assert (read.run(0).values("task-clock"), read["cpu/event=0x3c,umask=0x0/u"]) == ([0.25, 0.35], [80])
    assert (read["cycles"], read.run(0).details.unknown) == ([None], {"cycles": "not supported"})
    assert "no wall time" in read.messages and "part of the time" in read.messages


@pytest.mark.parametrize(
    ("text", "column", "values", "count"),
    [
        ("2000000,ns,duration_time,5.86%,2000000,100.00,,\n", "time", [0.002], None),
        ("     1.000100000,5,,cycles,9,100.00,,\n     2.000200000,7,,cycles,9,100.00,,\n", "cycles", [6], 2),
        ("CPU0,5,,cycles,9,100.00,,\nCPU1,7,,cycles,9,100.00,,\n", "cycles", [5, 7], 1),
        ("S0-D0-C0,2,5,,cycles,9,100.00,,\n", "cycles", [5], 1),
        ("hello, world\n44,50;msec;task-clock:u;9;100,00;;\n", "task-clock:u", [0.0445], 1),
        ("44,50,msec,task-clock,44568989,100,00,0,294,CPUs utilized\n", "task-clock", [0.0445], 1),
        ("5,,cycles,9,100.00,,\n1,,faults,9,100.00,,\n7,,cycles,9,100.00,,\n", "cycles", [6], 2),
        ("2.50,Joules,power/energy-pkg/,9,100.00,,\n", "power/energy-pkg/", [2.5], 1),
        ("# started on Mon\n\n12,cycles\n", "cycles", [12], 1),
    ],
)
def test_perf_stat_layouts(read_text, text, column, values, count):
    read = read_text(text)
    assert (read[column], read[f"{column}_n"][0]) == (values, count)


@pytest.mark.parametrize(("old", "new"), [("350.00,msec", "350.00,"), ("90,,", "9 0,,")])
def test_a_damaged_perf_stat_line_is_not_passed_over(read_text, old, new):
    with pytest.raises(PerfxError, match=r"line (9|10): "):
        read_text((FILES / "perf_stat.csv").read_text().replace(old, new))


def test_perf_stat_for_people_is_refused(read_text):
    with pytest.raises(PerfxError, match="perf stat -x"):
        read_text("# started on Mon\n\n Performance counter stats:\n\n  12 page-faults\n 1.5 seconds user\n")


def test_kernel_tuner_cache_that_is_still_open():
    read = Read("kernel_tuner.json")
    assert read["status"] == ["ok", "build-failed", "failed", "failed", "ok"]
    assert (read["time"], read.run(4).samples) == ([0.002, None, None, None, 0.004], [])
    assert (read["build_time"][0], read.dimensions["GFLOP/s"].better) == (0.5, "higher")


def test_t4(read_text):
    read = Read("t4.json")
    assert (read["time"], read["status"]) == ([0.002, None, None], ["ok", "build-failed", "wrong-output"])
    assert (read["build_time"][0], read.dimensions["GB/s"].better) == (0.5, "higher")
    unstated = (FILES / "t4.json").read_text().replace("timeunit", "other")
    assert read_text(unstated.replace('"ms"', '"Microseconds"'))["time"][0] == 2e-6
    assert "no unit for time" in read_text(unstated.replace('"ms"', '""')).messages


def test_extrap_text():
    read = Read("extrap.txt")
    assert (read["p"], read["n"], read["value"], read["visits"]) == ([2, 4], [10, 10], [2, 4], [7, 8])
    assert (read["region"][0], read.dimensions["value"].unit) == ("main->solve", "")


def test_extrap_data_must_match_the_points(read_text):
    with pytest.raises(PerfxError, match="line 5: 1 DATA lines end here, for 2 POINTS"):
        read_text((FILES / "extrap.txt").read_text().replace("DATA 4\n", ""))


def test_extrap_json(read_text):
    nested = {"parameters": ["p"], "measurements": {"main": {"time": [{"point": [2], "values": [1, 2, 6]}]}}}
    by_id = {
        "callpaths": [{"id": 1, "name": "main"}],
        "metrics": [{"id": 4, "name": "time"}],
        "parameters": [{"id": 2, "name": "p"}],
        "coordinates": [{"id": 3, "parameter_value_pairs": [{"parameter_id": 2, "parameter_value": 2}]}],
        "measurements": [
            {"callpath_id": 1, "coordinate_id": 3, "metric_id": 4, "value": v} for v in (1, 2, 6)
        ],
    }
    for read in (Read("extrap.jsonl"), read_text(json.dumps(nested)), read_text(json.dumps(by_id))):
        assert (read["p"], read.run(0).values("time")) == ([2], [1, 2, 6])


def test_arff():
    read = Read("table.arff")
    assert (read["the solver"], read["threads"]) == (["plain", "a, b", "it's", "plain"], [1, 2, 4, 8])
    assert (read["time"], read["time_n"]) == ([0.02, None, 0.007, 0.005], [2, 0, 1, 1])


@pytest.mark.parametrize("row", ["plain, 1", "plain, x, 3", "'open, 1, 2", "{9 1}"])
def test_a_bad_arff_row_is_named(read_text, row):
    with pytest.raises(PerfxError, match="line 12: "):
        read_text((FILES / "table.arff").read_text() + row)


@pytest.mark.parametrize(
    "text",
    [
        "name,n,time (s),share\ngcc,1,5,100.00\ngcc,2,3,50.00\n",
        "Benchmark,n,time (s)\nBenchmarkA,1,5\nBenchmarkA,2,3\n",
        '[{"command": "a", "mean (s)": 1.5}, {"command": "b", "mean (s)": 2.5}]',
        "parameter\tpoints\ttime (s)\na\t1\t2.5\nb\t2\t3.5\n",
    ],
)
def test_a_table_is_not_taken_for_a_tool(read_text, text):
    assert read_text(text).format.startswith(("CSV", "TSV", "JSON"))
