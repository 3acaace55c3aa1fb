"""`tune` and `reduce`: search for the best point, and cut its flags to those that matter."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from perfx.core.errors import PerfxError
from perfx.core.experiment import View
from perfx.core.text import split_names
from perfx.measuring.harnesses.choosing import split_choice
from perfx.measuring.plan import DEFAULTS
from perfx.measuring.source import Source, typed
from perfx.measuring.tuning.flag_use import has_flags
from perfx.measuring.tuning.goal import DEFAULT_BUDGET, Goal, Outcome
from perfx.measuring.tuning.plan import (
    Flags,
    of_one_benchmark,
    only_flags_can_vary,
    plan_tuning,
    stored_source,
)
from perfx.measuring.tuning.program import DEFAULT_BASE, SOURCE_SUFFIXES, Program, program_source
from perfx.measuring.tuning.project import Project, project_source
from perfx.measuring.tuning.reducer import Reducer, plan_reduction
from perfx.measuring.tuning.tuner import Tuner
from perfx.operations.job import Finished, Job, Options, Session
from perfx.operations.results import conclude
from perfx.operations.tuning_text import outcome_blocks, reduced_blocks
from perfx.render.document import Answer
from perfx.render.document import Outcome as Ending
from perfx.storage.address import Address, locate
from perfx.storage.store import Store
from perfx.tables.loading import open_sheet

__all__ = [
    "DEFAULT_BASE",
    "DEFAULT_BUDGET",
    "Goal",
    "Subject",
    "goal_of",
    "reduce",
    "tunable",
    "tune",
    "tune_recorded",
]


@dataclass(frozen=True)
class Subject:
    """What to tune. The fields mean what the options of `perfx tune` mean."""

    names: Sequence[str]
    """A recipe's file, an experiment, or a program's source files. With `build` and `run`, nothing."""
    values: Mapping[str, str] = field(default_factory=dict)
    flags: bool = False
    base: str | None = None
    unsafe_flags: bool = False
    any_output: bool = False
    cc: str = ""
    args: str = ""
    input: str = ""
    link: str = ""
    build: str = ""
    run: str = ""
    workloads: Mapping[str, Sequence[str]] = field(default_factory=dict)
    train: str | None = None
    binary: str = ""

    @property
    def is_program(self) -> bool:
        return bool(self.names) and all(Path(name).suffix in SOURCE_SUFFIXES for name in self.names)


def goal_of(
    budget: str | None = None, objectives: Sequence[str] = (), target: str = "", seed: int | None = None
) -> Goal:
    """An objective may be several, with commas between them. With no seed, one is drawn."""
    names = split_names(",".join(objectives))
    seed = random.randrange(2**31) if seed is None else seed
    return Goal(DEFAULT_BUDGET if budget is None else budget, names, target, seed)


def tunable(store: Store, experiment: str) -> tuple[str, bool] | None:
    """The name of the experiment's recipe, if it has one, and whether its flags can be searched."""
    if not (key := store.recipe_key(experiment)):
        return None
    recipe, _ = store.contents.listed_recipe(key)
    return recipe.name, has_flags(recipe)


def tune(
    store: Store,
    subject: Subject,
    goal: Goal,
    options: Options = DEFAULTS,
    *,
    experiment: str = "",
    merge: bool = False,
    confirm_runs: int | None = None,
    learn_from: Sequence[str] = (),
) -> Job:
    source, own_experiment = _source(store, subject)
    values, benchmark = split_choice(source.packed.recipe, subject.values)
    flags = Flags(subject.base, subject.unsafe_flags, subject.any_output)
    searches_flags = subject.flags or flags != Flags() or only_flags_can_vary(source)
    tuning = plan_tuning(
        store,
        source.with_values(values),
        goal,
        options,
        flags=flags if searches_flags else None,
        experiment=experiment or own_experiment,
        merge=merge,
        confirm_runs=confirm_runs,
        learn_from=tuple(learn_from),
    )

    def work(store: Store, session: Session) -> Finished:
        searched = tuning
        if tuning.baseline.is_suite:
            result = session.measure(replace(tuning.plan, options=options.with_runs(1)))
            if result.cancelled:
                return Finished(conclude(Answer(), result))
            searched = of_one_benchmark(store, tuning, result.runs, benchmark)
        outcome = Tuner(session, store, searched).run()
        focus = Address(outcome.experiment, str(outcome.best["uid"])) if outcome.best else None
        return Finished(_tuned(outcome, goal), "" if focus else "no point worked", focus, show=True)

    return Job(store, tuning.plan, work, f"tuning {tuning.experiment}")


def tune_recorded(
    store: Store,
    experiment: str,
    goal: Goal,
    where: str = "",
    *,
    learn_from: Sequence[str] = (),
    fresh: bool = False,
) -> Answer:
    """Search an experiment's recorded points. Nothing runs, and nothing is stored."""
    sheet = open_sheet(store, experiment, View(where=where))
    from perfx.measuring.tuning.replay import replay  # It brings in scipy.

    return _tuned(replay(store, sheet, goal, learn_from, fresh=fresh), goal)


def reduce(
    store: Store, point: str, options: Options = DEFAULTS, *, base: str | None = None, metric: str = "time"
) -> Job:
    address = locate(store, point)
    reduction = plan_reduction(store, address, options, base=base, metric=metric)

    def work(store: Store, session: Session) -> Finished:
        reduced = Reducer(session, store, reduction).run()
        if not reduced:
            return Finished(
                Answer(messages=["Interrupted. The finished samples are kept."], outcome="interrupted")
            )
        outcome: Ending = "ok" if reduced.row and reduced.row["status"] == "ok" else "failed"
        answer = Answer("", reduced_blocks(reduced), reduced.as_json(), reduced.notes, outcome)
        focus = address._replace(uid=str(reduced.row["uid"])) if reduced.row else None
        return Finished(answer, focus=focus, show=True)

    return Job(store, reduction.plan, work, f"reducing {reduction.plan.title}")


def _source(store: Store, subject: Subject) -> tuple[Source, str]:
    """The recipe to tune. For a stored one, also the experiment that the search fills."""
    paths, base = list(map(Path, subject.names)), DEFAULT_BASE if subject.base is None else subject.base
    if subject.build or subject.run:
        return project_source(_project(subject), base), ""
    if subject.workloads or subject.train is not None or subject.binary:
        raise PerfxError("-L, --train and --binary go with --build and --run. A recipe has keys for them.")
    if not paths:
        raise PerfxError("Give a recipe, an experiment or source files; --build and --run; or --replay.")
    if subject.is_program:
        program = Program(paths, subject.cc, subject.args, subject.input, subject.link)
        return program_source(program, base), ""
    if len(paths) > 1:
        raise PerfxError("Give one recipe, or only source files. A program's arguments go in --args.")
    for option in ("cc", "args", "input", "link"):
        if getattr(subject, option):
            raise PerfxError(f"A recipe has its own commands, so --{option} does not apply.")
    if subject.names[0] in store and not (paths[0].is_file() or (paths[0] / "recipe.toml").exists()):
        return stored_source(store, subject.names[0])
    return Source.load(paths[0]), ""


def _project(subject: Subject) -> Project:
    if not (subject.build and subject.run):
        raise PerfxError("Give both --build and --run.")
    if subject.names:
        raise PerfxError(f"--build tunes the project in this folder, so {subject.names[0]} does not apply.")
    if subject.args or subject.link:
        raise PerfxError("Put arguments in --run, and libraries in --build.")
    workloads = {name: list(map(typed, values)) for name, values in subject.workloads.items()}
    return Project(
        subject.build, subject.run, workloads, subject.train, subject.binary, subject.cc, subject.input
    )


def _tuned(outcome: Outcome, goal: Goal) -> Answer:
    answer = Answer("", outcome_blocks(outcome), outcome.as_json() | {"seed": goal.seed}, outcome.notes)
    if outcome.ending == "interrupted":
        answer.messages.append("Interrupted. The finished points are kept: run it again to resume.")
        answer.outcome = "interrupted"
    elif not outcome.best:
        answer.outcome = "failed"
    return answer
