"""One table, saved in many ways."""

import io
import json
import random

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfx.core.errors import PerfxError
from perfx.readers.source import MOST_COLUMNS
from tests.readers.tabular.reading import read

HEADER = ["algorithm", "threads", "time (ms)"]
ROWS = [["quick", 1, 1250.5], ["quick", 1, 1262.25], ["quick", 4, 402.125], ["café", 1, 0.875]]
CLEAN = "".join(",".join(map(str, row)) + "\n" for row in [HEADER, *ROWS])
BODY = CLEAN.partition("\n")[2]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def workbook(*sheets, merged=""):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(row)
    if merged:
        book.active.merge_cells(merged)
    book.save(content := io.BytesIO())
    return content.getvalue()


SAME = {
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "aligned": "# algorithm threads  time_ms\n" + BODY.replace(",", "   "),
    "Markdown": "|algorithm|threads|time (ms)|\n|---|--:|--:|\n|"
    + BODY.replace(",", "|").replace("\n", "|\n|")[:-1],
    "decimal commas": GERMAN,
    "thousands": "sep=;\n" + GERMAN.replace("1250", "1.250").replace("1262", "1\u00a0262"),
    "quoted thousands": CLEAN.replace("1250.5", '"1,250.5"'),
    "titles": "Sorting, 2024\nMachine:,foo\nRuns:,5\n\n" + CLEAN,
    "titles with commas": "Sorting, 2024\nby A, B\n" + GERMAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "comments": "# made by run.sh, twice\n" + CLEAN + "# done, at last, really, truly\n",
    "total and remark": CLEAN + "Total,,2915.75\n\nMeasured on Monday\n",
    "header twice": CLEAN.replace("café", ",".join(HEADER) + "\ncafé"),
    "upper case": CLEAN.replace("time (ms)", "TIME (MS)"),
    "row of units": "algorithm,threads,time\n,,ms\n" + BODY,
    "units in cells": "algorithm,threads,time\n"
    + BODY.replace("\n", " ms\n").replace("1250.5 ms", "1.2505s"),
    "column of units": "algorithm,threads,time,unit\n" + BODY.replace("\n", ",ms\n"),
    "row labels": "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "JSON": json.dumps(RECORDS),
    "JSON in an object": json.dumps({"machine": "a", "results": RECORDS}, indent=1),
    "JSON columns": json.dumps(dict(zip(HEADER, map(list, zip(*ROWS, strict=True)), strict=True))),
    "JSON lists of samples": json.dumps(
        [RECORDS[0] | {"time (ms)": [1250.5, 1262.25]}, RECORDS[2] | {"time (ms)": [402.125]}, RECORDS[3]]
    ),
    "JSON Lines": "\n".join(map(json.dumps, RECORDS)) + "\n\n",
    "xlsx": workbook([["Notes only"]], [["Title"], [], [None, *HEADER], *([None, *row] for row in ROWS)]),
    "xlsx with a merged label": workbook([HEADER, *ROWS], merged="A2:A4"),
}


def test_rows_of_one_point_are_its_samples():
    table = read(CLEAN)
    assert table.column("time") == pytest.approx([1.256375, 0.402125, 0.000875])
    assert table.column("time_n") == [2, 1, 1]
    assert table.named("parameter") == ["algorithm", "threads"]
    assert not table.messages


@pytest.mark.parametrize("way", SAME)
def test_the_way_of_saving_changes_nothing(way):
    assert read(SAME[way]).rows == read(CLEAN).rows


def long_table(separator=","):
    chance = random.Random(1)
    rows = [[f"a long näme {n % 7}", n % 5, f"{n:05}", chance.random()] for n in range(1500)]
    return rows, [separator.join(map(str, row)) + "\n" for row in [["name", "k", "case", "time_s"], *rows]]


@pytest.mark.parametrize("late", ["", "\n", "short\n", '"two\nlines",1,x,0.5\n', "x,123456789012,y,0.5\n"])
def test_a_long_table_reads_the_same_whatever_comes_late(late):
    rows, lines = long_table()
    table = read("".join([*lines[:1200], late, *lines[1200:], "z,1,z,oops\n"]))
    found = {(row["name"], row["k"], row["case"], row["time"]) for row in table.rows}
    assert found >= set(map(tuple, rows))
    assert f"line {1502 + late.count(chr(10))} ('oops')" in table.messages
    assert late[:2] != "x," or ("x", 123456789012, "y", 0.5) in found


def test_a_long_regular_table_keeps_every_digit_and_a_late_long_value():
    rows, lines = long_table("\t")
    rows.append(["z", 123456789012, "z", 0.5])
    for count in (1500, 1501):
        table = read("".join([*lines, "z\t123456789012\tz\t0.5\n"][: count + 1]))
        assert [[row["name"], row["k"], row["case"], row["time"]] for row in table.rows] == rows[:count]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('n,time_ms\n1,"1,234"\n2,"2,345"\n', "line 2: 1,234 in time_ms could be 1234 or 1.234"),
        (BODY, "line 1: the table has no column names"),
        ("a,time\nx,1\ny,2,5\n", "line 3: there are more cells than column names"),
        ('a,time\nx,1\n"y,2\nz,3\n', "line 3: a quote is never closed"),
        ("a,time\n", "no table here"),
        ("Dear all,\nno results yet, sorry.\nBest, A\n", "no column of numbers"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("latin-1"), "line 5: this is not UTF-8"),
        ("[1, 2]", "this JSON is no table"),
        ('{"a": 1}\n{"a": }\n', "line 2: JSON is malformed"),
        ('{"a":' * 100 + "1" + "}" * 100, "nested more than"),
        (workbook([HEADER, *ROWS])[:-40], "the workbook is damaged"),
        ("uid,n,time\n0123456789abcdef,1,1\n1.23E+15,2,1\n", r"line 3: 1.23E\+15 is not a UID"),
        ("uid,n,time\n0123456789abcdef,1,1\n0123456789abcdef,2,1\n", "stands for two points"),
        ("a," * MOST_COLUMNS + "time\n1\n", "the limit is 10,000"),
        (",".join(f"c{n}" for n in range(9000)) + "\n1" * 20000, "more than 100,000,000 cells"),
        (json.dumps([{f"k{n}": 1} for n in range(9000)] * 2), "more than 100,000,000 cells"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, message):
    with pytest.raises(PerfxError, match=f"^t.csv.*{message}"):
        read(content)


def test_a_short_row_is_reported_since_its_cells_may_have_shifted():
    assert "Cells are missing" in (
        messages := read("a,n,time_s,rss\nx,1,2.5,9\ny,3.5,9\n\nz,1,2,9\n").messages
    )
    assert messages.endswith("in line 3.")


def test_other_sheets_are_named():
    assert "Read the sheet Sheet, and not Sheet1" in read(workbook([HEADER, *ROWS], [HEADER, *ROWS])).messages


WORDS = "time Run1 Run2 n uid status host mean min max time_n time_spread unit id run note ms ts p=1 p=2 "
CELLS = '1 2 2.5 1,5 1,234 -0 1e999 007 5ms 3W ok timeout x NaN #DIV/0! " Total ms '
CELLS += " 0123456789abcdef 1±2 2ms±5% -1 1700000000 2024-01-02T10:00"


@given(
    st.lists(st.sampled_from(WORDS.split(" ")), min_size=1, max_size=5),
    st.lists(st.lists(st.sampled_from(CELLS.split(" ")), min_size=4, max_size=5), max_size=4),
    st.sampled_from(";\t"),
)
def test_any_table_is_read_or_refused(header, rows, separator):
    try:
        table = read("\n".join(separator.join(row[: len(header)]) for row in [header, *rows]))
    except PerfxError as error:
        assert str(error).startswith("t.csv")
    else:
        assert 0 < len(table.rows) <= len(rows) * max(1, sum("=" in name for name in header))
