"""Which files outside its folder a build read, from its commands and from what its compilers report."""

from __future__ import annotations

import glob
import os
import re
from typing import NamedTuple

from . import facts
from .build_steps import Compilation, Steps
from .outside import absolute_paths, digest, stamp
from .readings import read_text

_SYSTEM = re.compile(
    r"/(?:usr(?!/local|/src|/home)|bin|sbin|lib\w*|etc|System|Library|Applications)(?:/|$)"
    r"|.*/(?:lib\w*/(?:gcc|clang)|include/c\+\+)/"
)
_SEARCH_PATH = re.compile(r"CPATH|LIBRARY_PATH|\w+_INCLUDE_PATH")
_C_SOURCE = re.compile(r"[^-].*\.(?:c|cc|cp|cpp|cxx|c\+\+|C|m|mm)")
# Sources in other languages, and options that make a compiler read what it does not report.
_UNREPORTED = re.compile(
    r"[^-].*\.(?:s|sx|asm|f\d*|for|ftn|cu|d|go|adb)|-|-x.*|@.*|-fmodule.*", re.IGNORECASE
)
_OWN_REPORT = re.compile(r"-MM?D?|-Wp,-M.*")
_WORD_OF_RULE = re.compile(r"(?:\\.|[^\s\\])+")


class Reads(NamedTuple):
    stamps: dict[str, str]
    """The build is stale once any of these paths has another stamp. That of a missing file is empty."""
    digests: dict[str, str]
    """The digests of those that are the user's files, and not the system's."""
    complete: bool
    """Whether the build can have read nothing else."""


class Reports:
    """The files to which compilers append the headers that they read, in a folder that is made for them."""

    def __init__(self, folder: str) -> None:
        os.makedirs(folder)
        self._began = os.stat(folder).st_ctime_ns
        self._gcc, self._clang = f"{folder}/gcc", f"{folder}/clang"

    def variables(self, steps: Steps) -> dict[str, str]:
        """The variables that ask for reports. Under -MD, GCC ignores its own and writes the usual .d file."""
        variables = {}
        if " " not in self._gcc:  # GCC takes a space for the end of the file's name.
            variables["SUNPRO_DEPENDENCIES"] = self._gcc  # DEPENDENCIES_OUTPUT would miss -isystem's headers.
        if not {"-MM", "-MMD"} & set(steps.names):  # Clang would add the system's headers to those lists.
            variables.update(CC_PRINT_HEADERS="1", CC_PRINT_HEADERS_FILE=self._clang)
        return variables

    def reads(self, steps: Steps, folder: str, variables: dict[str, str]) -> Reads:
        """Call this once the build in `folder` has ended."""
        logged = _rules(read_text(self._gcc))
        dependency_files = (f"{at}/{name}" for at, _, names in os.walk(folder) for name in names)
        own = _rules("\n".join(read_text(path) for path in dependency_files if self._is_own_report(path)))
        listed = {name for _, names in own for name in names}
        objects = {target for target, _ in logged}
        complete = steps.complete and all(
            self._reported(each, objects, listed) for each in steps.compilations
        )

        paths = _named_paths(steps, variables)
        complete = complete and not any(_is_open_ended(path) for path in paths if _outside(path, folder))
        paths |= _libraries(steps, paths)
        headers = {name for _, names in logged for name in names} | listed
        for name in headers | {line.replace("\\\\", "\\") for line in read_text(self._clang).splitlines()}:
            found = {
                path for path in (os.path.join(at, name) for at in steps.folders) if os.path.isfile(path)
            }
            complete = complete and bool(found)
            paths |= found

        paths = {_plain(path) for path in paths if _outside(path, folder)}
        stamps = {path: stamp(path) for path in paths | steps.programs}
        digests = {path: digest(path) for path in sorted(paths) if stamps[path] and not _SYSTEM.match(path)}
        # A file that changed meanwhile is the build's own output, or a source that someone has just saved.
        for path in [path for path in stamps if self._is_new(path)]:
            complete = False
            del stamps[path]
            digests.pop(path, None)
        return Reads(stamps, digests, complete)

    def _is_new(self, path: str) -> bool:
        return bool(stamp(path)) and os.stat(path).st_ctime_ns > self._began

    def _is_own_report(self, path: str) -> bool:
        return path.endswith(".d") and self._is_new(path)

    def _reported(self, compilation: Compilation, objects: set[str], listed: set[str]) -> bool:
        """Whether the compiler did report on each of its sources. One that only looks like GCC does not."""
        words = compilation.words[1:]
        operands = [word for before, word in zip(compilation.words, words) if before not in ("-MF", "-o")]
        if any(map(_UNREPORTED.fullmatch, operands)) or "cache" in os.path.realpath(compilation.program):
            return False
        sources = [word for word in operands if _C_SOURCE.fullmatch(word)]
        if os.path.exists(self._clang) and "clang" in (facts.version_of(compilation.program, None) or ""):
            return True
        if any(map(_OWN_REPORT.fullmatch, words)):
            return {os.path.normpath(source) for source in sources} <= set(map(os.path.normpath, listed))
        # The shell expands a pattern such as *.c, so that only the compiler knows the names.
        stems = [os.path.splitext(os.path.basename(source))[0] for source in sources]
        return all(bool(objects) if glob.has_magic(stem) else f"{stem}.o" in objects for stem in stems)


def _rules(text: str) -> list[tuple[str, list[str]]]:
    """The target and the prerequisites of each rule that a compiler wrote for make."""
    rules = []
    for line in text.replace("\\\n", " ").splitlines():
        target, _, rest = line.partition(":")
        names = [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in _WORD_OF_RULE.findall(rest)]
        rules.append((target.replace("\\ ", " "), names))
    return rules


def _named_paths(steps: Steps, variables: dict[str, str]) -> set[str]:
    """The absolute paths in the build's commands, and the folders that variables have compilers search."""
    names = list(steps.names)
    if steps.compilations or not steps.complete:
        for name in filter(_SEARCH_PATH.fullmatch, variables):
            names += variables[name].split(":")
    return {path for path in absolute_paths(names) if path.strip("/")}


def _libraries(steps: Steps, named: set[str]) -> set[str]:
    """Where the linker may have found each -lNAME, beside the system's folders."""
    folders = ["/usr/local/lib", *filter(os.path.isdir, named)]
    names = {name[2:] for name in steps.names if name.startswith("-l")}
    return {f"{at}/lib{name}.{kind}" for at in folders for name in names for kind in ("a", "so", "dylib")}


def _is_open_ended(path: str) -> bool:
    """Whether the path is a folder, a pattern or a device, which no one file's stamp can vouch for."""
    if path == os.devnull or _SYSTEM.match(path) or stamp(path):
        return False
    return os.path.exists(path) or bool(re.search(r"[*?\[{]", path))


def _outside(path: str, folder: str) -> bool:
    inside = (f"{folder}/", f"{os.path.realpath(folder)}/")
    return os.path.isabs(path) and not f"{os.path.normpath(path)}/".startswith(inside)


def _plain(path: str) -> str:
    """The path without `..`, which leads elsewhere than it seems to after a symbolic link."""
    return os.path.realpath(path) if "/../" in path else os.path.normpath(path)
