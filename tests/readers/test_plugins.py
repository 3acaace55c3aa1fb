"""Readers that another package registers, installed in a folder of the test's own."""

import sys

import pytest

from perfx.core.errors import PerfxError
from perfx.operations.importing import preview
from perfx.readers import plugins
from tests.readers.tools.importing import FILES, Read

READER = """
from perfx.readers.tools.points import Figure, Point, Points

def recognises(source):
    return source.head.startswith("LAPS")

def read(source, options):
    points = Points("laps", source)
    for line in source.text.splitlines()[1:]:
        name, milliseconds = line.split()
        points.add(Point({"benchmark": name}, [Figure("time", float(milliseconds), "ms", "lower")]))
    return points.imported(options)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(code):
        site = tmp_path / "site"
        (about := site / "perfx_laps-1.0.dist-info").mkdir(parents=True)
        (about / "METADATA").write_text("Metadata-Version: 2.1\nName: perfx-laps\nVersion: 1.0\n")
        (about / "entry_points.txt").write_text("[perfx.readers]\nlaps = perfx_laps\n")
        (site / "perfx_laps.py").write_text(code)
        monkeypatch.syspath_prepend(site)
        plugins.installed.cache_clear()

    yield install
    plugins.installed.cache_clear()
    sys.modules.pop("perfx_laps", None)


def test_a_package_adds_a_format(install, tmp_path):
    install(READER)
    (path := tmp_path / "race.txt").write_text("LAPS\nfirst 250\n")
    read = Read(path)
    assert (read.format, read["time"]) == ("laps", [0.25])
    assert preview([str(path)], format="laps").imports[0].format == "laps"


def test_known_formats_and_csv_files_load_no_package(install, tmp_path):
    install(READER)
    (tmp_path / "a.csv").write_text("threads,time_ms\n1,2.5\n2,1.5\n")
    Read(tmp_path / "a.csv")
    Read(FILES / "go.txt")
    assert plugins.installed.cache_info().currsize == 0
    assert "perfx_laps" not in sys.modules


def test_a_package_that_does_not_load_is_named_and_stops_no_other_import(install, tmp_path):
    install("import a_module_that_is_missing")
    (path := tmp_path / "a.txt").write_text("threads,time_ms\n1,2.5\n2,1.5\n")
    assert "reader laps of the package perfx-laps failed (ModuleNotFoundError" in Read(path).messages
    with pytest.raises(PerfxError, match="perfx-laps failed"):
        preview([str(path)], format="laps")


def test_a_reader_that_raises_gives_a_message(install, tmp_path):
    install(READER)
    (path := tmp_path / "race.txt").write_text("LAPS\nfirst\n")
    with pytest.raises(PerfxError, match=r"race\.txt: the reader laps .*ValueError"):
        Read(path)
