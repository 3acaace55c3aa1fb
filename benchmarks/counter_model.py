"""The error of `perfx model` on unseen workloads of public power data sets.

    python -m benchmarks.counter_model CORPUS/counters-power [MORE.csv…]

Seed 0 deals the workloads into folds as the command does, and the others show how much the deal matters.
Further files are laid out like the GPUs', and show how the method does on machines that had no say in it.
"""

import sys
import time
from pathlib import Path

from perfx.analyses.counters.training import MOST_TERMS, train
from perfx.core.experiment import View
from perfx.operations.importing import preview
from perfx.tables.rows import Rows
from perfx.tables.scope import scope_of
from perfx.tables.sheet import make_sheet
from perfx.tables.table import Table

_ODROID, _A15 = "odroid_a15_powmon.csv.xz", ["Average A15 *", "Frequency A15", "Voltage A15"]
_TASKS = [
    (_ODROID, "Power A15", _A15, "Workload Name", 5),
    *((f"{gpu}_dvfs.csv", "power", [], "appName", 1) for gpu in ("gtx1080ti", "p100", "v100")),
    ("v100_dvfs.csv", "time", [], "appName", 1),
    (_ODROID, "Power A7", ["Average A7 *", "Voltage A7"], "Workload Name", 1),
    (_ODROID, "Average Temperature A15", _A15, "Workload Name", 1),
]


def main(folder: str, *more: str) -> None:
    further = [(str(Path(file).absolute()), "power", [], "appName", 1) for file in more]
    for file, target, inputs, hold_out, seeds in [*_TASKS, *further]:
        dataset = preview([str(Path(folder, file))]).imports[0].dataset
        table = Table(dataset.experiment, Rows(dataset.runs.identified(file)))
        scope = scope_of(make_sheet(table, View()), target)
        for most, seed in [*((MOST_TERMS, seed) for seed in range(seeds)), (12, 0)]:
            start = time.perf_counter()
            trained = train(scope, inputs, hold_out, most, seed)
            print(
                f"{Path(file).name[:14]:14} {target:24} seed {seed}  "
                f"{len(trained.formula.sum.terms):2} terms  "
                f"error {trained.formula.error:.2%} ± {trained.error_margin:.2%}  "
                f"the mean's {trained.baseline_error:.1%}  {time.perf_counter() - start:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
