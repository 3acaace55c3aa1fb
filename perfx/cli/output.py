"""Data to standard output; messages to standard error."""

import os
import re
import sys
import textwrap
from typing import TextIO

import click

from perfx.core.text import printable_lines

_NARROWEST = 40
_COMMAND = re.compile(r"`[^`]*`|(?<=: )perfx .*|^\s.*")
"""A command in a message, or an indented line. It stays on one line, so that it can be copied."""


def terminal_width(stream: TextIO) -> int | None:
    """Return how many columns the stream's terminal has, or None for a pipe or a file."""
    if not stream.isatty():
        return None
    import shutil

    return max(_NARROWEST, shutil.get_terminal_size().columns)


def takes_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say_prose(message: str, lead: str = "") -> None:
    """Say sentences, which a terminal gets broken between words. `lead` comes first, in red."""
    lines = printable_lines(lead + message).split("\n")
    if width := terminal_width(sys.stderr):
        # Printable text has no NUL, so one can stand for a space that must not break.
        glued = (_COMMAND.sub(lambda command: command[0].replace(" ", "\0"), line) for line in lines)
        wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
        lines = [wrapper.fill(line).replace("\0", " ") for line in glued]
    text = "\n".join(lines)
    if lead and takes_colour(sys.stderr):
        text = click.style(text[: len(lead)], fg="red", bold=True) + text[len(lead) :]
    click.echo(text, err=True)


def say(message: str) -> None:
    click.echo(printable_lines(message), err=True)


def can_prompt() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()
