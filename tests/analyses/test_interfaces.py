"""The report, the plots and Python give what the commands give."""

import pytest

from perfx import open_store
from tests.analyses.making import keep
from tests.analyses.test_model import DIMENSIONS, board


@pytest.fixture
def filled(perfx, store):
    perfx("samples")
    keep(store, board(8), dimensions=DIMENSIONS)
    perfx("model", "demo", "--target", "power", "--save", "first")


def test_python_returns_the_commands_json(perfx, filled):
    with open_store() as store:
        pairs = [
            (store["compress"].explain(), ["explain", "compress"]),
            (store["ftla-mira"].scale(predict=32768), ["scale", "ftla-mira", "--predict", 32768]),
            (store["spec-k20m"].score(), ["score", "spec-k20m"]),
            (store["demo"].model("power"), ["model", "demo", "--target", "power"]),
            (store["demo"].apply_model("first"), ["model", "demo", "--use", "first"]),
        ]
    for data, words in pairs:
        assert data == perfx(*words, "--json").json


def test_each_report_has_the_answers_that_its_data_supports(perfx, filled, tmp_path):
    expected = {
        "compress": {"What matters", "Scaling"},
        "ftla-mira": {"Scaling"},
        "spec-k20m": {"Score"},
        "demo": {"Models"},
    }
    for name, headings in expected.items():
        perfx("report", name, "-o", tmp_path / f"{name}.html")
        page = (tmp_path / f"{name}.html").read_text()
        assert {h for h in set().union(*expected.values()) if f">{h}</h2>" in page} == headings


def test_each_answer_has_a_plot(perfx, filled):
    assert "time = 277.7" in perfx("plot", "ftla-mira", "law", "--width", 120).out
    assert "126.ge peak" in perfx("plot", "spec-k20m", "ratios").out
    assert "measured power" in perfx("plot", "demo", "model").out
    assert "no saved model" in perfx("plot", "compress", "model", status=2).err
