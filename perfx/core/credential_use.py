"""The credentials that a recipe takes from the environment: written out in it, or as marks."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar

import msgspec

from perfx.core.credentials import MARK, Credentials
from perfx.core.template import fill_marks

_Struct = TypeVar("_Struct", bound=msgspec.Struct)


class CredentialUse:
    def __init__(self, recipe: bytes, files: Sequence[bytes]) -> None:
        """The recipe's text and its files are searched once, for all its points."""
        self._known = Credentials(os.environ.items())
        self._written_out = set(chain.from_iterable(map(self._known.names_in, [recipe, *files])))
        marked = (content.decode(errors="replace") for content in files if b"%secret:" in content)
        self._marked = set(chain.from_iterable(map(MARK.findall, marked)))

    def marked(self, texts: Iterable[str]) -> list[str]:
        """The variables that marks stand for, in these texts or in the recipe's files."""
        return sorted({*MARK.findall("\n".join(texts)), *self._marked})

    def written_out(self, texts: Iterable[str]) -> dict[str, str]:
        """The environment's credentials whose values stand in these texts, the recipe or its files."""
        names = self._written_out | self._known.names_in("\n".join(texts).encode(errors="replace"))
        # A name may be that of a part of a variable, such as DATABASE_URL_PASSWORD.
        wholes = (name if name in os.environ else name.rpartition("_")[0] for name in sorted(names))
        return {name: os.environ[name] for name in wholes if name in os.environ}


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
