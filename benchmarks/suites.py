"""A verdict on two suites of ten benchmarks, one of which does 5% more work in the second.

    python -m benchmarks.suites [PART…] [--trials N] [--seed N]

simulation    The stopping rule and the verdicts on made-up noise, with no process.
google, go    `perfx bench --results auto` on two Google Benchmark binaries, or two Go test binaries.
google-peer   Nine repetitions of each binary, judged as the library's compare.py does: a U test at 5%.
go-peer       `-count 10` of each, judged by benchstat if it is installed, and else by the same test.

A peer takes minutes a trial, so it gets one for every twenty. The simulation gets twenty for each.
"""

import argparse
import json
import math
import random
import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import mannwhitneyu

from benchmarks.measuring import scratch
from perfx.core.dimension import STANDARD_METRICS
from perfx.core.recipe import Recipe
from perfx.core.records import Details, Run, Sample
from perfx.core.run_table import RunTable
from perfx.measuring.harnesses.rounds import outlook, suite_rule
from perfx.measuring.plan import DEFAULTS
from perfx.stats.comparison import TOLERANCE, Pairs
from perfx.stats.log_samples import Side
from perfx.stats.stopping import Series

PROGRAMS = Path(__file__).with_name("programs").resolve()
COUNT = 10
EXECUTION_SECONDS = 0.025
NOISES = (0.01, 0.03, 0.05)


class Verdict(NamedTuple):
    """The numbers of the benchmarks that were called slower, and faster."""

    slower: set[int]
    faster: set[int]
    seconds: float


class Tally(NamedTuple):
    trials: int
    found: int
    accused: int
    seconds: float
    """The mean time of a trial."""


def simulated(noise: float, slow: int, seed: int) -> Verdict:
    """Each process has skewed noise of its own, 3% are outliers, and the machine drifts."""
    generator = np.random.default_rng(seed)
    times: list[dict[int, float]] = [{} for _ in range(2 * COUNT)]
    pairs = [(2 * number, 2 * number + 1) for number in range(COUNT)]
    rule = suite_rule(DEFAULTS, Recipe(name="ten", run="ten"), len(times))
    drift, turn = 0.0, 0
    while any(
        more := outlook(rule, [Series(t, len(t), len(t) * EXECUTION_SECONDS) for t in times], pairs).more
    ):
        for pair in generator.permutation(pairs):
            for place in (place for place in generator.permutation(pair) if more[place]):
                drift = 0.98 * drift + generator.normal(0, noise / 5)
                own = noise * generator.gamma(4, 0.5) + generator.exponential(0.3) * (
                    generator.random() < 0.03
                )
                times[place][turn] = float(np.exp(drift + own)) * (1.05 if place == 2 * slow + 1 else 1)
        turn += 1
    runs = [
        Run(samples=[Sample({"time": t}, round=n) for n, t in each.items()], details=Details(batch="one"))
        for each in times
    ]
    table, olds = RunTable.of(runs), 2 * np.arange(COUNT)
    compared = Pairs(Side(table, olds), Side(table, olds + 1), STANDARD_METRICS["time"])
    verdicts = {number: each.verdict for number, each in enumerate(compared.comparisons("lower", TOLERANCE))}
    return _verdict(verdicts, sum(map(len, times)) * EXECUTION_SECONDS)


def by_perfx(slow: int, seed: int) -> Verdict:
    words = ["bench", "--results", "auto", *_binaries(slow), "--seed", str(seed), "--json"]
    began = time.monotonic()
    answer = json.loads(_output(sys.executable, "-m", "perfx", *words))
    verdicts = {_number(row["label"]): row["verdict"] for row in answer["comparisons"]}
    return _verdict(verdicts, time.monotonic() - began)


def by_repetitions(slow: int, seed: int) -> Verdict:
    began = time.monotonic()
    outputs = [
        _output(name, "--benchmark_repetitions=9", "--benchmark_format=json") for name in _binaries(slow)
    ]
    sides = [
        [
            (row["name"], row["real_time"])
            for row in json.loads(text)["benchmarks"]
            if "aggregate_name" not in row
        ]
        for text in outputs
    ]
    return _verdict(_u_tests(sides), time.monotonic() - began)


def by_count(slow: int, seed: int) -> Verdict:
    began = time.monotonic()
    outputs = [_output(name, "-test.bench=.", "-test.count=10") for name in _binaries(slow)]
    if shutil.which("benchstat"):
        for name, text in zip(("old.txt", "new.txt"), outputs, strict=True):
            Path(name).write_text(text)
        changes = re.findall(r"(Kernel\d).* ([+-])[\d.]+% +\(p=", _output("benchstat", "old.txt", "new.txt"))
        verdicts = {_number(name): "slower" if sign == "+" else "faster" for name, sign in changes}
    else:
        lines = [re.findall(r"(Kernel\d)\S*\s+\d+\s+([\d.]+) ns/op", text) for text in outputs]
        verdicts = _u_tests([[(name, float(value)) for name, value in side] for side in lines])
    return _verdict(verdicts, time.monotonic() - began)


def _u_tests(sides: list[list[tuple[str, float]]]) -> dict[int, str]:
    values: dict[int, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for place, side in enumerate(sides):
        for name, value in side:
            values[_number(name)][place].append(value)
    return {
        number: "slower" if np.median(new) > np.median(old) else "faster"
        for number, (old, new) in values.items()
        if mannwhitneyu(old, new).pvalue < 0.05
    }


def _verdict(verdicts: dict[int, str], seconds: float) -> Verdict:
    slower, faster = (
        {n for n, verdict in verdicts.items() if verdict == kind} for kind in ("slower", "faster")
    )
    return Verdict(slower, faster, seconds)


def _number(name: str) -> int:
    return int(name.partition("Kernel")[2][0])


def _binaries(slow: int) -> list[str]:
    return [shutil.copy("ten", f"./ten-{suffix}") for suffix in ("x", slow)]


def _output(*words: str) -> str:
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def _build(language: str) -> None:
    if language == "google":
        _output("g++", "-O2", str(PROGRAMS / "ten.cc"), "-o", "ten", "-lbenchmark")
    else:
        _output("go", "test", "-c", "-o", "ten", str(PROGRAMS / "ten_test.go"))


def tally(title: str, trial: Callable[[int, int], Verdict], seeds: range, *, each: bool = True) -> Tally:
    """Another benchmark counts as accused if it is called slower or faster."""
    found = accused = 0
    seconds = []
    for seed in seeds:
        slow = random.Random(seed).randrange(COUNT)
        verdict = trial(slow, seed)
        others = sorted((verdict.slower | verdict.faster) - {slow})
        found, accused = found + (slow in verdict.slower), accused + bool(others)
        seconds.append(verdict.seconds)
        if each:
            outcome = "found" if slow in verdict.slower else "MISSED"
            print(
                f"{title}, seed {seed}: {slow} {outcome}, accused {others}, {verdict.seconds:.1f} s",
                flush=True,
            )
    return Tally(len(seeds), found, accused, float(np.mean(seconds)))


def summarise(tallies: dict[str, Tally]) -> None:
    print(f"\n{'':24}{'trials':>8}{'found':>8}{'another accused':>18}{'time':>10}{'of the peer':>14}")
    for title, each in tallies.items():
        peer = tallies.get(f"{title}-peer")
        share = f"{each.seconds / peer.seconds:14.2f}" if peer else ""
        print(f"{title:24}{each.trials:8}{each.found:8}{each.accused:18}{each.seconds:8.1f} s{share}")
    if "go-peer" in tallies:
        print("go-peer was judged by", "benchstat." if shutil.which("benchstat") else "the U test.")


def main() -> None:
    parts = {"google": by_perfx, "go": by_perfx, "google-peer": by_repetitions, "go-peer": by_count}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["simulation", *parts])
    parser.add_argument("--trials", type=int, default=12)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    tallies = {}
    for part in arguments.parts:
        if part == "simulation":
            seeds = range(arguments.seed, arguments.seed + 20 * arguments.trials)
            for noise in NOISES:
                title = f"simulation, {noise:.0%} noise"
                tallies[title] = tally(title, partial(simulated, noise), seeds, each=False)
            continue
        trials = math.ceil(arguments.trials / 20) if part.endswith("-peer") else arguments.trials
        with scratch() as folder, chdir(folder):
            _build(part.removesuffix("-peer"))
            tallies[part] = tally(part, parts[part], range(arguments.seed, arguments.seed + trials))
    summarise(tallies)


if __name__ == "__main__":
    main()
