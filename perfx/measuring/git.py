"""What git says of a folder. Nothing here changes a checkout or its index."""

import os
import subprocess
from pathlib import Path

from perfx.core.version import Commit


def head_commit(folder: Path) -> Commit | None:
    """The commit that is checked out. None outside a repository, before its first commit, or without git."""
    described = _git(folder, "log", "-1", "--no-show-signature", "--format=%H %s")
    if not described:
        return None
    commit, _, subject = described.partition(" ")
    return Commit(commit, subject, dirty=bool(_git(folder, "status", "--porcelain", "--untracked-files=no")))


def descendants(folder: Path, commit: str) -> set[str]:
    """The later commits that build on this one, on any branch."""
    return set(_git(folder, "rev-list", "--ancestry-path", "--branches", "--remotes", f"^{commit}").split())


def _git(folder: Path, *words: str) -> str:
    """What it prints, or "" if it fails."""
    try:
        done = subprocess.run(
            ["git", "-C", folder, *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "GIT_OPTIONAL_LOCKS": "0"},  # Else `git status` rewrites the index.
        )
    except OSError:
        return ""
    return done.stdout.strip() if done.returncode == 0 else ""
