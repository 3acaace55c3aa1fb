import numpy as np

from perfx.explorer.widgets.strips import strips
from tests.builders import run, table


def drawn(*samples):
    made = table([run(times, x=x) for x, times in enumerate(samples)])
    found = strips(made, "time", np.arange(len(samples)), 11)
    return found and [found.axis, *map("".join, found.rows)]


def test_marks_lie_where_their_values_are():
    assert drawn([10, 12, 13, 15, 17], [18, 20], []) == [
        "10     20 s",
        "╶─━●━━─╴   ",
        "        ╶●╴",
        " " * 11,
    ]


def test_a_far_outlier_runs_off_the_scale():
    lines = drawn([10, 10, 11, 11, 500], [14, 15], [12, 13])
    assert lines[1].endswith("›")
    assert len({line.index("●") for line in lines[1:]}) == 3


def test_single_samples_have_no_strips():
    assert drawn([1], [2]) is None
