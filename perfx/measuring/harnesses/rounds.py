"""Which benchmarks go on, and in which executions."""

import dataclasses
import random
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeVar

from perfx.core.recipe import Recipe
from perfx.runners.point import Options
from perfx.stats.stopping import Pair, Rule, Series, next_rounds, shortfall

BENCHMARK_SECONDS = 1.0
"""However many benchmarks there are, each may take this long while it is in doubt."""

_T = TypeVar("_T", bound=Hashable)


class Outlook(NamedTuple):
    more: list[int]
    """For each benchmark, how many more executions it takes before the next look."""
    doubts: list[float]
    """The precision that each has reached, if that is not enough, and else 0."""


def suite_rule(options: Options, recipe: Recipe, benchmarks: int) -> Rule:
    rule = options.rule(recipe, max(1, benchmarks))
    if options.max_seconds:
        return rule
    least = BENCHMARK_SECONDS * (10 if options.precision else 1)
    return dataclasses.replace(rule, max_seconds=max(rule.max_seconds, least))


def outlook(rule: Rule, batch: Sequence[Series], pairs: Sequence[Pair]) -> Outlook:
    """Different benchmarks are never compared, so one that is in no pair is judged alone."""
    paired = sorted({place for pair in pairs for place in pair})
    among = {place: number for number, place in enumerate(paired)}
    groups = [([place], list[Pair]()) for place in range(len(batch)) if place not in among]
    if paired:
        groups.append((paired, [(among[old], among[new]) for old, new in pairs]))
    result = Outlook([0] * len(batch), [0.0] * len(batch))
    for places, own in groups:
        series = [batch[place] for place in places]
        for place, more, doubt in zip(
            places, next_rounds(rule, series, own), shortfall(rule, series, own), strict=True
        ):
            result.more[place], result.doubts[place] = more, doubt
    return result


def numbered(names: Sequence[str]) -> list[tuple[str, int]]:
    """Each name with how often it came before. Benchmarks of two suites that agree in both are a pair."""
    seen: Counter[str] = Counter()
    keys = []
    for name in names:
        keys.append((name, seen[name]))
        seen[name] += 1
    return keys


def shuffled_in_groups(groups: Sequence[Sequence[_T]], shuffler: random.Random) -> list[_T]:
    """The members of a group stay together, so that little drift comes between the sides of a pair."""
    order = shuffler.sample(groups, len(groups))
    return [member for group in order for member in shuffler.sample(group, len(group))]
