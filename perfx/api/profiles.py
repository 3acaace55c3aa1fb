"""Profiling points from Python, and running tools in their folders."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

from perfx.api.measuring import finish
from perfx.operations.execute import exec_job
from perfx.operations.profile import ProfileOptions, profile_job
from perfx.operations.profile_files import check_export, export_profile, read_profile
from perfx.operations.profile_stored import keep_profile, show_profiles
from perfx.storage.store import Store


class Sampling(TypedDict, total=False):
    """How and where to take a profile."""

    on: str
    runs: int
    max_seconds: float
    profiler: str
    timeout: float
    seed: int
    lock: bool


class Profiles:
    """Each call returns what its command prints with `--json`. Arguments mean what its options mean."""

    _store: Store

    def profile(
        self,
        *uids: str,
        stored: bool = False,
        export: str | PathLike[str] | None = None,
        trust: bool = False,
        dry_run: bool = False,
        **sampling: Unpack[Sampling],
    ) -> dict[str, Any]:
        """Seconds by function of one point, or their change between two."""
        path = Path(export).expanduser() if export else None
        if path:
            check_export(path)
        if stored:
            data = {**show_profiles(self._store, uids).data, "ok": True}
        else:
            job = profile_job(self._store, uids, ProfileOptions(**sampling))
            data = finish(self._store, job, trust=trust, dry_run=dry_run)
        if path and data.get("ok"):
            export_profile(show_profiles(self._store, uids), path)
        return data

    def import_profile(self, uid: str, path: str | PathLike[str], *, unit: str = "") -> dict[str, Any]:
        """Keep a file of folded stacks with the point's run. `unit` is what a count of 1 weighs."""
        return dict(keep_profile(self._store, uid, read_profile(Path(path).expanduser(), unit)).data)

    def exec(
        self, uid: str, words: Sequence[str], *, on: str = "", trust: bool = False, dry_run: bool = False
    ) -> dict[str, Any]:
        """Run a tool in the point's built folder, on this process's streams. `status` is its exit status."""
        words = ["sh", "-c", words] if isinstance(words, str) else words
        return finish(self._store, exec_job(self._store, uid, words, on=on), trust=trust, dry_run=dry_run)
