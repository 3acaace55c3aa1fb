"""The line to one agent: requests out, events in, and heartbeats both ways."""

import os
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import IO, Any, TypeAlias, cast

import msgspec

from perfx.core.errors import PerfxError
from perfx.runners.agent.channel import BEAT_SECONDS, MARK, SILENCE_SECONDS
from perfx.runners.agent.messages import Event, PointEvent
from perfx.runners.host import Host
from perfx.runners.transport import agent_command, agent_program, explain_silence

_START_SECONDS = 45  # A cluster's login scripts can be slow; ssh itself gives up much sooner.
_LEAVE_SECONDS = 3

Hear: TypeAlias = Callable[[list[Event]], None]


class HostError(PerfxError):
    """The host could not do what was asked, through no fault of any one point."""


class LinkLost(HostError):
    """The agent ended or fell silent. Another may do better."""


def events_in(line: bytes) -> list[Event] | None:
    """The events in one whole line of the agent's, or None if the line is anything else."""
    _, mark, content = line.partition(MARK)
    if not mark:
        return None
    try:
        return cast(list[Event], msgspec.json.decode(content, type=list[dict[str, Any]]))
    except msgspec.DecodeError:
        return None


def about_points(events: list[Event]) -> list[PointEvent]:
    return [cast(PointEvent, event) for event in events if "point" in event]


class Link:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._outgoing: SimpleQueue[bytes | None] = SimpleQueue()
        self._incoming: SimpleQueue[list[Event] | None] = SimpleQueue()
        self._complaints: deque[bytes] = deque(maxlen=20)
        self._answered = False
        words, pipe = agent_command(host), subprocess.PIPE
        try:
            # With no terminal of its own, ssh can neither prompt nor be hit by the user's Ctrl-C.
            self._process = subprocess.Popen(
                words, stdin=pipe, stdout=pipe, stderr=pipe, env=os.environ, start_new_session=True
            )
        except OSError as error:
            raise HostError(
                f"Cannot reach {host.name}: cannot start {words[0]}: {error.strerror}."
            ) from error
        self._outgoing.put(agent_program(host))
        _in_background(self._write, self._process.stdin)
        _in_background(self._read, self._process.stdout)
        self._complaining = _in_background(self._read_complaints, self._process.stderr)

    def wait_for_agent(self) -> None:
        try:
            self._answer(None, _START_SECONDS)
        except LinkLost as error:
            raise LinkLost(explain_silence(self._host, self._stderr())) from error
        self._answered = True

    def ask(self, do: str, hear: Hear | None = None, **arguments: Any) -> Event:
        """`hear` is given the events that come before the answer, those that arrive together at once."""
        self._outgoing.put(msgspec.json.encode({"do": do, **arguments}) + b"\n")
        return self._answer(hear, SILENCE_SECONDS)

    def hang_up(self) -> None:
        """Any thread may call this. The agent ends its processes, sends what it still holds, and leaves."""
        self._outgoing.put(None)
        if not self._answered:
            self._process.kill()

    def close(self) -> None:
        self.hang_up()
        ending = threading.Timer(_LEAVE_SECONDS, self._process.kill)
        ending.start()
        self._process.wait()
        ending.cancel()

    def _answer(self, hear: Hear | None, patience: float) -> Event:
        while True:
            events = self._next(patience)
            answer = events.pop() if events and events[-1]["event"] in ("done", "error") else None
            if events and hear:
                hear(events)
            if answer and answer["event"] == "error":
                raise HostError(f"On {self._host.name}: {answer['message']}.")
            if answer:
                return answer

    def _next(self, patience: float) -> list[Event]:
        """Silence is counted in short waits, so that a stop of this process is not held against the agent."""
        for _ in range(round(patience / BEAT_SECONDS)):
            with suppress(Empty):
                if (events := self._incoming.get(timeout=BEAT_SECONDS)) is not None:
                    return events
                self._incoming.put(None)
                last_words = self._stderr().strip().splitlines()[-1:] or ["the agent ended."]
                raise LinkLost(f"The link to {self._host.name} was lost: {last_words[0]}")
        self._process.kill()
        raise LinkLost(f"The link to {self._host.name} was lost: no answer for {patience:g} s.")

    def _stderr(self) -> str:
        self._complaining.join(0.5)  # A ControlMaster in the background may keep the pipe open.
        return b"".join(list(self._complaints)).decode(errors="replace")

    def _write(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:
            while True:
                try:
                    data = self._outgoing.get(timeout=BEAT_SECONDS)
                except Empty:
                    data = b"\n"
                if data is None:
                    return
                stream.write(data)
                stream.flush()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            for line in stream:
                if (events := events_in(line)) is not None:
                    self._incoming.put(events)
        self._incoming.put(None)

    def _read_complaints(self, stream: IO[bytes]) -> None:
        with stream:
            for line in stream:
                self._complaints.append(line)


_started_early: dict[Host, Link] = {}


def link_to(host: Host) -> Link:
    return _started_early.pop(host, None) or Link(host)


@contextmanager
def starting_early(host: Host) -> Iterator[None]:
    """Start an agent now, for the first `link_to` meanwhile to take. It does nothing until it is asked."""
    _started_early[host] = Link(host)
    try:
        yield
    finally:
        if unused := _started_early.pop(host, None):
            unused.close()


def _in_background(work: Callable[[IO[bytes]], None], stream: IO[bytes] | None) -> threading.Thread:
    thread = threading.Thread(target=work, args=[stream], daemon=True)
    thread.start()
    return thread
