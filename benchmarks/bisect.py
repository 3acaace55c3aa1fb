"""Bisection beside `git bisect run` with hyperfine and a threshold, under a load that swings slowly.

    python -m benchmarks.bisect [perfx] [git] [--trials N] [--seed N] [--quiet] [--step 0.05]

Each trial plants a step at a random one of 64 commits of a 50 ms program. Every commit gives another binary,
so none can be passed over as identical. With `--step 0` the right answer is to blame nobody.
perfx goes on to profile the commit that it blames, so the time until then is given too.
"""

import argparse
import os
import random
import re
import shutil
import statistics
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from benchmarks.measuring import drifting_load, hyperfine, hyperfine_version, perfx, scratch, timed

COMMITS = 64
SECONDS = 0.05
PROGRAM = """
int main(void) {{
    unsigned long state = {number};
    for (long step = 0; step < {steps}; step++) state = (state ^ state >> 7) * 6364136223846793005u + 1;
    return state == 0;
}}
"""
RECIPE = 'name = "work"\nfiles = ["work.c"]\nbuild = "cc -O2 -o work work.c"\nrun = "./work"\n'
JUDGE = """
import json, subprocess, sys
subprocess.run("cc -O2 -o work work.c && hyperfine -N --export-json out.json ./work", shell=True, check=True)
[result] = json.load(open("out.json"))["results"]
print("Samples:", len(result["times"]))
sys.exit(result["median"] > float(sys.argv[1]))
"""


class Attempt(NamedTuple):
    seconds: float
    searching_seconds: float
    """Until the profile of the blamed commit began."""
    blamed: str | None
    builds: int
    samples: int


def git(folder: Path, *words: str) -> str:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    return timed("git", "-C", folder, *identity, *words)[1].strip()


def built(folder: Path, steps: int) -> str:
    (folder / "work.c").write_text(PROGRAM.format(number=1, steps=steps))
    timed("cc", "-O2", "-o", folder / "work", folder / "work.c")
    return str(folder / "work")


def planted(folder: Path, steps: int, step: float, culprit: int) -> list[str]:
    """Make a repository whose program does more work from the culprit on, and return its commits."""
    folder.mkdir()
    git(folder, "init", "-q", "-b", "main")
    (folder / "recipe.toml").write_text(RECIPE)
    for number in range(COMMITS + 1):
        amount = round(steps * (1 + step)) if number >= culprit else steps
        (folder / "work.c").write_text(PROGRAM.format(number=number + 1, steps=amount))
        git(folder, "add", "work.c")
        git(folder, "commit", "-qm", f"Commit {number}")
    return git(folder, "rev-list", "--reverse", "main").split()


def watch_perf(folder: Path) -> None:
    """Have `perf record` leave a file `profiling` in the folder, dated by its first start."""
    if perf := shutil.which("perf"):
        mark, wrapper = folder / "profiling", folder / "bin" / "perf"
        wrapper.parent.mkdir()
        wrapper.write_text(f'#!/bin/sh\n[ "$1" != record ] || : >>{mark}\nexec {perf} "$@"\n')
        wrapper.chmod(0o755)
        os.environ["PATH"] = f"{wrapper.parent}:{os.environ['PATH']}"


def by_perfx(folder: Path, good: str) -> Attempt:
    mark, began = folder.parent / "profiling", time.time()
    mark.unlink(missing_ok=True)
    seconds, found = perfx("bisect", folder / "recipe.toml", good, "main", "--fresh")
    searching = mark.stat().st_mtime - began if mark.exists() else seconds
    return Attempt(seconds, searching, found["commit"], found["builds"], found["samples"])


def by_git(folder: Path, good: str, step: float) -> Attempt:
    """The threshold is the best that a user could choose: half the true step above the good end."""
    git(folder, "checkout", "-q", good)
    building, _ = timed("cc", "-O2", "-o", folder / "work", folder / "work.c")
    measuring, [result] = hyperfine("-N", str(folder / "work"))
    git(folder, "bisect", "start", "main", good)
    threshold = result["median"] * (1 + (step or 0.05) / 2)
    searching, log = timed("git", "-C", folder, "bisect", "run", sys.executable, "-c", JUDGE, str(threshold))
    samples = [len(result["times"]), *map(int, re.findall(r"^Samples: (\d+)", log, re.MULTILINE))]
    blamed = git(folder, "rev-parse", "refs/bisect/bad")
    seconds = building + measuring + searching
    return Attempt(seconds, seconds, blamed, len(samples), sum(samples))


def summarise(results: dict[str, list[tuple[Attempt, bool]]]) -> None:
    print(f"\nBeside {hyperfine_version()}, with median times:")
    medians = {}
    for tool, trials in results.items():
        attempts, rights = zip(*trials, strict=True)
        seconds, searching, _, builds, samples = zip(*attempts, strict=True)
        whole, search = medians[tool] = statistics.median(seconds), statistics.median(searching)
        print(
            f"{tool}: right in {sum(rights)} of {len(trials)}, {whole:.1f} s ({search:.1f} s searching), "
            f"{min(builds)} to {max(builds)} builds, {min(samples)} to {max(samples)} samples"
        )
    if len(medians) == 2:
        whole, search = (seconds / medians["git"][0] for seconds in medians["perfx"])
        print(f"wall time ratio {whole:.2f}, and {search:.2f} without the profile")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*", default=["perfx", "git"])
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--step", type=float, default=0.05)
    parser.add_argument("--quiet", action="store_true", help="without the load")
    given = parser.parse_args()
    results: dict[str, list[tuple[Attempt, bool]]] = {tool: [] for tool in given.tools}
    with scratch() as folder:
        watch_perf(folder)
        _, [probe] = hyperfine("-N", "-r", "5", built(folder, 10**7))
        steps = round(10**7 * SECONDS / probe["min"])
        for seed in range(given.seed, given.seed + given.trials):
            place, repository = random.Random(seed).randint(1, COMMITS), folder / f"trial-{seed}"
            commits = planted(repository, steps, given.step, place)
            for tool, trials in results.items():
                with nullcontext() if given.quiet else drifting_load():
                    if tool == "perfx":
                        attempt = by_perfx(repository, commits[0])
                    else:
                        attempt = by_git(repository, commits[0], given.step)
                is_right = attempt.blamed == (commits[place] if given.step else None)
                trials.append((attempt, is_right))
                who = commits.index(attempt.blamed) if attempt.blamed else "nobody"
                verdict = "right" if is_right else "WRONG"
                print(f"seed {seed}: {tool} blames {who}: {verdict}, {attempt.seconds:.1f} s", flush=True)
    summarise(results)


if __name__ == "__main__":
    main()
