import gzip
import json
from dataclasses import replace

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfx.core.errors import PerfxError
from perfx.core.experiment import Annotation, View
from perfx.core.recipe import File, PackedRecipe, Recipe
from perfx.core.records import Details, Run, Sample, Summary
from perfx.core.uid import point_uid
from perfx.readers.bundle import encode_bundle, read
from perfx.readers.source import Options, Source
from perfx.render.text_table import text_table
from perfx.tables.rows import Rows
from perfx.tables.sheet import make_sheet
from perfx.tables.table import Table
from tests.builders import dataset, run


def everything():
    """An experiment that uses each part of the format."""
    runs = [
        run([1.5, 1.25], flags="-O2", threads=1, fast=True, started=1.7e9, metrics={"binary_size": 4096}),
        run([0.1 + 0.2], flags="-O3 é", threads=2.5, host="b", facts={"cores": 4}),
        Run(
            parameters={"flags": "007"},
            status="timeout",
            samples=[Sample({}, "timeout", 3)],
            details=Details(batch="b", commands={"run": "./a"}, message="slow", features={"a": {"b": [1]}}),
        ),
        Run(parameters={"flags": ""}, summaries={"time": Summary(n=5, mean=2.0, stdev=0.1)}),
    ]
    uid = point_uid("demo", runs[0].parameters)
    made = dataset(
        runs,
        notes="A note.",
        credit="CC0",
        views={"basic": View(columns=("flags", "time"), sort=("-time",))},
        annotations={uid: Annotation(("best",), "Checked.")},
    )
    files = {"src/a.c": File(b"int main;\0\xff"), "go.sh": File(b"true", executable=True)}
    return replace(made, recipe=PackedRecipe(Recipe(name="demo", run="./a", files=tuple(files)), files))


def decoded(content):
    return read(Source("b.json", content), Options()).dataset


def runs_of(made):
    return [made.runs.run(row) for row in range(len(made.runs))]


def test_nothing_is_lost_and_the_bytes_repeat():
    original = everything()
    content = encode_bundle(original)
    copy = decoded(content)
    assert (copy.experiment, copy.recipe) == (original.experiment, original.recipe)
    assert runs_of(copy) == runs_of(original)
    assert encode_bundle(copy) == content
    json.loads(content, parse_constant=pytest.fail)


def test_an_experiment_with_no_runs_travels():
    assert len(decoded(encode_bundle(dataset([]))).runs) == 0


def test_a_running_run_is_exported_as_lost_with_its_samples():
    [copy] = runs_of(decoded(encode_bundle(dataset([run([1.0], status="running")]))))
    assert (copy.status, copy.values("time")) == ("lost", [1.0])


values = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)


@given(st.lists(st.tuples(values, st.lists(st.floats(), max_size=3)), max_size=5))
def test_any_values_come_back(rows):
    original = dataset([run(times, x=value) for value, times in rows])
    copy = decoded(encode_bundle(original))
    assert msgspec.json.encode(runs_of(copy)) == msgspec.json.encode(runs_of(original))


def edited(path, value):
    bundle = part = json.loads(encode_bundle(everything()))
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value(bundle) if callable(value) else value
    return json.dumps(bundle).encode()


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["version"], 2, "version 2.*Upgrade"),
        (["runs", "started"], [None], "started` has 1 entries for 4 runs"),
        (["runs", "started", 0], 1e18, "started"),
        (["runs", "counts", 0], 2**31 - 1, "has 4 entries for 2,147,483,649 samples"),
        (["runs", "counts", 0], -1, "counts"),
        (["runs", "uid", 1], "0123456789ABCDE ", r"uid\[1\]` is '0123456789ABCDE '"),
        (["runs", "uid", 1], "0" * 16, "all zeros"),
        (["runs", "uid", 1], lambda bundle: bundle["runs"]["uid"][0], "stands for two points"),
        (["runs", "id", 1], lambda bundle: bundle["runs"]["id"][0], "Two runs have the id"),
        (["runs", "status", "codes", 2], 9, "past the last level"),
        (["runs", "parameters", "threads", "levels", 0], 10**400, "too large"),
        (["runs", "summaries", "time", 3, "n"], -1, "no count"),
        (["samples", "metrics", "power"], [1, 2, 3, 4], "no such metric"),
        (["samples", "metrics", "time", 0], "1", r"metrics.*\[0\]"),
        (["experiment", "name"], "a\x1b[2J", "cannot name an experiment"),
        (["experiment", "dimensions", 0, "name"], "uid", "no parameter may be called so"),
        (["experiment", "dimensions", 0, "name"], "time", "a name of its own"),
        (["experiment", "dimensions", 0, "role"], "metric", "no such parameter"),
        (["experiment", "annotations", "xyz"], {}, "annotated UID 'xyz'"),
        (["trusted"], True, "unknown field `trusted`"),
        *[
            (["recipe", "files", name], {"content": ""}, "inside the recipe's folder")
            for name in ("../a", "/etc/a", "a/../../b", "C:a", "..\\a", "")
        ],
    ],
)
def test_a_faulty_bundle_is_refused_with_the_place(path, value, message):
    with pytest.raises(PerfxError, match=f"^b.json.*{message}"):
        decoded(edited(path, value))


@pytest.mark.parametrize(
    "content", [b"", b'{"format":"perfx-bundle"', b"[" * 10**5, gzip.compress(b"{}", mtime=0)]
)
def test_a_damaged_bundle_is_refused(content):
    with pytest.raises(PerfxError, match=r"^b\.json"):
        decoded(content)


def places(part, path=()):
    keys = range(len(part)) if isinstance(part, list) else part if isinstance(part, dict) else ()
    return [place for key in keys for place in [(*path, key), *places(part[key], (*path, key))]]


def test_no_single_edit_gives_a_bundle_that_breaks_a_table():
    accepted = 0
    for path in places(json.loads(encode_bundle(everything()))):
        for value in (None, 0, 2**70, "host", "time_n", [], {}):
            try:
                copy = decoded(edited(path, value))
            except PerfxError:
                continue
            sheet = make_sheet(Table(copy.experiment, Rows(copy.runs)), View())
            assert text_table(sheet) and len(sheet.records()) == len(runs_of(copy))
            accepted += 1
    assert accepted > 100
