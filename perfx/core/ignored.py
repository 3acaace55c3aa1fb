"""Which files git ignores, according to git itself."""

import os
import subprocess
from pathlib import Path

_LIST_IGNORED = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
# Git sets these for its hooks, and they would make it take any folder for the top of that repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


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
            variables = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
            try:
                listing = subprocess.run(_LIST_IGNORED, cwd=folder, env=variables, capture_output=True).stdout
            except FileNotFoundError:
                listing = b""
            self._listings[folder] = frozenset(name.rstrip("/") for name in os.fsdecode(listing).split("\0"))
        return self._listings[folder]
