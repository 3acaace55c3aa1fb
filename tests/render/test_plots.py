from contextlib import suppress
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from perfx.core.errors import PerfxError
from perfx.core.experiment import View
from perfx.render.plots.figure import Axis, Chart, Figure, Series
from perfx.render.plots.registry import KINDS, make_figure
from perfx.render.plots.request import Request
from perfx.render.plots.svg import to_svg
from perfx.render.plots.terminal.draw import draw
from perfx.tables.sheet import make_sheet
from tests.builders import run, table


def figure(kind, runs, view=None, **request):
    return make_figure(kind, Request(make_sheet(table(runs), view or View()), **request))


def text(made, width=80, height=16):
    return ["".join(piece for piece, _ in line) for line in draw(made, width, height)]


def test_scaling_has_a_line_per_series_and_the_ideal():
    runs = [
        run([work / n], threads=n, cores=2 * n, cc=cc)
        for cc, work in (("a", 8), ("b", 12))
        for n in (1, 2, 4)
    ]
    times, gains = figure("scaling", runs).panels
    lines = {s.label: s.y.tolist() for s in times.series if s.shape == "line"}
    assert lines == {"a": [8, 4, 2], "b": [12, 6, 3]}
    ideal = next(s for s in gains.series if s.label == "ideal")
    assert (ideal.y[0], ideal.y[-1]) == (1, 4)


def test_a_product_of_two_parameters_splits_no_series():
    runs = [run([9 / r / t], ranks=r, threads=t, processors=r * t) for r in (1, 2, 4) for t in (1, 2)]
    times = figure("scaling", runs, x="processors").panels[0]
    lines = {s.label: s.x.tolist() for s in times.series if s.shape == "line"}
    assert lines == {"threads=1": [1, 2, 4], "threads=2": [2, 4, 8]}


def test_on_off_parameters_split_series():
    runs = [run([1 + a + 2 * b], n=n, a=a, b=b) for n in (1, 2) for a in (0, 1) for b in (0, 1)]
    assert len([s for s in figure("scaling", runs, x="n").panels[0].series if s.shape == "line"]) == 4


def test_a_label_names_only_the_parameters_that_its_point_has():
    runs = [run([1, 1], name="sort", arg1=8), run([2, 2], name="fill"), run([3, 3], arg1=9), run([4, 4])]
    request = Request(make_sheet(table(runs), View()))
    uids = [record["uid"][:8] for record in request.sheet.records()]
    expected = ["sort arg1=8", "fill", "arg1=9", uids[3]]
    assert [strip.label for strip in figure("variance", runs).panels[0].strips] == expected
    assert request.short_names(np.arange(4)) == expected
    assert request.labels(np.array([1, 3])) == [f"{uids[1]} fill", uids[3]]


def test_plots_follow_the_filter_and_the_cursor():
    runs = [run([n, n + 1], n=n) for n in range(1, 6)]
    strips = figure("variance", runs, View(where="n > 2"), cursor=1).panels[0].strips
    assert [(s.samples.tolist(), s.colour == "cursor") for s in strips] == [
        ([3, 4], False),
        ([4, 5], True),
        ([5, 6], False),
    ]


def test_a_stand_in_never_shares_an_axis_with_the_original():
    runs = [
        run([5, 6], n=1),
        run([7, 8], n=2),
        run([1, 2], host="b", started=1, facts={"stand_in": "lz"}, n=1),
    ]
    assert [s.centre for s in figure("variance", runs).panels[0].strips] == [5.5, 7.5]
    assert [[s.centre for s in panel.strips] for panel in figure("history", runs).panels] == [[5.5], [1.5]]
    assert "%  " not in text(figure("history", runs))[2].rstrip()


def test_scatter_marks_the_frontier_of_the_successful_points():
    points = [(1, 9), (2, 5), (3, 6), (4, 1)]
    runs = [run([t], metrics={"binary_size": size}, n=t) for t, size in points] + [
        run([0.1], status="failed", n=0)
    ]
    frontier = next(s for s in figure("scatter", runs).panels[0].series if s.label == "frontier")
    assert list(zip(frontier.y, frontier.x, strict=True)) == [(4, 1), (2, 5), (1, 9)]


def test_heat_map_holds_each_cells_median():
    runs = [run([a * b + c], a=a, b=b, c=c) for a in (10, 9) for b in (1, 2) for c in (0, 1, 5)]
    assert figure("heatmap", runs, x="b", y="a").panels[0].values.tolist() == [[10, 19], [11, 21]]


def test_one_outlier_among_many_points_is_still_drawn():
    x, y = np.linspace(0, 1, 100_000), np.zeros(100_000)
    y[50_000] = 1
    for shape in ("dots", "line"):
        top = text(Figure([Chart(Axis("x"), Axis("y"), [Series(x, y, shape)])]))[1]
        assert any("⠁" <= sign <= "⣿" for sign in top)


TIMES = st.lists(st.sampled_from([0, -1, 1, 1, 1e-9, 1e12, 2.5]), max_size=6)
RUNS = st.builds(
    run, TIMES, st.sampled_from("ab"), st.none(), st.sampled_from(["ok", "ok", "failed"]),
    n=st.sampled_from([None, 0, 1, 8]), s=st.sampled_from(["<&>", "漢字", "\x1b[1m"]),
)  # fmt: skip


@pytest.mark.parametrize(
    "kind", ["variance", "scaling", "scatter", "histogram", "order", "history", "heatmap"]
)
@given(runs=st.lists(RUNS, max_size=5), log=st.sampled_from([None, True]), grouped=st.booleans())
def test_any_data_gives_a_plot_that_fits_or_a_reason(kind, runs, log, grouped):
    assert kind in KINDS
    with suppress(PerfxError):
        made = figure(kind, runs, View(group_by=("s",) * grouped), cursor=0, log_x=log, log_y=log)
        assert {cell_len(line) for line in text(made, 61, 9)} == {61}
        assert "nan" not in ElementTree.tostring(ElementTree.fromstring(to_svg(made))).decode()


def test_the_command_prints_and_saves(perfx, tmp_path):
    perfx("samples")
    assert "speed-up" in perfx("plot", "ftla-mira", "scaling").out
    assert "has none" in perfx("plot", "7z-flags", "scaling", status=2).err
    perfx("plot", "7z-flags", "variance", "-o", tmp_path / "v.svg")
    assert "5.405 s" in (tmp_path / "v.svg").read_text()


@pytest.mark.parametrize(("count", "drawn", "caption"), [(8, 8, ""), (12, 5, "5 of 12 series")])
def test_scaling_names_every_series_that_it_draws_and_counts_the_rest(count, drawn, caption):
    runs = [run([k / n], threads=n, cc=f"compiler-{k:02}") for k in range(1, count + 1) for n in (1, 2)]
    made = figure("scaling", runs)
    assert made.caption == caption
    assert "".join(text(made, height=22)).count("compiler-") == drawn


def test_derived_columns_can_be_plotted():
    view = View(derived={"work": "time * threads"})
    sheet = make_sheet(table([run([9 / n + 1], threads=n) for n in (1, 3)], view), view)
    lines = make_figure("scaling", Request(sheet, y="work")).panels[0].series
    assert lines[0].y.tolist() == [10, 12]
    assert make_figure("histogram", Request(sheet, y="work")).caption == "2 points"


def test_a_heat_map_of_another_metric():
    runs = [run([1], metrics={"binary_size": 10 * a + b}, a=a, b=b) for a in (1, 2) for b in (1, 2)]
    assert figure("heatmap", runs, y="binary_size").panels[0].values.tolist() == [[11, 12], [21, 22]]


def test_variance_draws_no_key_or_axis_for_what_is_absent():
    assert "▒" not in figure("variance", [run([1, 2], n=1)]).caption
    assert "▒" in figure("variance", [run([1, 2, 3, 4, 5], n=1)]).caption
    failed = figure("variance", [run([1], n=1), run([], status="failed", n=2)], View(where="n == 2"))
    assert "╵" not in "".join(text(failed))


def test_variance_never_pools_the_hosts_of_a_pivot():
    runs = [run([1], host=host, n=1) for host in "ab"]
    with pytest.raises(PerfxError, match="never pooled"):
        figure("variance", runs, View(group_by=("n",), pivot="host"))


@pytest.mark.parametrize("width", [75, 76])
def test_charts_side_by_side_are_not_cut(width):
    made = figure("scaling", [run([8 / n], threads=n) for n in (1, 2, 4)])
    assert "…" not in "".join(text(made, width))
