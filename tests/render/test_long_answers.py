"""Tables and comparisons that are long enough to be written in batches, or to be summed up for a screen."""

import csv
import io

import msgspec
import numpy as np
import pytest

from perfx.core.columns import Coded
from perfx.core.experiment import View
from perfx.core.records import Run, Sample
from perfx.core.texts import Spliced, Texts
from perfx.operations.compare import CompareOptions, compare
from perfx.render.comparison_text import interval_text
from perfx.render.csv_table import csv_table
from perfx.render.json_table import json_objects, json_table, json_text
from perfx.render.terminal import terminal_text
from perfx.stats.comparison import Comparison
from perfx.tables.sheet import make_sheet
from tests.builders import run, table
from tests.render.test_colour import on_terminal


@pytest.mark.parametrize("count", [0, 1, 2500])
def test_json_from_columns_is_that_of_the_records(count):
    names = ['a"b', "é\n,", None, True, 2.5, "\u2028"]
    runs = [run([10.0 ** (n % 40 - 20) / 3], n=n, name=names[n % 6]) for n in range(2500)]
    sheet = make_sheet(table(runs), View(), count)
    expected = msgspec.json.format(msgspec.json.encode(sheet.records()), indent=2).decode()
    assert "".join(json_table(sheet)) == f"{expected}\n"


def test_csv_writes_numbers_as_python_does_and_guards_uids_that_look_like_them():
    times = [
        *(10 ** np.random.default_rng(0).uniform(-9, 20, 2000)).tolist(),
        0.0001,
        1000000000000000.0,
        1e16,
        3.0,
    ]
    uids = ["1234567890123456", "12345678901234e6", "a234567890123456", "123456789012345f"]
    uids += [f"b{n:015x}" for n in range(len(times) - len(uids))]
    runs = [
        Run(uid=uid, parameters={"n": n}, samples=[Sample(metrics={"time": time})])
        for n, (uid, time) in enumerate(zip(uids, times, strict=True))
    ]
    rows = list(csv.DictReader(io.StringIO("".join(csv_table(make_sheet(table(runs), View()))))))
    rows.sort(key=lambda row: int(row["n"]))
    assert [row["time"] for row in rows] == list(map(str, times))
    assert [row["uid"] for row in rows] == [f"'{uids[0]}", f"'{uids[1]}", *uids[2:]]


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        (0.0238, 0.069, "×0.0238 … ×0.069"),
        (0.9, 12, "×0.9 … ×12"),
        (0.9, 1.2, "-10.0% … +20.0%"),
        (None, None, "–"),
    ],
)
def test_both_ends_of_an_interval_are_factors_or_neither_is(low, high, text):
    assert interval_text(Comparison("", "", 1, low, high, "unclear")) == text


def import_sides(perfx, folder, count):
    """Point 7 gets certainly slower and point 8 certainly faster. Point 9 changes more, but is all noise."""
    for side, changes in (("old", {}), ("new", {7: [3] * 4, 8: [0.3] * 4, 9: [0.1, 5, 9, 400]})):
        lines = [
            f"{n},{(100 + n + sample / 100) * changes.get(n, [1] * 4)[sample]}\n"
            for n in range(count)
            for sample in range(4)
        ]
        (folder / f"{side}.csv").write_text("n,time (ms)\n" + "".join(lines))
        perfx("import", folder / f"{side}.csv")


def test_a_long_comparison_leads_with_its_summary_on_a_terminal_and_a_pipe_gets_it_all(perfx, tmp_path):
    import_sides(perfx, tmp_path, 300)
    lines = on_terminal("compare", "old", "new", columns=120, NO_COLOR="1").splitlines()
    assert lines[2] == "300 comparisons: 1 slower · 1 faster · 298 unclear"
    assert lines[5].startswith("geometric mean of 300")
    rows = [line.split()[0] for line in lines if line.startswith("n=")]
    assert (len(rows), rows[:2], rows[-1]) == (20, ["n=7", "n=9"], "n=8")
    assert "intervals widened for 300 comparisons" in "\n".join(lines)
    assert perfx("compare", "old", "new").out.count("\nn=") == 300


def test_a_comparison_that_can_be_read_is_shown_whole(perfx, store, tmp_path):
    import_sides(perfx, tmp_path, 200)
    assert terminal_text(compare(store, CompareOptions("old", "new")).for_screen()).count("\nn=") == 200


@pytest.mark.parametrize("gate", [None, 0.03])
def test_a_comparisons_json_from_columns_is_its_data(perfx, store, tmp_path, gate):
    names = ['a"b', "é\n,", "", "\\", "\u2028x"]
    for side, factor in (("old", 1), ("new", 1.5)):
        with (tmp_path / f"{side}.csv").open("w", newline="") as file:
            csv.writer(file).writerow(["name", "n", "time (ms)"])
            csv.writer(file).writerows(
                [names[n % 5], n, (n + 1) * factor + sample / 100] for n in range(1100) for sample in range(3)
            )
        perfx("import", tmp_path / f"{side}.csv")
    answer = compare(store, CompareOptions("old", "new", fail_if_slower=gate))
    expected = msgspec.json.format(msgspec.json.encode(answer.data), indent=2).decode()
    assert "".join(answer.json_parts()) == f"{expected}\n"
    assert len(answer.data["comparisons"]) == 1100
    assert len(answer.data["gate_failures"]) == (1100 if gate else 0)


def test_objects_leave_out_what_is_unknown():
    rows = [{}, {"a": 1}, {"b": "x"}, {"a": False, "b": "y"}]
    columns = {name: Coded.of(row.get(name) for row in rows) for name in "ab"}
    assert list(json_objects(columns, len(rows), depth=0)) == [json_text(row, depth=0) for row in rows]


@pytest.mark.parametrize("seed", range(20))
def test_rows_end_to_end_and_stripped_are_those_of_plain_strings(seed):
    random = np.random.default_rng(seed)
    levels, length = ["", " ", "  ", "a", "… ", " b"], int(random.integers(1, 3000))
    parts = [Texts(random.integers(0, 6, length), levels) for _ in range(random.integers(1, 6))]
    rows = ["".join(texts) for texts in zip(*parts, strict=True)]
    assert "".join(Spliced(*parts).end_to_end()) == "".join(rows)
    assert list(Spliced(*parts).rstripped()) == [row.rstrip() for row in rows]
