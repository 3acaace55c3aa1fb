"""Working out which commands a build will run, for builds that are simple enough to tell."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from typing import NamedTuple, Sequence

from .outside import names_in
from .processes import Groups
from .readings import read_text

_C_COMPILER = re.compile(r"(?:[\w.]+-)*(?:cc|c\+\+|gcc|g\+\+|clang|clang\+\+)(?:-[\d.]+)?")
_READS_ONLY_WHAT_IT_NAMES = re.compile(
    r"ar|cat|chmod|cp|echo|ln|mkdir|mv|printf|ranlib|rm|sleep|strip|test|touch|true|:"
)
_SHELLS = ("sh", "bash", "dash")
_SEPARATORS = (";", "&&", "||", "|")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_DESCRIPTOR = re.compile(r"\s\d(?=[<>])")  # The 2 of 2>&1.
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_MAKE_OPTION = re.compile(r"-[sBkrR]+|-j\d*|--jobs=\d+|--silent|--quiet|--no-print-directory")
_MAKE_NOTICE = re.compile(r"^g?make(?:\[\d+\])?: .*", re.MULTILINE)
# A makefile with any of these runs commands even under `make -n`, or has commands that `make -n` misreports.
_INTRICATE_MAKE = re.compile(
    r"\$[({](?:shell|file|eval|guile|MAKE)\b|!=|^\t[\s@-]*\+|\.d\s*:|SHELL|^\s*(?:export|load)\b"
    r"|^\s*[s-]?include\s(?!\s*(?:[^\s/]*\.d\)?|\$[({]DEP\w*[)}])\s*$)",
    re.MULTILINE,
)
_SEARCHING_MAKE = re.compile(r"wildcard|realpath|vpath", re.IGNORECASE)
# Comments, the usual place to install to, and the slash that would make $(SRC)/a.c seem an absolute path.
_NOT_SEARCHED = re.compile(r"#.*|/usr/local(?!\S)|(?<=[)}])/")
_DRY_RUN_SECONDS = 60


class Unknowable(Exception):
    """The build may read files that perfx cannot learn of."""


class Compilation(NamedTuple):
    program: str
    words: list[str]


class Steps:
    """What a build is going to do, found out in its folder just before it runs."""

    def __init__(self, words: Sequence[str], folder: str, variables: dict[str, str], groups: Groups) -> None:
        self.names: list[str] = []
        """All in its commands that could be a path."""
        self.compilations: list[Compilation] = []
        self.programs: set[str] = set()
        self.folders = {folder}
        """The folders in which its commands run."""
        self.variables = {"PATH"}
        """The names of the variables that may decide its commands."""
        self.complete = True
        """Whether all of its commands are known, and each reads only what it names or reports."""
        self._values, self._groups = variables, groups
        try:
            self._command(list(words), folder)
        except Unknowable:
            self.complete = False
            self.names += names_in(_VARIABLE.sub(self._value, word) for word in words)

    def _command(self, words: list[str], folder: str) -> None:
        name, program = os.path.basename(words[0]), shutil.which(words[0], path=self._values.get("PATH"))
        if words[0] == ":":
            return
        if not program or not os.path.isabs(program):
            raise Unknowable
        self.programs.add(program)
        if name in _SHELLS and len(words) == 3 and words[1] == "-c":
            self._shell_line(words[2], folder)
            return
        self.names += names_in(words[1:])
        if name in ("make", "gmake"):
            self._make(words, folder)
        elif _C_COMPILER.fullmatch(name):
            self.compilations.append(Compilation(program, words))
        elif not _READS_ONLY_WHAT_IT_NAMES.fullmatch(name):
            raise Unknowable

    def _shell_line(self, line: str, folder: str) -> None:
        line = _VARIABLE.sub(self._value, line.replace("\\\n", " ")).strip()
        if "$" in line or "`" in line:
            raise Unknowable
        line = _DESCRIPTOR.sub(" ", line)
        lexer = shlex.shlex(line.replace("\n", " ; "), posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        try:
            tokens = iter([*lexer, ";"])
        except ValueError as error:
            raise Unknowable from error
        words: list[str] = []
        for token in tokens:
            if token == ">>":
                next(tokens)  # A log.
            elif token in ("<", ">", ">&"):
                self.names.append(next(tokens))
            elif token not in _SEPARATORS:
                if token and not token.strip("();<>|&"):
                    raise Unknowable
                words.append(token)
            elif words:
                if len(words) == 2 and words[0] == "cd":
                    folder = self._entered(folder, words[1])
                else:
                    self._command(words, folder)
                words = []

    def _make(self, words: list[str], folder: str) -> None:
        start, makefiles = folder, []
        arguments = iter(words[1:])
        for word in arguments:
            if word.startswith("-C"):
                folder = self._entered(folder, word[2:] or next(arguments, ""))
            elif word.startswith("-f"):
                makefiles.append(word[2:] or next(arguments, ""))
            elif word.startswith("-") and not _MAKE_OPTION.fullmatch(word):
                raise Unknowable
        paths = [os.path.join(folder, name) for name in makefiles or _MAKEFILES]
        if not makefiles and any(os.path.basename(name) in _MAKEFILES for name in self.names):
            raise Unknowable  # An earlier command may replace the makefile.
        text = "\n".join([*words, *(read_text(path) for path in paths if os.path.isfile(path))])
        used = set(re.findall(r"\w+", text))
        self.variables |= used | {"MAKEFILES"}
        text = "\n".join([text, *(self._values[name] for name in used & self._values.keys())])
        if _INTRICATE_MAKE.search(text) or "MAKEFILES" in self._values:
            raise Unknowable
        if _SEARCHING_MAKE.search(text):
            self.names += names_in(_NOT_SEARCHED.sub("", text).split())
        listing = self._groups.call([*words, "-n"], start, self._values, _DRY_RUN_SECONDS)
        if not listing.ok:
            raise Unknowable
        for line in _MAKE_NOTICE.sub("", listing.output).replace("\\\n", " ").splitlines():
            self._shell_line(line, folder)

    def _entered(self, folder: str, name: str) -> str:
        entered = os.path.normpath(os.path.join(folder, os.path.expanduser(name)))
        self.folders.add(entered)
        self.names.append(entered)
        return entered

    def _value(self, reference: re.Match[str]) -> str:
        name = reference[1] or reference[2]
        self.variables.add(name)
        return self._values.get(name, reference[0])
