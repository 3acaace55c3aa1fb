"""What a flame graph shows, and where each frame lies. The terminal and SVG draw the same layout."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from perfx.analyses.profiles.functions import Function
from perfx.core.call_tree import NO_PARENT, CallTree
from perfx.core.columns import Floats, Ints
from perfx.core.profile import Profile
from perfx.core.text import printable
from perfx.core.units import display_scale, format_number

ALL = NO_PARENT
"""The frame above all roots. It is the last entry of arrays that have one for it."""
SHADES = 6
Tone: TypeAlias = Literal["flame", "neutral", "slower", "faster"]
SIGNS: dict[str, str] = {"slower": "▲", "faster": "▼"}
UNKNOWN_NOISE = "The sides did not take turns, so no change is marked."


class Row(NamedTuple):
    """The frames at one depth, from left to right. Each takes the columns from its start up to its end."""

    nodes: Ints
    starts: Ints
    ends: Ints
    called: list[tuple[int, int]]
    """The columns that the row above spent in calls. Where no frame covers them, the calls are too narrow."""


@dataclass(frozen=True, eq=False)
class FlameGraph:
    """Callers are above their callees, and neighbours are in alphabetical order."""

    profiles: Sequence[Profile]
    """One, or the baseline and the candidate on one tree."""
    functions: Sequence[Function]
    side: int = -1
    """Which of the profiles gives the widths."""

    @property
    def profile(self) -> Profile:
        return self.profiles[self.side]

    @property
    def tree(self) -> CallTree:
        return self.profile.tree

    @property
    def compares(self) -> bool:
        return len(self.profiles) > 1

    @cached_property
    def lacks_noise(self) -> bool:
        return self.compares and any(function.verdict == "unknown" for function in self.functions)

    @cached_property
    def totals(self) -> Floats:
        """Each node's weight with its callees, and then that of `ALL`."""
        return np.append(self.profile.totals, self.profile.whole)

    @cached_property
    def _by_number(self) -> dict[int, Function]:
        return {function.number: function for function in self.functions}

    def function(self, node: int) -> Function | None:
        return None if node == ALL else self._by_number.get(int(self.tree.function[node]))

    def verdict(self, function: int) -> str:
        return self._by_number[function].verdict if function in self._by_number else ""

    def name(self, node: int) -> str:
        return "all" if node == ALL else self.tree.names[self.tree.function[node]]

    def path(self, node: int) -> list[int]:
        """The frames from `ALL` down to this one."""
        nodes = [node]
        while nodes[-1] != ALL:
            nodes.append(int(self.tree.parent[nodes[-1]]))
        return nodes[::-1]

    def shade(self, node: int) -> int:
        """It tells neighbours apart and means nothing. A function has the same shade everywhere."""
        return zlib.crc32(self.name(node).encode(errors="replace")) % SHADES

    def tone(self, node: int) -> Tone:
        """A frame shows a change if its function's own time changed beyond the noise, and did so here.

        Here means by at least half of the function's relative change, so that a function which grew under
        one caller is not marked under the others.
        """
        if not self.compares:
            return "neutral" if node == ALL else "flame"
        function = self.function(node)
        if not function or function.verdict not in ("slower", "faster"):
            return "neutral"
        tone: Tone = "slower" if function.verdict == "slower" else "faster"
        if function.includes:  # Its frames' own weights leave out what was inlined, so they cannot say where.
            return tone
        old, new = (float(profile.own[node]) for profile in self.profiles)
        before, after = (float(profile.function_own[function.number]) for profile in self.profiles)
        if new == old or (new > old) != (tone == "slower"):
            return "neutral"
        if abs(new - old) * before < abs(after - before) * old / 2:
            return "neutral"
        return tone

    def amount(self, weight: float, *, signed: bool = False) -> str:
        """A weight with its unit, to three digits."""
        unit = self.profile.sampling.unit
        size, name = display_scale(weight, unit)
        sign = "+" if signed and weight > 0 else ""
        return f"{sign}{format_number(weight / size, 3, trim=unit != 's')} {name}"

    def share(self, weight: float) -> str:
        part = weight / self.totals[ALL] if weight else 0
        return "<0.1%" if 0 < part < 0.0005 else f"{part:.1%}"

    def change(self, function: Function) -> str:
        """The change of a function's own time, in all its frames together, with its interval and verdict."""
        if function.change is None:
            return ""
        text = self.amount(function.change, signed=True)
        if function.low is not None and function.high is not None:
            text += f" [{self.amount(function.low, signed=True)}, {self.amount(function.high, signed=True)}]"
        meanings = {"noise": "within the noise", "unknown": "noise unknown", "inlined": "inlined on one side"}
        text += f" {meanings.get(function.verdict, function.verdict)}"
        if function.includes:
            text += printable(f", with the inlined {', '.join(function.includes)}")
        return text.rstrip()

    def weights(self, node: int) -> str:
        """A frame's total and own weight. With two sides, each goes from the baseline to the candidate."""
        totals = [one.whole if node == ALL else float(one.totals[node]) for one in self.profiles]
        text = f"total {' → '.join(map(self.amount, totals))}"
        if not self.compares:
            text += f" ({self.share(totals[0])})"
        if node == ALL:
            return f"{text} per {self.profile.sampling.per}" if self.profile.sampling.per else text
        return f"{text} · self {' → '.join(self.amount(float(one.own[node])) for one in self.profiles)}"

    def rows(self, columns: int, top: int = ALL) -> Iterator[Row]:
        """Every row from `ALL` down, with `top` and its callers as wide as the graph.

        A frame that is narrower than a column is left out. So a row's work in Python is bounded by the
        columns, however many stacks there are.
        """
        for node in self.path(top):
            yield Row(np.array([node]), np.array([0]), np.array([columns]), [])
        if not self.totals[top]:
            return
        parent, scale = self.tree.parent, columns / self.totals[top]
        nodes, lefts = np.array([top], parent.dtype), np.zeros(1)
        while len(nodes):
            firsts, ends = parent.searchsorted(nodes), parent.searchsorted(nodes + 1)
            offset = firsts[0]
            widths = self.totals[offset : ends[-1]] * scale
            before = np.r_[0, np.cumsum(widths)]
            origins = lefts - before[firsts - offset]
            spans = zip(
                _columns(lefts).tolist(), _columns(origins + before[ends - offset]).tolist(), strict=True
            )
            called = [(start, end) for start, end in spans if start < end]
            wide = np.flatnonzero(widths >= 1)
            lefts = origins[nodes.searchsorted(parent[wide + offset])] + before[wide]
            nodes = (wide + offset).astype(parent.dtype)
            if called:
                yield Row(nodes, _columns(lefts), _columns(lefts + widths[wide]), called)


def _columns(places: Floats) -> Ints:
    """Round to the nearest column. The margin keeps an edge that two frames share from rounding both ways."""
    return np.floor(places + 0.500001).astype(np.int64)
