"""The signs in a source's content by which `registry` tells its format."""

import re
from collections.abc import Callable

from perfx.readers.source import Source

_LOG_BYTES = 2**23


def lines(*patterns: str) -> Callable[[Source], bool]:
    """Recognise text in whose head each pattern starts a line."""
    return lambda source: all(
        re.search(f"^[ \t]{{0,99}}(?:{p})", source.head, re.MULTILINE) for p in patterns
    )


def columns(*headings: str) -> Callable[[Source], bool]:
    """Recognise CSV that begins with these columns, however it is separated and quoted."""
    return lines(" *[,;\t] *".join(f'"?(?:{heading})"?' for heading in headings))


def json(opening: str, *keys: str) -> Callable[[Source], bool]:
    """Recognise JSON by the keys in its head, so that a file which is cut short is still recognised."""
    return lambda source: (
        source.begins_with(opening) and all(re.search(rf'"(?:{key})"\s*:', source.head) for key in keys)
    )


def log(word: bytes, pattern: bytes = b"") -> Callable[[Source], bool]:
    """Recognise output that may follow a long build. The word is quicker to find than the pattern."""

    def recognises(source: Source) -> bool:
        if not has_word(source.data, word, _LOG_BYTES):
            return False
        return bool(re.search(pattern, re.sub(rb"\x1b\[[0-9;]*m", b"", source.data[:_LOG_BYTES])))

    return recognises


def has_word(data: bytes, word: bytes, within: int | None = None) -> bool:
    """One byte is found many times faster than a word, and a table of numbers soon has no more letters."""
    last_start = data.rfind(word.strip()[:1], 0, within)
    return data.find(word, 0, last_start + len(word)) >= 0


def is_jmh_text(source: Source) -> bool:
    return has_word(source.data, b" Mode ") and bool(
        re.search(rb" Mode +Cnt +Score +Error +Units", source.data)
    )


def is_bundle(source: Source) -> bool:
    return json("{")(source) and bool(re.search(rb'"format"\s*:\s*"perfx-bundle"', source.data))


def either(*tests: Callable[[Source], bool]) -> Callable[[Source], bool]:
    return lambda source: any(test(source) for test in tests)


def is_custom_list(source: Source) -> bool:
    """The action's JSON has these keys alone. Records with any other are a table."""
    keys = set(re.findall(r'(?<!\\)"(\w+)"\s*:', source.head)) if json("[", "unit")(source) else set()
    return {"name", "unit", "value"} <= keys <= {"name", "unit", "value", "range", "extra"}


def is_bencher(source: Source) -> bool:
    number = r'\s*"(?:lower_|upper_)?value"\s*:\s*[-+.\w]+\s*'
    name = r'\s*"(?:[^"\\]|\\.)*"\s*:\s*'
    return bool(re.match(rf"\s*\{{{name}\{{{name}\{{{number}(?:,{number})*\}}", source.head))


def is_go(source: Source) -> bool:
    """Results may come after any amount of other output."""
    if json("{", "Action", "Package")(source):
        return b"/op" in source.data
    result = rb"(?:\A|\n|\xbf)Benchmark\S*[ \t]+\d+[ \t]+[0-9.]+[ \t]+[^\s\d]"
    return lines("goos: ", "goarch: ")(source) or (
        has_word(source.data, b"Benchmark") and bool(re.search(result, source.data))
    )
