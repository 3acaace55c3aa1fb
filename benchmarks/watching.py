"""What watching a rerun costs: python -m benchmarks.watching

A program that keeps every core busy is rerun by the command, and by the explorer in a terminal of 200x50
with its card shown and hidden. Each trial prints the program's median time, and the share of a core that
the perfx process took while it was measured.
"""

import argparse
import fcntl
import os
import pty
import random
import statistics
import struct
import subprocess
import sys
import termios
import threading
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from perfx.storage.store import Store

PROGRAM = """#include <sys/wait.h>
#include <unistd.h>
int main(void) {
    for (long cores = sysconf(_SC_NPROCESSORS_ONLN); cores > 1 && fork(); cores--) {}
    for (volatile long i = 0; i < 40000000; i++) {}
    while (wait(0) > 0) {}
}
"""
RECIPE = 'name = "spin"\nfiles = ["spin.c"]\nbuild = "cc -O1 -o spin spin.c"\nrun = "./spin"\nruns = 100\n'
KEYS = {"command": [], "card": [b"r"], "hidden": [b"r", b"\x1b"]}


def discard_output(terminal: int) -> None:
    with suppress(OSError):
        while os.read(terminal, 1 << 16):
            pass


def trial(store: Store, way: str) -> tuple[float, float]:
    """The median time, and the share of a core."""
    uid, earlier = f"{store.uids('spin')[0]:016x}", len(store.runs("spin"))
    words = ["rerun", uid] if way == "command" else ["explore", "spin"]
    terminal, its_end = pty.openpty()
    fcntl.ioctl(its_end, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
    command = [sys.executable, "-m", "perfx", "--store", str(store.path), *words]
    process = psutil.Popen(command, stdin=its_end, stdout=its_end, stderr=its_end, start_new_session=True)
    os.close(its_end)
    threading.Thread(target=discard_output, args=(terminal,), daemon=True).start()
    if KEYS[way]:
        time.sleep(2)
    for key in KEYS[way]:
        os.write(terminal, key)
        time.sleep(0.3)
    readings = []
    while len(runs := store.runs("spin")) == earlier or runs.run(earlier).status == "running":
        if len(runs) > earlier:
            readings.append((time.monotonic(), sum(process.cpu_times()[:2])))
        time.sleep(0.4)
    if KEYS[way]:
        time.sleep(0.5)
        os.write(terminal, b"q")
    process.wait(30)
    os.close(terminal)
    (start, before), (end, after) = readings[0], readings[-1]
    return statistics.median(runs.run(earlier).values("time")), (after - before) / (end - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    results: dict[str, list[tuple[float, float]]] = {way: [] for way in KEYS}
    with TemporaryDirectory() as folder:
        Path(folder, "spin.c").write_text(PROGRAM)
        Path(folder, "recipe.toml").write_text(RECIPE)
        path = Path(folder, "store")
        first = [sys.executable, "-m", "perfx", "--store", str(path), "run", folder, "-r", "10"]
        subprocess.run(first, check=True, capture_output=True)
        with Store(path) as store:
            for _ in range(options.trials):
                for way in chance.sample(list(KEYS), len(KEYS)):
                    seconds, share = trial(store, way)
                    results[way].append((seconds, share))
                    print(f"{way:8} {seconds * 1000:7.2f} ms  {share:5.1%} of a core", flush=True)
    for way, trials in results.items():
        ratios = [own[0] / plain[0] for own, plain in zip(trials, results["command"], strict=True)]
        share = statistics.median(share for _, share in trials)
        spread = f"{min(ratios):.3f} to {max(ratios):.3f}"
        print(f"{way:8} ×{statistics.median(ratios):.3f} ({spread})  {share:5.1%} of a core")


if __name__ == "__main__":
    main()
