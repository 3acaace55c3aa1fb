"""Telling which variables hold credentials, and putting a mark in the place of their values.

The agent runs this module too, so it keeps to Python 3.8's standard library.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, unquote

MARK = re.compile(r"%secret:([^%\s]+)%")
"""Stands for the value of the variable that it names."""

# Every command imports this module and few use it, so `re` compiles these when they are first needed.
_PASSWORD = r"(?:PASSWORD|PASSWD|PASSPHRASE|(?:^|_)PASS|_PWD|_PW)"
_CERTAIN = (
    rf"(?:{_PASSWORD}|SECRETS?|TOKEN|CREDENTIALS?|(?:^|_)(?:CREDS|PAT|JWT|BEARER|AUTHORIZATION)"
    r"|(?:API|ACCESS|SECRET|PRIVATE|LICENSE|SIGNING|ENCRYPTION|MASTER|AUTH|APP)_?KEY)"
)
_SUFFIX = r"(?:_?\d+|_(?:BASE|BASE64|B64|VALUE|HEADER|JSON|STRING|PROD|DEV|TEST|STAGING|OLD|NEW|RO|RW))*$"
_CERTAIN_NAME = _CERTAIN + _SUFFIX
_PASSWORD_NAME = _PASSWORD + _SUFFIX
_POSSIBLE_NAME = rf"{_CERTAIN}_|(?:^|_)(?:KEYS?|AUTH|COOKIE|DSN|WEBHOOK(?:_URL)?){_SUFFIX}"
"""Names such as HASH_KEY and TOKEN_FOR_CI, which are credentials only if the value looks random."""
_ORDINARY_NAME = (
    r"(?:^|_)(?:(?:BOS|EOS|PAD|UNK|SEP|CLS|MASK|STOP|START|END|PER)_TOKEN|PUBLIC_KEY|(?:LLVM|OPT|RENDER)_PASS)"
    r"|_(?:FILE|PATH|DIR|NAME|TYPE|SIZE|LENGTH|COUNT|MODE|ALGORITHM|ENDPOINT)$"
)
_ORDINARY_VALUE = (
    r"|[01]|(?i:true|false|yes|no|on|off|none|null|auto)"
    r"|(?:~|\.\.?)/.*|/[a-z0-9_./-]+|/\S*\.\w+"  # The path of a file that holds the credential.
    r"|\$\w+|\$[({].*|\{[^{}\":]*\}"  # A shell's variable, or a recipe's placeholder.
)
_RANDOM_VALUE = r"(?s)(?=.*[A-Za-z])(?=.*\d).{12,}|(?=.*[A-Z])(?=.*[a-z])\S{12,}|\S{24,}"
_URL_PASSWORD = r"(://[^\s/:@]*:)(?!%secret:|[${])([^\s/]+)(?=@[\w\[{$])"
_PASSWORD_FIELD = r"(?i)[;?& ](?:password|pwd)=([^\s;&]+)"
_ASSIGNMENT = r"""(?<![\w-])([A-Z][A-Z0-9_]*)=(?:'([^']*)'|"([^"]*)"|([^\s'";&|)]+))"""
_PIECE = r"[^\s'\"]{8,}"
_SHORTEST_SOUGHT = 6
_SHORTEST_WORD = 3


def mark(name: str) -> str:
    return f"%secret:{name}%"


def is_credential(name: str, value: str) -> bool:
    """Whether a variable's name, or a password in a URL, makes its value a credential."""
    if re.fullmatch(_ORDINARY_VALUE, value) or MARK.search(value):
        return False
    if re.search(_URL_PASSWORD, value) or re.search(_PASSWORD_FIELD, value):
        return True
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[-.]", "_", name).upper()
    if re.search(_ORDINARY_NAME, name):
        return False
    if re.search(_CERTAIN_NAME, name):
        is_count = value.isdigit() and len(value) < _SHORTEST_SOUGHT
        return not is_count or bool(re.search(_PASSWORD_NAME, name))
    return bool(re.search(_POSSIBLE_NAME, name) and re.fullmatch(_RANDOM_VALUE, value))


class Credentials:
    """The credentials among some variables. Where two have one value, the first gives the mark its name."""

    def __init__(self, variables: Iterable[tuple[str, str]] = ()) -> None:
        self._names: dict[str, str] = {}
        """The name for each spelling of a value that is sought in any text."""
        self._words: dict[str, str] = {}
        """The name for each value such as `root`, which would also match unrelated text."""
        self.add(variables)

    def __bool__(self) -> bool:
        return bool(self._names or self._words)

    def add(self, variables: Iterable[tuple[str, str]]) -> None:
        for name, value in variables:
            if not is_credential(name, value):
                continue
            self.add_value(name, value)
            for password in [found[1] for found in re.findall(_URL_PASSWORD, value)]:
                self.add_value(f"{name}_PASSWORD", password)
                self.add_value(f"{name}_PASSWORD", unquote(password))
            for password in re.findall(_PASSWORD_FIELD, value):
                self.add_value(f"{name}_PASSWORD", password)
            if value.startswith(("Bearer ", "Basic ")):
                self.add_value(f"{name}_TOKEN", value.partition(" ")[2])

    def add_value(self, name: str, value: str) -> None:
        """Add a value that is known to be a credential."""
        if len(value) < _SHORTEST_SOUGHT or value.upper() in name.upper():
            self._words.setdefault(value, name)
            return
        for spelling in (value, value.replace("'", "'\"'\"'"), json.dumps(value)[1:-1]):
            self._names.setdefault(spelling, name)
        self._names.setdefault(quote(value, safe="", errors="replace"), name)
        self._names = dict(sorted(self._names.items(), key=lambda item: -len(item[0])))

    def found_in(self, content: bytes) -> dict[str, bytes]:
        """By name, each credential that occurs in the content, as it is spelled there."""
        return {name: _encoded(value) for value, name in self._names.items() if _encoded(value) in content}

    def hide(self, text: str) -> str:
        """The text without these values, nor any password in a URL or in a `NAME=VALUE`."""
        if any(value in text for value in self._names):
            # In one pass, so that a value is never found within the mark of another.
            sought = "|".join([MARK.pattern, *map(re.escape, self._names)])
            text = re.sub(sought, lambda found: found[0] if found[1] else mark(self._names[found[0]]), text)
        if "://" in text:
            text = re.sub(_URL_PASSWORD, lambda found: found[1] + mark("URL_PASSWORD"), text)
        if "=" in text:
            text = re.sub(_ASSIGNMENT, _hidden_assignment, text)
        return text

    def hide_in_output(self, text: str) -> str:
        """Also without short values, and without what is left of a value where the output was cut."""
        text = self.hide(text)
        for value, name in self._words.items():
            if len(value) >= _SHORTEST_WORD:
                text = re.sub(rf"(?<!\w)(?<!%secret:)(?!secret:){re.escape(value)}(?!\w)", mark(name), text)
        return re.sub(_PIECE, self._hidden_piece, text)

    def _hidden_piece(self, found: re.Match[str]) -> str:
        piece = found[0]
        for value, name in self._names.items():
            if "://" not in value and (
                value.startswith(piece) or value.endswith(piece) or f"\n{piece}" in value
            ):
                return mark(name)
        return piece

    def hide_in_file(self, content: bytes) -> bytes:
        """Only known values are hidden, since a source file may well hold an example of a URL."""
        for value, name in self._names.items():
            content = content.replace(_encoded(value), _encoded(mark(name)))
        for value, name in self._words.items():
            stated = rb"(%b[\"']?\s*[=:]\s*[\"']?)%b(?!\w)" % (
                re.escape(_encoded(name)),
                re.escape(_encoded(value)),
            )
            content = re.sub(stated, rb"\g<1>" + _encoded(mark(name)), content)
        return content

    def hide_within(self, data: Any) -> Any:
        """Lists and dictionaries with all their texts hidden. Keys stay."""
        if isinstance(data, dict):
            return {key: self.hide_within(value) for key, value in data.items()}
        if isinstance(data, (list, tuple)):
            return [self.hide_within(value) for value in data]
        return self.hide(data) if isinstance(data, str) else data


def _hidden_assignment(found: re.Match[str]) -> str:
    name, value = found[1], found[2] or found[3] or found[4] or ""
    if not is_credential(name, value):
        return found[0]
    return name + found[0][len(name) :].replace(value, mark(name))


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
