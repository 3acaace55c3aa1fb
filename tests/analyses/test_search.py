import itertools
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfx.analyses.search.flags import Choice, flag_choices, flag_space, split_flags
from perfx.analyses.search.promise import Promise
from perfx.analyses.search.shrink import fewest
from perfx.analyses.search.space import Space, recipe_space
from perfx.analyses.search.strategy import Search
from perfx.analyses.search.transfer import Recorded
from perfx.core.errors import PerfxError
from perfx.core.recipe import Recipe
from perfx.core.space import all_points


def grid(*levels):
    return Space(levels, np.array(list(itertools.product(*(range(len(v)) for v in levels))), np.uint8))


def tried(space, cost, budget, seed=0, sources=()):
    """The values of each point that the search asks for."""
    search, points = Search(space, seed, sources), []
    while len(points) < budget and (point := search.ask()) is not None:
        points.append(tuple(levels[code] for levels, code in zip(space.levels, point, strict=True)))
        search.tell(point, np.array(cost(*points[-1]), float).reshape(-1))
    return points


def space_of(parameters, *constraints):
    return recipe_space(Recipe(name="demo", run="x", parameters=parameters, constraints=constraints), 0)


@pytest.mark.parametrize("cost", [lambda *_: 1, lambda *_: np.nan, lambda x, *_: -x, lambda x, *_: (x, -x)])
def test_every_point_comes_once_whatever_the_costs(cost):
    points = tried(grid([1, 2, 3], ["a", None, 2.5], [True, False], [7]), cost, 99)
    assert len(points) == len(set(points)) == 18


def test_it_goes_on_past_the_points_that_the_model_holds():
    points = tried(grid(range(14), range(13)), lambda x, y: x * y, 999)
    assert len(points) == len(set(points)) == 182


def test_orders_categories_and_switches_are_all_learnt():
    space = grid([9, 3, 5, 1, 7, 11, 13, 15], range(12), list("abcde"), [False, True], range(10))

    def cost(x, y, kind, on, _):
        return 1 + (x - 7) ** 2 / 20 + (y - 3) ** 2 / 10 + 2 * (kind != "d") + on

    bests = [min(itertools.starmap(cost, tried(space, cost, 45, seed))) for seed in range(3)]
    assert statistics.median(bests) == 1  # Random search gets there in one search of twenty.


def test_the_seed_decides_and_the_unit_does_not():
    space = grid(range(9), range(9), range(9))
    plain, scaled = (
        tried(space, lambda *v, unit=unit: unit * (1 + np.std(v) + v[0]), 12) for unit in (1, 1e-9)
    )
    assert plain == scaled != tried(space, lambda *v: 1 + np.std(v) + v[0], 12, seed=1)


def test_the_suggestion_of_a_source_that_is_never_trusted_does_not_steer_the_search():
    def cost(x, y, z):
        return 1 + (x - 6) ** 2 + (y - 2) ** 2 + (z - 3) ** 2

    space = grid(range(9), range(9), range(9))
    upside_down = Recorded(space.pool, 1 / cost(*space.pool.T.astype(float)))
    points = tried(space, cost, 16, sources=[upside_down])
    assert points[0] == (0, 8, 8)

    def with_a_fair_suggestion(*values):
        return cost(*points[1]) if values == points[0] else cost(*values)

    assert tried(space, with_a_fair_suggestion, 16, sources=[upside_down]) == points


def test_a_region_that_fails_is_left_alone():
    space = grid(range(10), range(10), range(10), list("ab"))
    points = tried(space, lambda x, y, z, kind: np.nan if x > 5 or kind == "b" else y - x + z, 50)
    assert sum(x > 5 or kind == "b" for x, _, _, kind in points[15:]) < 15  # Of 35; chance gives 24.
    assert (5, 0, 0, "a") in points


def test_points_asked_for_together_differ():
    search = Search(grid(range(4), range(3)), 0)
    for cost in range(6):
        search.tell(search.ask(), np.array([cost]))
    assert len({tuple(search.ask()) for _ in range(6)}) == 6
    assert search.ask() is None


def test_a_space_too_large_to_list_keeps_its_constraints():
    space = space_of({f"p{i}": list(range(10)) for i in range(30)}, "p0 + p29 == 9", "P3 < p4")
    points = tried(space, lambda *values: sum(values), 40)
    assert len(set(points)) == 40
    assert all(p[0] + p[29] == 9 and p[3] < p[4] for p in points)
    assert min(map(sum, points)) < 80  # Three deviations below a random point.


def test_few_points_among_countless_combinations_are_listed():
    space = space_of({f"p{i}": list(range(10)) for i in range(20)}, *(f"p{i} == p{i + 1}" for i in range(19)))
    assert len(tried(space, lambda *values: values[0], 99)) == 10
    with pytest.raises(PerfxError, match="leave no point"):
        space_of({"x": [1, 2]}, "x > 2")


@given(st.lists(st.integers(1, 4), min_size=2, max_size=4), st.integers(2, 3))
def test_a_listed_space_is_the_sweeps(sizes, divisor):
    parameters = {f"p{i}": list(range(size)) for i, size in enumerate(sizes)}
    constraint = f"(p0 + p{len(sizes) - 1}) % {divisor} == 0"
    swept = all_points(Recipe(name="demo", run="x", parameters=parameters, constraints=(constraint,)))
    assert sorted(space_of(parameters, constraint).pool.tolist()) == [list(p.values()) for p in swept]


def test_large_powers_of_two_and_the_ends_of_long_ranges_are_promising():
    space = grid([96, 32, 64, 160, 128], [1, 2, 3, 4], ["a", None, 2.5])
    blocks = [[code, 0, 0] for code in range(5)]
    assert Promise(space).of(np.array(blocks)).tolist() == [0, 1.5, 1, 0.5, 1]
    assert not Promise(space).of(space.pool[space.pool[:, 0] == 0]).any()


def test_an_optimum_that_is_not_promising_is_still_found():
    space = grid(range(16, 257, 16), range(1, 10), range(1, 10))

    def cost(block, x, y):
        return 1 + abs(block - 176) / 64 + abs(x - 6) / 3 + abs(y - 3) / 3

    assert all((176, 6, 3) in tried(space, cost, 60, seed) for seed in range(3))  # By chance, 1 in 20.


def test_a_search_of_flags_opens_with_the_major_choices_alone():
    choices = [Choice(("-a",), 0.8), Choice(("-minor",), 0.15), Choice(("-b",), 0.4), Choice(("-c",), 0.4)]
    points = tried(flag_space(choices, 0), lambda *flags: 1, 4)
    assert ["".join(flags) for flags in points] == ["-a-b-c", "-b-c", "-a-c", "-a-b"]


def test_a_few_good_flags_are_found_among_many():
    space = flag_space([Choice((f"-f{i}",), 0.15 if i < 20 else 0.02) for i in range(150)], 0)
    noise = np.random.default_rng(0)

    def good(flags):
        return sum(map(bool, flags[:4]))

    points = tried(space, lambda *f: sum(map(bool, f[4:10])) - good(f) + noise.normal(0, 0.1), 60)
    assert sum(good(flags) >= 3 and not any(flags[4:10]) for flags in points) > 10  # By chance, 1 in 200.


def test_flags_that_change_results_or_contradict_the_base_are_left_out():
    names = "unroll-loops tree-pre finite-math-only associative-math short-wchar wrapv pack-struct tracer"
    listing = "".join(f"  -f{name} \t\t[disabled]\n" for name in names.split()) + "  -fivopts \t[enabled]\n"

    def flags(**options):
        choices = flag_choices("-O3 -fno-tracer -march=znver2", listing, "#define __x86_64__ 1", **options)
        return {flag for choice in choices for flag in choice.flags}

    assert flags(unsafe=False) & {f"-f{name}" for name in names.split()} == {"-funroll-loops", "-ftree-pre"}
    assert "-fno-ivopts" in flags(unsafe=False)
    assert not any("math" in flag or "march" in flag for flag in flags(unsafe=False))
    assert "-ffast-math" in flags(unsafe=True)


def test_words_that_go_together_are_one_flag():
    flags = ["-O3", "--param x=1", "-mllvm -y=2", "'-DA=b c'", "-march=native -ffp-contract=off", "-I inc"]
    assert split_flags(" ".join(flags)) == flags


@given(st.integers(0, 40), st.sets(st.integers(0, 39), max_size=5))
def test_shrinking_keeps_just_what_is_needed(count, needed):
    needed = {item for item in needed if item < count}
    assert fewest(range(count), needed.issubset) == sorted(needed)
