"""The folders in which points run, such that no point sees what another wrote.

A copy of the build for each point would cost gigabytes in a large sweep, and links would let a program that
overwrites its input spoil everyone's. So the points of one build take turns in one copy. Between turns, the
files that a point added are moved aside, and they are put back for its next turn. A point that changes or
removes one of the build's files keeps that copy, and the others get a new one.
"""

from __future__ import annotations

import os
import shutil
import stat
from collections import Counter
from typing import Callable

from .processes import children
from .trees import copy_tree, listing


class _SharedCopy:
    def __init__(self, source: str, path: str) -> None:
        """Copy the source to the path."""
        self.source, self.source_listing = source, listing(source)
        self.path, self.listing = path, copy_tree(source, path)
        self.guest: str | None = None
        """The point whose turn it is."""
        self.adds_to_source: dict[str, bool] = {}
        """For each point that has had a turn, whether it added files to the source."""


class Folders:
    """Points are known by their keys. A source is a folder that is copied, and in which no point runs."""

    def __init__(self, claim_root: Callable[[], str]) -> None:
        self._claim_root, self._root = claim_root, ""
        self._count = 0
        self._sources: dict[str, str] = {}
        self._users: Counter[str] = Counter()
        """How many points each source has."""
        self._own: dict[str, str] = {}
        """The folders of the points that have one to themselves."""
        self._copies: dict[str, _SharedCopy] = {}
        """The copy of each source in which its points take turns."""
        self._last: _SharedCopy | None = None
        self._aside: dict[str, dict[str, str]] = {}
        """For each point, where each of the paths that it added waits. Those in its copy are relative."""
        self._servers: dict[str, set[int]] = {}
        """The processes that a set-up step left running, by folder."""

    def end_batch(self) -> None:
        """End all turns, so that the builds are as they were made when they are next looked at."""
        for copy in list(self._copies.values()):
            self._end_turn(copy)

    def begin_batch(self, sources: dict[str, str]) -> None:
        """Remove the last batch's folders, but for those of servers and the copies that this one can use."""
        self._sources, self._users = dict(sources), Counter(sources.values())
        self._own, self._aside = {}, {}
        self._copies = {
            source: copy
            for source, copy in self._copies.items()
            if source in self._users and listing(source) == copy.source_listing
        }
        running = children() if self._servers else set()
        self._servers = {path: pids for path, pids in self._servers.items() if pids & running}
        kept = {*self._servers, *(copy.path for copy in self._copies.values())}
        if self._root:
            for path in {f"{self._root}/{name}" for name in os.listdir(self._root)} - kept:
                shutil.rmtree(path, ignore_errors=True)

    def enter(self, key: str) -> str:
        """Begin a point's turn, and return its folder."""
        # The last turn ends now, whoever is next, so that the work does not always precede the same points.
        if self._last and self._last.guest != key and self._users[self._last.source] > 1:
            self._end_turn(self._last)
        if key in self._own:
            return self._own[key]
        source = self._sources[key]
        if source not in self._copies:
            path = self._new_path()
            self._copies[source] = _SharedCopy(source, path)
        self._last = self._copies[source]
        self._last.guest = key
        for path, waiting in self._aside.pop(key, {}).items():
            os.rename(waiting, os.path.join(self._last.path, path))
        return self._last.path

    def own(self, key: str) -> str:
        """Give a point a copy to itself, and return that."""
        self._own[key] = self._new_path()
        copy_tree(self._sources[key], self._own[key])
        return self._own[key]

    def scratch(self) -> str:
        """Make a private folder that lasts no longer than the batch."""
        os.mkdir(path := self._new_path(), 0o700)
        return path

    def share(self, keys: list[str], source: str) -> None:
        """Let these points start from another folder than their build's, such as one that was set up."""
        for key in keys:
            self._own.pop(key, None)
            self._sources[key] = source
        self._users = Counter(self._sources.values())

    def keep(self, folder: str, servers: set[int]) -> None:
        """Keep the folder beyond its batch, while any of these processes runs."""
        self._servers[folder] = servers

    def remove(self) -> None:
        if self._root:
            shutil.rmtree(self._root, ignore_errors=True)

    def _end_turn(self, copy: _SharedCopy) -> None:
        key, copy.guest = copy.guest, None
        if key is None:
            return
        now = listing(copy.path, copy.listing)
        new = now.keys() - copy.listing.keys()
        intact = copy.listing.items() <= now.items() and os.path.isdir(copy.path)
        movable = all(now[path][0] & stat.S_IWUSR for path in new if stat.S_ISDIR(now[path][0]))
        if not (intact and movable):
            self._own[key] = self._copies.pop(copy.source).path
            return
        added = [*new, *_added_to_source(copy, key)]
        if added:
            aside = f"{self._root}/aside-{list(self._sources).index(key)}"
            os.makedirs(aside, exist_ok=True)
            self._aside[key] = {path: f"{aside}/{number}" for number, path in enumerate(added)}
            for path, waiting in self._aside[key].items():
                os.rename(os.path.join(copy.path, path), waiting)

    def _new_path(self) -> str:
        """All paths have one length, since that of $PWD moves the stack and can change a program's speed."""
        self._root = self._root or self._claim_root()
        self._count += 1
        return f"{self._root}/{self._count:08d}"


def _added_to_source(copy: _SharedCopy, key: str) -> list[str]:
    """A program that holds its build's absolute path, as ctest does, adds its files there.

    Few do, and looking takes time, so a point that added nothing in its first turn is not checked again.
    """
    if copy.adds_to_source.get(key) is False:
        return []
    now = listing(copy.source, copy.source_listing)
    added = []
    if copy.source_listing.items() <= now.items():  # Otherwise another agent may be building it again.
        added = [f"{copy.source}/{path}" for path in now.keys() - copy.source_listing.keys()]
    copy.adds_to_source.setdefault(key, bool(added))
    return added
