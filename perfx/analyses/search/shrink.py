"""The fewest items that still do a job."""

from collections.abc import Callable, Sequence


def fewest(items: Sequence[int], enough: Callable[[list[int]], bool]) -> list[int]:
    """Drops ever shorter stretches while the rest is `enough`, until no single item can go.

    This is Zeller and Hildebrandt's delta debugging, with complements only.
    """
    kept, length = list(items), len(items)
    while kept:
        before, length = kept, (min(length, len(kept)) + 1) // 2
        for start in range(0, len(before), length):
            rest = [item for item in kept if item not in before[start : start + length]]
            if enough(rest):
                kept = rest
        if length == 1 and kept == before:
            break
    return kept
