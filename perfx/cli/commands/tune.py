import random
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from perfx.cli import measuring
from perfx.cli.options import complete_experiment, json_option, open_store, split_names, store_option
from perfx.cli.output import can_prompt, print_json, say
from perfx.core.errors import PerfxError

if TYPE_CHECKING:
    from perfx.measuring.tuning.goal import Goal, Outcome
    from perfx.measuring.tuning.plan import Tuning
    from perfx.storage.store import Store

_OF_A_PROGRAM = ("compiler", "arguments", "input", "link")


@click.command("tune")
@click.argument("what", nargs=-1, type=click.Path(), metavar="RECIPE|EXPERIMENT|SOURCE…")
@click.option(
    "--replay", metavar="EXPERIMENT", shell_complete=complete_experiment, help="Search its records."
)
@click.option("--where", default="", help="With --replay: only the points that pass this filter.")
@click.option("--budget", metavar="N|TIME", help="Evaluations, or a time such as 10min. Default: 60.")
@click.option(
    "--objective",
    "--metric",
    "objectives",
    multiple=True,
    metavar="METRIC[:min|:max],…",
    help="Default: time. Several give a frontier.",
)
@click.option("--target", default="", metavar="VALUE", help="Stop at a point this good, such as 14ms.")
@click.option("--seed", type=click.IntRange(0, 2**53), help="Makes the search repeatable.")
@click.option("--flags", is_flag=True, help="Search the compiler's flags for a recipe's {*flags}.")
@click.option("--base", metavar="FLAGS", help="What every candidate starts with. Default: -O3.")
@click.option("--unsafe-flags", is_flag=True, help="Also try fast-math and its kin.")
@click.option("--any-output", is_flag=True, help="Don't check each output against the baseline's.")
@click.option("--cc", "compiler", default="", help="The program's compiler. Default: cc, or c++.")
@click.option("--args", "arguments", default="", metavar="WORDS", help="The program's arguments.")
@click.option("--input", default="", metavar="FILE", help="The program's standard input.")
@click.option("--link", default="", metavar="WORDS", help="The program's libraries, beyond -lm -pthread.")
@click.option("--set", "values", multiple=True, metavar="NAME=A,B", help="Replace values, or a setting.")
@click.option("-r", "--runs", type=measuring.COUNT, help="Samples of a candidate, at most. Default: 3.")
@click.option(
    "--confirm",
    type=click.IntRange(0, 10**7),
    metavar="N",
    help="Fresh samples of the leaders; 0 for none. Default: 10 or more.",
)
@click.option("-w", "--warmup", type=click.IntRange(0), help="Executions before the first sample.")
@click.option("--timeout", type=measuring.time, help="Stop an execution after this long.")
@click.option("--on", multiple=True, metavar="HOST,…", help="Hosts that share the candidates, or slurm.")
@click.option("-j", "--jobs", type=click.IntRange(1, 1000), help="Candidates at a time, per host.")
@click.option("--fresh", is_flag=True, help="Ignore the points already stored.")
@measuring.experiment_option
@measuring.merge_option
@measuring.trust_option
@measuring.dry_run_option
@json_option
@store_option
def command(
    what: tuple[str, ...],
    replay: str | None,
    where: str,
    budget: str | None,
    objectives: tuple[str, ...],
    target: str,
    seed: int | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Search for the best parameters or compiler flags, and confirm the winner.

    Stored points are not measured again, and an interrupted search resumes.

    \b
    Examples:
      perfx tune prog.c --args "input.txt"          flags on top of -O3
      perfx tune prog.c --cc clang --budget 10min --objective time,binary_size
      perfx tune recipe.toml --budget 100 --on pi4
      perfx tune sgemm-opencl --budget 30           a stored experiment's recipe
      perfx tune --replay sgemm_product --budget 200 --target 14ms
    """
    from perfx.cli.results import INTERRUPTED
    from perfx.measuring.tuning.goal import DEFAULT_BUDGET, Goal
    from perfx.measuring.tuning.summary import outcome_text

    if bool(what) == bool(replay):
        raise click.UsageError("Give a recipe, an experiment or source files; or else --replay EXPERIMENT.")
    seed = random.randrange(2**31) if seed is None else seed
    goal = Goal(DEFAULT_BUDGET if budget is None else budget, split_names(",".join(objectives)), target, seed)
    if replay:
        outcome = _replay(replay, goal, where, given)
    elif where:
        raise click.UsageError("--where goes with --replay. Narrow a recipe with --set or a constraint.")
    else:
        outcome = _tune(open_store(), what, goal, given)
    for note in outcome.notes:
        say(note)
    if outcome.ending == "interrupted":
        say("Interrupted. The finished points are kept: run it again to resume.")
    if as_json:
        say(f"Stopped: {outcome.ending}.")
        print_json(outcome.as_json() | {"seed": seed})
    else:
        click.echo(outcome_text(outcome))
    raise click.exceptions.Exit(INTERRUPTED if outcome.ending == "interrupted" else int(not outcome.best))


def _replay(experiment: str, goal: "Goal", where: str, given: dict[str, Any]) -> "Outcome":
    from perfx.measuring.tuning.replay import replay
    from perfx.tables.loading import open_table

    _refuse([name for name, value in given.items() if value], "--replay runs nothing")
    return replay(open_table(open_store(), experiment), goal, where)


def _refuse(names: list[str], reason: str) -> None:
    for option in command.params:
        if option.name in names:
            raise click.UsageError(f"{reason}, so {option.opts[-1]} does not apply.")


def _tune(store: "Store", what: tuple[str, ...], goal: "Goal", given: dict[str, Any]) -> "Outcome":
    from perfx.measuring.tuning.job import TuneJob

    tuning, stored = _plan(store, what, goal, given)
    if given["dry_run"]:
        click.echo(tuning.describe())
        raise click.exceptions.Exit
    if stored and not store.has_consent(tuning.consent):
        if not given["trust"]:
            say(tuning.describe())
            if not (can_prompt() and click.confirm("Run these commands?", err=True)):
                raise PerfxError("A stored recipe may have been imported. Agree to run it with --trust.")
        store.give_consent([tuning.consent])
    job = TuneJob(store.path, tuning)
    with measuring.showing_progress(job):
        return job.run().outcome


def _plan(
    store: "Store", what: tuple[str, ...], goal: "Goal", given: dict[str, Any]
) -> tuple["Tuning", bool]:
    """And whether its recipe is from the store."""
    from perfx.core.recipe_file import load_recipe
    from perfx.measuring.plan import Options, with_values
    from perfx.measuring.tuning.plan import Flags, plan_tuning, stored_recipe
    from perfx.measuring.tuning.program import DEFAULT_BASE, SOURCE_SUFFIXES, Program, program_recipe

    paths, experiment, base = list(map(Path, what)), given["experiment"], given["base"]
    is_program = all(path.suffix in SOURCE_SUFFIXES for path in paths)
    stored = (
        not is_program
        and what[0] in store
        and not (paths[0].is_file() or (paths[0] / "recipe.toml").exists())
    )
    if is_program:
        program = Program(paths, **{name: given[name] for name in _OF_A_PROGRAM})
        packed = program_recipe(program, DEFAULT_BASE if base is None else base)
    elif len(paths) > 1:
        raise click.UsageError("Give one recipe, or only source files. A program's arguments go in --args.")
    else:
        _refuse([name for name in _OF_A_PROGRAM if given[name]], "A recipe has its own commands")
        packed, own = stored_recipe(store, what[0]) if stored else (load_recipe(paths[0]), "")
        experiment = experiment or own
    flags = Flags(base, given["unsafe_flags"], given["any_output"])
    options = Options(
        on=given["on"] or ("local",),
        **{name: given[name] for name in ("runs", "warmup", "timeout", "jobs", "fresh")},
    )
    tuning = plan_tuning(
        store,
        with_values(packed, measuring.assignments(given["values"])),
        goal,
        options,
        flags=flags if is_program or given["flags"] or flags != Flags() else None,
        experiment=experiment,
        merge=given["merge"],
        confirm_runs=given["confirm"],
    )
    return tuning, stored
