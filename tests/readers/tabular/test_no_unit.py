"""A time whose unit the file does not give is never taken for seconds. What needs the unit asks for it."""

import gzip

import pytest


@pytest.fixture
def bare(perfx, tmp_path):
    slow_start = "".join(f"a,{time},9\n" for time in [500, 400, 300, *[100, 101, 102] * 9])
    (tmp_path / "bare.csv").write_text(f"benchmark,time,energy_j\n{slow_start}b,5,9\n")
    (tmp_path / "known.csv").write_text("benchmark,time_ms\na,100\nb,5\n")
    perfx("import", tmp_path / "bare.csv", tmp_path / "known.csv")
    return perfx


def test_the_table_and_a_point_show_no_unit(bare):
    [row] = bare("table", "bare", "--where", "time > 20", "--json").json
    assert row["time"] == 101
    shown = bare("table", "bare", "--derive", "p=energy/time").out + bare("show", row["uid"]).out
    assert "500" in shown
    assert not {"s", "ms", "mJ", "mW"} & set(shown.replace(",", " ").replace(".", " ").split())


@pytest.mark.parametrize(
    "command",
    [
        ("table", "bare", "--where", "time < 20ms"),
        ("table", "bare", "--derive", "net=2*time-1ms"),
        ("compare", "bare", "known"),
        ("merge", "known", "bare"),
        ("score", "bare", "--reference", "known"),
        ("bench", "-e", "bare", "--merge", "-r", "1", "true"),
    ],
    ids=lambda command: command[0],
)
def test_what_needs_the_unit_says_how_to_give_it(bare, command):
    assert "--unit time=" in bare(*command, status=2).err


def test_an_export_keeps_it_without_a_unit(bare, tmp_path):
    bare("export", "bare", "-o", tmp_path / "again.csv")
    bare("import", tmp_path / "again.csv", "--unit", "time=ms")
    assert [row["time"] for row in bare("table", "again", "--json").json] == [0.101, 0.005]


def test_one_unreadable_file_does_not_abort_a_folder(perfx, tmp_path):
    (folder := tmp_path / "results").mkdir()
    (folder / "cut.json").write_text('[{"n": 1, "time_s"')
    (folder / "empty.csv").write_text("")
    (folder / "packed.csv.gz").write_bytes(gzip.compress(b"n,time_s\n1,2\n")[:-9])
    assert "cut.json" in perfx("import", folder, status=2).err
    (folder / "good.csv").write_text("n,time_s\n1,2\n")
    assert "no column is called m" in perfx("import", folder, "--role", "m=ignore", status=2).err
    said = perfx("import", folder, "-e", "all")
    assert all(name in said.out + said.err for name in ("cut.json", "empty.csv", "packed.csv.gz"))
    assert [row["time"] for row in perfx("table", "all", "--json").json] == [2]
