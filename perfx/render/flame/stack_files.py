"""Profiles as folded stacks and as speedscope's JSON."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from perfx.core.call_tree import NO_PARENT, CallTree
from perfx.core.columns import Ints
from perfx.core.errors import PerfxError
from perfx.core.profile import Profile
from perfx.core.text import printable

MOST_FRAMES = 20_000_000
"""Both formats spell out each stack, so a small tree can make a very large file."""
_SPEEDSCOPE_SCHEMA = "https://www.speedscope.app/file-format-schema.json"


def folded(profiles: Sequence[Profile]) -> bytes:
    """A line for each stack, with a count for each of the profiles, which share one tree.

    Seconds become nanoseconds, since many tools read only whole counts.
    """
    tree = profiles[0].tree
    names = [_folded_name(name) for name in tree.names]
    counts = np.array([np.rint(one.own * 1e9) if one.sampling.unit == "s" else one.own for one in profiles])
    nodes = np.flatnonzero(counts.any(axis=0))
    lines = []
    for stack, numbers in zip(_stacks(tree, nodes), counts.T[nodes].tolist(), strict=True):
        ending = " ".join(np.format_float_positional(number, trim="-") for number in numbers)
        lines.append(f"{';'.join(map(names.__getitem__, stack))} {ending}\n")
    return "".join(sorted(lines)).encode()


def speedscope(title: str, sides: Sequence[tuple[str, Profile]]) -> bytes:
    """A sampled profile for each labelled side. The sides share one tree, and the last opens first."""
    tree = sides[0][1].tree
    profiles = []
    for label, profile in sides:
        nodes = np.flatnonzero(profile.own)
        profiles.append(
            {
                "type": "sampled",
                "name": label,
                "unit": "seconds" if profile.sampling.unit == "s" else "none",
                "startValue": 0,
                "endValue": profile.whole,
                "samples": list(_stacks(tree, nodes)),
                "weights": profile.own[nodes].tolist(),
            }
        )
    return msgspec.json.encode(
        {
            "$schema": _SPEEDSCOPE_SCHEMA,
            "exporter": "perfx",
            "name": title,
            "activeProfileIndex": len(profiles) - 1,
            "shared": {"frames": [{"name": name} for name in tree.names]},
            "profiles": profiles,
        }
    )


def _folded_name(name: str) -> str:
    """The format has no escapes. A semicolon becomes a colon, and no name may begin as a comment does."""
    name = printable(name).replace(";", ":").strip()
    return f"#{name[1:].lstrip()}" if name.startswith("#") else name


def _stacks(tree: CallTree, nodes: Ints) -> Iterator[list[int]]:
    """The numbers of the functions that lead to each node, the outermost first."""
    depths = np.searchsorted([level.start for level in tree.levels], nodes, side="right")
    if depths.sum() > MOST_FRAMES:
        raise PerfxError(f"The stacks have {depths.sum():,} calls. An export may have {MOST_FRAMES:,}.")
    functions, parents = tree.function.tolist(), tree.parent.tolist()
    for last in nodes.tolist():
        stack, node = [], last
        while node != NO_PARENT:
            stack.append(functions[node])
            node = parents[node]
        yield stack[::-1]
