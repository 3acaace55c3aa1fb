"""`import --pattern`, which reads any log."""

import shutil
import subprocess

import pytest

from perfx.core.errors import PerfxError
from perfx.operations.importing import preview
from perfx.readers.registry import by_pattern
from perfx.readers.source import Options, Source

ZSTD = r"^ *(?P<level>\d+)#.*, +(?P<compress>[\d.]+ MB/s),? +(?P<decompress>[\d.]+ MB/s)"


def runs_of(pattern, text):
    runs = by_pattern(pattern).read(Source("log", text.encode()), Options()).dataset.runs
    return [runs.run(row) for row in range(len(runs))]


def test_matches_are_rows_and_repeats_are_samples(perfx, tmp_path):
    (tmp_path / "run.log").write_text("start\nn=10 took 5 ms\nn=20 took 1.5 s\nn=10 took 7 ms\n")
    perfx("import", tmp_path / "run.log", "--pattern", r"n=(?P<size>\d+) took (?P<time>[\d.]+ \w+)")
    rows = perfx("table", "run", "--format=json").json
    assert {row["size"]: row["time"] for row in rows} == pytest.approx({10: 0.006, 20: 1.5})


def test_a_group_may_give_another_its_unit():
    [run] = runs_of(r"\[(?P<time_unit>\w+)\] (?P<name>\w+): (?P<time>\S+)", "[ms] sort: 2.5\n")
    assert (run.parameters, run.values("time")) == ({"name": "sort"}, [0.0025])


def test_progress_that_was_written_over_is_no_result():
    text = " 1#f : 9 -> 3, 100.0 MB/s, 200.0 MB/s\r |-f : 9 -> 3, 150.0 MB/s, 250.0 MB/s\r 1#\n"
    [run] = runs_of(ZSTD, text)
    assert run.values("compress") == [150e6]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("(?P<a>", "not a regular expression"), (r"(\d+)", "named group"), ("(?P<a>z)", "log: nothing")],
)
def test_a_pattern_that_cannot_work_is_refused(pattern, message):
    with pytest.raises(PerfxError, match=message):
        runs_of(pattern, "1\n")


def test_a_pattern_excludes_a_format():
    with pytest.raises(PerfxError, match="not both"):
        preview(["log"], format="go", pattern="(?P<a>.)")


@pytest.mark.skipif(not shutil.which("zstd"), reason="zstd is not installed")
def test_zstds_benchmark():
    command = ["zstd", "-b1", "-e2", "-i0", __file__]
    output = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True).stdout
    runs = runs_of(ZSTD, output.decode())
    assert [(run.parameters, len(run.samples)) for run in runs] == [({"level": 1}, 1), ({"level": 2}, 1)]
