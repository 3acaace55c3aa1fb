"""Make the bundles of the samples.

python -m scripts.make_samples CORPUS_FOLDER    the three published ones
python -m scripts.make_samples wordcount        measure that history again, on a quiet machine
python -m scripts.make_samples kernels          measure the kernels again, with Valgrind installed
"""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from perfx.core.dataset import Dataset
from perfx.core.experiment import View
from perfx.operations.exporting import export
from perfx.operations.importing import preview
from perfx.readers.ck.columns import COLUMNS
from perfx.readers.source import Options
from perfx.storage.adding import add_dataset
from perfx.storage.store import Store
from scripts.wordcount_repository import build_repository

BUNDLES = Path(__file__).parents[1] / "sample_data" / "bundles"


def described(dataset: Dataset, **about: Any) -> Dataset:
    return replace(dataset, experiment=msgspec.structs.replace(dataset.experiment, **about))


def seven_zip(corpus: Path) -> Dataset:
    """From the entry behind the page, since it has the samples, cut down to the page's dimensions."""
    entry = preview([str(corpus / "ck" / "rpi3-7z-encode-gcc4-cbest")])
    on_page = {column.dimension.name for column in COLUMNS}
    others = [d.name for d in entry.imports[0].dataset.experiment.dimensions if d.name not in on_page]
    return described(
        entry.corrected(Options(roles=dict.fromkeys(others, "ignore")), "7z-flags").imports[0].dataset,
        notes="7z, built with 24 sets of GCC 4.9.2 flags, compressing a 3 MB text on a Raspberry Pi 3 in "
        "2017. Each point has two samples, so a large spread means that its time is not known well. "
        "Collective Knowledge's own page shows the minimum: choose the statistic min to see its figures.",
        credit="cTuning foundation, CC BY 4.0. The entry experiment/rpi3-7z-encode-gcc4-cbest of "
        "https://github.com/ctuning/ck-rpi-optimization-results, converted to a perfx bundle.",
    )


def ftla(corpus: Path) -> Dataset:
    return described(
        preview([str(corpus / "pages" / "mummi_ftla_mira.txt")], name="ftla-mira").imports[0].dataset,
        notes="The fault-tolerant QR factorisation of FTLA on 512 to 16,384 MPI ranks of Mira, at Argonne "
        "National Laboratory, with one sample each. The source gives no units, so they are inferred: time is "
        "nruntime × scaling_factor, counters are per cycle, and power is of one node, not of the job.",
        credit="A training set of MuMMI, the Multiple Metrics Modeling Infrastructure.",
    )


def spec(corpus: Path) -> Dataset:
    dataset = preview([str(corpus / "pages" / "spec_accel_k20m.txt")], name="spec-k20m").imports[0].dataset
    return described(
        dataset,
        notes=f"{dataset.experiment.notes}\n19 benchmarks, base and peak, with three runs each. A basepeak "
        "point repeats its base runs. The copy of the page ends before the peak flags of the C++ benchmarks, "
        "so those are unknown.",
        credit="Tested by HZDR in August 2017 and published by the Standard Performance Evaluation "
        "Corporation (https://www.spec.org/accel/). SPEC and SPEC ACCEL are its trademarks.",
    )


def wordcount() -> None:
    notes = (
        "A word counter over 29 commits, measured with `perfx run recipe.toml --revs main` on a virtual "
        "machine with 2 cores. The commits were written for this sample, and most change little."
    )
    with tempfile.TemporaryDirectory() as scratch:
        build_repository(Path(scratch) / "wordcount")
        measure("wordcount", Path(scratch) / "wordcount", ["--revs", "main"], notes, View(plot="history"))


def kernels() -> None:
    notes = (
        "Twenty small C kernels on arrays of three sizes, written for this sample and timed on a virtual "
        "machine with 2 cores. It has no hardware counters and no power sensor, so the counts are from "
        "Cachegrind's simulation of the same command, with 48 KiB of L1, 1 MiB of L2 and a simple branch "
        "predictor. `perfx model kernels`, or M, predicts the time from them, and is tested on kernels that "
        "it has not seen."
    )
    counters = ("instructions", "loads", "stores", "l1_misses", "l2_misses", "branches", "mispredicts")
    view = View(("kernel", "size", "time", *counters))
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(BUNDLES.parent / "recipes" / "kernels", Path(scratch) / "kernels")
        measure("kernels", folder, [], notes, view)


def measure(name: str, folder: Path, options: list[str], notes: str, view: View) -> None:
    """Run the recipe in a scratch folder, with a store beside it, and write the sample's bundle."""
    path = folder.parent / "store.sqlite"
    command = [sys.executable, "-m", "perfx", "run", "recipe.toml", *options, "--runs", "15"]
    variables = {**os.environ, "PERFX_STORE": str(path), "PERFX_MACHINE": "samples"}
    subprocess.run(command, cwd=folder, env=variables, check=True)
    with Store(path) as store:
        measured = store.experiment(name)
        store.put_experiment(msgspec.structs.replace(measured, notes=notes, views={"basic": view}))
        export(store, name, BUNDLES / f"{name}.json.gz")


def main(corpus: Path) -> None:
    BUNDLES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, Store(Path(scratch) / "store.sqlite") as store:
        for dataset in (seven_zip(corpus), ftla(corpus), spec(corpus)):
            name = add_dataset(store, dataset).experiment
            print(name, export(store, name, BUNDLES / f"{name}.json.gz").points, "points")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if sys.argv[1] == "wordcount":
        wordcount()
    elif sys.argv[1] == "kernels":
        kernels()
    else:
        main(Path(sys.argv[1]))
