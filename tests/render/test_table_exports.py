import csv
import io
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from perfx.core.dimension import Dimension
from perfx.core.experiment import Annotation, View
from perfx.core.records import Run, Summary
from perfx.core.uid import point_uid
from perfx.render.csv_table import csv_table
from perfx.render.document import Answer, Results
from perfx.render.formats import formatted
from perfx.storage.adding import add_dataset
from perfx.tables.sheet import make_sheet
from tests.builders import dataset, run, table
from tests.readers.tabular.reading import read

AWKWARD = [
    "-O2",
    "=1+1",
    "@a",
    "+1",
    "a;=1",
    "\t=1",
    "007",
    "1e5",
    "true",
    "",
    " a ",
    "'q",
    "None",
    "a\nb",
    "# x",
    "Total",
]


def as_csv(sheet):
    return "".join(csv_table(sheet))


def sheet(runs, statistic="median", **options):
    view = View(statistic=statistic)
    return make_sheet(table(runs, view, **options), view)


def written(rows, format):
    return formatted(Answer(blocks=[Results(rows)]), format)


def varied(statistic):
    runs = [
        run(
            [1.0, 1.2, 1.9],
            flags="-O2",
            size_kb=1,
            metrics={"ratio": 2.5, "cycles": 10},
            facts={"cc": "4.10"},
        ),
        run([0.1], flags="-O3", size_kb=2.5, host="b", facts={"cores": 4}),
        run([9.0], flags="-O0", status="timeout"),
        Run(
            uid="1234567890123456",
            parameters={"flags": "x"},
            summaries={"time": Summary(mean=2.0, stdev=0.5)},
        ),
    ]
    dimensions = [Dimension("ratio", "metric", "ops/s", "higher"), Dimension("cycles", "counter")]
    notes = {point_uid("demo", runs[1].parameters): Annotation(("a", "b"), "Fast, but\nodd.")}
    return sheet(runs, statistic, dimensions=dimensions, annotations=notes)


@pytest.mark.parametrize("statistic", ["median", "mean", "min"])
def test_importing_a_csv_export_restores_it(statistic):
    original = varied(statistic)
    copy = read(as_csv(original))
    assert set(copy.dimensions.values()) >= set(original.table.experiment.dimensions)
    for before, after in zip(original.records(), copy.rows, strict=True):
        del before["time_summary"]
        assert {name: after[name] for name in before} == pytest.approx(before)
    assert copy.runs.counts.sum() == 2, "only a value that stood for one sample is a sample"
    assert copy.rows[[row["flags"] for row in copy.rows].index("-O2")]["time_summary"] == statistic
    assert not copy.messages


def test_unknown_values_are_empty_cells():
    rows = {row["flags"]: row for row in csv.DictReader(io.StringIO(as_csv(varied("median"))))}
    assert [rows["'-O3"][name] for name in ("time", "time_spread", "time_n")] == ["0.1", "", "1"]
    assert [rows["'-O0"][name] for name in ("status", "time", "time_spread")] == ["timeout", "", ""]


def test_no_text_becomes_a_formula():
    text = as_csv(sheet([run([1.0], **{"=x": value}) for value in AWKWARD]))
    for separator in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.lstrip(' \t"').startswith(tuple("=+-@"))]


texts = st.text("ab1.,;'\"=- \t\r\né#[]", max_size=5) | st.sampled_from(AWKWARD)
values = texts | st.none() | st.booleans() | st.integers() | st.floats()


@given(st.lists(values, min_size=1, max_size=4), texts.filter(bool))
def test_any_name_and_value_come_back_from_csv(levels, name):
    original = sheet([run([1.0 + n], **{name: value, "n": n}) for n, value in enumerate(levels)])
    assert repr(read(as_csv(original)).rows) == repr(original.records())


MARKUP = [
    "a|b",
    "**x** _y_",
    "<script>",
    "`c` [l](u)",
    "\\ & &amp; $a$ ~~s~~",
    "50% #1 {x}^2 --threads",
    "[1]",
]


def test_markdown_keeps_text_as_text():
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(
        written(sheet([run([1.0], x=t) for t in MARKUP]), "markdown")
    )
    parts = [part for token in tokens for part in token.children or ()]
    assert {part.type for part in parts} == {"text"}
    assert {*MARKUP, "1.000 s (1)"} <= {part.content for part in parts}


def test_latex_escapes_text():
    text = written(sheet([run([1.0, 1.1], x="50% a_b --n"), run([2e-6], x="\\input")]), "latex")
    assert r"50\% a\_b -{}-n & 1.050 s $\pm$ 6.7\% (2) \\" in text
    assert r"\textbackslash{}input & 2.000 $\mu$s" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    tables = written(varied("min"), "latex") + written(
        sheet([run([1.0], x=text) for text in MARKUP]), "latex"
    )
    (tmp_path / "t.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, input=b""
    )
    assert done.returncode == 0, done.stdout.decode()


def test_a_change_is_computed_and_so_not_imported(perfx, store, tmp_path):
    add_dataset(store, dataset([run([1, 2], started=1, x=1), run([2, 3], started=2, x=1), run([5], x=2)]))
    perfx("export", "demo", "-o", tmp_path / "again.csv")
    perfx("import", tmp_path / "again.csv")
    assert [dimension.name for dimension in store.experiment("again").dimensions] == ["host", "x", "time"]
