"""How quickly a large flame graph opens and moves: python -m benchmarks.flame

The explorer runs in a terminal of 200x50, and each time is from a key to the screen that answers it. The
profiles are generated: 100,000 distinct stacks of 5,000 functions, each a branch off an earlier one. A
move in the explorer's own table is the yardstick.
"""

import argparse
import random
import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import perfx
from benchmarks.terminal import DOWN, Terminal
from perfx.core.call_tree import Stack
from perfx.core.profile import Profile, Sampling
from perfx.core.uid import id_text
from perfx.operations.profile_stored import keep_profile
from perfx.storage.store import Store

FUNCTIONS, EXECUTIONS = 5000, 4
OPENED = r"(?s) functions.*program"


def stacks_of(count: int, rng: random.Random) -> list[Stack]:
    names = [f"module_{n % 50}::function_{n}" for n in range(FUNCTIONS)]
    stacks: list[Stack] = [("program", "main", *rng.choices(names, k=20))]
    seen = set(stacks)
    while len(stacks) < count:
        trunk = rng.choice(stacks)
        stack = (*trunk[: max(2, len(trunk) - rng.randint(0, 4))], *rng.choices(names, k=rng.randint(1, 4)))
        if stack not in seen:
            seen.add(stack)
            stacks.append(stack)
    return stacks


def fill(folder: Path, count: int, seed: int) -> Path:
    """A store with two profiled points. A tenth of the second's stacks are its own."""
    path, rng = folder / "store", random.Random(seed)
    stacks = stacks_of(count + count // 10, rng)
    (folder / "large.csv").write_text("side,time_s\nold,1\nnew,2\n")
    with perfx.open_store(path) as api:
        api.import_files(folder / "large.csv")
    with Store(path) as store:
        for uid, own in zip(store.uids("large"), (stacks[:count], stacks[-count:]), strict=True):
            executions = [{stack: rng.randint(1, 9) / 4000 for stack in own} for _ in range(EXECUTIONS)]
            sampling = Sampling(profiler="perf", interval=1 / 4000, batch="turns")
            keep_profile(store, f"large:{id_text(uid)}", Profile.of(executions, sampling))
    return path


def trial(store: Path, *, compare: bool) -> dict[str, float]:
    with Terminal([sys.executable, "-m", "perfx", "--store", store, "explore", "large"]) as terminal:
        terminal.until("old")
        terminal.type("\x1b[1~", pause=1)
        times = {"table move": terminal.press(" ").until("1 selected")}
        terminal.type(" " if compare else "\x1b")
        times["open"] = terminal.press("Z").until(OPENED)
        terminal.type("\x1b[1~", DOWN)
        times["move"] = terminal.press(DOWN).until("main ← program")
        terminal.type("/", *"function_432")
        times["find"] = terminal.press("1").until(" 1 found")
        terminal.type("\r", "\x7f")
        times["zoom"] = terminal.press("\r").until(r"│.▲?▼?module_21::function_4321 {90}")
        terminal.type("q")
        times["reopen"] = terminal.press("Z").until(OPENED)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--stacks", type=int, default=100_000)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        store = fill(Path(folder), options.stacks, options.seed)
        for name in ("one profile", "comparison"):
            trials = []
            for _ in range(options.trials):
                trials.append(trial(store, compare=name == "comparison"))
                print(name, in_milliseconds(trials[-1]), flush=True)
            medians = {step: statistics.median(times[step] for times in trials) for step in trials[0]}
            print(f"median, {name}", in_milliseconds(medians), flush=True)


def in_milliseconds(times: dict[str, float]) -> str:
    return ", ".join(f"{step} {seconds * 1000:.0f} ms" for step, seconds in times.items())


if __name__ == "__main__":
    main()
