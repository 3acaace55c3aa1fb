"""The confirmed gain over -O3 on real C programs, beside random search of the same flags on the same budget.

    python -m benchmarks.flags [--budget 60] ["PROGRAM.c ARGUMENT…" …]

The default programs need Debian's zlib1g-dev and libstb-dev. Each search confirms its own winner; what is
printed is one further interleaved batch of -O3 and the two winners.
"""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from perfx.analyses.search.space import Space
from perfx.analyses.search.strategy import Search
from perfx.analyses.search.transfer import Recorded
from perfx.core.columns import Ints
from perfx.measuring.plan import Options
from perfx.measuring.session import Session
from perfx.measuring.sweep import plan_points
from perfx.measuring.tuning.goal import Goal
from perfx.measuring.tuning.judging import judge
from perfx.measuring.tuning.plan import Flags, plan_tuning
from perfx.measuring.tuning.program import Program, program_source
from perfx.measuring.tuning.tuner import Tuner
from perfx.render.comparison_text import comparison_blocks
from perfx.render.document import Answer
from perfx.render.terminal import terminal_text
from perfx.storage.store import Store

PROGRAMS = [
    "/usr/share/doc/zlib1g-dev/examples/enough.c 170 9 14",
    str(Path(__file__).parent / "programs" / "jpeg.c"),
]


class RandomSearch(Search):
    def choose(self, candidates: Ints) -> Ints:
        return candidates[0]


class RandomTuner(Tuner):
    def strategy(self, space: Space, seed: int, sources: Sequence[Recorded]) -> Search:
        return RandomSearch(space, seed)


def contest(store: Store, line: str, goal: Goal) -> None:
    source, _, arguments = line.partition(" ")
    program = program_source(Program([Path(source)], arguments=arguments), "-O3")
    winners = {"-O3": "-O3"}
    for name, kind in {"perfx": Tuner, "random": RandomTuner}.items():
        tuning = plan_tuning(
            store, program, goal, flags=Flags(), experiment=f"{program.packed.recipe.name} {name}"
        )
        with Session(store.path) as session:
            outcome = kind(session, store, tuning).run()
        assert outcome.best
        winners[name] = str(outcome.best["flags"])
        print(f"{name}: {winners[name]}", flush=True)
    plan = plan_points(store, program, [{"flags": flags} for flags in winners.values()], Options(runs=40))
    with Session(store.path) as session:
        runs = {run.parameters["flags"]: run for run in session.measure(plan).runs}
    baseline, *others = [(name, runs[flags]) for name, flags in winners.items()]
    report = judge(baseline, others, Path(source).name, outcome.objectives[0])
    print(terminal_text(Answer(blocks=comparison_blocks(report)), None), end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("programs", nargs="*", default=PROGRAMS)
    parser.add_argument("--budget", default="60")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with TemporaryDirectory() as folder, Store(Path(folder) / "store.sqlite") as store:
        os.environ["XDG_CACHE_HOME"] = folder
        for line in given.programs:
            contest(store, line, Goal(given.budget, seed=given.seed))


if __name__ == "__main__":
    main()
