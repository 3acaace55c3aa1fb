"""Exporting, and importing into another store."""

import gzip
import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest

from perfx.core.dimension import Dimension
from perfx.core.experiment import Annotation, View
from perfx.core.uid import point_uid
from perfx.readers.bundle_schema import json_schema
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run
from tests.servers import program

SCHEMA = Path(__file__).parents[2] / "docs" / "bundle.schema.json"
UIDS = {n: point_uid("demo", {"n": n}) for n in (1, 2, 3)}


@pytest.fixture
def demo(store):
    runs = [run([n, n + 0.5], n=n, started=1e9) for n in UIDS] + [run([7.0], n=1, started=2e9)]
    notes = {uid: Annotation(note=f"point {n}") for n, uid in UIDS.items()}
    add_dataset(store, dataset(runs, annotations=notes, views={"rel": View(baseline=UIDS[3][:8])}))


@pytest.mark.parametrize("name", ["b.json", "b.json.gz"])
def test_a_bundle_carries_everything_to_another_store_once(perfx, demo, tmp_path, name):
    other, path, again = ["--store", tmp_path / "other"], tmp_path / name, tmp_path / f"again-{name}"
    perfx("export", "demo", "-o", path)
    perfx("import", path, *other)
    assert "nothing changed" in perfx("import", path, *other).err
    assert perfx("show", UIDS[1], "--json", *other).json == perfx("show", UIDS[1], "--json").json
    perfx("export", "demo", "-o", again, *other)
    assert again.read_bytes() == path.read_bytes()


def test_two_peoples_runs_of_a_point_merge(perfx, demo, store, tmp_path):
    with type(store)(tmp_path / "other") as theirs:
        add_dataset(theirs, dataset([run([4.0], host="b", n=2)]))
    perfx("export", "demo", "-o", tmp_path / "b.json", "--store", theirs.path)
    perfx("import", tmp_path / "b.json")
    assert {entry["host"] for entry in perfx("show", UIDS[2], "--json").json["runs"]} == {"a", "b"}


@pytest.mark.parametrize("choice", [["--where", "n == 1"], [UIDS[1][:6]], ["--sort=-time", "--limit", 1]])
def test_a_selection_holds_all_runs_of_its_points_and_nothing_of_the_others(perfx, demo, tmp_path, choice):
    path, other = tmp_path / "b.json", ["--store", tmp_path / "other"]
    assert "Wrote 1 point" in perfx("export", "demo", *choice, "-o", path).err
    assert json.loads(path.read_text())["runs"]["uid"] == [UIDS[1]] * 2
    assert "point 1" in path.read_text() and "point 2" not in path.read_text()
    perfx("import", path, *other)
    assert len(perfx("table", "demo", "--view", "rel", "--json", *other).json) == 1


@pytest.mark.parametrize(("name", "format"), [("t.csv", "csv"), ("t.MD", "markdown"), ("t.tex.gz", "latex")])
def test_the_ending_chooses_the_format(perfx, demo, tmp_path, name, format):
    perfx("export", "demo", "-o", tmp_path / name, "--columns", "n,time")
    content = (tmp_path / name).read_bytes()
    text = (gzip.decompress(content) if name.endswith("gz") else content).decode()
    assert text == perfx("table", "demo", "--format", format, "--columns", "n,time").out
    assert UIDS[2] in text


def test_a_bad_export_leaves_the_file_and_the_store(perfx, demo, store, tmp_path):
    (path := tmp_path / "b.json").write_text("precious")
    assert "No point of demo matches" in perfx("export", "demo", "--where", "n > 9", "-o", path, status=2).err
    assert ".csv" in perfx("export", "demo", "-o", tmp_path / "b.xyz", status=2).err
    assert "Cannot write" in perfx("export", "demo", "-o", tmp_path / "no" / "b.json", status=2).err
    assert "the store itself" in perfx("report", "demo", "-o", store.path, status=2).err
    assert path.read_text() == "precious"


def test_the_committed_schema_is_current_and_describes_the_samples(perfx, tmp_path):
    schema = json.loads(SCHEMA.read_text())
    assert schema == json.loads(json_schema()), (
        f"Run: python -m perfx.readers.bundle_schema > docs/{SCHEMA.name}"
    )
    perfx("samples")
    perfx("export", "7z-flags", "-o", tmp_path / "b.json")
    bundle = json.loads((tmp_path / "b.json").read_text())
    jsonschema.validate(bundle, schema)
    bundle["runs"]["uid"][0] = "not sixteen hex!"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(bundle, schema)


HOSTILE = "</td></svg></title><img src=x><script>document.title='run'</script>"


@pytest.fixture
def page(perfx, store, tmp_path):
    runs = [run([n, n + 0.1], host=HOSTILE, facts={HOSTILE: 1}, x=f"{HOSTILE}{n}", n=n) for n in (1, 2, 4)]
    label = Dimension("n", "parameter", label=HOSTILE, note=HOSTILE)
    add_dataset(store, dataset(runs, name=HOSTILE, dimensions=[label], notes=HOSTILE, credit=HOSTILE))
    perfx("report", HOSTILE, "-o", tmp_path / "r.html")
    return tmp_path / "r.html"


def test_the_report_is_self_contained_and_keeps_text_as_text(page):
    html = page.read_text()
    assert re.findall("<h2[^>]*>(.*?)</h2>", html)[0] == "Findings"
    assert all(part in html for part in ("1.050 s ± 6.7% (2)", "<svg", 'id="system"', "perfx rerun"))
    assert "<img" not in html and "<script" not in html
    assert not re.findall(r'href="(?!#|data:)|url\((?!#)|@import', html)


def test_a_browser_sees_the_same(page, tmp_path):
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options = [
        "--headless",
        *["--no-sandbox"] * (os.geteuid() == 0),
        f"--user-data-dir={tmp_path / 'profile'}",
        *offline,
    ]
    seen = subprocess.run(
        [program("chromium"), *options, "--dump-dom", page.as_uri()], capture_output=True, text=True
    )
    assert seen.stdout.count("<tr>") == page.read_text().count("<tr>") > 3
    assert "<title>&lt;/td&gt;" in seen.stdout and "<img" not in seen.stdout
