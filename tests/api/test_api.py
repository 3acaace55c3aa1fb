import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import perfx as api
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run


@pytest.fixture
def lab():
    with api.open_store() as opened:
        yield opened


FRAME = pd.DataFrame(
    {
        "flags": ["-O2", "-O2", "007", "007"],
        "threads": [1, 1, 300, 300],
        "time_ms": [10.0, 12.0, 4.0, None],
        "link (mW)": [5.5, 6.5, 7.25, 7.75],
    }
)


def test_importing_perfx_loads_nothing():
    code = "import perfx, sys; print([m for m in sys.modules if m.startswith(('perfx.', 'numpy', 'pandas'))])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_a_frame_becomes_an_experiment_that_commands_see(lab, perfx):
    experiment = lab.add("demo", FRAME)
    points = experiment.points()
    assert points["time"].tolist() == [0.004, 0.011]
    assert (points["threads"] ** 2).tolist() == [90000, 1]
    assert experiment.dimensions["link"].unit == "W"
    assert (
        points.astype(object).where(points.notna(), None).to_dict("records")
        == perfx("table", "demo", "--json").json
    )
    assert experiment.points("threads == 1", stat="min", columns="time")["time"].tolist() == [0.01]
    assert FRAME["time_ms"][0] == 10


@pytest.mark.parametrize("part", ["points", "samples"])
def test_a_frame_from_perfx_can_be_added_again(lab, store, part):
    runs = [
        run([1.0, 2.0], n=1, v="1.10", facts={"cc": "gcc"}),
        run([3.0], n=2, v="2", host="b", status="timeout"),
    ]
    add_dataset(store, dataset(runs))
    original, copy = lab["demo"], lab.add("copy", getattr(lab["demo"], part)())
    pd.testing.assert_frame_equal(copy.points()[original.points().columns], original.points())
    assert len(copy.samples()) == (3 if part == "samples" else 0)


def test_samples_are_those_of_the_shown_runs_unless_all_are_asked_for(lab, store):
    add_dataset(
        store,
        dataset(
            [run([1.0, 2.0], n=1, started=1), run([3.0], n=1, started=2), run([9.0], n=2, status="failed")]
        ),
    )
    assert lab["demo"].samples()[["time", "status"]].to_numpy().tolist() == [[3, "ok"], [9, "failed"]]
    every = lab["demo"].samples("n == 1", all_runs=True)
    assert (every["time"].tolist(), every["sample"].tolist(), every["run_id"].nunique()) == (
        [1, 2, 3],
        [0, 1, 0],
        2,
    )


def test_pandas_types_are_understood(lab):
    frame = pd.DataFrame(
        {
            "kind": pd.Categorical(["a", "b"]),
            "shape": [[1, 2], [3]],
            "fast": [True, False],
            "n": pd.array([1, None], "Int64"),
            "at": pd.to_datetime(["2024-01-02 10:00", "2024-01-02 11:00"]),
            "took": pd.to_timedelta([1.5, 2], "ms"),
        }
    )
    points = lab.add("demo", frame.set_index("kind")).points()
    assert points.loc[0, ["kind", "shape", "fast", "n", "time"]].tolist() == ["a", "[1, 2]", True, 1, 0.0015]


def test_a_guess_is_a_warning_and_bad_input_changes_nothing(lab):
    with pytest.warns(UserWarning, match="read as seconds"):
        lab.add("demo", pd.DataFrame({"n": [1], "time": [2.0]}))
    for mistake in (
        lambda: lab.add("empty", FRAME[:0]),
        lambda: lab.add("demo", FRAME),
        lambda: lab.add("other", FRAME, roles={"threads": "nonsense"}),
        lambda: lab.add("other", FRAME, better={"time": "up"}),
        lambda: lab["demo"].points(stat="mode"),
        lambda: lab["nothing"],
    ):
        with pytest.raises(api.PerfxError):
            mistake()
    assert list(lab) == ["demo"]


def test_the_documented_examples_run(tmp_path, monkeypatch):
    text = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    monkeypatch.chdir(tmp_path)
    scope = {}
    exec("\n".join(re.findall("```python\n(.*?)```", text, re.S)), scope)
    assert scope["points"]["uid"][0] == "0135013438f49239"
    assert (tmp_path / "sorting.html").exists()
