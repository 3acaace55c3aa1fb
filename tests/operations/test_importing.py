import bz2
import gzip
import io
import lzma
import subprocess
import sys
import tarfile
import zipfile

import pytest

from perfx.core.errors import PerfxError
from perfx.operations.importing import keep, open_file, preview
from perfx.readers import unpack
from perfx.readers.source import Options
from tests.readers.tools.importing import FILES, Read


def go(nanoseconds):
    return f"BenchmarkA/n=1 10 {nanoseconds} ns/op\nBenchmarkA/n=2 10 {2 * nanoseconds} ns/op\n".encode()


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


@pytest.fixture
def write(tmp_path):
    def write(name, data):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
        return str(tmp_path / name)

    return write


def rows(perfx, name, *columns):
    return sorted(
        tuple(row.get(c) or "" for c in columns) for row in perfx("table", name, "--format=json").json
    )


PACKERS = [
    gzip.compress,
    lzma.compress,
    bz2.compress,
    lambda data: bz2.compress(data, 1),
    lambda data: zipped({"a/run.txt": data, "README": b"Results.", "__MACOSX/._run.txt": b"\0"}),
    lambda data: tarred({"./run.txt.xz": lzma.compress(data)}),
]


@pytest.mark.parametrize("pack", PACKERS)
def test_packing_is_told_from_the_content(perfx, write, pack):
    perfx("import", write("run", pack(go(5))))
    assert "nothing changed" in perfx("import", "-", "-e", "run", input=pack(go(5))).err
    assert rows(perfx, "run", "n", "time") == [(1, 5e-9), (2, 10e-9)]


@pytest.mark.parametrize("pack", PACKERS)
def test_a_damaged_archive_is_named(perfx, write, pack):
    assert "run" in perfx("import", write("run", pack(go(5))[:-25]), status=2).err


@pytest.mark.parametrize("pack", PACKERS)
def test_the_unpacked_size_is_limited(write, monkeypatch, pack):
    monkeypatch.setattr(unpack, "MOST_BYTES", 50_000)
    with pytest.raises(PerfxError, match="this takes more"):
        preview([write("run", pack(go(5) * 1000))])


def test_nesting_is_limited(write):
    data = go(5)
    for _ in range(5):
        data = gzip.compress(data)
    with pytest.raises(PerfxError, match="packed more than 4 times"):
        preview([write("deep.gz", data)])
    with pytest.raises(PerfxError, match="nested more than 64 levels"):
        preview([write("deep.json", b'{"tune_params_keys": ["]]\\""], "problem_size": ' + b"[" * 100_000)])


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("path", ["../run.txt", "/run.txt", "a/../../run.txt", "C:\\run.txt"])
def test_a_path_may_not_leave_its_archive(write, pack, path):
    with pytest.raises(PerfxError, match="leaves the archive's folder"):
        preview([write("runs", pack({path: go(5)}))])


def test_one_bad_file_stops_the_whole_import(perfx, write, store):
    good = write("good.txt", go(5))
    assert (
        "bad.json, line 2" in perfx("import", good, write("bad.json", b'[{"primaryMetric":\n?'), status=2).err
    )
    assert "empty" in perfx("import", good, write("empty", b"\n"), status=2).err
    assert "No such file" in perfx("import", good, good + "x", status=2).err
    perfx("import", FILES / "t4.json")
    assert "--merge" in perfx("import", good, write("t4.txt", go(5)), status=2).err
    assert store.names() == ["t4"]


def test_each_path_is_an_experiment_unless_one_is_named(perfx, write, store):
    old, new = write("old.txt", go(5)), write("new.txt", go(4))
    perfx("import", old, new)
    assert sorted(store.names()) == ["new", "old"]
    perfx("import", old, new, old, "-e", "both")
    assert "nothing changed" in perfx("import", new, "-e", "both").err
    perfx("import", write("next/new.txt", go(3)), "-e", "both")
    assert rows(perfx, "both", "n", "source", "time")[:3] == [
        (1, "new.txt", 4e-9),
        (1, "new.txt_2", 3e-9),
        (1, "old.txt", 5e-9),
    ]


def test_a_later_file_hides_no_row(perfx, write):
    for name, time in (("old.txt", 5), ("new.txt", 4)):
        perfx("import", write(name, go(time)), "-e", "both")
    assert rows(perfx, "both", "n", "source", "time")[:2] == [(1, "", 5e-9), (1, "new.txt", 4e-9)]


def test_a_folder_of_one_kind_is_one_experiment(perfx, write, tmp_path):
    write("runs/a.txt", go(5))
    write("runs/b.txt", go(5).replace(b"kA", b"kB"))
    write("runs/notes.md", b"About.")
    assert "Skipped" in perfx("import", tmp_path / "runs").err
    assert rows(perfx, "runs", "source") == [("",)] * 4


def test_opening_a_file_shows_what_it_holds_now(write, store):
    path = write("run.txt", go(5))
    assert [open_file(store, path)[0] for _ in range(2)] == ["run", "run"]
    write("run.txt", go(4))
    assert [open_file(store, path)[0] for _ in range(2)] == ["run-2", "run-2"]
    assert [len(store.runs(name)) for name in store.names()] == [2, 2]
    assert open_file(store, str(FILES / "extrap.txt"))[1]
    assert not open_file(store, str(FILES / "extrap.txt"))[1]


def test_opening_a_file_keeps_its_name_and_corrections(perfx, store):
    path = str(FILES / "extrap.txt")
    perfx("import", path, "-e", "solve", "--unit", "value=ms")
    assert open_file(store, path) == ("solve", ())
    perfx("import", FILES / "t4.json", "-e", "solve", "--replace")
    assert open_file(store, path)[0] == "extrap"


def test_a_preview_is_corrected_from_memory(write, store, tmp_path):
    seen = []
    previewed = preview(
        [write("p.txt", (FILES / "extrap.txt").read_bytes())], progress=lambda *a: seen.append(a)
    )
    (tmp_path / "p.txt").unlink()
    keep(store, previewed.corrected(Options(units={"value": "ms"}, time="value"), "solve"))
    assert store.runs("solve").run(0).values("time") == [0.001, 0.002, 0.003]
    assert seen[0][0].startswith("Reading") and seen[0][1] == seen[0][2] > 0


def test_the_printed_roles_can_be_corrected(perfx, store):
    assert "value (no unit)" in perfx("import", FILES / "extrap.txt", "--dry-run").err
    assert not store.names()
    perfx("import", FILES / "extrap.txt")
    options = ["--unit=value=ms", "--role=n=ignore", "--role=region=environment", "--better=visits=higher"]
    printed = perfx("import", FILES / "extrap.txt", "--replace", *options).err
    assert "value (s), visits (no unit, higher is better)" in printed
    assert store.experiment("extrap").parameter_names == ["p"]
    assert rows(perfx, "extrap", "region", "value") == [("main->solve", 0.002), ("main->solve", 0.004)]


def test_roles_change_in_every_direction():
    read = Read("extrap.txt", roles={"visits": "parameter", "N": "counter"})
    assert (read.run(0).parameters["visits"], read["n"], read.dimensions["n"].role) == (
        7,
        [10, 10],
        "counter",
    )
    assert Read("kernel_tuner.json", roles={"kernel": "parameter"}).run(0).parameters["kernel"] == "add"
    swapped = Read("google_benchmark.json", time="cpu_time")
    assert (swapped.run(0).values("time"), swapped.run(0).values("time_2")) == ([0.002] * 2, [0.001, 0.003])


@pytest.mark.parametrize(
    ("corrections", "message"),
    [
        ({"roles": {"x": "ignore"}}, "would hide them"),
        ({"roles": {"kernel": "metric"}}, "holds text"),
        ({"roles": {"tine": "ignore"}}, "Did you mean time"),
        ({"units": {"time": "us"}}, "the format itself gives the unit"),
        ({"time": "x"}, "not measured"),
    ],
)
def test_a_correction_that_would_mislead_is_refused(corrections, message):
    with pytest.raises(PerfxError, match=message):
        Read("kernel_tuner.json", **corrections)


def test_an_import_loads_no_other_format():
    code = (
        "import sys; from perfx.operations.importing import preview;preview(sys.argv[1:]);print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code, FILES / "jmh.json"], capture_output=True, text=True)
    assert set(done.stdout.split()) & {"pandas", "perfx.readers.spec", "perfx.readers.tools.jmh"} == {
        "perfx.readers.tools.jmh"
    }
