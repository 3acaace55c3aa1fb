"""The folders in which points run, such that no point sees what another wrote.

A copy of the build for each point would cost gigabytes in a large sweep, and links would let a program that
overwrites its input spoil everyone's. So the points of one build take turns in one copy. Between turns, the
files that a point added are moved aside, and they are put back for its next turn. A point that changes or
removes one of the build's files keeps that copy, and the others get a new one.
"""

from __future__ import annotations

import os
import shutil
from typing import Callable, NamedTuple

from .processes import children
from .trees import Listing, copy_tree, listing, tree_stamp


class _Shared(NamedTuple):
    path: str
    listing: Listing
    source_stamp: str


class Folders:
    """Points are known by their keys. A `source` is a folder that is copied, and in which no point runs."""

    def __init__(self, claim_root: Callable[[], str]) -> None:
        self._claim_root, self._root = claim_root, ""
        self._count = 0
        self._sources: dict[str, str] = {}
        self._own: dict[str, str] = {}
        """The folders of the points that have one to themselves."""
        self._shared: dict[str, _Shared] = {}
        """The copy of each source in which its points take turns."""
        self._aside: dict[str, dict[str, str]] = {}
        """For each point, where each of the paths that it added waits for its next turn."""
        self._guest: str | None = None
        """The point whose turn it is in a shared copy."""
        self._servers: dict[str, set[int]] = {}
        """The processes that a set-up step left running, by folder."""

    def begin_batch(self, sources: dict[str, str]) -> None:
        """Remove the last batch's folders, but for those of servers and the copies that this one can use."""
        self._end_turn()
        self._sources, self._own, self._aside = dict(sources), {}, {}
        self._shared = {
            source: shared
            for source, shared in self._shared.items()
            if source in sources.values() and tree_stamp(source) == shared.source_stamp
        }
        running = children() if self._servers else set()
        self._servers = {path: pids for path, pids in self._servers.items() if pids & running}
        kept = {*self._servers, *(shared.path for shared in self._shared.values())}
        for name in os.listdir(self._root) if self._root else ():
            if f"{self._root}/{name}" not in kept:
                shutil.rmtree(f"{self._root}/{name}", ignore_errors=True)

    def enter(self, key: str) -> str:
        """Begin a point's turn, and return its folder."""
        if self._guest != key:
            self._end_turn()
        if key in self._own:
            return self._own[key]
        source = self._sources[key]
        if source not in self._shared:
            path = self._new_path()
            self._shared[source] = _Shared(path, copy_tree(source, path), tree_stamp(source))
        folder = self._shared[source].path
        for path, waiting in self._aside.pop(key, {}).items():
            os.rename(waiting, f"{folder}/{path}")
        self._guest = key
        return folder

    def own(self, key: str) -> str:
        """Give a point a copy to itself, and return that."""
        self._own[key] = self._new_path()
        copy_tree(self._sources[key], self._own[key])
        return self._own[key]

    def share(self, keys: list[str], source: str) -> None:
        """Let these points start from another folder than their build's, such as one that was set up."""
        for key in keys:
            self._own.pop(key, None)
            self._sources[key] = source

    def keep(self, folder: str, servers: set[int]) -> None:
        """Keep the folder beyond its batch, while any of these processes runs."""
        self._servers[folder] = servers

    def remove(self) -> None:
        if self._root:
            shutil.rmtree(self._root, ignore_errors=True)

    def _end_turn(self) -> None:
        key, self._guest = self._guest, None
        if key is None:
            return
        shared = self._shared[self._sources[key]]
        now = listing(shared.path, shared.listing)
        if not (shared.listing.items() <= now.items() and os.path.isdir(shared.path)):
            self._own[key] = self._shared.pop(self._sources[key]).path
            return
        if added := now.keys() - shared.listing.keys():
            aside = f"{self._root}/aside-{list(self._sources).index(key)}"
            os.makedirs(aside, exist_ok=True)
            self._aside[key] = {path: f"{aside}/{number}" for number, path in enumerate(added)}
            for path, waiting in self._aside[key].items():
                os.rename(f"{shared.path}/{path}", waiting)

    def _new_path(self) -> str:
        """All paths have one length, since that of $PWD moves the stack and can change a program's speed."""
        self._root = self._root or self._claim_root()
        self._count += 1
        return f"{self._root}/{self._count:08d}"
