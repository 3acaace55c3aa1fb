"""Benchmarks that share a name, and Go's names that end in a number."""

import json

import pytest

from perfx.readers.registry import recognise
from perfx.readers.source import Options, Source


def runs_of(text):
    source = Source("results", text.encode())
    runs = recognise(source).read(source, Options()).dataset.runs
    return [runs.run(row) for row in range(len(runs))]


def google(family, time):
    return {"name": "BM_a", "family_index": family, "iterations": 9, "real_time": time, "time_unit": "s"}


CONSOLE = "Benchmark  Time  CPU  Iterations\nBM_a  2 s  2 s  10\nBM_a  2 s  2 s  10\nBM_a  1 s  1 s  20\n"


@pytest.mark.parametrize(
    "content",
    [
        {"results": [{"command": "a", "times": [2, 2]}, {"command": "a", "times": [1]}]},
        {"benchmarks": [google(0, 2), google(1, 1), google(0, 2)]},
        {"benchmarks": [{"metadata": {"name": "a"}, "runs": [{"values": v}]} for v in ([2, 2], [1])]},
        {"benchmarks": [{"name": "a", "fullname": "a", "stats": {"data": v}} for v in ([2, 2], [1])]},
        CONSOLE,
    ],
    ids=["hyperfine", "google", "pyperf", "pytest", "console"],
)
def test_two_benchmarks_of_one_name_are_two_points(content):
    runs = runs_of(content if isinstance(content, str) else json.dumps(content))
    assert [(run.parameters["occurrence"], run.values("time")) for run in runs] == [(1, [2, 2]), (2, [1])]


def test_a_second_output_in_a_log_repeats_the_first():
    output = "Benchmark  Time  CPU  Iterations\nBM_a  2 s  2 s  {}\n"
    [run] = runs_of(output.format(10) + output.format(11))
    assert (run.parameters, run.values("time")) == ({"benchmark": "BM_a"}, [2, 2])


@pytest.mark.parametrize(
    "expected",
    [
        [("A/size-16", None), ("A/size-16", 2), ("A/size-2", None), ("A/size-2", 2)],
        [("A/size-16", None), ("A/size-256", None)],
        [("A/size-16", None), ("B/size-256", None)],
        [("A/size-16", 8), ("A/size-256", 8)],
        [("A/size-16", 2), ("A/size-16", 4)],
        [("A", 2), ("A", 4), ("B/x", 2), ("B/x", 4)],
        [("A", None), ("B/size-8", None)],
    ],
    ids=str,
)
def test_only_gomaxprocs_is_cut_from_a_go_name(expected):
    names = [f"{name}-{count}" if count else name for name, count in expected]
    runs = runs_of("".join(f"Benchmark{name}\t10\t5 ns/op\n" for name in names))
    found = [(run.parameters["benchmark"], run.parameters.get("gomaxprocs")) for run in runs]
    assert found == [(f"Benchmark{name}", count) for name, count in expected]


def test_another_programs_output_in_a_log_is_no_repeat():
    output = "Running ./{}\nBenchmark  Time  CPU  Iterations\nBM_a  {} s  2 s  10\n"
    runs = runs_of(output.format("plain", 2) + output.format("avx", 1))
    assert [run.values("time") for run in runs] == [[2], [1]]
