"""Harnesses that perfx cannot drive, and so runs whole."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import perfx as package
from perfx.operations.bench import Bench, bench
from tests.harnesses.conftest import verdicts
from tests.repositories import Repository
from tests.servers import program, wait_until

PATTERN = r"^(?P<benchmark>\w+): (?P<time>[\d.]+ ms)"
RESULTS = f"[results]\npattern = '{PATTERN}'\n"


def script(name, parse=1, emit=2.0, more=""):
    Path(name).write_text(
        f"echo >> {Path.cwd()}/count; echo parse: {parse}.0 ms; echo emit: {emit} ms\n{more}"
    )
    return f"sh {name}"


def test_a_pattern_makes_a_point_of_each_match_with_no_execution_to_spare(perfx):
    answer = perfx(
        "bench", "--pattern", PATTERN, script("old"), script("new", emit=3.02), "-r", 8, "--json"
    ).json
    assert verdicts(answer)["benchmark=emit"] == ("slower", 1.51)
    assert [row["time"] for row in answer["points"]] == [1e-3, 2e-3, 1e-3, pytest.approx(3.02e-3)]
    assert len(Path("count").read_text()) == 16


def test_a_harness_that_prints_no_time_is_judged_by_what_it_prints(perfx):
    words = ["--pattern", r"(?P<benchmark>\w+) (?P<speed>[\d.]+ MB/s)", "echo a 1.25 MB/s", "echo a 2.5 MB/s"]
    [comparison] = perfx("bench", *words, "-r", 8, "--json").json["comparisons"]
    assert (comparison["verdict"], comparison["ratio"]) == ("faster", pytest.approx(2))


def test_parameters_pair_the_same_values_and_keep_their_names(perfx):
    Path("h").write_text('echo "size=5 $(($1 * $2)).0 ms"')
    words = [
        "--pattern",
        r"size=(?P<size>\d+) (?P<time>.*)",
        "-L",
        "size",
        "1,3",
        "sh h {size} 1",
        "sh h {size} 2",
    ]
    answer = perfx("bench", *words, "-r", 8, "--json").json
    assert [(row["size"], row["size_2"]) for row in answer["points"]] == [(1, 5), (1, 5), (3, 5), (3, 5)]
    assert [row["ratio"] for row in answer["comparisons"]] == pytest.approx([2, 2])
    [row] = perfx("rerun", answer["points"][3]["uid"], "-r", 1, "--json").json["points"]
    assert row["time"] == pytest.approx(6e-3)


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        ("echo parse: 1.0 ms; kill -9 $$", "the harness (failed) did not succeed."),
        ("echo parse: 1.0 ms", "could not be checked: benchmark=emit"),
        ("echo parse: 1.0 ms; head -c 9000000 /dev/zero; echo; echo emit: 2.0 ms", "the harness (failed)"),
        ("echo nothing", "the harness (failed) did not succeed."),
    ],
)
def test_a_harness_that_stops_part_way_fails_its_gate(perfx, new, reason):
    Path("new").write_text(new)
    words = ["--pattern", PATTERN, script("old"), "sh new", "-r", 3, "--fail-if-slower", "50%", "--json"]
    assert reason in " ".join(perfx("bench", *words, status=1).json["gate_failures"])


def test_a_format_is_told_from_the_output_and_a_summary_is_one_sample():
    Path("out").write_text("test fib ... bench:      49,480 ns/iter (+/- 12)\n")
    [row] = package.open_store().bench("cat out", results="auto", runs=3)["points"]
    assert (row["benchmark"], row["time"], row["time_n"]) == ("fib", pytest.approx(49_480e-9), 3)


def test_zstd_gives_speeds_and_no_time(perfx):
    Path("data").write_text("some words " * 3000)
    pattern = r"^-(?P<level>\d+) +\d+ \S+ +(?P<compress>[\d.]+ MB/s)"
    command = f"{program('zstd')} -q -b1 -e2 -i0 data"
    answer = perfx("bench", "--pattern", pattern, command, command, "-r", 1, "--json").json
    assert [row["level"] for row in answer["points"]] == [1, 2, 1, 2]
    assert all(row["compress"] > 1e6 and "time" not in row for row in answer["points"])
    assert len(answer["comparisons"]) == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--results", "gogle-benchmark"], "google-benchmark"),
        (["--pattern", "(x)"], "named group"),
        (["--results", "go", "--pattern", PATTERN], "not both"),
        (["--results", "auto", "--counters", "cycles"], "Leave out `counters`"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(perfx, words, message):
    assert message in perfx("bench", *words, script("old"), status=2).err
    assert not Path("count").exists()


def test_a_build_that_fails_leaves_a_row_that_reruns_the_whole_suite(perfx, recipe):
    keys = {"files": ["h"], "build": "sh -n h", "run": script("h", more="fi")}
    [row] = perfx("run", recipe(RESULTS, **keys), "--json", status=1).json["points"]
    assert row["status"] == "build-failed"
    script("h")
    rows = perfx("rerun", row["uid"], "-r", 2, "--json").json["points"]
    assert [row["benchmark"] for row in rows] == ["parse", "emit"]


def test_against_a_revision_over_a_range_and_in_a_bisection(perfx, recipe):
    repository = Repository(".")
    commits = [
        repository.commit(
            f"Change {n}", {"h": f"echo parse: 1.0 ms; echo emit: {2.0 if n < 3 else 3.02} ms # {n}"}
        )
        for n in range(6)
    ]
    path = recipe(RESULTS, files=["h"], run="sh h")
    answer = perfx(
        "run", path, "--against", commits[0], "-r", 8, "--fail-if-slower", "9%", "--json", status=1
    ).json
    assert verdicts(answer)["benchmark=emit"] == ("slower", 1.51) and len(answer["comparisons"]) == 2

    for expected in ("ok", "stored"):
        words = ["--revs", f"{commits[0]}..HEAD", "-e", "range", "-r", 3, "--json"]
        assert [each["status"] for each in perfx("run", path, *words).json["commits"]] == [expected] * 6
    series = perfx("history", "range", "--json").json["series"]
    assert sorted(len(each["versions"]) for each in series) == [6, 6]

    assert perfx("bisect", path, commits[0], "HEAD", "--json").json["commit"] == commits[3]
    _parse, emit = (row["uid"] for row in answer["points"])
    assert perfx("bisect", emit, commits[0], "HEAD", "-e", "b", "--json").json["commit"] == commits[3]


def test_an_interrupted_suite_keeps_its_samples(store, runs):
    command = script("h", more="test $(wc -l < count) -lt 3 || sleep 100")
    job = bench(store, Bench([command], pattern=PATTERN), experiment="demo")
    with ThreadPoolExecutor() as pool:
        finished = pool.submit(job.run)
        wait_until(lambda: job.progress().done == 4)
        job.cancel()
    assert finished.result().answer.outcome == "interrupted"
    assert [(run.status, len(run.samples)) for run in runs()] == [("cancelled", 2)] * 2


def test_a_suite_from_a_bundle_reruns_one_benchmark_after_consent(perfx, recipe):
    rows = perfx("run", recipe(RESULTS, files=["h"], run=script("h")), "-r", 1, "--json").json["points"]
    perfx("export", "demo", "-o", "demo.json")
    perfx("--store", "theirs", "import", "demo.json")
    words = ["--store", "theirs", "rerun", rows[1]["uid"], "-r", 1, "--json"]
    perfx(*words, status=2)
    assert [row["benchmark"] for row in perfx(*words, "--trust").json["points"]] == ["emit"]
