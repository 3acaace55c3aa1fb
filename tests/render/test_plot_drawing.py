"""What is drawn stands where its value is, and leads to its row."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfx.core.experiment import View
from perfx.render.plots.changes import Change, forest
from perfx.render.plots.figure import SHADES, Axis, Chart, Figure, Series, Shade
from perfx.render.plots.suitable import suitable_kinds, telling_kinds
from perfx.render.plots.svg import to_svg
from perfx.render.plots.terminal.draw import canvas_of, draw
from perfx.tables.sheet import make_sheet
from tests.builders import run, table
from tests.render.test_plots import figure, text


def chart_of(values, *, log=False):
    series = Series(np.arange(float(len(values))), np.array(values), "dots")
    return Figure([Chart(Axis("x"), Axis("y", log=log), [series])])


def ticks_and_marks(values, height, *, log=False):
    """The value of each line's tick, and the line of each mark from left to right."""
    lines = text(chart_of(values, log=log), 80, height)
    ticks = {y: float(found[1]) for y, line in enumerate(lines) if (found := re.match(r" *(\S+)┤", line))}
    marks = sorted((x, y) for y, line in enumerate(lines) for x, sign in enumerate(line) if sign == "●")
    return ticks, [y for _, y in marks]


@pytest.mark.parametrize("height", range(7, 30))
def test_83_does_not_land_on_the_tick_for_100(height):
    ticks, marks = ticks_and_marks([163.4, 83.0, 39.5], height)
    assert len(ticks) >= 2 and len(marks) == 3
    assert abs(ticks.get(marks[1], 83) - 83) < 13
    assert all(line > marks[1] for line, value in ticks.items() if value < 70)
    assert all(line < marks[1] for line, value in ticks.items() if value >= 100)


@given(st.lists(st.integers(1, 9999), min_size=2, max_size=8, unique=True), st.integers(8, 40), st.booleans())
def test_reading_a_mark_off_the_ticks_gives_its_value(values, height, log):
    ticks, marks = ticks_and_marks(values, height, log=log)
    assert len(ticks) >= 2
    along = np.log if log else np.asarray
    top, bottom = min(ticks), max(ticks)
    each = (along(ticks[top]) - along(ticks[bottom])) / (bottom - top)
    for value, line in zip(values, marks, strict=False):
        if line in ticks:
            # No round scale fits a logarithmic axis to the lines, so its ticks may be a quarter line off.
            assert abs(along(value) - along(ticks[line])) <= each * (0.8 if log else 0.501)
        if top <= line <= bottom:
            assert abs(along(value) - along(ticks[bottom]) - (bottom - line) * each) <= each


GRID = [run([a * b + c], a=a, b=b, c=c) for a in (1, 5) for b in (1, 2, 8) for c in (1, 0)]


def test_a_heat_map_fills_its_room_with_a_scale_and_its_key():
    lines = draw(figure("heatmap", GRID, x="b", y="a", cursor=0), 90, 13)
    assert len(lines) == 13
    shades = {piece.strip("◆★ "): colour for line in lines for piece, colour in line if piece.strip()}
    steps = [shades[value].step for value in ("1.500 s", "2.500 s", "8.500 s", "40.50 s")]
    assert steps == sorted(set(steps), reverse=True) and (steps[0], steps[-1]) == (SHADES - 1, 0)
    assert re.search(r"time \(s, log\) 1\.5 █.*░ 40\.5", "".join(piece for piece, _ in lines[-2]))


def test_a_heat_cell_leads_to_its_best_point():
    made, values = figure("heatmap", GRID, x="b", y="a"), table(GRID).numbers("time")
    [(x, y)] = [(line.index("10.50"), y) for y, line in enumerate(text(made)) if "10.50" in line]
    assert values[canvas_of(made, 80, 16).row_near(x, y)] == 10


def test_a_crowded_cell_is_shaded_more_strongly():
    made = Figure([Chart(Axis("x"), Axis("y"), [Series(*[np.r_[np.zeros(5000), 1]] * 2, "dots")])])
    lines = draw(made, 80, 12)
    assert [c.step for line in lines[1:] for _, c in line if isinstance(c, Shade)] == [0, SHADES - 1]
    assert "5,000 points a cell" in text(made, 80, 12)[0]


TRADE = [
    run([time], metrics={"binary_size": size}, cc=cc, n=n)
    for n, (time, size, cc) in enumerate([(1, 90, "a"), (2, 50, "b"), (3, 70, "b"), (4, 10, "a")])
]


def test_a_scatter_is_coloured_by_values_or_on_a_scale():
    series = figure("scatter", TRADE, color="cc").panels[0].series
    assert {s.label: sorted(s.y) for s in series if s.shape == "dots"} == {"a": [1, 4], "b": [2, 3]}
    chart = figure("scatter", TRADE, color="binary_size").panels[0]
    assert chart.key.label == "binary_size"
    assert dict(zip(chart.series[0].y, chart.series[0].tints, strict=True)) == {1: 90, 2: 50, 3: 70, 4: 10}


def test_the_frontier_is_labelled():
    made = figure("scatter", TRADE)
    for drawn in ("\n".join(text(made)), to_svg(made)):
        assert set(re.findall(r"[ab] n=\d", drawn)) == {"a n=0", "b n=1", "a n=3"}


def test_series_that_coincide_each_keep_their_sign():
    runs = [run([8 / n + k / 1000], threads=n, cc=f"c{k}") for k in range(6) for n in (1, 2, 4)]
    lines = text(figure("scaling", runs), 120, 14)
    assert all("".join(lines).count(sign) == 2 * 3 + 1 for sign in "●■▲▼○□")


def test_scaling_has_error_bars():
    made = figure("scaling", [run([8 / n - 2, 8 / n, 8 / n + 2], threads=n) for n in (1, 2)])
    assert made.panels[0].series[0].errors.tolist() == pytest.approx([2, 2])
    assert "┴" in "".join(text(made, 80, 24))
    bars = next(e for e in ElementTree.fromstring(to_svg(made)) if e.get("class") == "error-bars")
    ends = [(float(a), float(b)) for a, b in re.findall(r" ([\d.]+)h8m-4 0V([\d.]+)", bars.get("d"))]
    assert ends[0][1] == ends[1][0]  # 8 - 2 and 4 + 2


def test_scaling_after_a_search_pools_the_points_along_what_matters():
    random = np.random.default_rng(0)
    points = [dict(zip("abcd", random.integers(1, [9, 9, 5, 9]).tolist(), strict=True)) for _ in range(40)]
    made = figure("scaling", [run([8 / point["c"]], **point) for point in points])
    [chart] = made.panels
    assert (chart.x.label, chart.series[0].y.tolist()) == ("c", [8, 4, 8 / 3, 2])
    assert "the other parameters vary too" in made.caption


def test_variance_judges_each_row_against_the_cursors():
    noise = np.linspace(0.98, 1.02, 9)
    runs = [run((noise * time).tolist(), n=n) for n, time in enumerate([5, 10, 10.02, 15])]
    strips = figure("variance", runs, cursor=1).panels[0].strips
    assert [(s.text.strip(), s.text_colour) for s in strips if s.colour != "cursor"] == [
        ("-50.0%", "good"),
        ("+0.2% ~", "faint"),
        ("+50.0%", "bad"),
    ]


def test_the_search_plot_gives_the_best_that_a_row_shows():
    runs = [run([time], started=n, n=n) for n, time in enumerate([9, 4, 7, 6])] + [run([5], started=9, n=1)]
    made = figure("search", runs)
    assert "best so far 5.000 s  at point 2 of 4" in "".join(text(made))


def test_a_forest_plot_sets_intervals_around_zero():
    changes = [
        Change("a", -0.2, -0.3, -0.1, ""),
        Change("b", 0.1, -0.1, np.inf, ""),
        Change("c", *[np.nan] * 3, "failed"),
    ]
    a, b, c, axis = text(Figure([forest(changes)]), 80, 0)
    zero = axis.index("╵0")
    assert a.index("├") < a.index("●") < a.index("┤") < zero == a.index("│") == c.index("│")
    assert b.index("├") == a.index("┤") and b.index("●") > zero and "failed" in c


def test_kinds_that_do_not_apply_are_not_offered():
    def kinds(runs):
        return suitable_kinds(make_sheet(table(runs), View()))

    assert kinds([run([8 / n, 9 / n], threads=n) for n in (1, 2, 4)])[0] == "scaling"
    assert kinds([*TRADE, run([5], metrics={"binary_size": 99}, cc="c", n=4)])[0] == "scatter"
    assert kinds([run([1, 2], cc=cc) for cc in "ab"]) == ["variance", "scatter"]
    assert telling_kinds(make_sheet(table([run([1, 2], cc=cc) for cc in "ab"]), View())) == ["variance"]


def test_a_saved_figure_takes_a_title_labels_and_a_colour(perfx, tmp_path):
    perfx("samples")
    options = ["--title", "A <b>", "--x-label", "Size", "--y-label", "Wall time", "--color", "threads"]
    perfx("plot", "compress", "scatter", *options, "-o", tmp_path / "a.svg")
    texts = set(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert {"A <b>", "Size (KiB)", "Wall time (ms)", "threads=1", "threads=4"} <= texts
    assert "Only a scatter" in perfx("plot", "compress", "heatmap", "--color", "threads", status=2).err


def test_a_long_legend_never_hides_what_was_left_out():
    runs = [
        run([k / n], threads=n, cc=f"a-compiler-with-a-long-name-{k}") for k in range(1, 13) for n in (1, 2)
    ]
    assert "5 of 12 series" in text(figure("scaling", runs), 78, 7)[-1]


@pytest.mark.parametrize("width", range(1, 8))
def test_a_legend_and_a_caption_are_cut_to_the_narrowest_pane(width):
    line = Series(np.arange(3.0), np.arange(3.0), "line", "best so far")
    drawn = draw(Figure([Chart(Axis("x"), Axis("y"), [line, line])], caption="at point 2 of 3"), width, 6)
    assert max(sum(len(piece) for piece, _ in each) for each in drawn) == width
