"""Real files, against figures that were counted without perfx."""

import json
import re
from statistics import geometric_mean, median_low

import numpy as np
import pytest

from tests.readers.tools.importing import Read

# The corpus' other formats are plain tables.
FORMATS = (
    "arff ck extrap go-bench google-benchmark hyperfine jmh kernel-tuner perf-stat pyperf pytest-benchmark "
    "spec-csv spec-rsf spec-txt t4"
)


@pytest.mark.parametrize("format", FORMATS.split())
def test_each_file_gives_its_expected_values(corpus, format):
    expected = json.loads((corpus / "expected.json").read_text())
    files = {path: facts for path, facts in expected.items() if facts["format"] == format}
    assert files
    for path, facts in files.items():
        read = Read(corpus / path)
        assert read.table.point_count == len(read.table) == facts.get("distinct_rows", facts["points"]), path
        timed = "time" in read.dimensions and read.dimensions["time"].unit == "s"
        times = read.table.numbers("time") if timed else np.full(len(read.table), np.nan)
        if facts["min_median_time_s"]:
            assert np.nanmin(times) == pytest.approx(facts["min_median_time_s"], rel=1e-9), path
        else:
            assert not timed, path
        if "points_without_time" in facts and path != "pyperf/track_memory.json":
            assert np.isnan(times).sum() == facts["points_without_time"], path
        if format != "arff":
            counted = "time" if timed or format == "go-bench" else next(iter(read.table.runs.metrics))
            assert read.table.measurements(counted).samples.size().sum() == (facts["samples"] or 0), path
        for event, [value] in facts.get("event_values", {}).items():
            name, per = {"duration_time": ("time", 1e9), "task-clock": (event, 1e3)}.get(event, (event, 1))
            assert read[name] == [value and pytest.approx(value / per)], path
        if facts.get("geomean_selected"):
            check_scores(read, facts)


def check_scores(read, facts):
    runs = [read.run(row) for row in range(len(read.table))]
    for tuning, score in facts["geomean_selected"].items():
        ratios = [r.values("ratio") for r in runs if r.parameters["tuning"] == tuning and r.status == "ok"]
        assert geometric_mean(map(median_low, ratios)) == pytest.approx(score, rel=1e-4)
    assert list(runs[0].details.features["spec"]["scores"].values()) == [*facts["published_score"].values()]
    assert ("its ratios give" in read.messages) != facts["score_matches_ratios"]


@pytest.mark.parametrize("name", ["cpu2017_intrate", "cpu2017_fpspeed"])
def test_spec_flags_by_language_are_those_that_the_csv_gives_by_benchmark(corpus, name):
    text, table = (Read(corpus / "spec" / f"{name}.{kind}") for kind in ("txt", "csv"))
    for ours, theirs in zip(text["flags"], table["flags"], strict=True):
        assert set(re.sub(r"\(pass \d\)", "", ours).split()) == set(theirs.split())


def test_the_7z_sample_matches_its_page(corpus, perfx):
    page = (corpus / "pages" / "ck_7z_flags.txt").read_text()
    perfx("samples")
    perfx("import", corpus / "pages" / "ck_7z_flags.txt", "-e", "page")
    cells = re.findall(
        r"(\S+)\s±\s(\S+)%\s\(2\) None None None (\d+) .* None (.*?) ?View View View (\w+)", page
    )
    assert len(cells) == 24
    for experiment in ("7z-flags", "page"):
        rows = {row["uid"]: row for row in perfx("table", experiment, "--stat=min", "--format=json").json}
        for time, spread, size, flags, uid in cells:
            row = rows[uid]
            assert (row["time"], f"{row['time_spread']:.1%}", row["time_n"]) == (float(time), f"{spread}%", 2)
            assert (row["binary_size"], row["cpu_freq"], row["energy_a7"]) == (int(size), 1.2e9, None)
            assert row["flags"] == (flags or None) or (experiment == "7z-flags" and not flags)
            assert (row["cpu"], row["compiler"]) == ("BCM2709", "gcc (Raspbian 4.9.2-10) 4.9.2")
    assert "-fconserve-stack" in perfx("show", "7z-flags:66687e45", "--json").json["parameters"]["flags"]


def test_the_mummi_page(corpus):
    read = Read(corpus / "pages" / "mummi_ftla_mira.txt")
    assert read["time"] == pytest.approx([2053.08, 1171.06, 757.51, 522.19, 381.56, 331.70], abs=0.006)
    assert sum(name.startswith("papi_") for name in read.dimensions) == 44


def test_the_spec_page(corpus):
    read = Read(corpus / "pages" / "spec_accel_k20m.txt")
    assert (len(read.table), set(read["time_n"]), read["flags"].count(None)) == (38, {3}, 9)
    published = {"base": 1.70, "peak": 1.89}
    selected = {"base": 1.6989, "peak": 1.8929}
    check_scores(
        read, {"geomean_selected": selected, "published_score": published, "score_matches_ratios": True}
    )


def test_the_openml_description(corpus):
    read = Read(corpus / "pages" / "openml_sgemm_43871.json")
    assert (len(read.experiment.parameter_names), read.dimensions["time"].unit) == (14, "s")
    assert "CC BY 4.0" in read.experiment.credit and "CLTune" in read.experiment.credit
