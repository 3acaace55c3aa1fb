"""A host whose agent has answered."""

import platform
import random
import threading
from base64 import b64decode
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from perfx.core.errors import PerfxError
from perfx.core.recipe import File
from perfx.core.records import Environment
from perfx.core.uid import new_id
from perfx.runners.agent import messages
from perfx.runners.host import LOCAL, Host
from perfx.runners.link import Hear, Link, LinkLost, link_to
from perfx.runners.point import DEFAULT_TIMEOUT_SECONDS, Options, Point
from perfx.runners.trial import compiler_fact

_PIECE_BYTES = 2**20


class FileState(NamedTuple):
    digest: str
    """A digest of the file's content or, if the file is very large, of its size and date."""
    stamp: str
    """A text that changes whenever the file is written, even with the same content."""


class NamedInputs(NamedTuple):
    paths: list[str]
    complete: bool
    """False if the recipe's `directory` was too large to list."""


def job_number() -> int:
    """Draw the number that a job's agents know each other by. Any file system can lock it as an offset."""
    return random.SystemRandom().randrange(1, 2**30)


class Machine:
    """Only one thread at a time may use it, but any may call `cancel`."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.name = platform.node() if host.name == LOCAL else host.name
        self.hello: messages.Hello = {"facts": {}, "node": "", "identity": "", "now": 0}
        self.cancelled = threading.Event()
        self.left = False
        """Whether it was cancelled only because perfx is ending."""
        self._token = new_id()
        self._link: Link | None = None
        self._builder: Machine | None = None
        self._sent: set[str] = set()
        self._versions: dict[str, Environment] = {}

    def connect(self) -> None:
        """Start the host's agent, unless the link to one still holds."""
        if self._link:
            return
        self._sent, self._versions = set(), {}
        self._link = link_to(self.host)
        if self.cancelled.is_set():
            self._link.hang_up()
        try:
            self._link.wait_for_agent()
        except LinkLost:
            self.close()
            raise
        self.ask("mark", token=self._token, again=bool(self.hello["facts"]))
        self.hello = self.ask("hello", folder=self.host.folder, slurm=self.host.slurm is not None)

    @property
    def is_connected(self) -> bool:
        return self._link is not None and not self.cancelled.is_set()

    def cancel(self) -> None:
        self.cancelled.set()
        if builder := self._builder:
            builder.cancel()
        if link := self._link:
            link.hang_up()

    def close(self) -> None:
        for held in (self._link, self._builder):
            if held:
                held.close()
        self._link = self._builder = None

    def ask(self, do: str, hear: Hear | None = None, **arguments: Any) -> Any:
        """Call the agent's method `do_…`. Its signature gives the arguments, and the type of the answer."""
        if not self._link:
            raise LinkLost(f"The link to {self.host.name} was lost.")
        try:
            return self._link.ask(do, hear, **arguments)
        except LinkLost:
            self.close()
            raise

    def environment(self, point: Point) -> Environment:
        """The facts about this host, and about the compilers that build the point."""
        return {"host": self.name, **self.hello["facts"], **self._builder_of(point).compiler(point)}

    def call(self, point: Point, words: Sequence[str]) -> tuple[bool, str]:
        """Run a command where the point is built. Gives whether it succeeded, and all that it printed."""
        builder = self._builder_of(point)
        answer: messages.Called = builder.ask(
            "call", words=words, variables=point.host_variables, timeout=DEFAULT_TIMEOUT_SECONDS
        )
        return answer["ok"], answer["output"]

    def file_states(self, paths: Iterable[str]) -> dict[str, FileState]:
        """The state of each of these absolute paths on the host that is a regular file."""
        answer: messages.FileStates = self.ask("file_states", paths=list(paths))
        return {path: FileState(digest, stamp) for path, (stamp, digest) in answer["states"].items()}

    def named_inputs(self, points: Sequence[Point], *, whole_folder: bool) -> NamedInputs:
        """The host's files and programs that these points of one recipe name, as absolute paths.

        `whole_folder` adds the files of the recipe's `directory`, but for hidden and ignored ones.
        """
        names: dict[str | None, set[str]] = {}
        for point in points:
            names.setdefault(point.variables.get("PATH"), set()).update(point.named)
        answer: messages.Inputs = self.ask(
            "named_inputs",
            names=list(names.items()),
            directory=points[0].packed.recipe.directory,
            whole_folder=whole_folder,
        )
        return NamedInputs(answer["paths"], answer["complete"])

    def check_folders(self, points: Iterable[Point]) -> None:
        """Refuse a point on this machine whose `directory` is gone. Other hosts use an empty folder."""
        if self.host.destination:
            return
        for directory in sorted({point.packed.recipe.directory for point in points} - {""}):
            answer: messages.Folder = self.ask("folder", directory=directory)
            if not answer["path"]:
                raise PerfxError(
                    f"Cannot measure in {directory}: there is no such folder. "
                    "Put it back, or measure again from where the program is now."
                )

    def compiler(self, point: Point) -> Environment:
        key = repr(point.compiler_query)
        if key not in self._versions:
            answer: messages.Versions = self.ask("versions", **point.compiler_query)
            self._versions[key] = compiler_fact(answer["versions"].values())
        return self._versions[key]

    def ship(
        self, points: Mapping[str, Point], specs: dict[str, messages.Spec], options: Options, job: int
    ) -> None:
        """Send what the builds need. A point that builds on our side gets its spec changed to match."""
        for spec in specs.values():
            spec["build"].update({"host": self.host.name, "job": job})
        files = _files_of(points)
        if elsewhere := {key: point for key, point in points.items() if self._builder_of(point) is not self}:
            builder = self._builder_of(next(iter(elsewhere.values())))
            files += builder._build_for_others(elsewhere, specs, options, job)
        self._send(files)

    def _builder_of(self, point: Point) -> "Machine":
        if point.packed.recipe.build_on == "host" or self.host == Host(LOCAL):
            return self
        self._builder = self._builder or Machine(Host(LOCAL))
        self._builder.connect()
        return self._builder

    def _build_for_others(
        self, points: Mapping[str, Point], specs: dict[str, messages.Spec], options: Options, job: int
    ) -> list[File]:
        self._send(_files_of(points))
        events: list[messages.Event] = []
        if options.lock:
            self.ask("lock", job=job)
        self.ask("build", events.extend, points={key: specs[key] for key in points}, jobs=options.jobs)
        self.ask("unlock")
        binaries: dict[str, File] = {}
        for spec in (specs[key] for key in points):
            spec["compilers"] = {"compilers": [], "path": None}
            spec["build"].update({"words": [], "objects": []})
        for event in events:
            if event["event"] == "ended":
                specs[event["point"]]["build"]["elsewhere"] = {"message": event["message"]}
            elif event["event"] == "built":
                build, digest = specs[event["point"]]["build"], event["digest"]
                build["elsewhere"] = {"metrics": event["metrics"]}
                build["files"][build["binary"]] = (digest, True)
                if digest not in binaries:
                    answer: messages.Content = self.ask("get", point=event["point"], path=build["binary"])
                    binaries[digest] = File(b64decode(answer["content"]), executable=True)
        return list(binaries.values())

    def _send(self, files: Sequence[File]) -> None:
        """Send the contents that the host lacks."""
        contents = {file.digest: file.content for file in files if file.digest not in self._sent}
        missing: messages.Missing = self.ask("missing", digests=list(contents))
        for digest in missing["digests"]:
            size = len(contents[digest])
            for start in range(0, size or 1, _PIECE_BYTES):
                end = start + _PIECE_BYTES
                self.ask(
                    "put",
                    digest=digest,
                    content=contents[digest][start:end],
                    first=not start,
                    last=end >= size,
                )
        self._sent.update(contents)


def _files_of(points: Mapping[str, Point]) -> list[File]:
    recipes = {point.packed.exact_digest: point.packed for point in points.values()}
    return [file.filled for packed in recipes.values() for file in packed.files.values()]
