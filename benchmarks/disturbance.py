"""Verdicts between runs and on a busy machine, beside hyperfine.

    python -m benchmarks.disturbance [PART…] [--trials N] [--seed N]

rerun         An unchanged 50 ms command against its last run, on the machine as it is.
rerun-load    The same, with four neighbours that are there for a random half of the runs.
forks         JMH files of 3 forks that differ by 5%: from one distribution, and 50% apart.
busy-change   A real 3% change beside the neighbours, which each work about 120 ms and rest 60.
busy-alarms   A command against itself beside them.
flattery      Programs that are slower than that command but sleep, write, spin or have many threads.
              The five share the trials.

Both tools run with their defaults. hyperfine takes every fifth turn, since it needs several times as long.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from benchmarks.measuring import (
    build_work,
    hyperfine,
    hyperfine_claim,
    hyperfine_verdict,
    hyperfine_version,
    perfx,
    perfx_verdict,
    scratch,
    timed,
)

NEIGHBOUR = """
import os, random, sys, time
random.seed(sys.argv[1])
while os.getppid() == int(sys.argv[2]):
    end = time.monotonic() + random.uniform(0.06, 0.18)
    while time.monotonic() < end:
        pass
    time.sleep(random.uniform(0.03, 0.09))
"""

# With `steps` of 50 ms, each way takes at least 55 ms on a quiet machine.
SLOWER_WAYS = """
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
static volatile unsigned long sink;
static void *work(void *count) {
    unsigned long state = 1;
    for (long steps = (long)count; steps--;) state = (state ^ state >> 7) * 6364136223846793005u + 1;
    sink = state;
    return 0;
}
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}
int main(int count, char **words) {
    long steps = atol(words[2]), cores = sysconf(_SC_NPROCESSORS_ONLN);
    double end = now() + 0.055;
    if (!strcmp(words[1], "sleeps")) work((void *)(steps / 2)), usleep(30000);
    if (!strcmp(words[1], "spins")) while (now() < end) continue;
    if (!strcmp(words[1], "sleeps-until")) for (work((void *)(steps / 3)); now() < end;) usleep(1000);
    if (!strcmp(words[1], "writes")) {
        int file = open(words[3], O_WRONLY | O_CREAT | O_SYNC, 0600);
        for (int part = 0; part < 10; part++) work((void *)(steps * 11 / 100)), sink = write(file, "x", 1);
    }
    if (!strcmp(words[1], "threads")) {
        pthread_t threads[4 * cores];
        for (int i = 0; i < 4 * cores; i++) pthread_create(threads + i, 0, work, (void *)(steps * 11 / 40));
        for (int i = 0; i < 4 * cores; i++) pthread_join(threads[i], 0);
    }
    return 0;
}
"""
PARTS = ["rerun", "rerun-load", "forks", "busy-change", "busy-alarms", "flattery"]
Trials = Iterator[tuple[str, str]]
"""What each trial was of, and its verdict."""


@contextmanager
def neighbours(chance: random.Random, count: int = 4) -> Iterator[None]:
    """Each has a session of its own, or else Linux's autogroups would shield the command from them."""
    command = [sys.executable, "-S", "-c", NEIGHBOUR]
    started = [
        subprocess.Popen([*command, str(chance.random()), str(os.getpid())], start_new_session=True)
        for _ in range(count)
    ]
    try:
        yield
    finally:
        for process in started:
            process.kill()
            process.wait()


def reruns(command: str, trials: int, chance: random.Random, loaded_share: float) -> Trials:
    uid = perfx("bench", command)[1]["points"][0]["uid"]
    for trial in range(trials):
        loaded = chance.random() < loaded_share
        with neighbours(chance, 4 if loaded else 0):
            [comparison] = perfx("rerun", uid)[1]["comparisons"]
        figures = [comparison[key] and round(comparison[key], 3) for key in ("low", "ratio", "high")]
        print(f"  {'loaded' if loaded else 'quiet'}: {figures}")
        yield "perfx", comparison["verdict"]
        if trial % 5 == 4:
            results = []
            for _ in range(2):
                with neighbours(chance, 4 if chance.random() < loaded_share else 0):
                    results += hyperfine(command)[1]
            yield "hyperfine", hyperfine_claim(*results)


def forks(folder: Path, trials: int, chance: random.Random) -> Trials:
    for trial in range(trials):
        for name, level in (("old", 100), ("same", 100), ("slower", 150)):
            means = [level * chance.gauss(1, 0.05) for _ in range(3)]
            raw = [[mean * chance.gauss(1, 0.003) for _ in range(20)] for mean in means]
            metric = {"score": level, "scoreUnit": "us/op", "rawData": raw}
            entry = {"benchmark": "a.B.c", "mode": "avgt", "threads": 1, "forks": 3, "primaryMetric": metric}
            (folder / f"{name}{trial}.json").write_text(json.dumps([entry]))
        perfx("import", *(folder / f"{name}{trial}.json" for name in ("old", "same", "slower")))
        for name in ("same", "slower"):
            [comparison] = perfx("compare", f"old{trial}", f"{name}{trial}")[1]["comparisons"]
            yield f"perfx, truly {name}", comparison["verdict"]


def busy(old: str, new: str, trials: int, chance: random.Random) -> Trials:
    with neighbours(chance):
        for trial in range(trials):
            yield "perfx", perfx_verdict(old, new)[1]
            if trial % 5 == 4:
                yield "hyperfine", hyperfine_verdict(old, new)[1]


def flattery(folder: Path, command: str, steps: int, trials: int, chance: random.Random) -> Trials:
    (folder / "ways.c").write_text(SLOWER_WAYS)
    timed("cc", "-O2", "-pthread", "-o", folder / "ways", folder / "ways.c")
    with neighbours(chance):
        for way in islice(cycle(("sleeps", "sleeps-until", "spins", "writes", "threads")), trials):
            yield way, perfx_verdict(command, f"{folder}/ways {way} {steps} {folder}/written")[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    trials, chance = options.trials, random.Random(options.seed)
    results: dict[str, list[tuple[str, float]]] = defaultdict(list)
    with scratch() as folder:
        work, steps = build_work(folder)
        command = f"{work} {steps}"
        parts = {
            "rerun": reruns(command, trials, chance, 0),
            "rerun-load": reruns(command, trials, chance, 0.5),
            "forks": forks(folder, trials, chance),
            "busy-change": busy(command, f"{work} {steps * 103 // 100}", trials, chance),
            "busy-alarms": busy(command, command, trials, chance),
            "flattery": flattery(folder, command, steps, trials, chance),
        }
        for part in options.parts:
            began = time.monotonic()
            for subject, verdict in parts[part]:
                results[f"{part}: {subject}"].append((verdict, time.monotonic() - began))
                print(f"{part}: {subject}: {verdict}", flush=True)
                began = time.monotonic()
    print(f"\nBeside {hyperfine_version()}, with the median time of a trial:")
    for title, found in results.items():
        verdicts, seconds = zip(*found, strict=True)
        counts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())
        print(f"{title}: of {len(found)}, {counts}; {statistics.median(seconds):.1f} s")


if __name__ == "__main__":
    main()
