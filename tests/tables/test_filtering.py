import pytest

from perfx.core.errors import PerfxError
from perfx.core.uid import id_text
from perfx.tables.filtering import passing_rows
from tests.builders import run, table

FLAGS = ["-O2", "-O3 -flto", "-O3 -march=native", "-O2 -FLTO -fno-inline"]


@pytest.fixture
def flags():
    return table([run([n + 1], host="pi4", flags=text, n=n * 16) for n, text in enumerate(FLAGS)])


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("flto", [1, 3]),
        ("-flto", [1, 3]),
        (" flto  inline ", [3]),
        ("-march=native", [2]),
        ("48", [3]),
        ("pi4", [0, 1, 2, 3]),
        ('"flto" and time < 3', [1]),
        ('not "flto"', [0, 2]),
        ("n", [1, 2, 3]),
        ("n-16", [0, 2, 3]),
        ("n=16", [1]),
        ("true", [0, 1, 2, 3]),
        ('"-flto" in flags', [1]),
    ],
)
def test_words_find_rows_and_conditions_come_first(flags, text, rows):
    assert passing_rows(text, flags).nonzero()[0].tolist() == rows


def test_the_start_of_a_uid_finds_its_row(flags):
    assert passing_rows(id_text(flags.uids[2])[:8], flags).nonzero()[0].tolist() == [2]


@pytest.mark.parametrize(
    ("text", "problem"), [("tme", "Did you mean time"), ("tme < 3", "No column is called")]
)
def test_a_mistyped_name_is_an_error_and_not_an_empty_table(flags, text, problem):
    with pytest.raises(PerfxError, match=problem):
        passing_rows(text, flags)


def test_the_command_line_takes_words_too(perfx):
    perfx("samples")
    rows = perfx("table", "7z-flags", "--where", "flto", "--format", "json").json
    assert [row["flags"] for row in rows] == ["-O3 -flto", "-O3 -fno-inline -flto"]
