"""Bisection beside `git bisect run` with hyperfine and a threshold, under a load that swings slowly.

    python -m benchmarks.bisect [perfx] [git] [--trials N] [--seed N] [--quiet] [--step 0.05]

Each trial plants a step at a random one of 64 commits of a 50 ms program. Every commit gives another binary,
so none can be passed over as identical. With `--step 0` the right answer is to blame nobody.
"""

import argparse
import random
import statistics
import sys
from contextlib import nullcontext
from pathlib import Path

from benchmarks.measuring import drifting_load, hyperfine, perfx, scratch, timed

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
sys.exit(json.load(open("out.json"))["results"][0]["median"] > float(sys.argv[1]))
"""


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


def by_perfx(folder: Path, good: str) -> tuple[float, str | None, str]:
    seconds, found = perfx("bisect", folder / "recipe.toml", good, "main", "--fresh")
    return seconds, found["commit"], f"{found['builds']} builds, {found['samples']} samples"


def by_git(folder: Path, good: str, step: float) -> tuple[float, str | None, str]:
    """The threshold is the best that a user could choose: half the true step above the good end."""
    git(folder, "checkout", "-q", good)
    building, _ = timed("cc", "-O2", "-o", folder / "work", folder / "work.c")
    measuring, [result] = hyperfine("-N", str(folder / "work"))
    git(folder, "bisect", "start", "main", good)
    threshold = result["median"] * (1 + (step or 0.05) / 2)
    searching, _ = timed("git", "-C", folder, "bisect", "run", sys.executable, "-c", JUDGE, str(threshold))
    return building + measuring + searching, git(folder, "rev-parse", "refs/bisect/bad"), "7 builds"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*", default=["perfx", "git"])
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--step", type=float, default=0.05)
    parser.add_argument("--quiet", action="store_true", help="without the load")
    given = parser.parse_args()
    results: dict[str, list[tuple[float, bool]]] = {tool: [] for tool in given.tools}
    with scratch() as folder:
        _, [probe] = hyperfine("-N", "-r", "5", built(folder, 10**7))
        steps = round(10**7 * SECONDS / probe["min"])
        for seed in range(given.seed, given.seed + given.trials):
            place, repository = random.Random(seed).randint(1, COMMITS), folder / f"trial-{seed}"
            commits = planted(repository, steps, given.step, place)
            for tool, trials in results.items():
                with nullcontext() if given.quiet else drifting_load():
                    if tool == "perfx":
                        seconds, blamed, cost = by_perfx(repository, commits[0])
                    else:
                        seconds, blamed, cost = by_git(repository, commits[0], given.step)
                trials.append((seconds, blamed == (commits[place] if given.step else None)))
                who = commits.index(blamed) if blamed else "nobody"
                verdict = "right" if trials[-1][1] else "WRONG"
                print(f"seed {seed}: {tool} blames {who}: {verdict}, {seconds:.1f} s, {cost}", flush=True)
    means = {tool: statistics.mean(seconds for seconds, _ in trials) for tool, trials in results.items()}
    for tool, trials in results.items():
        hits = sum(right for _, right in trials)
        print(f"{tool}: right in {hits} of {len(trials)}, {means[tool]:.1f} s each")
    if len(means) == 2:
        print(f"wall time ratio {means['perfx'] / means['git']:.2f}")


if __name__ == "__main__":
    main()
