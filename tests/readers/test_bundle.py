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
from perfx.core.version import Commit, Version
from perfx.readers.bundle import encode_bundle, read
from perfx.readers.source import Options, Source
from perfx.render.text_table import text_table
from perfx.tables.rows import Rows
from perfx.tables.sheet import make_sheet
from perfx.tables.table import Table
from tests.builders import dataset, run

SCRIPT, PROFILE = File(b"true", executable=True), File(b"main 5")
OLD, NEW = (
    PackedRecipe(
        Recipe(name="demo", run="./a", files=("src", "go.sh")), {"src/a.c": File(c), "go.sh": SCRIPT}
    )
    for c in (b"int main;", b"int main;\0\xff")
)
KEY = NEW.key


def everything():
    """An experiment that uses each part of the format."""
    runs = [
        run([1.5, 1.25], flags="-O2", threads=1, fast=True, started=1.7e9, metrics={"binary_size": 4096}),
        run([0.1 + 0.2], flags="-O3 é", threads=2.5, host="b", facts={"cores": 4}),
        Run(
            parameters={"flags": "007"},
            status="timeout",
            samples=[Sample({}, "timeout", 3, execution=2)],
            details=Details(
                batch="b",
                commands={"run": "./a"},
                message="slow",
                attachments={"profile": PROFILE.digest},
                features={"a": {"b": [1]}},
            ),
        ),
        Run(parameters={"flags": ""}, summaries={"time": Summary(n=5, mean=2.0, stdev=0.1)}),
    ]
    runs[0] = msgspec.structs.replace(runs[0], version="v1", fingerprint="f" * 16)
    runs[1] = msgspec.structs.replace(runs[1], version="v2", excluded=True)
    uid = point_uid("demo", runs[0].parameters)
    made = dataset(
        runs,
        notes="A note.",
        credit="CC0",
        versions=(
            Version(id="v1", program="p1", recipe=OLD.key, label="1.0"),
            Version(id="v2", program="p2", recipe=NEW.key, date=1.7e9, commit=Commit("3fa2c1d", "Fix", True)),
        ),
        views={"basic": View(columns=("flags", "time"), sort=("-time",))},
        annotations={uid: Annotation(("best",), "Checked.")},
    )
    return replace(
        made,
        recipe=NEW,
        recipes={OLD.key: OLD, NEW.key: NEW},
        inputs={"v2": {"machine": {"/usr/include/a.h": "0f"}}},
        attachments={PROFILE.digest: PROFILE.content},
    )


def decoded(content):
    return read(Source("b.json", content), Options()).dataset


def runs_of(made):
    return [made.runs.run(row) for row in range(len(made.runs))]


def test_nothing_is_lost_and_the_bytes_repeat():
    original = everything()
    content = encode_bundle(original)
    copy = decoded(content)
    assert (copy.experiment, copy.recipe) == (original.experiment, original.recipe)
    assert (copy.recipes, copy.inputs) == (original.recipes, original.inputs)
    assert copy.attachments == original.attachments
    assert runs_of(copy) == runs_of(original)
    assert content.count(b'"dHJ1ZQ=="') == 1
    assert encode_bundle(replace(original, recipes=dict(reversed(original.recipes.items())))) == content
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
        (["version"], 3, "version 3.*Upgrade"),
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
        (["files", SCRIPT.digest], "ZmFsc2U=", "not its SHA-256"),
        (["recipes", KEY, "recipe", "run"], "./b", "edited or damaged"),
        (["recipes", KEY, "files", "go.sh", "digest"], "0" * 64, "lacks the content of 'go.sh'"),
        (["recipe"], "0" * 64, "recipes` lacks"),
        (["experiment", "versions", 1, "recipe"], "0" * 64, "which is missing"),
        (["experiment", "versions", 1, "id"], "v1", "an id of its own"),
        (["experiment", "versions", 1, "commit", "hash"], "--output=x", "not a hash"),
        (["experiment", "versions", 0, "label"], "a\x1b[2J", "unprintable"),
        (["runs", "version", "levels", 0], "v9", "lists no version 'v9'"),
        (["inputs", "v9"], {}, "lists no version 'v9'"),
        (["runs", "fingerprint", "levels", 1], "x" * 16, "not 16 lower-case hex"),
        (["runs", "excluded"], [True], "excluded` has 1 entries"),
        (["samples", "execution"], [], "execution` has 0 entries"),
        (["runs", "details", "levels", 1, "attachments", "profile"], "00", "no file has that digest"),
        (["trusted"], True, "unknown field `trusted`"),
        *[
            (["recipes", KEY, "files", name], {"digest": SCRIPT.digest}, "inside the recipe's folder")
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
