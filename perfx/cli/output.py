"""Data to standard output; messages to standard error."""

import sys

import click

from perfx.core.text import printable_lines


def say(message: str) -> None:
    click.echo(printable_lines(message), err=True)


def can_prompt() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def print_json(data: object) -> None:
    """Strict JSON: NaN and infinity become null."""
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(data), indent=2))
