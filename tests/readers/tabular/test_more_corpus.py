"""Real files that have no reader of their own. Each is read rightly, or refused."""

import json

import pytest

from perfx.core.errors import PerfxError
from tests.readers.tabular.reading import read

# The name that perfx gives to the column of a fact, where the facts use another.
NAMES = {
    "tables/lagrange-speedup.xlsx": {"Time Elapsed(us)-CUDA": "Time Elapsed-CUDA"},
    "nanobench/nanobench-render.json": {"time": "median(elapsed)"},
    "lit/lnt-fake-results-fail-exec.json": {"time": "metrics.exec_time"},
}
READ = [*NAMES, "tables/athenak-weak.csv", "tables/rebar-aho-corasick.csv", "stream/gral-coreka.log"]
REFUSED = {
    "tables/trillium-compilers.txt": "no column names",
    "hpl/stackhpc-single.out": "--pattern",
    "criterion/consecutive-for-estimates.json": "holds statistics",
    "histories/runs2.json": "rows without column names",
    "histories/a11y.json": "rows without column names",
}


@pytest.fixture
def more(corpus):
    if not (corpus / "more").is_dir():
        pytest.skip("the corpus has no folder more")
    return corpus / "more"


@pytest.mark.parametrize("name", READ)
def test_a_file_gives_its_facts(more, name):
    facts, table = json.loads((more / "expected.json").read_text())[name], read((more / name).read_bytes())
    assert len(table.rows) == facts["points"]
    for spot in facts["spot"]:
        [row] = [
            r for r in table.rows if all(str(r[k]).rstrip(":") == str(v) for k, v in spot["match"].items())
        ]
        assert row[NAMES.get(name, {}).get(spot["metric"], spot["metric"])] == pytest.approx(spot["value"])
    assert ("Several columns could be the time" in table.messages) == (name in NAMES)


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_is_refused_with_the_cause(more, name):
    with pytest.raises(PerfxError, match=REFUSED[name]):
        read((more / name).read_bytes())


def test_fio_has_no_time_and_no_unit_that_it_does_not_give(more):
    table = read((more / "fio/pkb-sample.json").read_bytes())
    rows = {row["jobname"]: row for row in table.rows}
    assert (len(rows), rows["random_write_test"]["write.iops"]) == (5, 1610)
    assert (rows["sequential_read"]["read.bw"] * 1024, table.dimensions["read.bw"].unit) == (132952064, "")
    assert "time" not in table.dimensions


@pytest.mark.parametrize(
    ("name", "column", "value", "time"),
    [
        ("ncu/superbench-cublaslt.log", "Metric Name", "Duration", 0.00040624),
        ("reframe/feelpp-run-report.json", "hash", "aa223ed0", 5.32933),
    ],
)
def test_a_row_for_each_figure_keeps_its_own_unit(more, name, column, value, time):
    table = read((more / name).read_bytes())
    assert pytest.approx(time) in [row["time"] for row in table.rows if row[column] == value]
