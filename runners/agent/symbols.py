"""Getting back the symbols that a build stripped, without changing the code that runs."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from typing import TypedDict

from .builds import Builder
from .footprint import running_sections
from .messages import BuildSpec
from .trees import listing
from .workspace import remove_build

_COMPILERS = ("cc", "c++", "gcc", "g++", "gfortran", "clang", "clang++", "ld")
_UNSTRIPPING = """#!/bin/sh
for word; do
    shift
    case $word in -s | --strip-all | -Wl,-s | -Wl,--strip-all) ;; *) set -- "$@" "$word" ;; esac
done
PATH={path} exec {name} "$@"
"""
_VARIABLES = {"CARGO_PROFILE_RELEASE_STRIP": "none", "CARGO_PROFILE_BENCH_STRIP": "none"}


class Restored(TypedDict):
    names: list[str]


def restore_symbols(
    builder: Builder, build: BuildSpec, point_folder: str, names: list[str], scratch: str
) -> Restored:
    """Build again with stripping turned off. Of the point's files with these names, replace each whose twin
    differs from it only in symbols, and return their names."""
    folder = os.path.join(point_folder, *[".."] * len(re.findall("[^/]+", build["subfolder"])))
    paths = [path for path in listing(folder) if os.path.basename(path) in names]
    if not paths or not build["words"]:
        return {"names": []}
    search_path = build["variables"].get("PATH") or os.environ.get("PATH", os.defpath)
    scripts = {"strip": "#!/bin/sh\n"}
    for name in _COMPILERS:
        if shutil.which(name, path=search_path):
            scripts[name] = _UNSTRIPPING.format(path=shlex.quote(search_path), name=name)
    os.mkdir(f"{scratch}/bin")
    for name, script in scripts.items():
        with open(f"{scratch}/bin/{name}", "w") as file:
            file.write(script)
        os.chmod(f"{scratch}/bin/{name}", 0o700)
    variables = {**build["variables"], **_VARIABLES, "PATH": f"{scratch}/bin{os.pathsep}{search_path}"}
    twin_folder, restored = f"{scratch}/build", []
    if "message" not in builder.build({**build, "variables": variables}, twin_folder, lambda: None):
        for path in paths:
            if _has_only_more_symbols(f"{twin_folder}/{path}", f"{folder}/{path}"):
                os.replace(f"{twin_folder}/{path}", f"{folder}/{path}")
                restored.append(os.path.basename(path))
    remove_build(twin_folder)
    return {"names": restored}


def _has_only_more_symbols(twin: str, measured: str) -> bool:
    if not (os.path.isfile(twin) and os.path.isfile(measured)):
        return False
    with open(twin, "rb") as one, open(measured, "rb") as other:
        unstripped, stripped = one.read(), other.read()
    code = running_sections(stripped)
    return bool(code) and len(unstripped) > len(stripped) and running_sections(unstripped) == code
