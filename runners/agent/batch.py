"""Points that are built together and measured in interleaved rounds."""

from __future__ import annotations

import re
import threading
import time
from collections import deque
from contextlib import contextmanager
from functools import partial
from typing import Iterator

from .builds import Builder
from .channel import Outbox
from .facts import usable_cores
from .folders import Folders
from .messages import Building, BuildResult, Call, HarnessExecution, Spec, Tried
from .outside import existing_folder
from .processes import children, reap
from .sampler import Failure, Point, Tools
from .sensors import processor_seconds

_SHORT_SECONDS = 0.005
_FIRST_GATED_ROUNDS = 3
_GATED_EVERY = 100
_NOT_FOUND = re.compile(r"no such file(?! or directory\. )|no makefile found", re.IGNORECASE)


class Batch:
    def __init__(self, outbox: Outbox, tools: Tools, folders: Folders, specs: dict[str, Spec]) -> None:
        self._outbox, self._tools, self._folders = outbox, tools, folders
        self._points = {key: Point(spec, tools) for key, spec in specs.items()}
        self.builds: dict[str, str] = {}
        """The folder of each point's build. A point that runs in the recipe's `directory` has none."""
        self._ended: set[str] = set()
        self._rounds = 0

    def build(self, builder: Builder, home: str, facts: dict[str, object], jobs: int | None) -> None:
        """Make each distinct build once, several at a time. `facts` is what else each point's depends on."""
        users: dict[str, list[str]] = {}
        for key, point in self._points.items():
            if folder := existing_folder(home, point.spec["directory"]):
                point.move_to(folder)
                self._report_build(key, {})
            else:
                # Never another folder of the user's instead, where a `make clean` or `rm` would do harm.
                self.builds[key] = builder.folder(point.spec["build"], facts[key])
                users.setdefault(self.builds[key], []).append(key)
        pending = deque(users.items())
        errors: list[OSError] = []

        def work() -> None:
            while not errors:
                try:
                    folder, keys = pending.popleft()
                except IndexError:
                    return
                build = self._points[keys[0]].spec["build"]
                starting = partial(self._outbox.send, Building(event="building", words=build["words"]))
                try:
                    result = builder.build(build, folder, starting)
                    for key in keys:
                        self._report_build(key, {**result, **self._points[key].spec["build"]["elsewhere"]})
                except OSError as error:
                    errors.append(error)

        workers = [threading.Thread(target=work) for _ in range(min(len(users), jobs or usable_cores()))]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        if errors:
            raise errors[0]
        self._folders.begin_batch(self.builds)

    def start(self, keys: list[str]) -> None:
        alike: dict[object, list[str]] = {}
        for key in self._live(keys):
            spec = self._points[key].spec
            if key in self.builds and (setup := spec["commands"].get("setup")):
                alike.setdefault((self.builds[key], *setup, *spec["variables"].items()), []).append(key)
        for group in alike.values():
            self._set_up(group)
        for key in self._live(keys):
            point = self._points[key]
            with self._ending_on_failure(key):
                if key not in self.builds:
                    point.step("setup")
                if point.spec["loops"] or point.spec["warmup"]:
                    self.entered(key).warm_up()
        others = children()
        for key in keys:
            self._points[key].spare(others)
        self._describe(keys)

    def measure(self, rounds: list[tuple[int, list[str]]]) -> None:
        with self._watching_load():
            self._measure(rounds)
        self._describe(sorted({key for _, keys in rounds for key in keys}))

    def harness(self, key: str) -> str:
        return self.entered(key).harness()

    def try_out(self, key: str, call: Call) -> Tried:
        return self.entered(key).try_out(call)

    def execute(self, executions: list[HarnessExecution]) -> None:
        with self._watching_load():
            for each in executions:
                if each["point"] not in self._ended:
                    with self._ending_on_failure(each["point"]):
                        self._sample(each["point"], each["round"], False, each["call"])
            reap()
        self._describe(sorted({each["point"] for each in executions}))

    def _measure(self, rounds: list[tuple[int, list[str]]]) -> None:
        for number, keys in rounds:
            # A round's points are all started in one way, or else the way itself would seem a difference.
            short = any(self._points[key].seconds < _SHORT_SECONDS for key in self._live(keys))
            gated = not short or self._rounds < _FIRST_GATED_ROUNDS or not self._rounds % _GATED_EVERY
            self._rounds += 1
            for key in self._live(keys):
                with self._ending_on_failure(key):
                    self._sample(key, number, gated)
            reap()

    @contextmanager
    def _watching_load(self) -> Iterator[None]:
        began, before = time.monotonic(), processor_seconds()
        yield
        if before and (after := processor_seconds()):
            seconds = time.monotonic() - began
            others, stolen = (now - then for now, then in zip(after, before))
            self._outbox.put({"event": "load", "seconds": seconds, "others": others, "stolen": stolen})

    def finish(self, keys: list[str]) -> None:
        for key in keys:
            if "cleanup" in self._points[key].spec["commands"]:
                try:
                    self.entered(key).step("cleanup")
                except Failure as failure:
                    self._outbox.put({"event": "details", "point": key, "cleanup_failure": failure.message})

    def _set_up(self, keys: list[str]) -> None:
        """Run the set-up steps of points that have the same build, step and variables.

        They all run in one folder, from which the points then start, so that a large input exists once.
        But a server goes on writing in its folder, so then each point is set up in a folder of its own.
        """
        folder, serves = "", False
        for key in keys:
            if serves or not folder:
                folder = self._folders.own(key)
            point, before = self._points[key], children()
            point.move_to(folder)
            with self._ending_on_failure(key):
                point.step("setup")
            reap()
            if servers := children() - before:
                self._folders.keep(folder, servers)
            if key == keys[0]:
                serves = bool(servers) or self._tools.groups.last_call_lingers()
        if len(keys) > 1 and not serves:
            self._folders.share(keys, folder)

    def _live(self, keys: list[str]) -> list[str]:
        return [key for key in keys if key not in self._ended]

    def entered(self, key: str) -> Point:
        """The point, with its folder ready for its next step."""
        point = self._points[key]
        if key in self.builds:
            point.move_to(self._folders.enter(key))
        return point

    def _report_build(self, key: str, result: BuildResult) -> None:
        if "message" in result:
            self._points[key].spec["commands"].pop("cleanup", None)
            self._end(key, Failure("build-failed", result["message"]))
            return
        metrics, digest, read = result.get("metrics", {}), result.get("digest", ""), result.get("read", {})
        self._outbox.put({"event": "built", "point": key, "metrics": metrics, "digest": digest, "read": read})

    def _sample(self, key: str, number: int, gated: bool, call: Call | None = None) -> None:
        began = time.monotonic()
        sample = self.entered(key).sample(gated, call)
        self._outbox.put(
            {
                "event": "sample",
                "point": key,
                "round": number,
                "spent": time.monotonic() - began,
                "status": sample.status,
                "metrics": sample.metrics,
                "message": self._explained(key, sample.message),
                "output": sample.output,
                "printed": sample.printed,
            }
        )
        if sample.fatal:
            raise Failure(sample.status, sample.message)

    @contextmanager
    def _ending_on_failure(self, key: str) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            self._end(key, failure)

    def _end(self, key: str, failure: Failure) -> None:
        self._ended.add(key)
        message = self._explained(key, failure.message)
        self._outbox.put({"event": "ended", "point": key, "status": failure.status, "message": message})

    def _explained(self, key: str, message: str) -> str:
        """A file that is not found is usually one that stayed behind."""
        if key not in self.builds or not _NOT_FOUND.search(message):
            return message
        if directory := self._points[key].spec["directory"]:
            return f"{message}\nThis host has no folder {directory}, so it ran in an empty one."
        return (
            f"{message}\nIt runs in a folder of its own, which holds only what the recipe lists in `files`."
        )

    def _describe(self, keys: list[str]) -> None:
        for key in keys:
            self._outbox.put({"event": "details", "point": key, **self._points[key].details})
