"""What the commands that measure have in common: their options, consent and progress."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from perfx.cli import status_line
from perfx.cli.options import stacked
from perfx.cli.output import can_prompt, say
from perfx.cli.whole_number import WholeNumber
from perfx.core.errors import PerfxError
from perfx.core.interruption import on_interruption
from perfx.core.text import split_values

if TYPE_CHECKING:
    from perfx.operations.job import Job, Options, Progress
    from perfx.render.document import Answer
    from perfx.storage.store import Store


def time(text: str) -> float:
    """An option's type: `20ms`, or bare seconds."""
    if not (seconds := _amount(text, "s")):
        raise click.BadParameter("it must be above 0.")
    return seconds


def percent(text: str) -> float:
    """An option's type. A bare 0.5 could mean 0.5% or 50%, so the sign is needed."""
    if not text.strip().endswith("%") and text.strip() != "0":
        raise click.BadParameter(f"write it with its sign, as in 3%, not {text}.")
    return _amount(text, "fraction")


def _amount(text: str, unit: str) -> float:
    from perfx.core.units import parse_quantity

    try:
        amount = parse_quantity(text, unit)
    except PerfxError as error:
        raise click.BadParameter(str(error)) from error
    if not 0 <= amount < 1e9:
        raise click.BadParameter(f"{text} is out of range.")
    return amount


COUNT = WholeNumber(1, 10**7)
experiment_option = click.option("-e", "--experiment", default="", help="The experiment's name.")
merge_option = click.option(
    "--merge", is_flag=True, help="Add to it even if its recipe or parameters differ."
)
trust_option = click.option("--trust", is_flag=True, help="Agree to run commands that came from an import.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Print the commands, and run nothing.")
seed_option = click.option("--seed", type=WholeNumber(0, 2**53), help="Of the shuffled order.")
no_lock_option = click.option("--no-lock", is_flag=True, help="Don't wait for another perfx on the machine.")
against_option = click.option(
    "--against", metavar="REV", help="Compare the working tree with this git revision, built apart."
)
tolerance_option = click.option(
    "--tolerance", type=percent, default="1%", show_default=True, help="What counts as the same."
)
gate_option = click.option(
    "--fail-if-slower", "limit", type=percent, help="Exit 1 if one is certainly slower, by more than this."
)
_OPTIONS = [
    click.option("-r", "--runs", type=COUNT, help="Exactly this many samples of each point."),
    click.option("-m", "--min-runs", type=COUNT, help="At least this many. Default: 10."),
    click.option("-M", "--max-runs", type=COUNT, help="At most this many."),
    click.option(
        "--precision", type=percent, help="Sample until the 95% interval is this narrow. Default: 1.5%."
    ),
    click.option("--max-time", "max_seconds", type=time, help="But no longer than this per point."),
    click.option("-w", "--warmup", type=WholeNumber(0), help="Executions before the first sample."),
    click.option("--timeout", type=time, help="Stop an execution after this long. Default: 600 s."),
    click.option(
        "--on", multiple=True, metavar="HOST,…", help="local, user@host, a saved host or group, or slurm."
    ),
    click.option("--split", is_flag=True, help="Share the points among the hosts."),
    click.option("--detach", is_flag=True, help="With Slurm: submit and return. `perfx jobs` collects."),
    seed_option,
    click.option("-j", "--jobs", type=COUNT, help="Builds at a time. Default: one per core."),
    click.option("--fresh", is_flag=True, help="Reuse no build, and resume no sweep."),
    no_lock_option,
]
measuring_options = stacked(_OPTIONS)


def start_agent(on: tuple[str, ...], *, dry_run: bool) -> None:
    """Call it before importing the operation: the two take about as long, and can share the wait."""
    if not on and not dry_run:
        from perfx.operations.head_start import local_agent

        click.get_current_context().with_resource(local_agent())


def options_from(on: tuple[str, ...], no_lock: bool = False, **given: Any) -> "Options":
    from perfx.operations.job import Options

    return Options(on=on or ("local",), lock=not no_lock, **given)


def assignments(texts: tuple[str, ...]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise click.UsageError(f"Write --set {shlex.quote(f'{text}=VALUE')}.")
    return dict(text.split("=", 1) for text in texts)


def listed_parameters(lists: Sequence[tuple[str, str]], taken: Collection[str] = ()) -> dict[str, list[str]]:
    """Read each `-L VAR A,B`, in which a backslash keeps a comma. `taken` are the other parameters' names."""
    names = [*taken, *(name for name, _ in lists)]
    if len(set(names)) < len(names):
        raise click.UsageError("Two parameters have the same name.")
    return {name: split_values(text) for name, text in lists}


def run_job(store: "Store", job: "Job", *, trust: bool = False, dry_run: bool = False) -> "Answer":
    """Ask for any consent, and run the job with its progress. Where no consent is given, the job refuses."""
    if dry_run:
        return job.dry_run()
    ask_for_consent(store, job, trust=trust)
    with _showing_progress(job):
        return job.run().answer


def ask_for_consent(store: "Store", job: "Job", *, trust: bool) -> None:
    if job.plan.needs_consent(store):
        if not trust:
            say(job.plan.describe())
        if trust or (can_prompt() and _agrees(job)):
            job.plan.give_consent(store)


def _agrees(job: "Job") -> bool:
    from perfx.operations.review import file_text, files_of

    files = files_of(job)
    question = "Run these commands? [y/N, or f to read a file]" if files else "Run these commands? [y/N]"
    while (answer := _asked(question).lower()) == "f" and files:
        paths = dict(enumerate(files, 1))
        say("\n".join(f"{number:4}  {path}" for number, path in paths.items()))
        wanted = _asked("Which file? [its number or name; Enter for all]")
        for number, path in paths.items():
            if wanted in ("", str(number), path):
                say(f"── {path} ──\n{file_text(files[path])}")
    return answer in ("y", "yes")


def _asked(question: str) -> str:
    return str(click.prompt(question, default="", show_default=False, err=True)).strip()


@contextmanager
def _showing_progress(job: "Job") -> Iterator[None]:
    """A line that is redrawn in a terminal; elsewhere, only why nothing happens. Ctrl-C cancels the job."""
    last_phase = ""

    def say_if_held_up() -> None:
        nonlocal last_phase
        progress = job.progress()
        if progress.phase != last_phase and progress.is_held_up:
            say(f"{progress.phase}…")
        last_phase = progress.phase

    with ExitStack() as stack:
        if status_line.is_possible():
            status_line.show(lambda: _line(job.progress()))
            stack.callback(status_line.end)
        else:
            stack.enter_context(status_line.repeating(say_if_held_up))
        with on_interruption(job.cancel):
            yield


def _line(progress: "Progress") -> str:
    done, total = progress.done, progress.total
    parts = [f"{status_line.bar(done, total)} {done:,}/{total:,}", progress.phase]
    if progress.seconds_left is not None:
        parts.append(f"{progress.seconds_left:.0f} s left")
    if progress.failures:
        parts.append(f"{len(progress.failures)} failed")
    return " · ".join(parts)
