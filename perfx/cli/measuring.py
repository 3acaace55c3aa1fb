"""What the commands that measure have in common: their options, consent and progress."""

import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import click

from perfx.cli.output import can_prompt, say
from perfx.core.errors import PerfxError
from perfx.core.text import printable

if TYPE_CHECKING:
    from perfx.measuring.plan import Options, Plan
    from perfx.measuring.session import Job, Progress, Result
    from perfx.storage.store import Store

_F = TypeVar("_F", bound=Callable[..., Any])
_REDRAW_SECONDS = 0.2
_BAR_CELLS = 20
_MOST_FAILURES = 10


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


COUNT = click.IntRange(1, 10**7)
experiment_option = click.option("-e", "--experiment", default="", help="The experiment's name.")
merge_option = click.option(
    "--merge", is_flag=True, help="Add to it even if its recipe or parameters differ."
)
trust_option = click.option("--trust", is_flag=True, help="Agree to run commands that came from an import.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Print the commands, and run nothing.")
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
    click.option("-w", "--warmup", type=click.IntRange(0), help="Executions before the first sample."),
    click.option("--timeout", type=time, help="Stop an execution after this long. Default: 600 s."),
    click.option(
        "--on", multiple=True, metavar="HOST,…", help="local, user@host, a saved host or group, or slurm."
    ),
    click.option("--split", is_flag=True, help="Share the points among the hosts."),
    click.option("--detach", is_flag=True, help="With Slurm: submit and return. `perfx jobs` collects."),
    click.option("--seed", type=click.IntRange(0, 2**53), help="Of the shuffled order."),
    click.option("-j", "--jobs", type=COUNT, help="Builds at a time. Default: one per core."),
    click.option("--fresh", is_flag=True, help="Reuse no build, and resume no sweep."),
    click.option("--no-lock", is_flag=True, help="Don't wait for another perfx on the machine."),
]


def measuring_options(command: _F) -> _F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def options_from(on: tuple[str, ...], no_lock: bool, **given: Any) -> "Options":
    from perfx.measuring.plan import Options

    if given["runs"] and any(given[name] for name in ("min_runs", "max_runs", "precision", "max_seconds")):
        raise click.UsageError("--runs fixes the count, so it goes with no other limit or precision.")
    if (given["min_runs"] or 0) > (given["max_runs"] or sys.maxsize):
        raise click.UsageError("--min-runs is above --max-runs.")
    return Options(on=on or ("local",), lock=not no_lock, **given)


def assignments(texts: tuple[str, ...]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise click.UsageError(f"Write --set {text}=VALUE.")
    return dict(text.split("=", 1) for text in texts)


def seek_consent(store: "Store", plan: "Plan", *, trust: bool) -> None:
    """Where none is given, the job refuses the plan."""
    from perfx.measuring.consent import give_consent, needs_consent

    if needs_consent(store, plan):
        if not trust:
            say(plan.describe())
        if trust or (can_prompt() and click.confirm("Run these commands?", err=True)):
            give_consent(store, plan)


def carry_out(store: "Store", plan: "Plan", *, trust: bool = False, dry_run: bool = False) -> "Result":
    """Ask for any consent, and run the plan with progress. A dry run ends the command."""
    from perfx.measuring.session import Job

    if dry_run:
        click.echo(plan.describe())
        raise click.exceptions.Exit
    seek_consent(store, plan, trust=trust)
    job = Job(store.path, plan)
    with showing_progress(job):
        result = job.run()
    for message in dict.fromkeys([*_failures(result), *_unread(result).values(), *result.notes]):
        say(message)
    if result.cancelled:
        say(
            "Interrupted. The finished samples are kept"
            + (": run it again to resume." if plan.sweep else ".")
        )
    return result


def _failures(result: "Result") -> Iterator[str]:
    """Each cause once, since a missing compiler fails every point alike."""
    cases: dict[str, list[str]] = {}
    for run in result.runs:
        if run.details.message and run.details.message not in result.notes:
            text = f"@ {run.environment['host']}: {run.outcome}: {run.details.message}"
            cases.setdefault(text, []).append(run.uid[:8])
    for text, (first, *others) in list(cases.items())[:_MOST_FAILURES]:
        yield f"{first}{f' and {len(others):,} more' if others else ''} {text}"
    if len(cases) > _MOST_FAILURES:
        yield "More points failed. `perfx show UID` says why."


def _unread(result: "Result") -> dict[str, str]:
    """By metric. A mistyped pattern would else show only as a column that is not there."""
    return {
        name: f"{run.uid[:8]}: {name} is unknown: {run.details.unknown[name]}."
        for run in reversed(result.runs)
        for name in run.details.read_from_output
        if run.status == "ok" and name in run.details.unknown
    }


@contextmanager
def showing_progress(job: "Job") -> Iterator[None]:
    """A line that is redrawn in a terminal; elsewhere, only why nothing happens. Ctrl-C cancels the job."""
    finished = threading.Event()
    terminal = sys.stderr.isatty()

    def show() -> None:
        last = ""
        while not finished.wait(_REDRAW_SECONDS):
            progress = job.progress()
            if terminal:
                click.echo(
                    f"\r\x1b[K{_line(progress)[: shutil.get_terminal_size().columns - 1]}", nl=False, err=True
                )
            elif progress.phase != last and progress.phase.startswith(("waiting", "reconnecting", "Slurm")):
                say(f"{progress.phase}…")
            last = progress.phase
        if terminal:
            click.echo("\r\x1b[K", nl=False, err=True)

    painter = threading.Thread(target=show, daemon=True)
    painter.start()
    before = signal.signal(signal.SIGINT, lambda *_: job.cancel())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        finished.set()
        painter.join()


def _line(progress: "Progress") -> str:
    filled = _BAR_CELLS * progress.done // max(1, progress.total)
    parts = [
        f"{'━' * filled}{'┄' * (_BAR_CELLS - filled)} {progress.done:,}/{progress.total:,}",
        progress.phase,
    ]
    if progress.seconds_left is not None:
        parts.append(f"{progress.seconds_left:.0f} s left")
    if progress.failures:
        parts.append(f"{len(progress.failures)} failed")
    return printable(" · ".join(parts))
