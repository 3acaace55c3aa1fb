"""A digest of all that a run can use in a build's folder, so that two builds can be known to behave alike.

It errs towards telling builds apart: a file is left out only where the commands run compiled programs that
neither name it, nor list folders, nor start other programs.
"""

from __future__ import annotations

import hashlib
import os
import re
import stat
import struct
from typing import Sequence

from .outside import names_in
from .trees import listing

_ELF = b"\x7fELF"
_NO_BITS = 8
_NOT_RUN = re.compile(rb"\.z?debug.*|\.(?:symtab|strtab|shstrtab|comment|gnu_debuglink|note\.gnu\.build-id)")
_FOR_BUILDS_OR_READERS = re.compile(
    r"(?:.*/)?(?:CMakeFiles/.*|CMakeCache\.txt|CMakeLists\.txt|(?:GNU)?[Mm]akefile|\.ninja_\w+|\.git\w+"
    r"|README[^/]*|LICEN[CS]E[^/]*|COPYING|NEWS|(?i:changelog)[^/]*|compile_commands\.json"
    r"|[^/]*\.(?:c|cc|cpp|cxx|h|hh|hpp|cu|f90|go|rs|zig|s|S|o|a|d|mk|cmake|ninja|md|rst))"
)
_LOOKS_AROUND = re.compile(
    rb"\0(?:opendir|scandir|glob|n?ftw|fts_open|system|popen|exec[lv]p?e?|posix_spawnp?)(?:64)?\0"
)
_FILE_NAME = re.compile(rb"[\w+.-]{2,}")


def footprint(folder: str, subfolder: str, commands: Sequence[Sequence[str]], names: Sequence[str]) -> str:
    """`commands` are the steps that decide a sample, and `names` all else that could name a file."""
    start = os.path.join(folder, subfolder)
    modes = {path: numbers[0] for path, numbers in listing(folder).items() if not stat.S_ISDIR(numbers[0])}
    incidental = {path for path in modes if _FOR_BUILDS_OR_READERS.fullmatch(path)}
    digests, mentioned = {}, set()
    selective = all(_is_compiled(os.path.join(start, words[0])) for words in commands)
    for path in modes.keys() - incidental:
        content = _essence(folder, path, modes[path])
        digests[path] = hashlib.sha256(content).hexdigest()
        if content.startswith(_ELF):
            selective = selective and not _LOOKS_AROUND.search(content)
            mentioned |= set(_FILE_NAME.findall(content))
    words = [word for command in commands for word in command]
    named = tuple(f"{os.path.realpath(os.path.join(start, name))}/" for name in names_in([*words, *names]))
    for path in incidental:
        is_named = f"{os.path.realpath(f'{folder}/{path}')}/".startswith(named)
        if not selective or is_named or os.fsencode(os.path.basename(path)) in mentioned:
            digests[path] = hashlib.sha256(_essence(folder, path, modes[path])).hexdigest()
    entries = sorted((path, modes[path], digest) for path, digest in digests.items())
    return hashlib.sha256(ascii(entries).encode()).hexdigest()


def _is_compiled(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(_ELF)) == _ELF


def _essence(folder: str, path: str, mode: int) -> bytes:
    """A file's content, less debug information and the name of the folder in which it was built."""
    content = b""
    if stat.S_ISLNK(mode):
        content = os.fsencode(os.readlink(f"{folder}/{path}"))
    elif stat.S_ISREG(mode):
        with open(f"{folder}/{path}", "rb") as file:
            content = file.read()
    if content.startswith(_ELF):
        content = running_sections(content) or content
    return content.replace(os.fsencode(os.path.basename(folder)), b"")


def running_sections(elf: bytes) -> bytes:
    """The sections of an ELF file that are not only for debuggers, and whatever is appended to it.

    It is empty if the file has no table of sections. The layouts are those of elf(5).
    """
    order = "<" if elf[5:6] == b"\1" else ">"
    if elf[4:5] == b"\2":
        header, section = f"{order}24xQ8xQ10xHHH", f"{order}IIQQQQ"
    else:
        header, section = f"{order}24xI4xI10xHHH", f"{order}IIIIII"
    try:
        entry, table, each, count, names_at = struct.unpack_from(header, elf)
        sections = [struct.unpack_from(section, elf, table + number * each) for number in range(count)]
        names = sections[names_at][4]
        parts = [_ELF, str(entry).encode()]
        for name_at, kind, flags, address, offset, size in sections:
            name = elf[names + name_at : elf.index(b"\0", names + name_at)]
            if not _NOT_RUN.fullmatch(name):
                parts += [name, f" {flags} {address} {size} ".encode()]
                if kind != _NO_BITS:
                    parts.append(elf[offset : offset + size])
    except (struct.error, IndexError, ValueError):
        return b""
    return b"\0".join([*parts, elf[table + count * each :]])
