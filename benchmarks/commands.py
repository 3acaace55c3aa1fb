"""The commands as whole processes, each beside a peer that is timed in the same run.

    python -m benchmarks.commands CORPUS/sgemm/sgemm_product.csv.xz --sizes small,sgemm,ten

The peer of a command that reads an experiment is a pandas script that reads the CSV, takes the medians, sorts
and writes it. That of the others is Python importing numpy, click and sqlite3. Output goes to a file.
Figures are medians of the trials. On a busy machine, use `--cpu`.
"""

import argparse
import random
import re
import statistics
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.shapes import shape, shape_names
from benchmarks.workbench import Workbench

_PEERS = {
    "pandas": """
import pandas
table = pandas.read_csv("first.csv")
table["time"] = table.filter(like="Run").median(axis=1)
table.sort_values("time").to_csv("sorted.csv", index=False)
""",
    "imports": "import numpy, click, sqlite3",
}
_RUNS_OF_ONE_POINT = 3000
_LIMIT_SECONDS = 600


class Case(NamedTuple):
    words: str
    """`{uid}` is the best point of `first`, and `{often}` a point with thousands of runs."""
    target: float | None = None
    """The ratio to the peer that is aimed at, on SGEMM."""
    peer: str = "pandas"


CASES = [
    Case("compare first second", 0.5),
    Case("compare first second --json"),
    Case("compare first --by SA"),
    Case("table first --format markdown", 0.5),
    Case("table first", 0.5),
    Case("table first --format json", 0.5),
    Case("table first --format csv", 0.5),
    Case("table first --format latex"),
    Case("table first --limit 20"),
    Case("table first --group-by MWG"),
    Case("import first.csv --store written.sqlite", 0.5),
    Case("report first -o written.html", 0.42),
    Case("explain first", 0.27),
    Case("describe first"),
    Case("about first"),
    Case("plot first"),
    Case("export first -o written.json"),
    Case("show first:{uid}"),
    Case("list"),
    Case("history often", peer="imports"),
    Case("show often:{often}", peer="imports"),
    Case("show often:{often} --json", peer="imports"),
    Case("bench -r 2 true --store written.sqlite", 2, "imports"),
]


def add_long_history(bench: Workbench) -> None:
    noise = random.Random(0)
    commits = (f"{noise.randbytes(20).hex()},sort,{noise.gauss(20, 1)}\n" for _ in range(_RUNS_OF_ONE_POINT))
    (bench.folder / "often.csv").write_text("commit,benchmark,time (ms)\n" + "".join(commits))
    bench.command("import often.csv")
    bench.name_first_point("often", of="often")
    bench.keep()


def measure(bench: Workbench, cases: list[Case], options: argparse.Namespace) -> list[str]:
    """Time the cases and their peers in shuffled rounds, and return a table's row for each case."""
    add_long_history(bench)
    timers = {case.words: partial(bench.command, case.words) for case in cases}
    timers |= {case.peer: partial(bench.process, [sys.executable, "-c", _PEERS[case.peer]]) for case in cases}
    seconds, order, size = defaultdict(list), random.Random(options.seed), bench.shape.name
    for trial in range(options.trials):
        for name in order.sample(list(timers), len(timers)):
            cost = timers[name]()
            bench.restore()
            seconds[name].append(cost.processor_seconds if options.cpu else cost.seconds)
            print(f"{size}, trial {trial + 1}: {seconds[name][-1]:6.2f} s  {name}", flush=True)
    rows = []
    for case in cases:
        own, peer = (statistics.median(seconds[name]) for name in (case.words, case.peer))
        target = case.target if case.target and size == "sgemm" else ""
        rows.append(f"| {size} | `{case.words}` | {own:.2f} s | {peer:.2f} s | {own / peer:.2f} | {target} |")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sgemm", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the stores for the next time")
    parser.add_argument("--sizes", type=shape_names, default=["sgemm"], help="some of small,sgemm,ten")
    parser.add_argument("--only", default="", help="a regular expression that picks commands")
    parser.add_argument("--trials", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cpu", action="store_true", help="take processor time instead of wall time")
    options = parser.parse_args()
    cases = [case for case in CASES if re.search(options.only, case.words)]
    rows = ["| size | command | perfx | peer | ratio | target |", "|---|---|---|---|---|---|"]
    for size in options.sizes:
        with TemporaryDirectory() as scratch:
            built = shape(size, options.sgemm, options.keep or Path(scratch))
            rows += measure(Workbench(built, Path(scratch, "bench"), _LIMIT_SECONDS), cases, options)
    print("\n".join(rows))


if __name__ == "__main__":
    main()
