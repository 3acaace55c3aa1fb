"""Five stores of different shapes, for timing everything on.

    python -m benchmarks.shapes CORPUS/sgemm/sgemm_product.csv.xz FOLDER

Each shape gets a folder with `store.sqlite`, and the file `first.csv`. Every store holds the experiments
`first` and `second`, which differ by noise. A shape that is in the folder already is kept.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.exchange import write_inputs

SHAPES = {
    "small": "200 points of SGEMM",
    "sgemm": "SGEMM's 241,600 points",
    "ten": "ten times SGEMM",
    "history": "1,000 benchmarks over 1,000 commits",
    "many": "3,000 experiments like the small one",
}
_SMALL_STRIDE = 4832
"""The small experiment has four neighbouring points out of each so many: 200 in all."""
_BENCHMARKS = _COMMITS = 1000
_EXPERIMENTS = 3000


class Shape(NamedTuple):
    name: str
    folder: Path
    uid: str
    """The point in the first row of `first`, which `second` has too."""
    runs: int
    """How many runs `first` has."""
    experiments: int
    store_bytes: int

    @property
    def store(self) -> Path:
        return self.folder / "store.sqlite"


def _perfx(folder: Path, *words: str) -> str:
    command = [sys.executable, "-m", "perfx", "--store", "store.sqlite", *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def _history(random: Generator) -> pd.DataFrame:
    """Return times with 1% of noise, in which one benchmark in ten gets 10% slower at some commit."""
    times = random.lognormal(3, 1, _BENCHMARKS) * random.lognormal(0, 0.01, (_COMMITS, _BENCHMARKS))
    for benchmark in range(0, _BENCHMARKS, 10):
        times[random.integers(20, _COMMITS - 20) :, benchmark] *= 1.1
    dates = pd.date_range("2024-01-01", periods=_COMMITS, freq="6h").strftime("%Y-%m-%dT%H:%M:%SZ")
    return pd.DataFrame(
        {
            "commit": np.repeat([random.bytes(20).hex() for _ in range(_COMMITS)], _BENCHMARKS),
            "date": np.repeat(dates, _BENCHMARKS),
            "benchmark": np.tile([f"case_{number}" for number in range(_BENCHMARKS)], _COMMITS),
            "time (ms)": times.ravel().round(4),
        }
    )


def _table(name: str, sgemm: Path, random: Generator) -> pd.DataFrame:
    if name == "history":
        return _history(random)
    if name == "ten":
        with TemporaryDirectory() as scratch:
            return pd.read_csv(write_inputs(sgemm, Path(scratch))["10x"])
    table = pd.read_csv(sgemm)
    return table if name == "sgemm" else table[table.index % _SMALL_STRIDE < 4]


def _with_noise(table: pd.DataFrame, random: Generator) -> pd.DataFrame:
    times, noisy = table.filter(like="(ms)"), table.copy()
    noisy[times.columns] = (times * random.lognormal(0, 0.02, times.shape)).round(2)
    return noisy


def _build(name: str, folder: Path, sgemm: Path) -> dict[str, str | int]:
    """Fill the folder, and return what a `Shape` says of it."""
    random = np.random.default_rng(0)
    table = _table(name, sgemm, random)
    others = ["second.csv"]
    if name == "many":
        others += [f"other-{number}.csv" for number in range(_EXPERIMENTS - 2)]
    table.to_csv(folder / "first.csv", index=False)
    for number, other in enumerate(others):
        noisy = _with_noise(table, random)
        if number:  # Other parameters give other UIDs, as unrelated experiments have.
            noisy["KWI"] += 8 * number
        noisy.to_csv(folder / other, index=False)
    _perfx(folder, "import", "first.csv", *others)
    for other in others:
        (folder / other).unlink()
    [best] = json.loads(_perfx(folder, "table", "first", "--limit", "1", "--format", "json"))
    return {"uid": best["uid"], "runs": len(table), "experiments": 1 + len(others)}


def shape(name: str, sgemm: Path, kept: Path) -> Shape:
    """Return the shape from the folder `kept`, where it is built first if need be."""
    folder = kept.absolute() / name
    facts = folder / "shape.json"
    if not facts.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        facts.write_text(json.dumps(_build(name, folder, sgemm)))
    return Shape(
        name, folder, store_bytes=(folder / "store.sqlite").stat().st_size, **json.loads(facts.read_text())
    )


def shape_names(text: str) -> list[str]:
    """Read the value of a `--shapes` option."""
    names = text.split(",")
    if not set(names) <= set(SHAPES):
        raise argparse.ArgumentTypeError(f"the shapes are {', '.join(SHAPES)}")
    return names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sgemm", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shapes", type=shape_names, default=list(SHAPES), help=",".join(SHAPES))
    options = parser.parse_args()
    for name in options.shapes:
        print(f"{shape(name, options.sgemm, options.folder).store}: {SHAPES[name]}", flush=True)


if __name__ == "__main__":
    main()
