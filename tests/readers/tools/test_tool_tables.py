"""The CSV and console forms of tools whose JSON is read too."""

import pytest

from perfx.core.errors import PerfxError
from tests.readers.tools.importing import FILES, Read


@pytest.mark.parametrize("name", ["jmh.csv", "jmh.txt"])
def test_jmh(name):
    read = Read(name)
    assert (read["benchmark"], read["size"]) == (["B.sum", "B.sort"], [10, None])
    assert (read["time"], read["gc_count"]) == (pytest.approx([12.5e-9, 0.00025]), [3, None])
    assert read.run(0).summaries["time"].n == 5


def test_two_jmh_runs_are_not_mixed(read_text):
    with pytest.raises(PerfxError, match=r"line 9: B\.sum is here twice"):
        read_text((FILES / "jmh.txt").read_text("utf-8") * 2)


@pytest.mark.parametrize("name", ["google_benchmark.csv", "google_benchmark.txt"])
def test_google_benchmark_s_aggregates_are_no_points(name):
    read = Read(name)
    assert (read["benchmark"], read["status"]) == (["sum", "sort", "bad"], ["ok", "ok", "failed"])
    assert read["time"][:2] == pytest.approx([4e-7, 0.0015])


def test_hyperfine_s_csv_from_a_spreadsheet(read_text):
    read = read_text("Monday\n\ncommand;mean;stddev;median;user;system;min;max\nls;0,5;0;0,5;0,1;0;0,5;0,5\n")
    assert (read.format, read["time"], read.run(0).summaries["time"].stdev) == ("hyperfine", [0.5], None)


def test_go_adds_no_ending_for_one_processor(read_text):
    names = ["BenchmarkA/size-10", "BenchmarkA/size-10-2", "BenchmarkB", "BenchmarkB-2"]
    read = read_text("".join(f"{name} 100 5 ns/op\n" for name in names))
    assert read["benchmark"] == ["BenchmarkA/size-10"] * 2 + ["BenchmarkB"] * 2
    assert read["gomaxprocs"] == [None, 2, None, 2]
