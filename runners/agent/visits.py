"""Letting the user's own command, such as a debugger, into a point's folder."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import tempfile
from typing import Sequence, TypedDict

from .sampler import Failure, Point
from .trees import listing

RUN = "{run}"
"""As a word of the user's command, it stands for the point's timed command."""
_OF_THE_SESSION = re.compile(r"TERM|COLUMNS|LINES|DISPLAY|SSH_\w+|SHLVL|_|PERFX_AGENT")


class Script(TypedDict):
    path: str


class Kept(TypedDict):
    folder: str
    """Empty if the command wrote nothing."""
    paths: list[str]


class Visit:
    """The client runs a script with the user's terminal. So no variable is on a command line."""

    def __init__(self, point: Point, words: Sequence[str], scratch: str) -> None:
        try:
            point.step("prepare")
        except Failure as failure:
            raise OSError(failure.message) from None
        self._folder = point.folder
        self._is_temporary = point.folder.startswith(f"{os.path.dirname(scratch)}/")
        self._before = listing(point.folder) if self._is_temporary else {}
        run, variables = point.command()
        own = point.spec["variables"]
        lines = [f"cd {shlex.quote(point.folder)} || exit"]
        lines += [
            f"export {name}={shlex.quote(value)}"
            for name, value in variables.items()
            if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
            and (name in own or not _OF_THE_SESSION.fullmatch(name))
        ]
        command = [part for word in words for part in (run if word == RUN else [word])]
        lines.append(f"exec {shlex.join(command)}" if command else 'exec "${SHELL:-sh}"')
        self.script: Script = {"path": f"{scratch}/exec.sh"}
        with open(self.script["path"], "wb") as file:
            file.write(os.fsencode("\n".join(lines) + "\n"))

    def keep_files(self, root: str) -> Kept:
        """Move what the command wrote to a new folder below `root`, since the point's is about to go."""
        now = listing(self._folder) if self._is_temporary else {}
        changed = (path for path in sorted(now) if now[path] != self._before.get(path))
        paths = [path for path in changed if os.path.isfile(f"{self._folder}/{path}")]
        if not paths:
            return {"folder": "", "paths": []}
        os.makedirs(root, exist_ok=True)
        folder = tempfile.mkdtemp(prefix="exec-", dir=root)
        for path in paths:
            os.makedirs(os.path.dirname(f"{folder}/{path}"), exist_ok=True)
            shutil.move(f"{self._folder}/{path}", f"{folder}/{path}")
        return {"folder": folder, "paths": paths}
