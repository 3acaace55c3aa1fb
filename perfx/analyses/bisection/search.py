"""A binary search that noise cannot mislead.

Each step measures a stretch's two ends and its middle in the same rounds, so that drift hits all three alike,
and takes more rounds only until the odds say which half holds the change. The ends show whether the stretch
holds one at all. If it does not, or fresh samples do not bear out the culprit, an earlier step was wrong: the
search then forgets its last steps, starts over and asks for better odds. It keeps the other steps' samples,
so only those that were in doubt cost any more.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from perfx.analyses.bisection.graph import Graph
from perfx.core.columns import Floats
from perfx.stats.intervals import paired_shift

FEWEST_ROUNDS = 6
"""In a test of whether two commits differ."""
_ALPHA = 0.01
_GROWTH = 0.4
_LOG_ODDS = (3.5, 5.0, 6.5, 8.0, 10.0, 12.0, 14.0)
"""What a step asks for, in the first attempt and in each further one."""
_SHRINKING = 0.9
"""After a failed attempt, the change is taken to be this much smaller than it seemed."""
_CERTAIN = 3.5
"""In standard errors."""
_UNEXPLAINED = 1.5
"""A second change is looked for if the first falls short of the whole by this many standard errors."""
_PRIOR_ROUNDS = 4
"""The noise of all samples so far counts for this many of a step's own rounds."""
_LEAST_VARIANCE = 1e-18
_MOST_CHANGES = 8


class BrokenCommit(Exception):
    """It does not build, or its run fails."""

    def __init__(self, commit: str) -> None:
        self.commit = commit


class Bench(Protocol):
    """Builds and measures commits. Either may raise `BrokenCommit`."""

    def program(self, commit: str) -> str:
        """A digest that commits share only if they behave alike. Empty if that is unknown."""

    def sample(self, commits: Sequence[str], rounds: int) -> Floats:
        """The figure's logarithm, with a row for each interleaved round and a column for each commit."""

    def most_rounds(self) -> int:
        """How many rounds any one question is worth."""


class Difference(NamedTuple):
    """What a test of two commits on samples of their own found."""

    old: str
    new: str
    size: float
    """As a difference of logarithms."""
    error: float
    certain: bool
    looks: range
    """The numbers of the calls of `Bench.sample` that it rests on."""
    rounds: int = 0


class Change(NamedTuple):
    difference: Difference
    candidates: list[str]
    """The commits that may have made it. One, if the search could tell."""


@dataclass
class Outcome:
    ends: Difference
    changes: list[Change] = field(default_factory=list)
    """The largest in the direction of the ends comes first."""
    broken: set[str] = field(default_factory=set)


def bisect(graph: Graph, old: str, new: str, bench: Bench, tolerance: float) -> Outcome:
    """Raises `BrokenCommit` if an end is broken. Changes below the tolerance do not count."""
    search = _Search(graph, bench, tolerance)
    ends = search.test(old, new)
    changes = search.changes(graph.line(old, new), ends) if ends.certain else []
    changes.sort(key=lambda change: -change.difference.size * math.copysign(1, ends.size))
    return Outcome(ends, changes, search.broken)


class _Estimate(NamedTuple):
    size: float
    variance: float

    @property
    def errors(self) -> float:
        """How many standard errors it lies above zero."""
        return self.size / math.sqrt(self.variance)


class _Search:
    def __init__(self, graph: Graph, bench: Bench, tolerance: float) -> None:
        self._graph, self._bench, self._tolerance = graph, bench, math.log1p(tolerance)
        self.broken: set[str] = set()
        self._looks = self._found = 0
        self._steps: dict[tuple[str, str, str], Floats] = {}
        self._others: list[Floats] = []
        """The samples of tests and of forgotten steps, which still tell of the noise."""

    def test(self, old: str, new: str, expected: float = 0, most_rounds: int = 0) -> Difference:
        """Whether two commits differ, on fresh samples. It gives up once they rule out half of `expected`."""
        first_look = self._looks
        if self._alike(old, new):
            return Difference(old, new, 0, 0, False, range(0))
        samples = self._sample([old, new], FEWEST_ROUNDS)
        while True:
            [size], [low], [high] = paired_shift(np.diff(samples).T, _ALPHA)
            certain = (low > 0 or high < 0) and abs(size) >= self._tolerance
            absent = max(-low, high) <= max(self._tolerance, abs(expected) / 2)
            room = min(most_rounds or math.inf, self._bench.most_rounds()) - len(samples)
            if certain or absent or room <= 0:
                break
            more = self._sample([old, new], int(min(room, math.ceil(len(samples) * _GROWTH))))
            samples = np.r_[samples, more]
        self._others.append(samples)
        error = math.sqrt(_trimmed(np.diff(samples)[:, 0]).variance / len(samples))
        return Difference(old, new, size, error, bool(certain), range(first_look, self._looks), len(samples))

    def changes(self, line: list[str], whole: Difference) -> list[Change]:
        """The changes on a line whose ends have been found to differ."""
        found = self._one_change(line, whole)
        if found is None:
            again = self.test(line[0], line[-1], whole.size)
            return [Change(again, self._graph.brought_in(line[0], line[-1]))] if _agree(again, whole) else []
        self._found += 1
        before, after = line[: line.index(found.old) + 1], line[line.index(found.new) :]
        if len(before) + len(after) == len(line):
            changes = self._within_merge(found)
        else:
            changes = [Change(found, self._graph.brought_in(found.old, found.new))]
        rest = abs(whole.size - found.size)
        unexplained = rest > max(self._tolerance, _UNEXPLAINED * math.hypot(whole.error, found.error))
        for part in (before, after):
            if len(part) > 1 and self._found < _MOST_CHANGES and (unexplained or self._seems_to_change(part)):
                other = self.test(part[0], part[-1], rest, 2 * found.rounds)
                if other.certain:
                    changes += self.changes(part, other)
        return changes

    def _one_change(self, line: list[str], whole: Difference) -> Difference | None:
        """A confirmed difference between two commits of the line that have no working one between them."""
        attempt = 0
        while attempt < len(_LOG_ODDS):
            size = whole.size * _SHRINKING**attempt
            try:
                steps: list[tuple[str, str, str]] = []
                stretch = self._narrowed(line, size, _LOG_ODDS[attempt], steps)
                if stretch and _agree(found := self.test(stretch[0], stretch[-1], size / 2), whole):
                    return found
                for step in steps[-1:] if stretch else steps[-2:]:
                    self._others.append(self._steps.pop(step))
                attempt += 1
            except BrokenCommit as broken:
                if broken.commit in (line[0], line[-1]):
                    raise
                self.broken.add(broken.commit)
        return None

    def _narrowed(
        self, line: list[str], size: float, log_odds: float, steps: list[tuple[str, str, str]]
    ) -> list[str] | None:
        """Halve the line until no working commit is left inside. None if the change is lost on the way.

        The commits of each step that is measured are added to `steps`.
        """
        while (place := self._middle(line)) is not None:
            old, middle, new = line[0], line[place], line[-1]
            if self._alike(old, middle) or self._alike(middle, new):
                is_early = self._alike(middle, new)
            else:
                steps.append((old, middle, new))
                if not (decision := self._which_half(steps[-1], size, log_odds)):
                    return None
                is_early, size = decision
            line = line[: place + 1] if is_early else line[place:]
        return line

    def _middle(self, line: list[str]) -> int | None:
        """The place of the commit to try: the middle of the longest stretch that has no broken one."""
        bounds = [0, *(place for place, commit in enumerate(line) if commit in self.broken), len(line) - 1]
        tried = [middle for old, middle, new in self._steps if (old, new) == (line[0], line[-1])]
        if tried and tried[-1] not in self.broken:
            return line.index(tried[-1])
        first, last = max(pairwise(bounds), key=lambda gap: gap[1] - gap[0])
        return (first + last) // 2 if last - first > 1 else None

    def _which_half(
        self, commits: tuple[str, str, str], size: float, log_odds: float
    ) -> tuple[bool, float] | None:
        """Whether the change is in the early half, and its size as now known. None if it is in neither."""
        sign, size = math.copysign(1, size), abs(size)
        if commits not in self._steps:
            needed = 3 * log_odds * self._noise() / size**2
            self._steps[commits] = self._sample(commits, int(np.clip(needed / 2, 2, FEWEST_ROUNDS)))
        while True:
            samples = sign * self._steps[commits]
            early, late = self._contrast(samples, -1, 1, 0), self._contrast(samples, 0, -1, 1)
            both, lead = self._contrast(samples, -1, 0, 1), self._contrast(samples, -1, 2, -1)
            if both.errors > _CERTAIN:
                size = both.size
            elif size * (size / 2 - both.size) / both.variance > log_odds + 1:
                return None
            better = early if lead.size > 0 else late
            decided = 2 * size * abs(lead.size) / lead.variance > log_odds
            room = self._bench.most_rounds() - len(samples)
            if decided or better.errors > log_odds or room <= 0:
                other = late if lead.size > 0 else early
                return lead.size > 0, sign * (better.size if other.errors > 2 and better.size > 0 else size)
            more = self._sample(commits, min(room, math.ceil(len(samples) * _GROWTH)))
            self._steps[commits] = np.r_[self._steps[commits], more]

    def _within_merge(self, found: Difference) -> list[Change]:
        """A merge is blamed itself only if the branches that it merged do not show the change."""
        changes = []
        for branch in self._graph.merged_lines(found.old, found.new):
            try:
                whole = self.test(branch[0], branch[-1], found.size)
                if _agree(whole, found):
                    changes += self.changes(branch, whole)
            except BrokenCommit as broken:
                self.broken.add(broken.commit)
                return [Change(found, self._graph.brought_in(found.old, found.new))]
        return changes or [Change(found, [found.new])]

    def _seems_to_change(self, part: list[str]) -> bool:
        """Whether a half that the search passed over, within this part of its line, showed a change."""
        inside = set(part)
        for (old, middle, new), samples in self._steps.items():
            for ends, weights in (({old, middle}, (-1, 1, 0)), ({middle, new}, (0, -1, 1))):
                half = self._contrast(samples, *weights)
                if ends <= inside and abs(half.errors) > _CERTAIN and abs(half.size) >= self._tolerance:
                    return True
        return False

    def _contrast(self, samples: Floats, *weights: int) -> _Estimate:
        """A weighted sum of the columns. A few rounds say little of their own noise, so all samples help."""
        own, freedom = _trimmed(samples @ np.array(weights)), len(samples) - 1
        prior = self._noise() * sum(weight**2 for weight in weights)
        variance = (_PRIOR_ROUNDS * prior + freedom * own.variance) / (_PRIOR_ROUNDS + freedom)
        return _Estimate(own.size, variance / len(samples))

    def _noise(self) -> float:
        """The variance of one sample within its round, over all rounds so far."""
        tables = [*self._others, *self._steps.values()]
        variances = [_trimmed(table[:, -1] - table[:, 0]).variance / 2 for table in tables]
        return max(
            _LEAST_VARIANCE, float(np.average(variances, weights=[len(table) - 1 for table in tables]))
        )

    def _alike(self, first: str, second: str) -> bool:
        one, other = self._bench.program(first), self._bench.program(second)
        return bool(one) and one == other

    def _sample(self, commits: Sequence[str], rounds: int) -> Floats:
        self._looks += 1
        return self._bench.sample(commits, rounds)


def _agree(found: Difference, expected: Difference) -> bool:
    return found.certain and found.size * expected.size > 0


def _trimmed(values: Floats) -> _Estimate:
    """The mean of all but the outer fifths, with Yuen's estimate of its variance times the count."""
    ordered, cut = np.sort(values), len(values) // 5
    kept = ordered[cut : len(values) - cut]
    spread = np.clip(ordered, kept[0], kept[-1]).var() * len(values) ** 2 / (len(kept) * (len(kept) - 1))
    return _Estimate(float(kept.mean()), float(spread))
