"""Lines of commits through a history with merges. Each commit of a line is a parent of the next."""

from collections.abc import Mapping, Sequence


class Graph:
    def __init__(self, parents: Mapping[str, Sequence[str]]) -> None:
        """`parents` has those of every commit in the range, which is listed newest first."""
        self._parents = parents

    def line(self, old: str, new: str) -> list[str]:
        """From one end of the range to the other, by first parents wherever those lead there."""
        after_old = {old}
        for commit in reversed([*self._parents]):
            if not after_old.isdisjoint(self._parents[commit]):
                after_old.add(commit)
        line = [new]
        while line[-1] != old:
            line.append(next(parent for parent in self._parents[line[-1]] if parent in after_old))
        return line[::-1]

    def merged_lines(self, parent: str, merge: str) -> list[list[str]]:
        """A line for each branch that the merge brought in, from the last commit that it shared."""
        own = set(self.brought_in(parent, merge))
        lines = []
        for tip in (other for other in self._parents[merge] if other in own):
            line = [tip]
            while line[-1] in own and (parents := self._parents[line[-1]]):
                line.append(next((shared for shared in parents if shared not in own), parents[0]))
            lines.append(line[::-1])
        return [line for line in lines if len(line) > 1]

    def brought_in(self, old: str, new: str) -> list[str]:
        """The commits that `new` has and `old` lacks, oldest first."""
        own = self._ancestors(new) - self._ancestors(old)
        return [commit for commit in reversed([*self._parents]) if commit in own]

    def _ancestors(self, commit: str) -> set[str]:
        found: set[str] = set()
        waiting = [commit]
        while waiting:
            if (each := waiting.pop()) in self._parents and each not in found:
                found.add(each)
                waiting += self._parents[each]
        return found
