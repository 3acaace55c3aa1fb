"""Giving the stacks of one thread one root, however far perf could unwind each of them."""

import re
from collections import Counter
from collections.abc import Iterable

from perfx.core.call_tree import Stack

MISSING_CALLERS = "[callers missing]"
_BEFORE_MAIN = ("__libc_start_main", "__libc_start_main_impl", "__libc_start_call_main")
_ENTRY = re.compile(r"_start|(?:__GI_)?_*clone3?")
_NAMELESS_LIBC = re.compile(r"\[libc[.-]")
_FIRST_FRAMES = 5
_TRUE_ROOTS = ("main", "start_thread", "runtime.goexit")


def without_start(stack: Stack) -> Stack:
    """The stack without the C library's frames that start a process or a thread.

    How many of those perf finds differs from one execution to the next.
    """
    start = 0
    for depth, name in enumerate(stack[:_FIRST_FRAMES]):
        if name in _BEFORE_MAIN or (depth == start and _ENTRY.fullmatch(name)):
            start = depth + 1
    if stack[start + 1 : start + 2] == ("main",) and _NAMELESS_LIBC.match(stack[start]):
        start += 1
    return stack[start:] or stack[-1:]


class Roots:
    """perf copies only the top of a stack, so a deep one starts with whichever function that reaches.

    Such a stack is put below the callers that all of that function's other stacks share.
    """

    def __init__(self, stacks: Iterable[Stack]) -> None:
        distinct = set(map(without_start, stacks))
        roots = {stack[0] for stack in distinct if stack[0] not in _TRUE_ROOTS and stack[0][:1] != "["}
        chains: dict[str, set[Stack]] = {}
        for stack in distinct:
            for name in roots.intersection(stack) - {stack[0]}:
                chains.setdefault(name, set()).add(stack[: stack.index(name)])
        self._callers: dict[str, Stack] = {}
        for name, found in chains.items():
            # A chain that was cut too says nothing of the root.
            shared = _shared_start([chain for chain in found if chain[0] not in chains])
            self._callers[name] = (*shared, MISSING_CALLERS)

    def mended(self, counts: Counter[Stack]) -> Counter[Stack]:
        mended: Counter[Stack] = Counter()
        for stack, count in counts.items():
            trimmed = without_start(stack)
            mended[self._callers.get(trimmed[0], ()) + trimmed] += count
        return mended


def _shared_start(chains: list[Stack]) -> Stack:
    first, last = min(chains, default=()), max(chains, default=())
    length = 0
    while length < len(first) and first[length] == last[length]:
        length += 1
    return first[:length]
