"""What the tools write more rarely."""

import json

import pytest

from perfx.core.errors import PerfxError
from tests.readers.tools.importing import FILES, Read


def t4(*measured, **fields):
    results = [
        {
            "configuration": {"x": x},
            "measurements": [{"name": n, "value": v} for n, v in each.items()],
            **fields,
        }
        for x, each in enumerate(measured)
    ]
    return json.dumps({"metadata": {"timeunit": "milliseconds"}, "results": results})


def test_t4_failures_that_are_called_correct(read_text):
    read = read_text(t4({"time": [1, 2, 6]}, {"time": "CompilationFailedConfig"}, {"time": 1e20}))
    assert (read["status"], read["time"]) == (["ok", "build-failed", "failed"], [0.002, None, None])


def test_t4_rates_and_energy_are_metrics(read_text):
    read = read_text(t4({"time": 1, "GFLOP/s": 5, "nvml_energy": 2, "dram__throughput.avg": 3}))
    assert [(d.role, d.unit, d.better) for d in read.experiment.dimensions[2:]] == [
        ("metric", "", "higher"),
        ("metric", "J", "lower"),
        ("counter", "", None),
    ]


def test_t4_without_times_leads_with_its_objective(read_text):
    read = read_text(t4({"score": 5}, objectives=["score"], times={"compilation": 1}))
    assert list(read.dimensions) == ["x", "score", "build_time"]


def jmh(*values, **fields):
    metric = {"score": values[0], "scoreUnit": "s/op", "rawData": [values]}
    return {"benchmark": "b", "mode": "ss", "primaryMetric": metric, **fields}


def test_jmh_infinities_are_unknown(read_text):
    assert read_text(json.dumps([jmh("+INF", "-INF", "NaN", 2)]))["time"] == [2]
    assert (
        "1 score left out"
        in read_text(json.dumps([jmh("NaN") | {"primaryMetric": {"scoreUnit": "s/op"}}])).messages
    )


@pytest.mark.parametrize(
    ("key", "name", "values"), [("measurementBatchSize", "batch_size", [1, 50]), ("jvm", "jvm", ["a", "b"])]
)
def test_jmh_runs_with_other_settings_are_not_pooled(read_text, key, name, values):
    read = read_text(json.dumps([jmh(time, **{key: value}) for time, value in enumerate(values, 1)]))
    assert (read[name], read["time"]) == (values, [1, 2])


def test_extrap_points_are_not_regrouped(read_text):
    with pytest.raises(PerfxError, match="line 2: each point needs a value for each of the 2"):
        read_text("PARAMETER p n\nPOINTS (1 10 5) (3)\nDATA 1\nDATA 2\n")


@pytest.mark.parametrize("row", ["1,a,2.5,", "1, a 2.5", "1\t'a'\t2.5"])
def test_arff_rows_as_weka_takes_them(read_text, row):
    read = read_text(
        f"@relation r\n@attribute n real\n@attribute k {{a}}\n@attribute time real\n@data\n{row}"
    )
    assert (read["n"], read["k"], read["time"]) == ([1], ["a"], [2.5])


@pytest.mark.parametrize("separator", [", ", '","'])
def test_perf_stat_with_spaces_or_quotes(read_text, separator):
    read = read_text((FILES / "perf_stat.csv").read_text().replace(",", separator))
    assert read["task-clock"] == Read("perf_stat.csv")["task-clock"] == [0.3]
