"""A recipe for a C or C++ program, made from its source files."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from perfx.core.errors import PerfxError
from perfx.core.input_files import open_input
from perfx.core.recipe import File, Level, Origin, PackedRecipe, Recipe
from perfx.core.template import split_words
from perfx.measuring.source import Source

SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".C")
DEFAULT_BASE = "-O3"
_MOST_COPIED_BYTES = 4 * 2**20
"""Every build has its own copy of the recipe's files, so a larger input stays where it is."""
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n\0]+)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Program:
    sources: Sequence[Path]
    compiler: str = ""
    arguments: str = ""
    input: str = ""
    """The file on its standard input."""
    link: str = ""


def program_source(program: Program, base: str) -> Source:
    """Its one parameter is `flags`. Headers beside the sources, or in the base's -I folders, travel too."""
    sources = [Path(os.path.abspath(source)) for source in program.sources]
    folders = [Path(os.path.abspath(folder)) for folder in re.findall(r"(?:^|\s)-I\s*([^\s/]\S*)", base)]
    try:
        contents = _with_headers(sources, folders)
        root = Path(os.path.commonpath([path.parent for path in contents]))
        if folders:  # Relative folders must mean the same in the build's folder.
            if not root.is_relative_to(Path.cwd()):
                raise PerfxError("With a relative -I, start perfx in a folder that holds all the sources.")
            root = Path.cwd()
        files = {path.relative_to(root).as_posix(): File(content) for path, content in contents.items()}
        places = {path.relative_to(root).as_posix(): str(path) for path in contents}
        arguments = [_carried(word, files, places) for word in split_words(program.arguments)]
        source = program.input and _carried(str(Path(program.input).resolve(strict=True)), files, places)
    except OSError as error:
        raise PerfxError(f"Cannot read {error.filename}: {error.strerror}.") from error
    plain_c = all(path.suffix == ".c" for path in sources)
    settings: dict[str, Level] = {
        "cc": program.compiler or ("cc" if plain_c else "c++"),
        "sources": shlex.join(f"./{path.relative_to(root).as_posix()}" for path in sources),
        "link": f"{program.link} -lm -pthread".strip(),
        "arguments": shlex.join(arguments),
        "stdin": source,
    }
    recipe = Recipe(
        name=f"{sources[0].stem}-flags",
        files=tuple(files),
        build="{cc} {*flags} -o a.out {*sources} {*link}",
        binary="a.out",
        run="./a.out {*arguments}",
        input="{stdin}",
        parameters={"flags": [base]},
        settings=settings,
    )
    return Source(PackedRecipe(recipe, files), Origin(files=places))


def _with_headers(sources: Iterable[Path], folders: Sequence[Path]) -> dict[Path, bytes]:
    contents: dict[Path, bytes] = {}
    waiting = list(sources)
    for path in waiting:
        if path not in contents:
            with open_input(path) as file:
                contents[path] = file.read()
            for name in map(os.fsdecode, _INCLUDE.findall(contents[path])):
                places = (os.path.normpath(folder / name) for folder in (path.parent, *folders))
                if not os.path.isabs(name) and (header := next(filter(os.path.isfile, places), None)):
                    waiting.append(Path(header))
    return contents


def _carried(word: str, files: dict[str, File], places: dict[str, str]) -> str:
    """What a word becomes in the build's folder. A small file that it names joins `files` and `places`."""
    if not os.path.exists(word):
        return word
    path = Path(word).resolve()
    if not path.is_file() or path.stat().st_size > _MOST_COPIED_BYTES:
        return str(path)
    name = f"input-{len(files)}/{path.name}"
    files[name], places[name] = File(path.read_bytes()), str(path)
    return name
