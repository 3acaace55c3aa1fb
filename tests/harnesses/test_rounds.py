import random

import pytest

from perfx.measuring.harnesses.rounds import outlook, shuffled_in_groups
from perfx.measuring.harnesses.waits import iteration_wait
from perfx.stats.stopping import Rule, Series


def series(noise, level=1.0, seed=0):
    generator = random.Random(seed)
    return Series({number: level * generator.lognormvariate(0, noise) for number in range(12)}, 12, 0.3)


def test_only_the_benchmarks_in_doubt_go_on():
    steady = [series(0.002, seed=1), series(0.002, seed=2)]
    plainly_slower = [series(0.05, seed=3), series(0.05, 2, seed=4)]
    noisy = [series(0.1, seed=5), series(0.1, seed=6)]
    more = outlook(Rule(), [*steady, *plainly_slower, *noisy], [(0, 1), (2, 3), (4, 5)]).more
    assert [count > 0 for count in more] == [False] * 4 + [True] * 2


def test_different_benchmarks_are_not_compared_to_stop_early():
    more = outlook(Rule(), [series(0.002), series(0.1, 100)], []).more
    assert [count > 0 for count in more] == [False, True]


def test_the_sides_of_a_pair_run_next_to_each_other_in_either_order():
    orders = {"".join(shuffled_in_groups(["aA", "bB"], random.Random(seed))) for seed in range(99)}
    assert len(orders) == 8 and {order.lower() for order in orders} == {"aabb", "bbaa"}


@pytest.mark.parametrize(("waited", "asleep", "expected"), [(0.1, 0, 1e-3), (0, 0.1, 0), (0.06, 0.04, 6e-4)])
def test_a_wait_for_a_core_is_told_from_sleep(waited, asleep, expected):
    sample = {"time": 3e-3, "cpu_time": 2e-3, "iterations": 100}
    process = {"time": 0.3 + waited + asleep, "user_time": 0.25, "system_time": 0.05, "cpu_wait": waited}
    assert iteration_wait("sum", sample, process) == {"cpu_wait": pytest.approx(expected)}
    assert iteration_wait("sum/manual_time", sample, process) == {}


def test_among_many_pairs_a_streak_that_chance_often_gives_does_not_stop_one():
    old = Series(dict.fromkeys(range(11), 1.0), 11, 0.3)
    new = Series({number: 1.001 + 0.03 * number for number in range(11)}, 11, 0.3)
    assert outlook(Rule(), [old, new], [(0, 1)]).more == [0, 0]
    assert all(outlook(Rule(), [old, new] * 10, [(2 * n, 2 * n + 1) for n in range(10)]).more)
