"""What perfx must know of a harness in order to drive it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, NamedTuple

from perfx.core.columns import Value
from perfx.core.commands import Command
from perfx.core.template import split_words
from perfx.runners.agent.messages import Call, Printed

AS_GIVEN: Call = {"arguments": [], "variables": {}, "search_paths": [], "files": {}}
SHORT_SECONDS = 0.01
"""How long one execution measures a benchmark. Many short ones see through drift better than few long."""


class Benchmark(NamedTuple):
    name: str
    """As the harness prints it."""
    parameters: Mapping[str, Value] = {}


class Driver(ABC):
    """An option that the user has given on how long or how often to measure is kept to."""

    format: ClassVar[str]
    selects = True
    """Whether it can run only some of the benchmarks."""
    is_certain = True
    """Whether every version of the harness takes its options, so that they need no trying out."""
    seconds = SHORT_SECONDS
    """How long an execution measures each benchmark. A profile needs longer."""

    def __init__(self, command: Command) -> None:
        self.words = split_words(command.words[-1]) if command.shell else list(command.words)

    @classmethod
    def ways(cls, command: Command) -> list["Driver"]:
        return [cls(command)]

    @abstractmethod
    def listing(self) -> Call:
        """A call that measures nothing, and fails if the harness does not take the options of `running`."""

    @abstractmethod
    def listed(self, printed: Printed) -> list[str]:
        """The names in the answer to `listing`."""

    @abstractmethod
    def running(self, chosen: Sequence[Benchmark]) -> Call:
        """A short execution of these benchmarks or, with none, of all that the user's command would run."""

    def given(self, option: str) -> str | None:
        """The last value of an option in the user's command. `option` is a regular expression."""
        value = None
        for word, following in zip(self.words, [*self.words[1:], ""], strict=True):
            if found := re.fullmatch(f"(?:{option})(?:=(.*))?", word, re.DOTALL):
                value = following if found[1] is None else found[1]
        return value

    def unless_given(self, *arguments: str) -> list[str]:
        """Those of the `--option=value` words whose option the user's command does not have."""
        return [word for word in arguments if self.given(re.escape(word.partition("=")[0])) is None]


def call_with(arguments: Iterable[str]) -> Call:
    return {**AS_GIVEN, "arguments": list(arguments)}


def escaped(name: str) -> str:
    """A pattern for the text in POSIX's, Go's and Rust's regular expressions, which refuse other escapes."""
    return re.sub(r"[.\[{()*+?^$|\\]", r"\\\g<0>", name)


def any_of(chosen: Sequence[Benchmark]) -> str:
    """A pattern for exactly these names, and not for others that they are a part of."""
    return f"^({'|'.join(escaped(benchmark.name) for benchmark in chosen)})$"
