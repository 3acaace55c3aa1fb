"""The confirmed gain over -O3 on real projects, beside OpenTuner and random search on the same budget.

    apt-get source --download-only bzip2 lz4 lua5.4 zlib
    python -m benchmarks.flags FOLDER [--only bzip2 zlib] [--budget 60] [--seed 0] [--trials 3]

FOLDER holds those downloads. Each project is built by its own makefile, and has three inputs, of which the
search and the training see two. All three ways get the same choices, profile-guided optimisation among them,
and the same measuring and confirmation, so only their proposals differ. What is printed is one further
interleaved batch of -O3 and their winners.
"""

import argparse
import math
import os
import random
import shutil
import sys
from collections.abc import Sequence
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from perfx.analyses.search.space import Space
from perfx.analyses.search.strategy import Search
from perfx.analyses.search.transfer import Recorded
from perfx.core.columns import Floats, Ints
from perfx.core.run_table import RunTable
from perfx.measuring.plan import Options
from perfx.measuring.session import Session
from perfx.measuring.source import Source
from perfx.measuring.tuning.confirmation import confirmation_of
from perfx.measuring.tuning.goal import Goal
from perfx.measuring.tuning.plan import Flags, plan_tuning
from perfx.measuring.tuning.project import Project, project_source
from perfx.measuring.tuning.settings import Settings
from perfx.measuring.tuning.tuner import Tuner
from perfx.render.comparison_text import change_text, interval_text
from perfx.storage.store import Store


class Case(NamedTuple):
    build: str
    run: str
    input_bytes: int = 0
    """The size of each file to compress. With 0, the inputs are the Lua programs."""


CASES = {
    "bzip2": Case("make bzip2 CFLAGS={flags}", "./bzip2 -c {input}", 600_000),
    "lz4": Case("make -C programs lz4 CFLAGS={flags}", "programs/lz4 -9 -c {input}", 2_000_000),
    "lua5.4": Case("make -C src lua CFLAGS={flags} LDFLAGS={flags}", "src/lua {input}"),
    "zlib": Case("./configure --static && make minigzip CFLAGS={flags}", "./minigzip -c {input}", 1_000_000),
}
_MOST_TRIES = 20


class RandomSearch(Search):
    """It draws each flag as often as perfx's own random points do, which is far better than evenly."""

    def choose(self, candidates: Ints) -> Ints:
        return candidates[0]


class OpenTunerSearch(Search):
    """OpenTuner's default ensemble, with a parameter for each choice. It is told of the baseline."""

    def __init__(self, space: Space, seed: int) -> None:
        import opentuner
        from opentuner.api import TuningRunManager
        from opentuner.measurement.interface import DefaultMeasurementInterface

        super().__init__(space, seed)
        random.seed(seed)
        np.random.seed(seed)  # OpenTuner draws from the global generator.
        manipulator = opentuner.ConfigurationManipulator()
        for place, levels in enumerate(space.levels):
            manipulator.add_parameter(opentuner.EnumParameter(str(place), list(range(len(levels)))))
        database = "sqlite://?check_same_thread=false"  # Any thread may collect it as garbage.
        args = opentuner.default_argparser().parse_args(["--database", database, "--quiet", "--no-dups"])
        interface = DefaultMeasurementInterface(args=args, manipulator=manipulator, program_name="flags")
        baseline = dict.fromkeys(map(str, range(len(space.levels))), 0)
        interface.seed_configurations = lambda: [baseline]
        self._manager, self._result = TuningRunManager(interface, args), opentuner.Result
        self._asked: dict[bytes, Any] = {}
        self._known: dict[bytes, float] = {}

    def ask(self) -> Ints | None:
        for _ in range(_MOST_TRIES):
            if wanted := self._manager.get_next_desired_result():
                codes = [wanted.configuration.data[str(place)] for place in range(len(self._space.levels))]
                point = np.array(codes, np.uint8)
                if point.tobytes() not in self._known:
                    self._asked[point.tobytes()] = wanted
                    return point
                self._report(wanted, self._known[point.tobytes()])
        return None

    def tell(self, point: Ints, costs: Floats) -> None:
        self._known[point.tobytes()] = cost = float(costs[0])
        if wanted := self._asked.pop(point.tobytes(), None):
            self._report(wanted, cost)

    def _report(self, wanted: Any, cost: float) -> None:
        result = self._result(time=math.inf, state="ERROR") if math.isnan(cost) else self._result(time=cost)
        self._manager.report_result(wanted, result)


class RandomTuner(Tuner):
    def strategy(self, space: Space, seed: int, sources: Sequence[Recorded]) -> Search:
        return RandomSearch(replace(space, opening=None), seed)


class OpenTunerTuner(Tuner):
    def strategy(self, space: Space, seed: int, sources: Sequence[Recorded]) -> Search:
        return OpenTunerSearch(space, seed)


WAYS = {"perfx": Tuner, "OpenTuner": OpenTunerTuner, "random": RandomTuner}


def inputs_of(case: Case, folder: Path) -> list[str]:
    """Source code, a table of numbers and machine code; or three Lua programs."""
    if not case.input_bytes:
        return sorted(map(str, (Path(__file__).parent / "programs").absolute().glob("*.lua")))
    numbers = np.random.default_rng(0).lognormal(3, 1, case.input_bytes // 8)
    contents = {
        "text": b"".join(path.read_bytes() for path in sorted(Path(os.__file__).parent.glob("*.py"))),
        "table": "".join(f"{row},{value:.3f}\n" for row, value in enumerate(numbers)).encode(),
        "code": Path(sys.executable).read_bytes() + Path("/bin/bash").read_bytes(),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content[: case.input_bytes])
    return [str(folder / name) for name in contents]


def source_of(name: str, downloads: Path, folder: Path) -> Source:
    case = CASES[name]
    if not (archive := next(downloads.glob(f"{name}_*.orig.tar.[bgx]*"), None)):
        raise SystemExit(f"{downloads} lacks {name}. Run there: apt-get source --download-only {name}")
    shutil.unpack_archive(archive, folder / "source")
    project = Project(case.build, case.run, {"input": inputs_of(case, folder)})
    with chdir(next((folder / "source").iterdir())):
        return project_source(project, "-O3")


def contest(store: Store, source: Source, goal: Goal, given: argparse.Namespace) -> None:
    """One session serves all the ways, so that each set of flags is built once."""
    options, winners = Options(jobs=given.jobs), {}
    with Session(store.path) as session:
        for way in given.ways:
            tuning = plan_tuning(
                store, source, goal, options, flags=Flags(), experiment=way, confirm_runs=given.confirm
            )
            outcome = WAYS[way](session, store, tuning).run()
            assert outcome.best
            winners[way] = str(outcome.best["flags"])
            print(
                f"  {way}, after {len(outcome.trace)}: {winners[way]}",
                *outcome.notes,
                sep="\n    ",
                flush=True,
            )
        tuning = plan_tuning(store, source, goal, options, flags=Flags(), experiment="winners")
        settings = Settings(session, store, tuning, outcome.objectives)
        settings.start(RunTable.of([]))
        distinct = list(dict.fromkeys(["-O3", *winners.values()]))
        runs = settings.measure(
            [tuning.baseline.parameters | {"flags": f} for f in distinct], runs=given.runs
        )
    found = confirmation_of("-O3", runs, tuning.workloads, outcome.objectives[0], "the winners")
    assert found
    gains = {gain.parameters["flags"]: gain for gain in found.leaders.comparisons}
    for way, flags in winners.items():
        text = "no better than -O3" if flags == "-O3" else "failed"
        if gain := gains.get(flags):
            unseen = found.by_workload[gain.candidate][-1]
            text = f"{change_text(gain.ratio)} ({interval_text(gain)}), unseen {change_text(unseen.ratio)}"
        print(f"  {way:10} {text}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--budget", default="60")
    parser.add_argument("--seed", type=int, default=0, help="That of the first trial.")
    parser.add_argument("--trials", type=int, default=3)
    parser.add_argument("--objective", default="time")
    parser.add_argument("--runs", type=int, default=30, help="Samples a side in the last batch.")
    parser.add_argument("--confirm", type=int, help="Samples a side in each search's own confirmation.")
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    downloads = given.folder.absolute()
    for seed in range(given.seed, given.seed + given.trials):
        for name in given.only:
            # OpenTuner writes its log into the current folder.
            with TemporaryDirectory() as folder, chdir(folder), Store(Path(folder, "store.sqlite")) as store:
                os.environ["XDG_CACHE_HOME"] = folder
                print(f"{name}, seed {seed}", flush=True)
                source = source_of(name, downloads, Path(folder))
                contest(store, source, Goal(given.budget, (given.objective,), seed=seed), given)


if __name__ == "__main__":
    main()
