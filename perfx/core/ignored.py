"""Which files git ignores, according to git itself.

The agent runs this module too, so it keeps to Python 3.8's standard library.
"""

from __future__ import annotations

import os
import subprocess
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

_LIST_IGNORED = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
# Git sets these for its hooks, and they would make it take any folder for the top of that repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def git_variables() -> dict[str, str]:
    """The environment in which to run git, so that it finds the repository from its folder."""
    return {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}


def ignored_in(folder: Path | str, timeout: float | None = None) -> frozenset[str]:
    """The ignored files and folders, as paths from this folder."""
    try:
        done = subprocess.run(
            _LIST_IGNORED, cwd=folder, env=git_variables(), capture_output=True, timeout=timeout
        )
    except OSError:
        return frozenset()
    return frozenset(name.rstrip("/") for name in os.fsdecode(done.stdout).split("\0") if name)


class IgnoredFiles:
    """Nothing is ignored outside a repository, or where there is no git. A tracked file never is."""

    def __init__(self) -> None:
        self._listings: dict[Path, frozenset[str]] = {}

    def covers(self, path: Path, *, below: Path) -> bool:
        """Whether git ignores the path, or a folder between it and `below`.

        If git ignores `below` itself, then whoever named that folder wants what is in it, so nothing is.
        """
        asked, folder = below, below
        for part in path.relative_to(below).parts:
            if (folder / ".git").exists():  # A submodule has rules of its own.
                asked = folder
            folder /= part
            if folder.relative_to(asked).as_posix() in self._ignored_in(asked):
                return True
        return False

    def _ignored_in(self, folder: Path) -> frozenset[str]:
        if folder not in self._listings:
            self._listings[folder] = ignored_in(folder)
        return self._listings[folder]
