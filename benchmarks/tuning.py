"""Evaluations until a point within 5% of the optimum has been seen: the median over seeds, capped at 200.

    python -m benchmarks.tuning CORPUS [--only NAME…] [--files FILE…] [--ways WAY…]

`shuffled` reorders parameters, their values and the points for each seed. `noisy` multiplies each time that
the search is told by log-normal noise of 5%, and judges it on the true time. The other ways are the peers
in tuning_peers.py, on the plain space. The six spaces that shaped the strategy come first. Without --only or
--files, some that did not follow, without the peers.
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks.tuning_peers import PEERS
from perfx.analyses.search.space import Space, listed_space
from perfx.analyses.search.strategy import Search
from perfx.analyses.search.transfer import Recorded
from perfx.core.columns import Coded, Floats, coded
from perfx.operations.importing import preview
from perfx.tables.rows import Rows
from perfx.tables.table import Table

CAP = 200
TARGETS = {
    "sgemm": "sgemm/sgemm_product.csv.xz",
    "convolution_A4000": "spaces/convolution_A4000.csv.xz",
    "convolution_A6000": "spaces/convolution_A6000.csv.xz",
    "convolution_MI250X": "spaces/convolution_MI250X.csv.xz",
    "dedispersion_MI250X": "spaces/dedispersion_MI250X.csv.xz",
    "pnpoly_RTX2080Ti": "spaces/pnpoly_RTX2080Ti.csv.xz",
}
OTHERS = {
    "coulomb": "t4/ktt_coulomb_2080_T4.json.xz",
    "A6000_with_failures": "kernel-tuner/convolution_A6000.json.gz",
}
Problem = tuple[Space, Floats]


def recorded(path: Path) -> Problem:
    dataset = preview([str(path)]).imports[0].dataset
    table = Table(dataset.experiment, Rows(dataset.runs.identified("")))
    columns = [coded(table.column(name)) for name in dataset.experiment.parameter_names]
    return listed_space(columns, len(table)), table.numbers("time")


def synthetic(name: str) -> Problem:
    """Unlike the recorded spaces, these have no liking for powers of two or for extreme values."""
    random = np.random.default_rng(1)
    levels = {
        "valley": [list(range(1, 13))] * 5,
        "rugged": [list(range(3, 9))] * 6,
        "categories": [list("abcdef")] * 4 + [[False, True]] * 6,
    }[name]
    pool = np.array(list(itertools.product(*(range(len(values)) for values in levels))), np.uint8)
    offsets = pool / (pool.max(axis=0)) - random.uniform(0.2, 0.8, len(levels))

    def effects(order: int, count: int) -> Floats:
        chosen = (random.choice(len(levels), order, replace=False) for _ in range(count))
        return sum(random.normal(size=[12] * order)[tuple(pool[:, axes].T)] for axes in chosen)

    if name == "valley":
        logs = np.abs(offsets @ random.normal(size=(5, 5))).sum(axis=1) / 2
    elif name == "rugged":
        logs = (offsets**2).sum(axis=1) + 0.1 * effects(2, 6) + 0.05 * effects(3, 3)
    else:
        logs = 0.2 * effects(1, 14) + 0.1 * effects(2, 6)
    return Space(levels, pool), np.exp(logs)


def shuffled(space: Space, times: Floats, random: np.random.Generator) -> Problem:
    rows, columns = random.permutation(len(times)), []
    for at in random.permutation(len(space.levels)):
        order = random.permutation(len(space.levels[at]))
        codes = np.argsort(order).astype(space.pool.dtype)[space.pool[rows, at]]
        columns.append(Coded(codes, [space.levels[at][place] for place in order]))
    return listed_space(columns, len(rows)), times[rows]


def perfx_rows(space: Space, times: Floats, seed: int, sources: Sequence[Recorded] = ()) -> Iterator[int]:
    search = Search(space, seed, sources)
    while (point := search.ask()) is not None:
        yield (row := int(np.argmax(space.pool_keys == space.keys(point[None]))))
        search.tell(point, times[[row]])


class SearchEnded(Exception):
    pass


def peer_evaluations(problem: Problem, peer: str, seed: int, cap: int) -> int:
    space, times = problem
    good, worst = times <= 1.05 * np.nanmin(times), np.nanmax(times)
    seen = set()

    def measure(row: int) -> float:
        seen.add(row)
        if good[row] or len(seen) == cap:
            raise SearchEnded
        return float(np.nan_to_num(times[row], nan=worst))

    with suppress(SearchEnded):
        PEERS[peer](space, measure, seed)
    return len(seen)


def evaluations(problem: Problem, way: str, seed: int, cap: int) -> int:
    if way in PEERS:
        return peer_evaluations(problem, way, seed, cap)
    random = np.random.default_rng([seed, 1])
    space, times = shuffled(*problem, random) if way == "shuffled" else problem
    told = times * np.exp(random.normal(0, 0.05, len(times))) if way == "noisy" else times
    good = times <= 1.05 * np.nanmin(times)
    tried = enumerate(itertools.islice(perfx_rows(space, told, seed), cap), 1)
    return next((count for count, row in tried if good[row]), cap)


def random_median(times: Floats) -> int:
    """Worked out, not simulated."""
    good, left = np.sum(times <= 1.05 * np.nanmin(times)), len(times) - np.arange(min(CAP, len(times)))
    return min(CAP, 1 + int(np.sum(np.cumprod(np.maximum(0, 1 - good / left)) > 0.5)))


def print_table(problems: dict[str, Problem], ways: list[str], given: argparse.Namespace) -> None:
    print(f"{'space':28}{'random':>8}", *(f"{way:>14}" for way in ways))
    medians = {way: [] for way in ways}
    for name, problem in problems.items():
        print(f"{name:28}{random_median(problem[1]):8}", end="")
        for way in ways:
            seeds, start = range(given.first_seed, given.first_seed + given.seeds), time.process_time()
            counts = [evaluations(problem, way, seed, given.cap) for seed in seeds]
            each = (time.process_time() - start) / sum(counts) * 1000
            medians[way].append(statistics.median(counts))
            print(f"{medians[way][-1]:7g} ({each:5.1f})", end="", flush=True)
        print()
    print(
        f"{'geometric mean':36}", *(f"{statistics.geometric_mean(medians[way]):6.1f}{'':8}" for way in ways)
    )


def main() -> None:
    others = [*OTHERS, "valley", "rugged", "categories"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", nargs="+", choices=[*TARGETS, *others], default=[])
    parser.add_argument("--files", nargs="+", type=Path, default=[], help="Other recorded spaces.")
    ways = ["plain", "shuffled", "noisy", *PEERS]
    parser.add_argument("--ways", nargs="+", choices=ways, default=ways)
    parser.add_argument("--seeds", type=int, default=21)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--cap", type=int, default=CAP)
    given = parser.parse_args()

    def named(names: Iterable[str]) -> dict[str, Problem]:
        paths = TARGETS | OTHERS
        return {
            name: recorded(given.corpus / paths[name]) if name in paths else synthetic(name) for name in names
        }

    print("Each cell is the median, and the milliseconds of processor time that a choice takes.")
    if chosen := named(given.only) | {path.name.partition(".")[0]: recorded(path) for path in given.files}:
        print_table(chosen, given.ways, given)
    else:
        print_table(named(TARGETS), given.ways, given)
        print_table(named(others), [way for way in given.ways if way not in PEERS], given)


if __name__ == "__main__":
    main()
