"""The layout of flame graphs, and which frames show a change."""

import random
from itertools import pairwise

import pytest
from rich.cells import cell_len

from perfx.analyses.profiles.functions import by_own_weight
from perfx.core.profile import Profile, Sampling, on_one_tree
from perfx.explorer.flame_view import FlameView
from perfx.render.flame.graph import ALL, FlameGraph
from perfx.render.flame.names import fit_name
from perfx.render.flame.svg import MOST_ROWS, flame_svg


def graph_of(*sides, **verdicts):
    """A stack is written as its functions' letters."""
    profiles = on_one_tree([Profile.of([{tuple(s): w for s, w in one.items()}], Sampling()) for one in sides])
    functions = [f._replace(verdict=verdicts.get(f.name, "noise")) for f in by_own_weight(profiles[-1])]
    return FlameGraph(profiles, functions)


def random_stacks(rng):
    return {"".join(rng.choices("abcd", k=rng.randint(1, 6))): rng.random() ** 6 for _ in range(80)}


def node_at(graph, stack):
    return next(node for node in range(len(graph.tree)) if graph.tree.stack(node) == tuple(stack))


def drawn(graph, columns, top=ALL):
    lines = []
    for row in graph.rows(columns, top):
        cells = [" "] * columns
        for start, end in row.called:
            cells[start:end] = "." * (end - start)
        for node, start, end in zip(row.nodes, row.starts, row.ends, strict=True):
            cells[start:end] = ("#" if node == ALL else graph.name(node)) * (end - start)
        lines.append("".join(cells))
    return lines


def view_of(graph, columns=40):
    view = FlameView(graph)
    view.resize(columns)
    return view


def at(view):
    return "".join(view.graph.tree.stack(view.cursor))


def test_narrow_calls_are_not_mistaken_for_own_time():
    graph = graph_of({"m": 2, "ma": 2, "mab": 3, "mx": 0.5, "my": 0.5, "z": 2})
    assert drawn(graph, 10) == ["##########", "mmmmmmmmzz", "aaaaa.    ", "bbb       "]
    assert drawn(graph, 5, node_at(graph, "ma")) == ["#####", "mmmmm", "aaaaa", "bbb  "]


@pytest.mark.parametrize("seed", range(20))
def test_frames_lie_within_their_callers_at_their_true_width(seed):
    rng = random.Random(seed)
    graph, columns = graph_of(random_stacks(rng)), rng.randint(1, 300)
    spans = {}
    for row in graph.rows(columns):
        assert all(end <= start for end, start in zip(row.ends, row.starts[1:], strict=False))
        spans |= {n: (s, e) for n, s, e in zip(row.nodes.tolist(), row.starts, row.ends, strict=True)}
    for node in range(len(graph.tree)):
        width = graph.totals[node] / graph.totals[ALL] * columns
        assert (node in spans) == (width >= 1)
        if node in spans:
            (start, end), (left, right) = spans[node], spans[graph.tree.parent[node]]
            assert left <= start < end <= right
            assert abs(end - start - width) < 1


def test_only_a_clear_change_is_marked_and_only_where_it_happened():
    old = {"af": 10, "bf": 10, "cf": 10, "g": 5, "h": 5, "i": 5}
    new = {"af": 20, "bf": 10.2, "cf": 9.9, "g": 2, "h": 9, "j": 5}
    graph = graph_of(old, new, f="slower", g="faster", i="inlined", j="unknown")
    tones = {"".join(graph.tree.stack(node)): graph.tone(node) for node in range(len(graph.tree))}
    assert {stack: tone for stack, tone in tones.items() if tone != "neutral"} == {
        "af": "slower",
        "g": "faster",
    }
    picture = flame_svg(graph, "title")
    assert (picture.count(">▲f<"), picture.count(">▼g<")) == (1, 1)
    assert at(view_of(graph)) == "af"


def test_a_picture_says_that_it_is_cut():
    assert "Only the first" in flame_svg(graph_of({"f" * MOST_ROWS: 1}), "")
    assert "Only the first" not in flame_svg(graph_of({"f" * (MOST_ROWS - 1): 1}), "")


@pytest.mark.parametrize(
    ("name", "width", "expected"),
    [
        ("std::vector<std::pair<int, int> >::push_back(int const&)", 24, "std::vector::push_back"),
        ("std::vector<int>::push_back", 12, "…push_back"),
        ("io/netty/Channel.read", 14, "…Channel.read"),
        ("ns::find_longest_match", 8, "find_lo…"),
        ("parse_all (lib/reader.py)", 12, "parse_all"),
        ("sock_write.isra.10", 12, "sock_write.…"),
        ("a\x1b[2J", 12, r"a\x1b[2J"),
        ("速度速度", 5, "速度…"),
    ],
)
def test_a_long_name_keeps_the_function(name, width, expected):
    assert fit_name(name, width).rstrip() == expected
    assert cell_len(fit_name(name, width)) == width


def test_finding_counts_a_stack_once_and_takes_no_pattern():
    view = view_of(graph_of({"faf": 3, "f": 1, "b": 6}))
    view.find("F")
    assert view.found_weight == 4
    view.find(".")
    assert not view.found.any()


def test_a_function_that_is_gone_is_shown_on_the_baseline():
    view = view_of(graph_of({"m": 1, "mg": 1}, {"m": 1}))
    view.show_function(view.graph.tree.names.index("g"))
    assert (view.graph.side, at(view)) == (0, "mg")
    view.swap_sides()
    assert (view.graph.side, at(view)) == (-1, "m")


def test_zooming_out_always_changes_the_picture():
    view = view_of(graph_of({"mabc": 1, "mx": 0.5, "z": 1}))
    view.down(4)
    view.zoom_in()
    shares = [view.graph.totals[view.top]]
    while view.is_zoomed:
        view.zoom_out()
        shares.append(view.graph.totals[view.top])
    assert list(pairwise(shares)) == [(1, 1.5), (1.5, 2.5)]
    assert at(view) == "mabc"


@pytest.mark.parametrize("seed", range(20))
def test_the_cursor_is_always_on_a_drawn_frame(seed):
    rng = random.Random(seed)
    view = view_of(graph_of(random_stacks(rng), random_stacks(rng), a="slower"))
    moves = [view.up, view.down, view.down, view.zoom_in, view.zoom_out, view.zoom_off, view.swap_sides]
    moves += [
        lambda: view.sideways(rng.choice([-1, 1, 50])),
        lambda: view.next_frame(1),
        lambda: view.show_function(rng.randrange(4)),
        lambda: view.resize(rng.randint(1, 200)),
    ]
    for _ in range(100):
        rng.choice(moves)()
        assert view.cursor in view.rows(99)[view.depth].nodes
