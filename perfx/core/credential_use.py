"""The credentials that a recipe takes from the environment: written out in it, or as marks."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from itertools import chain
from typing import Any, TypeVar

import msgspec

from perfx.core.credentials import MARK, Credentials
from perfx.core.template import fill_marks

_Struct = TypeVar("_Struct", bound=msgspec.Struct)


class CredentialUse:
    def __init__(self, recipe: bytes, files: Sequence[bytes]) -> None:
        """The recipe, given as JSON, and its files are searched once, for all its points."""
        self._known = Credentials(os.environ.items())
        self._traces: dict[str, str] = {}
        for content in [text_of(msgspec.json.decode(recipe)), *files]:
            self._traces |= self._traces_in(content)
        marked = (content.decode(errors="replace") for content in files if b"%secret:" in content)
        self._marked = set(chain.from_iterable(map(MARK.findall, marked)))

    def marked(self, texts: Iterable[str]) -> list[str]:
        """The variables that marks stand for, in these texts or in the recipe's files."""
        return sorted({*MARK.findall("\n".join(texts)), *self._marked})

    def written_out(self, texts: Iterable[str]) -> dict[str, str]:
        """Traces of the environment's credentials that stand in these texts, the recipe or its files."""
        return self._traces | self._traces_in(text_of(list(texts)))

    def _traces_in(self, content: bytes) -> dict[str, str]:
        return {name: _trace(value) for name, value in self._known.found_in(content).items()}


def _trace(value: bytes) -> str:
    """Enough to find the value in a text that holds it: its first two bytes, its length and a digest."""
    return f"{value[:2].hex()}:{len(value)}:{sha256(value).hexdigest()[:8]}"


def traced_value(trace: str, contents: Iterable[bytes]) -> str:
    """The value that left the trace, if one of the contents holds it, or else ""."""
    if not (parts := re.fullmatch(r"([0-9a-f]{4}):(\d{1,6}):\w+", trace)):
        return ""
    start, length = re.compile(b"(?=%b)" % re.escape(bytes.fromhex(parts[1]))), int(parts[2])
    for content in contents:
        for found in start.finditer(content):
            if _trace(value := content[found.start() : found.start() + length]) == trace:
                return value.decode(errors="replace")
    return ""


def text_of(data: object) -> bytes:
    """All the texts in lists and dictionaries, a line each."""
    if isinstance(data, dict):
        return text_of(list(data.values()))
    if isinstance(data, list | tuple):
        return b"\n".join(map(text_of, data))
    return data.encode(errors="replace") if isinstance(data, str) else b""


def hidden_fields(struct: _Struct, credentials: Credentials, *names: str) -> _Struct:
    """The struct with the credentials hidden in these of its fields."""
    fields: dict[str, Any] = msgspec.to_builtins(struct)
    hidden = {name: credentials.hide_within(fields[name]) for name in names if name in fields}
    return msgspec.convert(fields | hidden, type(struct))


def filled_text(text: str) -> str:
    """The text with the environment's value for each mark. A mark stays if its variable is not set."""
    return MARK.sub(lambda found: os.environ.get(found[1], found[0]), text)


def filled_content(content: bytes) -> bytes:
    return filled_text(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def filled_words(words: Sequence[str], *, shell: bool) -> tuple[str, ...]:
    """With `shell`, the last word is a shell's line, in which no value may be taken for syntax."""
    if shell and MARK.search(words[-1]):
        return (*words[:-1], fill_marks(words[-1], MARK, os.environ))
    return tuple(map(filled_text, words))


def filled_variables(variables: Mapping[str, str], marked: Iterable[str]) -> dict[str, str]:
    """The marked variables are added, so that an agent on another host knows to hide them in output."""
    taken = {name: os.environ[name] for name in marked if name in os.environ}
    return taken | {name: filled_text(value) for name, value in variables.items()}
