"""Stored data is a promise: files of format version 1 open whole. Never regenerate these fixtures."""

import gzip
import re
from pathlib import Path

from perfx.core.dataset import Dataset
from perfx.core.dimension import STANDARD_METRICS, Dimension
from perfx.core.experiment import Annotation, Experiment, View
from perfx.core.recipe import File, Metric, PackedRecipe, Recipe
from perfx.core.records import Details, Run, Sample, Summary
from perfx.core.run_table import RunTable
from perfx.core.uid import point_uid
from perfx.operations.exporting import read_dataset
from perfx.storage.store import Store

FIXTURES = Path(__file__).parent / "fixtures"
UID = "e68b75576ef32957"
EXPERIMENT = Experiment(
    name="demo",
    first_name="first",
    dimensions=(
        Dimension("flags", "parameter", label="Flags"),
        Dimension("threads", "parameter"),
        STANDARD_METRICS["time"],
        Dimension("cycles", "counter", note="Of all threads."),
    ),
    notes="A note.",
    credit="CC0",
    views={"basic": View(columns=("flags", "time"), where="time < 9s", sort=("-time",), statistic="min")},
    annotations={UID: Annotation(("best",), "Checked.")},
)
RECIPE = PackedRecipe(
    Recipe(
        name="demo",
        files=("go.sh",),
        run="./go.sh {*flags} {threads}",
        timeout=60,
        parameters={"flags": ["-O2"], "threads": [1, 2]},
        metrics={"cycles": Metric(pattern="([0-9]+) cycles")},
    ),
    {"go.sh": File(b"#!/bin/sh\necho 5 cycles\n", executable=True)},
)
RUNS = [
    Run(
        id="00000000000000a1",
        uid=UID,
        parameters={"flags": "-O2", "threads": 1},
        environment={"host": "pi4", "cores": 4},
        started=1767225600.5,
        samples=[Sample({"time": 1.5, "cycles": 5}), Sample({"time": 1.25}, round=1)],
        details=Details(batch="b", commands={"run": "./go.sh -O2 1"}, features={"load": {"mean": 0.5}}),
    ),
    Run(
        id="00000000000000a2",
        uid="66687e4512345678",
        parameters={"flags": "007"},
        summaries={"time": Summary(n=5, mean=2.0, stdev=0.1)},
    ),
]
JOURNALLED = Run(
    id="00000000000000a3",
    uid=UID,
    parameters={"flags": "-O2", "threads": 1},
    environment={"host": "pi5"},
    status="timeout",
    samples=[Sample({}, "timeout")],
    details=Details(message="Over 60 s.", unknown={"cycles": "not printed"}),
)


def stored():
    return Dataset(EXPERIMENT, RunTable.of(RUNS), RECIPE)


def check_whole(store):
    dataset = read_dataset(store, "demo")
    assert (dataset.experiment, dataset.recipe) == (EXPERIMENT, RECIPE)
    assert [dataset.runs.run(row) for row in range(len(dataset.runs))] == [*RUNS, JOURNALLED]
    assert point_uid(dataset.experiment.first_name, RUNS[0].parameters) == UID


def test_the_bundle_opens(perfx, store):
    perfx("import", FIXTURES / "version-1.json")
    check_whole(store)


def test_the_store_opens(tmp_path):
    (tmp_path / "old").write_bytes(gzip.decompress((FIXTURES / "version-1.sqlite.gz").read_bytes()))
    with Store(tmp_path / "old") as store:
        check_whole(store)
        assert store.has_consent("agreed") and store.setting("place", str) == "demo"


def test_the_documented_bundle_opens(perfx):
    [example] = re.findall(
        "```json\n(.*?)```", (Path(__file__).parents[1] / "docs/bundles.md").read_text(), re.S
    )
    perfx("import", "-", input=example)
    assert [row["time"] for row in perfx("table", "demo", "--json").json] == [1.1, 2.05]
