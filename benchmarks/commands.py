"""The commands as whole processes, each beside a peer that is timed in the same run.

    python -m benchmarks.commands CORPUS/sgemm/sgemm_product.csv.xz --sizes small,sgemm,ten

The peer of a command that reads an experiment is a pandas script that reads the CSV, takes the medians, sorts
and writes it. That of the others is Python importing numpy, click and sqlite3. Output goes to a file.
Figures are medians of the trials. On a busy machine, use `--cpu`.
"""

import argparse
import json
import os
import random
import re
import shlex
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.exchange import write_inputs

_PEERS = {
    "pandas": """
import pandas
table = pandas.read_csv("first.csv")
table["time"] = table.filter(like="Run").median(axis=1)
table.sort_values("time").to_csv("sorted.csv", index=False)
""",
    "imports": "import numpy, click, sqlite3",
}
_SIZES = ("small", "sgemm", "ten")
_SMALL_STRIDE = 4832
"""The small experiment has four neighbouring points out of each so many: 200 in all."""
_RUNS_OF_ONE_POINT = 3000


class Case(NamedTuple):
    words: str
    """`{point}` is the best point of `first`, and `{often}` a point with thousands of runs."""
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
    Case("import first.csv --store fresh.sqlite", 0.5),
    Case("report first -o written.html", 0.42),
    Case("explain first", 0.27),
    Case("describe first"),
    Case("about first"),
    Case("plot first"),
    Case("export first -o written.json"),
    Case("show {point}"),
    Case("list"),
    Case("history often", peer="imports"),
    Case("show {often}", peer="imports"),
    Case("show {often} --json", peer="imports"),
    Case("bench -r 2 true --store fresh.sqlite", 2, "imports"),
]


def run(folder: Path, command: list[str], *, cpu: bool = False) -> float:
    """Run a command in the folder with its output in `output`, and return its seconds."""
    for left in (*folder.glob("fresh.*"), *folder.glob("written.*")):
        left.unlink()
    environment = os.environ | {"PERFX_STORE": str(folder / "store.sqlite")}
    with (folder / "output").open("wb") as output:
        before, start = os.times(), time.perf_counter()
        done = subprocess.run(command, cwd=folder, env=environment, stdout=output, stderr=subprocess.PIPE)
        seconds, after = time.perf_counter() - start, os.times()
    if done.returncode:
        sys.exit(f"{shlex.join(command)} failed:\n{done.stderr.decode()}")
    used = after.children_user + after.children_system - before.children_user - before.children_system
    return used if cpu else seconds


def perfx(words: str) -> list[str]:
    return [sys.executable, "-m", "perfx", *words.split()]


def prepare(folder: Path, source: Path, size: str, seed: int) -> dict[str, str]:
    """Fill the folder's store, and return the addresses that the cases name."""
    noise, table = np.random.default_rng(seed), pd.read_csv(source)
    if size == "small":
        table = table[table.index % _SMALL_STRIDE < 4].copy()
    table.to_csv(folder / "first.csv", index=False)
    times = table.filter(like="Run")
    table[times.columns] = (times * noise.lognormal(0, 0.02, times.shape)).round(2)
    table.to_csv(folder / "second.csv", index=False)
    commits = (f"{noise.bytes(20).hex()},sort,{noise.normal(20, 1)}\n" for _ in range(_RUNS_OF_ONE_POINT))
    (folder / "often.csv").write_text("commit,benchmark,time (ms)\n" + "".join(commits))
    run(folder, perfx("import first.csv second.csv often.csv"))
    addresses = {}
    for key, name in (("point", "first"), ("often", "often")):
        run(folder, perfx(f"table {name} --limit 1 --format json"))
        addresses[key] = f"{name}:{json.loads((folder / 'output').read_text())[0]['uid']}"
    return addresses


def measure(
    folder: Path, source: Path, size: str, cases: list[Case], options: argparse.Namespace
) -> list[str]:
    """Time the cases and their peers in shuffled rounds, and return a table's row for each case."""
    addresses = prepare(folder, source, size, options.seed)
    commands = {case.words: perfx(case.words.format(**addresses)) for case in cases}
    commands |= {case.peer: [sys.executable, "-c", _PEERS[case.peer]] for case in cases}
    seconds, order = defaultdict(list), random.Random(options.seed)
    for trial in range(options.trials):
        for name in order.sample(list(commands), len(commands)):
            seconds[name].append(run(folder, commands[name], cpu=options.cpu))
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
    parser.add_argument("--sizes", default="sgemm", help=f"some of {','.join(_SIZES)}")
    parser.add_argument("--only", default="", help="a regular expression that picks commands")
    parser.add_argument("--trials", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cpu", action="store_true", help="take processor time instead of wall time")
    options = parser.parse_args()
    sizes = options.sizes.split(",")
    if not set(sizes) <= set(_SIZES):
        parser.error(f"the sizes are {', '.join(_SIZES)}")
    cases = [case for case in CASES if re.search(options.only, case.words)]
    rows = ["| size | command | perfx | peer | ratio | target |", "|---|---|---|---|---|---|"]
    with TemporaryDirectory() as name:
        inputs = write_inputs(options.sgemm, Path(name))
        for size in sizes:
            (folder := Path(name, size)).mkdir()
            rows += measure(folder, inputs["10x" if size == "ten" else "1x"], size, cases, options)
    print("\n".join(rows))


if __name__ == "__main__":
    main()
