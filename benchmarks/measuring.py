"""Verdicts, scans, overhead and peak memory beside hyperfine and GNU time.

    python -m benchmarks.measuring [quiet] [drift] [change] [scan] [overhead] [memory] [--trials N]

`benchmarks.disturbance` has the verdicts between runs and on a busy machine.

Both tools run with their defaults, as whole processes. `cc`, `hyperfine` and `time` are taken from PATH.
"""

import argparse
import json
import math
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

WORK = """
#include <stdlib.h>
int main(int count, char **words) {
    long steps = atol(words[1]), bytes = count > 2 ? atol(words[2]) : 0;
    volatile char *memory = malloc(bytes + 1);
    unsigned long state = 1;
    for (long at = 0; at < bytes; at += 512) memory[at] = 1;
    while (steps--) state = (state ^ state >> 7) * 6364136223846793005u + 1;
    return state == 0;
}
"""


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder to work in, with a store of its own, and bytecode as an installed perfx has it."""
    with TemporaryDirectory() as folder:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for name in ("PERFX_STORE", "PERFX_LOCK", "XDG_CACHE_HOME", "PYTHONPYCACHEPREFIX"):
            os.environ[name] = f"{folder}/{name.lower()}"
        perfx("bench", "true", "true", "-r", "3")
        yield Path(folder)


def timed(*command: str | Path) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return time.perf_counter() - start, done.stdout


def perfx(*words: str | Path) -> tuple[float, Any]:
    seconds, output = timed(sys.executable, "-m", "perfx", *words, "--json")
    return seconds, json.loads(output)


def hyperfine(*words: str) -> tuple[float, Any]:
    with NamedTemporaryFile() as export:
        seconds, _ = timed("hyperfine", "--style=none", f"--export-json={export.name}", *words)
        return seconds, json.loads(Path(export.name).read_text())["results"]


def hyperfine_version() -> str:
    return timed("hyperfine", "--version")[1].strip()


def perfx_verdict(a: str, b: str) -> tuple[float, str]:
    seconds, result = perfx("bench", a, b)
    return seconds, result["comparisons"][0]["verdict"]


def hyperfine_verdict(a: str, b: str) -> tuple[float, str]:
    seconds, results = hyperfine(a, b)
    return seconds, hyperfine_claim(*results)


def hyperfine_claim(first: Any, second: Any) -> str:
    """Its summary says `R ± S times faster`, which claims a difference if R - S is above 1."""
    ratio = max(first["mean"], second["mean"]) / min(first["mean"], second["mean"])
    spread = ratio * math.hypot(*(result["stddev"] / result["mean"] for result in (first, second)))
    if ratio - spread <= 1:
        return "unclear"
    return "slower" if second["mean"] > first["mean"] else "faster"


def verdicts(title: str, a: str, b: str, counted: tuple[str, ...], trials: int) -> None:
    """hyperfine takes every fifth turn, since it needs several times as long."""
    results: dict[str, list[tuple[float, str]]] = {"perfx": [], "hyperfine": []}
    for trial in range(trials):
        results["perfx"].append(perfx_verdict(a, b))
        if trial % 5 == 0:
            results["hyperfine"].append(hyperfine_verdict(a, b))
    walls = {tool: statistics.mean(seconds for seconds, _ in found) for tool, found in results.items()}
    for tool, found in results.items():
        hits = sum(verdict in counted for _, verdict in found)
        print(f"{title}: {tool} {hits} of {len(found)}, {walls[tool]:.2f} s each")
    print(f"{title}: wall time ratio {walls['perfx'] / walls['hyperfine']:.2f}")


def churn() -> None:
    """Keeps a core busy for a share of the time that swings between none and all of it every 13 s."""
    while True:
        start = time.monotonic()
        share = 0.5 + 0.5 * math.sin(start * 2 * math.pi / 13)
        while time.monotonic() < start + 0.004 * share:
            pass
        time.sleep(0.004 * (1 - share))


@contextmanager
def drifting_load() -> Iterator[None]:
    workers = [multiprocessing.Process(target=churn, daemon=True) for _ in range(2 * (os.cpu_count() or 1))]
    for worker in workers:
        worker.start()
    try:
        yield
    finally:
        for worker in workers:
            worker.kill()


def scan(command: str) -> None:
    words = ["-P", "n", "1", "20", f"{command} {{n}}"]
    ours, result = perfx("bench", *words)
    _, [reference] = hyperfine("-N", "-r", "200", f"{command} 1")
    theirs, _ = hyperfine(*words)
    worst = max(abs(row["time"] / reference["median"] - 1) for row in result["points"])
    print(f"scan: perfx {ours:.1f} s, hyperfine {theirs:.1f} s, ratio {ours / theirs:.2f}")
    print(f"scan: the worst median is {worst:.1%} off the reference")


def overhead() -> None:
    words = ["-N", "-r", "5000", "/bin/true"]
    turns = [(perfx("bench", *words), hyperfine(*words)) for _ in range(3)]
    figures = {
        "reported time of /bin/true, µs": [
            (a["points"][0]["time"] * 1e6, b[0]["median"] * 1e6) for (_, a), (_, b) in turns
        ],
        "wall time of 5,000 runs, s": [(a, b) for (a, _), (b, _) in turns],
    }
    for title, pairs in figures.items():
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        print(f"{title}: perfx {ours:.2f}, hyperfine {theirs:.2f}, ratio {ours / theirs:.2f}")


def memory(work: Path) -> None:
    for megabytes in (0, 4, 49):
        words = [str(work), "0", str(megabytes * 10**6)]
        ours = perfx("bench", " ".join(words))[1]["points"][0]["max_rss"] / 1e6
        kibibytes = [int(timed("time", "-o", "/dev/stdout", "-f", "%M", *words)[1]) for _ in range(9)]
        theirs = statistics.median(kibibytes) * 1024 / 1e6
        print(f"peak memory, MB: perfx {ours:.2f}, GNU time {theirs:.2f}, ratio {ours / theirs:.2f}")


def build_work(folder: Path) -> tuple[Path, int]:
    """The program, and the argument with which it takes 50 ms."""
    (folder / "work.c").write_text(WORK)
    timed("cc", "-O2", "-o", work := folder / "work", folder / "work.c")
    return work, round(10**8 * 0.05 / min(timed(work, str(10**8))[0] for _ in range(3)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["quiet", "drift", "change", "scan", "overhead", "memory"]
    )
    parser.add_argument("--trials", type=int, default=20)
    options = parser.parse_args()
    if missing := [tool for tool in ("cc", "hyperfine", "time") if not shutil.which(tool)]:
        sys.exit(f"This benchmark needs {', '.join(missing)}.")
    print(hyperfine_version())
    with scratch() as folder:
        work, steps = build_work(folder)
        command, alarms = f"{work} {steps}", ("faster", "slower")

        def drift() -> None:
            with drifting_load():
                verdicts("false alarms under drift", command, command, alarms, options.trials)

        parts = {
            "quiet": lambda: verdicts("false alarms, quiet", command, command, alarms, options.trials),
            "drift": drift,
            "change": lambda: verdicts(
                "3% found", command, f"{work} {steps * 103 // 100}", ("slower",), options.trials
            ),
            "scan": lambda: scan(command),
            "overhead": overhead,
            "memory": lambda: memory(work),
        }
        for part in options.parts:
            parts[part]()


if __name__ == "__main__":
    main()
