from typing import Any

import click

from perfx.cli import measuring
from perfx.cli.answering import print_answer
from perfx.cli.options import complete_experiment, json_option, open_store, store_option
from perfx.cli.whole_number import WholeNumber

_OF_SUBJECT = ("flags", "base", "unsafe_flags", "any_output", "cc", "args", "input", "link")
_OF_PROJECT = ("build", "run", "train", "binary")
_OF_MEASURING = ("on", "runs", "warmup", "timeout", "jobs", "fresh")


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
@click.option("--seed", type=WholeNumber(0, 2**53), help="Makes the search repeatable.")
@click.option("--build", default="", metavar="COMMAND", help="Builds this folder's project with {flags}.")
@click.option("--run", default="", metavar="COMMAND", help="With --build: what to time.")
@click.option(
    "-L", "--parameter-list", "lists", nargs=2, multiple=True, metavar="VAR A,B", help="Workloads, as {VAR}."
)
@click.option(
    "--train", metavar="COMMAND", help="Makes a profile. Default: --run, given 3 workloads or more."
)
@click.option("--binary", default="", metavar="FILE", help="What --build makes, for its size and its twins.")
@click.option("--flags", is_flag=True, help="Search the compiler's flags for a recipe's {flags}.")
@click.option("--base", metavar="FLAGS", help="What every candidate starts with. Default: -O3.")
@click.option("--unsafe-flags", is_flag=True, help="Also try fast-math and its kin.")
@click.option("--any-output", is_flag=True, help="Don't check each output against the baseline's.")
@click.option("--cc", default="", help="The program's compiler. Default: cc, or c++.")
@click.option("--args", default="", metavar="WORDS", help="The program's arguments.")
@click.option("--input", default="", metavar="FILE", help="The program's standard input.")
@click.option("--link", default="", metavar="WORDS", help="The program's libraries, beyond -lm -pthread.")
@click.option("--set", "values", multiple=True, metavar="NAME=A,B", help="Replace values, or a setting.")
@click.option("-r", "--runs", type=measuring.COUNT, help="Samples of a candidate, at most. Default: 3.")
@click.option(
    "--confirm",
    type=WholeNumber(0, 10**7),
    metavar="N",
    help="Fresh samples of the leaders; 0 for none. Default: 10 or more.",
)
@click.option("-w", "--warmup", type=WholeNumber(0), help="Executions before the first sample.")
@click.option("--timeout", type=measuring.time, help="Stop an execution after this long.")
@click.option("--on", multiple=True, metavar="HOST,…", help="Hosts that share the candidates, or slurm.")
@click.option("-j", "--jobs", type=WholeNumber(1, 1000), help="Candidates at a time, per host.")
@click.option(
    "--learn-from",
    multiple=True,
    metavar="EXPERIMENT",
    shell_complete=complete_experiment,
    help="Start from what it showed. Other hosts and versions count anyway.",
)
@click.option("--fresh", is_flag=True, help="Ignore the experiment's stored points, hosts and versions.")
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
    learn_from: tuple[str, ...],
    as_json: bool,
    **given: Any,
) -> None:
    """Search for the best parameters or compiler flags, and confirm the winner.

    Stored points are not measured again, and an interrupted search resumes.

    \b
    Examples:
      perfx tune prog.c --args "input.txt"          flags on top of -O3
      perfx tune prog.c --cc clang --budget 10min --objective time,binary_size
      perfx tune --build 'make CFLAGS={flags}' --run './app {input}' -L input a,b,c
      perfx tune recipe.toml --budget 100 --on pi4
      perfx tune sgemm-opencl --budget 30           a stored experiment's recipe
      perfx tune --replay sgemm_product --budget 200 --target 14ms
    """
    from perfx.operations.tune import Subject, goal_of, tune, tune_recorded

    if what and replay:
        raise click.UsageError("Give a recipe, an experiment or source files; or else --replay EXPERIMENT.")
    store, goal = open_store(), goal_of(budget, objectives, target, seed)
    if replay:
        for option in command.params:
            if option.name != "fresh" and given.get(option.name or ""):
                raise click.UsageError(f"--replay runs nothing, so {option.opts[-1]} does not apply.")
        answer = tune_recorded(store, replay, goal, where, learn_from=learn_from, fresh=given["fresh"])
        print_answer(answer, as_json)
        return
    if where:
        raise click.UsageError("--where goes with --replay. Narrow a recipe with --set or a constraint.")
    lists = measuring.listed_parameters(given["lists"])
    fields = {name: given[name] for name in (*_OF_SUBJECT, *_OF_PROJECT)}
    job = tune(
        store,
        Subject(what, measuring.assignments(given["values"]), workloads=lists, **fields),
        goal,
        measuring.options_from(**{name: given[name] for name in _OF_MEASURING}),
        experiment=given["experiment"],
        merge=given["merge"],
        confirm_runs=given["confirm"],
        learn_from=learn_from,
    )
    answer = measuring.run_job(store, job, trust=given["trust"], dry_run=given["dry_run"])
    print_answer(answer, as_json)
