"""Telling whether a command starts its work through a launcher, such as mpirun."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import suppress
from typing import Mapping, Sequence

_LAUNCHER = re.compile(r"(srun|mpirun|mpiexec|orterun|prterun|oshrun|aprun|jsrun|lrun|ibrun)([._-][\w.-]+)?")
_SHELL = re.compile(r"(ba|da|k|z|a)?sh")
_WRAPPERS = frozenset(
    {"env", "exec", "command", "eval", "time", "nice", "ionice", "nohup", "timeout", "stdbuf", "setsid"}
    | {"sudo", "taskset", "numactl", "chrt", "setarch", "perf", "salloc", "xargs", "flock"}
    | {"if", "then", "else", "elif", "while", "until", "do", "!", "{"}
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)(?::?-([^}]*))?\}?")
_SCRIPT_BYTES = 2**16
_MOST_DEPTH = 3


def uses_launcher(words: Sequence[str], variables: Mapping[str, str], depth: int = 0) -> bool:
    """Look behind assignments and wrappers too, in a shell's command line, and in a script that it names."""
    if depth > _MOST_DEPTH:
        return False
    wrapped = False
    for place, word in enumerate(words):
        if _ASSIGNMENT.fullmatch(word):
            continue
        name = os.path.basename(word)
        if _LAUNCHER.fullmatch(name):
            return True
        if _SHELL.fullmatch(name):
            options = [each for each in words[place + 1 :] if each.startswith("-")]
            operand = next((each for each in words[place + 1 :] if not each.startswith("-")), "")
            inline = any(re.fullmatch(r"-[a-z]*c[a-z]*", option) for option in options)
            return _in_script(operand if inline else _start_of(operand), variables, depth + 1)
        if "/" in word and re.match(rf"#!.*\b{_SHELL.pattern}\b", script := _start_of(word)):
            return _in_script(script, variables, depth + 1)
        wrapped = wrapped or name in _WRAPPERS
        if not wrapped:
            break
    return False


def _in_script(text: str, variables: Mapping[str, str], depth: int) -> bool:
    known = dict(variables)
    for line in text.replace("\\\n", " ").splitlines():
        for words in _commands(_VARIABLE.sub(lambda found: known.get(found[1]) or found[2] or "", line)):
            if uses_launcher(words, known, depth):
                return True
            known.update((found[1], found[2]) for found in map(_ASSIGNMENT.fullmatch, words) if found)
    return False


def _commands(line: str) -> list[list[str]]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|()`")
    lexer.whitespace_split = True
    commands: list[list[str]] = [[]]
    with suppress(ValueError):  # A quotation goes on in the next line.
        for word in lexer:
            if word.strip(";&|()`"):
                commands[-1].append(word)
            else:
                commands.append([])
    return commands


def _start_of(path: str) -> str:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read(_SCRIPT_BYTES).decode(errors="replace")
    return ""
