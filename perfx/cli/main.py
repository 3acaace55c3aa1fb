"""The `perfx` command: finds a subcommand, and shows errors in one place."""

import os
import sys
from importlib import import_module
from typing import Any

import click

from perfx.cli.options import store_option
from perfx.cli.output import say_prose
from perfx.cli.streams import prepare_streams
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.trouble import explaining_trouble

_CLOSED_PIPE_STATUS = 141
"""What a shell reports for a program that SIGPIPE ended."""
_COMMANDS_BY_TASK = {
    "Measure": "bench init run rerun attach doctor hosts jobs",
    "Look": "explore list table show plot describe about report",
    "Find what changed": "compare history bisect profile exec",
    "Analyse and tune": "explain scale model score tune reduce",
    "Bring in and hand on": "import export samples",
    "Keep in order": "annotate exclude merge rename delete undo",
}


def _load(name: str) -> click.Command:
    module = "import_" if name == "import" else name
    command: click.Command = import_module(f"perfx.cli.commands.{module}").command
    return command


class _Commands(click.Group):
    """Imports a command only when it is called, so that none pays for another's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(" ".join(_COMMANDS_BY_TASK.values()).split())

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for task, names in _COMMANDS_BY_TASK.items():
            rows = [(name.ljust(width), _load(name).get_short_help_str(200)) for name in names.split()]
            with formatter.section(task):
                formatter.write_dl(rows)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in self.list_commands(ctx) else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        known = self.list_commands(ctx)
        if args[0] not in known and not args[0].startswith("-") and not ctx.resilient_parsing:
            if not os.path.exists(args[0]):
                raise PerfxError(f"{args[0]} is neither a command nor a file. {did_you_mean(args[0], known)}")
            args = ["explore", *args]
        return super().resolve_command(ctx, args)

    def main(self, *arguments: Any, **options: Any) -> Any:
        try:
            with explaining_trouble():
                return super().main(*arguments, **options)
        except PerfxError as error:
            if isinstance(error.__cause__, BrokenPipeError):  # Its reader has had enough, as `head` does.
                sys.exit(_CLOSED_PIPE_STATUS)
            say_prose(str(error).rstrip(), lead="perfx: ")
            sys.exit(2)


@click.group(
    "perfx",
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="perfx-explorer")
@store_option
@click.pass_context
def cli(context: click.Context) -> None:
    """A terminal lab for performance experiments.

    \b
    Examples:
      perfx                        open the explorer
      perfx results.csv            import a file and explore it
      perfx table 7z-flags         print an experiment
      perfx rerun 7113588d         measure a point again
    """
    if context.invoked_subcommand is None:
        context.invoke(_load("explore"))


def main() -> None:
    prepare_streams()
    cli(prog_name="perfx")
