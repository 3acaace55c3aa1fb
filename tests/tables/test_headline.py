import numpy as np

from perfx.core.experiment import View
from perfx.tables.headline import headline
from perfx.tables.sheet import make_sheet
from tests.builders import run, table
from tests.tables.versioned import measured, versions


def sentence(runs, row=0, **options):
    return str(headline(make_sheet(table(runs, **options), View()), row))


def around(centre, count=12):
    return (centre * np.linspace(0.99, 1.01, count)).tolist()


def test_a_lead_is_called_clear_only_if_the_intervals_show_it():
    assert sentence([run(around(t), x=t) for t in (2, 1, 4)]) == (
        "x=1 has the lowest time, 1.000 s, clearly ahead of the next. The highest of the 3 is 4 times that."
    )
    assert "not clearly ahead of 1 other." in sentence([run(around(t), x=t) for t in (1, 1.005, 4)])
    assert "cannot show whether that lead is real" in sentence([run([t], x=t) for t in (1, 4)])


def test_equal_points_seldom_give_a_clear_winner():
    rng = np.random.default_rng(0)
    sentences = [
        sentence([run(rng.lognormal(0, 0.2, 10).tolist(), x=x) for x in range(3)]) for _ in range(100)
    ]
    assert sum("clearly ahead of the next" in text for text in sentences) <= 5


def test_nothing_is_ranked_across_hosts_or_workloads():
    hosts = [run(around(x * factor), host, x=x) for host, factor in (("a", 1), ("b", 10)) for x in (1, 2)]
    assert sentence(hosts, row=3).startswith("x=1 has the lowest time on b, 10.00 s")
    sizes = [run(around(x * size), x=x, size=size) for size in (1, 10) for x in (1, 2)]
    assert sentence(sizes, row=3).startswith("x=1 has the lowest time for size=10, 10.00 s")
    assert sentence(sizes[::2]) == "Over 2 points, time runs from 1.000 s to 10.00 s."


def test_after_an_edit_it_tells_what_changed():
    old = [measured("a", around(1), 1, x=x) for x in (1, 2)]
    new = [measured("b", around(0.5), 2, x=1), measured("b", around(1.01), 2, x=2)]
    known = versions("a", "b")
    assert sentence([*old, new[0]], versions=known).startswith(
        "x=1 is faster than the version before: time -50.0%"
    )
    assert sentence([*old, *new], versions=known) == (
        "The time of 2 points, against the version before: 1 faster, 1 unclear. "
        "The intervals are widened for their number."
    )
