"""Labels that are cut still say which row is which."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from perfx.core.text import fit
from perfx.render.plots.terminal.labels import cut_apart
from tests.builders import run
from tests.render.test_plots import figure, text


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["-O2 -march=native", "-O3 -march=native"], ["-O2 -march=na…", "-O3 -march=na…"]),
        (["-march=native t=8", "-march=native t=16"], ["…ch=native t=8", "…h=native t=16"]),
        (["-march=native t=10 big", "-march=native t=20 big"], ["…=native t=10…", "…=native t=20…"]),
        (
            ["-O2 -march=native t=1", "-O2 -march=native t=2", "-O3 -march=native t=2"],
            ["-O2…native t=1", "-O2…native t=2", "-O3…native t=2"],
        ),
    ],
)
def test_what_differs_is_kept(labels, expected):
    assert cut_apart(labels, 14) == expected


@given(st.lists(st.text("ab 漢", max_size=20), max_size=6), st.integers(0, 12))
def test_they_fit_and_are_no_more_alike_than_with_their_ends_cut(labels, width):
    cut = cut_apart(labels, width)
    assert all(cell_len(label) <= width for label in cut)
    assert len(set(cut)) >= len({fit(label, width) for label in labels})


@pytest.mark.parametrize("kind", ["variance", "heatmap"])
def test_a_narrow_plot_names_each_row(kind):
    flags = [f"-funroll-loops -march=native -O{level}" for level in (2, 3)]
    runs = [run([1, 1.1], flags=own, mode=mode) for own in flags for mode in "xy"]
    drawn = "\n".join(text(figure(kind, runs), width=50))
    assert "-O2" in drawn and "-O3" in drawn
