"""`explain` on SGEMM: its time once loaded, and how often 2,000 random points give the same top two.

python -m benchmarks.explain CORPUS/sgemm/sgemm_product.csv.xz
"""

import statistics
import sys
import time
from dataclasses import replace

import numpy as np

from perfx.core.experiment import View
from perfx.operations.explain import explain
from perfx.operations.importing import preview
from perfx.operations.selection import Selection
from perfx.tables.rows import Rows
from perfx.tables.sheet import make_sheet
from perfx.tables.table import Table

_SAMPLES = 20


def main(path: str) -> None:
    dataset = preview([path]).imports[0].dataset
    runs, seconds = dataset.runs.identified("sgemm"), []
    for _ in range(5):
        sheet = make_sheet(Table(dataset.experiment, Rows(runs)), View())
        start = time.perf_counter()
        whole = {effect["name"]: effect for effect in explain(None, Selection.of(sheet)).data["effects"]}
        seconds.append(time.perf_counter() - start)
    print(f"all {len(runs):,} points: {statistics.median(seconds):.2f} s")
    print(", ".join(f"{name} {effect['main']:.3f}" for name, effect in list(whole.items())[:6]))

    random, same, held = np.random.default_rng(1), 0, []
    for _ in range(_SAMPLES):
        effects = explain(
            None, Selection.of(replace(sheet, points=random.permutation(sheet.points)[:2000]))
        ).data["effects"]
        same += [effect["name"] for effect in effects[:2]] == list(whole)[:2]
        held += [
            [
                e[f"{share}_low"] <= whole[e["name"]][share] <= e[f"{share}_high"]
                for share in ("main", "total")
            ]
            for e in effects
        ]
    mains, totals = np.mean(held, axis=0)
    print(f"2,000 points: the same top two in {same} of {_SAMPLES} samples")
    print(f"their intervals hold the full space's shares: {mains:.0%} of mains, {totals:.0%} of totals")


if __name__ == "__main__":
    main(*sys.argv[1:])
