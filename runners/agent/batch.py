"""Points that are built together and measured in interleaved rounds."""

from __future__ import annotations

import re
import threading
import time
from functools import partial

from .channel import Message, Outbox
from .facts import usable_cores
from .outside import existing_folder
from .processes import children, reap
from .sampler import Failure, Point, Tools
from .sensors import processor_seconds
from .workspace import Workspace

_SHORT_SECONDS = 0.005
_FIRST_GATED_ROUNDS = 3
_GATED_EVERY = 100
_NOT_FOUND = re.compile(r"no such file(?! or directory\. )|no makefile found", re.IGNORECASE)


class Batch:
    def __init__(self, outbox: Outbox, tools: Tools, home: str) -> None:
        self._outbox, self._tools, self._home = outbox, tools, home
        self._points: dict[str, Point] = {}
        self._ended: set[str] = set()
        self._private: set[str] = set()
        self._rounds = 0

    def build(self, workspace: Workspace, specs: dict[str, Message], jobs: int | None) -> None:
        """Each distinct build once, several at a time."""
        users: dict[str, list[str]] = {}
        for key, spec in specs.items():
            if folder := existing_folder(self._home, spec["directory"]):
                self._add(key, spec, folder, {"metrics": {}, "digest": "", "read": {}})
            else:
                # Never another folder of the user's instead, where a `make clean` or `rm` would do harm.
                self._private.add(key)
                users.setdefault(workspace.folder(spec["build"]), []).append(key)
        pending = list(users.items())[::-1]
        errors: list[OSError] = []

        def work() -> None:
            try:
                while not errors:
                    folder, keys = pending.pop()
                    build = specs[keys[0]]["build"]
                    starting = partial(self._outbox.send, event="building", words=build["words"])
                    result = workspace.build(build, self._tools.groups, starting)
                    for key in keys:
                        spec = specs[key]
                        copied = "copy" in spec and "message" not in result
                        own = workspace.copy(folder, spec["copy"]) if copied else folder
                        self._add(key, spec, own, {**result, **spec["build"].get("elsewhere", {})})
            except IndexError:
                return
            except OSError as error:
                errors.append(error)

        workers = [threading.Thread(target=work) for _ in range(min(len(users), jobs or usable_cores()))]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        if errors:
            raise errors[0]

    def folder(self, key: str) -> str:
        return self._points[key].folder

    def start(self, keys: list[str]) -> None:
        for key in keys:
            if key not in self._ended:
                try:
                    self._points[key].start()
                except Failure as failure:
                    self._end(key, failure)
        others = children()
        for key in keys:
            self._points[key].spare(others)
        self._describe(keys)

    def measure(self, rounds: list[tuple[int, list[str]]]) -> None:
        began, before = time.monotonic(), processor_seconds()
        for number, keys in rounds:
            # A round's points are all started in one way, or else the way itself would seem a difference.
            short = any(self._points[key].seconds < _SHORT_SECONDS for key in keys if key not in self._ended)
            gated = not short or self._rounds < _FIRST_GATED_ROUNDS or not self._rounds % _GATED_EVERY
            self._rounds += 1
            for key in keys:
                if key not in self._ended:
                    self._sample(key, number, gated)
            reap()
        self._describe(sorted({key for _, keys in rounds for key in keys}))
        if before and (after := processor_seconds()):
            others, stolen = after[0] - before[0], after[1] - before[1]
            self._outbox.put(event="load", seconds=time.monotonic() - began, others=others, stolen=stolen)

    def finish(self, keys: list[str]) -> None:
        for key in keys:
            try:
                self._points[key].step("cleanup")
            except Failure as failure:
                self._outbox.put(event="details", point=key, cleanup_failure=failure.message)

    def _explained(self, key: str, message: str) -> str:
        """A file that is not found is usually one that stayed behind."""
        if key not in self._private or not _NOT_FOUND.search(message):
            return message
        if directory := self._points[key].spec["directory"]:
            return f"{message}\nThis host has no folder {directory}, so it ran in an empty one."
        return (
            f"{message}\nIt runs in a folder of its own, which holds only what the recipe lists in `files`."
        )

    def _add(self, key: str, spec: Message, folder: str, built: Message) -> None:
        self._points[key] = Point(spec, folder, self._tools)
        if "message" in built:
            self._points[key].spec["commands"].pop("cleanup", None)
            self._end(key, Failure("build-failed", built["message"]))
        else:
            self._outbox.put(event="built", point=key, **built)

    def _sample(self, key: str, number: int, gated: bool) -> None:
        began = time.monotonic()
        try:
            sample = self._points[key].sample(gated)
        except Failure as failure:
            self._end(key, failure)
            return
        fatal = sample.pop("fatal", False)
        if message := sample.get("message", ""):
            sample["message"] = self._explained(key, message)
        self._outbox.put(event="sample", point=key, round=number, spent=time.monotonic() - began, **sample)
        if fatal:
            self._end(key, Failure(sample["status"], message))

    def _end(self, key: str, failure: Failure) -> None:
        self._ended.add(key)
        self._outbox.put(
            event="ended", point=key, status=failure.status, message=self._explained(key, failure.message)
        )

    def _describe(self, keys: list[str]) -> None:
        for key in keys:
            self._outbox.put(event="details", point=key, **self._points[key].details)
