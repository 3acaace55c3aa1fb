"""Importing the SGEMM CSV and ten times its rows beside VisiData, and its bundle out and in.

    python -m benchmarks.exchange CORPUS/sgemm/sgemm_product.csv.xz

Each figure is the median wall time of a whole process. `vd` is taken from PATH.
"""

import argparse
import lzma
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import scratch


def timed(*command: str | Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    # With anything but a terminal for its output, VisiData would also print the table.
    master, terminal = os.openpty()
    start = time.perf_counter()
    process = subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=subprocess.PIPE)
    assert process.stderr
    messages = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    os.close(master)
    os.close(terminal)
    if status:
        sys.exit(f"{command} failed:\n{messages}")
    return seconds, usage.ru_maxrss / 1000


def write_inputs(packed: Path, folder: Path) -> dict[str, Path]:
    """The larger file repeats each row with ten values of the first parameter, so all points are distinct."""
    paths = {"1x": folder / "sgemm.csv", "10x": folder / "sgemm10.csv"}
    with lzma.open(packed, "rb") as source, paths["1x"].open("wb") as copy:
        shutil.copyfileobj(source, copy)
    with paths["10x"].open("w") as larger:
        for number in range(10):
            with paths["1x"].open() as lines:
                header = next(lines)
                larger.write(header if number == 0 else "")
                larger.writelines(f"{number or ''}{'0' * bool(number)}{line}" for line in lines)
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sgemm", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    results: dict[str, list[tuple[float, float]]] = defaultdict(list)
    with scratch() as folder:
        inputs, visidata = write_inputs(arguments.sgemm, folder), shutil.which("vd")
        for _ in range(arguments.rounds):
            with TemporaryDirectory() as stores:

                def perfx(store: str, *words: str | Path) -> tuple[float, float]:
                    return timed(sys.executable, "-m", "perfx", "--store", Path(stores, store), *words)

                for size, path in inputs.items():
                    results[f"import CSV {size}"].append(perfx(size, "import", path))
                    if visidata:  # In batch mode it loads the whole file, and then ends.
                        results[f"VisiData loads {size}"].append(timed(visidata, "-N", "-b", path))
                for ending in (".json", ".json.gz"):
                    bundle = folder / f"bundle{ending}"
                    results[f"export {ending}"].append(perfx("1x", "export", "sgemm", "-o", bundle))
                    results[f"import {ending}"].append(perfx(ending, "import", bundle))
    seconds = {job: statistics.median(run[0] for run in runs) for job, runs in results.items()}
    for job, runs in results.items():
        print(f"{job:20} {seconds[job]:6.2f} s {max(run[1] for run in runs):6.0f} MB")
    print(f"10x / 1x: {seconds['import CSV 10x'] / seconds['import CSV 1x']:.1f}")
    for size in inputs if visidata else ():
        ratio = seconds[f"import CSV {size}"] / seconds[f"VisiData loads {size}"]
        print(f"perfx / VisiData, {size}: {ratio:.2f}")


if __name__ == "__main__":
    main()
