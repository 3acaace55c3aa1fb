"""What watching a rerun costs: python -m benchmarks.watching

A program that keeps every core busy is rerun by the command, and by the explorer in a terminal of 200x50
with its card shown and hidden. Each trial prints the program's median time, and the share of a core that
the perfx process took while it was measured.
"""

import argparse
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks.measuring import scratch
from benchmarks.terminal import ESCAPE, PERFX, Terminal
from perfx.storage.store import Store

PROGRAM = """#include <sys/wait.h>
#include <unistd.h>
int main(void) {
    for (long cores = sysconf(_SC_NPROCESSORS_ONLN); cores > 1 && fork(); cores--) {}
    for (volatile long i = 0; i < 40000000; i++) {}
    while (wait(0) > 0) {}
}
"""
RECIPE = 'name = "spin"\nfiles = ["spin.c"]\nbuild = "cc -O1 -o spin spin.c"\nrun = "./spin"\nruns = 200\n'
WAYS = ("command", "card", "hidden")
_PATIENCE_SECONDS = 60


def trial(store: Store, way: str) -> tuple[float, float]:
    """The median time, and the share of a core."""
    uid, earlier = f"{store.uids('spin')[0]:016x}", len(store.runs("spin"))
    words = ["rerun", uid] if way == "command" else ["explore", "spin"]
    with Terminal([*PERFX, "--store", store.path, *words]) as terminal:
        if way != "command":
            terminal.until("row 1 of 1")
            time.sleep(0.5)  # It loads the rest of itself.
            terminal.press("r").until("K cancel")
        if way == "hidden":
            terminal.type(ESCAPE)
        process, readings = psutil.Process(terminal.pid), []
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while len(runs := store.runs("spin")) == earlier or runs.run(earlier).status == "running":
            if time.monotonic() > deadline:
                sys.exit(f"The rerun did not end within {_PATIENCE_SECONDS} s.")
            if len(runs) > earlier:
                readings.append((time.monotonic(), sum(process.cpu_times()[:2])))
            time.sleep(0.3)
    (start, before), (end, after) = readings[0], readings[-1]
    return statistics.median(runs.run(earlier).values("time")), (after - before) / (end - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=6)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    results: dict[str, list[tuple[float, float]]] = {way: [] for way in WAYS}
    with scratch() as folder:
        Path(folder, "spin.c").write_text(PROGRAM)
        Path(folder, "recipe.toml").write_text(RECIPE)
        path = Path(folder, "store")
        first: list[str | Path] = [*PERFX, "--store", path, "run", folder, "-r", "10"]
        subprocess.run(first, check=True, capture_output=True)
        with Store(path) as store:
            for _ in range(options.trials):
                for way in chance.sample(WAYS, len(WAYS)):
                    seconds, share = trial(store, way)
                    results[way].append((seconds, share))
                    print(f"{way:8} {seconds * 1000:7.2f} ms  {share:5.1%} of a core", flush=True)
    print(f"\nThe program's time over that under the command, as the median of {options.trials} trials:")
    for way, trials in results.items():
        ratios = [own[0] / plain[0] for own, plain in zip(trials, results["command"], strict=True)]
        share = statistics.median(share for _, share in trials)
        spread = f"{min(ratios):.3f} to {max(ratios):.3f}"
        print(f"{way:8} ×{statistics.median(ratios):.3f} ({spread})  {share:5.1%} of a core")


if __name__ == "__main__":
    main()
