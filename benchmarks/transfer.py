"""Evaluations until within 5% of a GPU's optimum, with its kernel's results on two other GPUs as sources.

    python -m benchmarks.transfer CORPUS

`others` are both other GPUs, `one` is one of them, and `partial` a random twentieth of each. `shuffled` and
`reversed` are both, with their times dealt at random or turned upside down.
"""

import argparse
import itertools
import statistics
from pathlib import Path

import numpy as np

from benchmarks.tuning import CAP, TARGETS, Problem, perfx_rows, recorded
from perfx.analyses.search.space import Space
from perfx.analyses.search.transfer import Recorded

WAYS = ["cold", "others", "one", "partial", "shuffled", "reversed"]


def in_space(space: Space, other: Problem) -> Recorded:
    """Those of another GPU's points that this space has."""
    theirs, times = other
    columns = [
        np.array([own.index(level) if level in own else -1 for level in levels])[codes]
        for own, levels, codes in zip(space.levels, theirs.levels, theirs.pool.T, strict=True)
    ]
    points = np.column_stack(columns)
    known = np.flatnonzero((points >= 0).all(axis=1))
    known = known[space.holds(points[known])]
    return Recorded(points[known].astype(space.pool.dtype), times[known])


def spoiled(sources: list[Recorded], way: str, random: np.random.Generator) -> list[Recorded]:
    if way == "cold":
        return []
    if way == "one":
        return [sources[random.integers(len(sources))]]
    if way == "partial":
        kept = [random.random(len(costs)) < 0.05 for _, costs in sources]
        return [Recorded(points[k], costs[k]) for (points, costs), k in zip(sources, kept, strict=True)]
    if way == "shuffled":
        return [Recorded(points, random.permutation(costs)) for points, costs in sources]
    if way == "reversed":
        return [Recorded(points, 1 / costs) for points, costs in sources]
    return sources


def evaluations(problem: Problem, sources: list[Recorded], seed: int) -> int:
    space, times = problem
    good = times <= 1.05 * np.nanmin(times)
    tried = enumerate(itertools.islice(perfx_rows(space, times, seed, sources), CAP), 1)
    return next((count for count, row in tried if good[row]), CAP)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--seeds", type=int, default=101)
    parser.add_argument("--first-seed", type=int, default=0)
    given = parser.parse_args()
    problems = {name: recorded(given.corpus / path) for name, path in TARGETS.items() if "conv" in name}
    print(f"{'median of searches':22}", *(f"{way:>9}" for way in given.ways))
    for name, problem in problems.items():
        sources = [in_space(problem[0], other) for other in problems.values() if other is not problem]
        seeds = range(given.first_seed, given.first_seed + given.seeds)
        medians = [
            statistics.median(
                evaluations(problem, spoiled(sources, way, np.random.default_rng([seed, 2])), seed)
                for seed in seeds
            )
            for way in given.ways
        ]
        print(f"{name:22}", *(f"{median:9g}" for median in medians), flush=True)


if __name__ == "__main__":
    main()
