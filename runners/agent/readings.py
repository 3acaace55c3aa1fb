"""Reading the kernel's files, and sensors whose readings reach into the past."""

from __future__ import annotations


def read_text(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read().strip()
    except OSError:
        return ""


def read_number(path: str) -> int | None:
    text = read_text(path)
    return int(text) if text.isdigit() else None


def needs_seconds(seconds: float) -> str:
    """Say why a short sample has no such metric."""
    return f"its sensor needs a sample of more than {seconds:g} s"


class Mean:
    """The mean of a sensor's readings in one sample.

    A reading may be an average that reaches `memory` seconds back. One that is taken earlier in the sample
    than that would mix in what ran before, and does not count.
    """

    def __init__(self, began: float, memory: float) -> None:
        self._from = began + memory
        self._total, self._count = 0.0, 0

    def counts(self, when: float) -> bool:
        return when >= self._from

    def add(self, when: float, reading: float | None) -> None:
        if reading is not None and self.counts(when):
            self._total, self._count = self._total + reading, self._count + 1

    @property
    def value(self) -> float | None:
        return self._total / self._count if self._count else None
