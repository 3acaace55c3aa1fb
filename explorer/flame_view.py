"""Where the user is in a flame graph: the zoom, the cursor and what was found."""

from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from perfx.core.columns import Ints, Mask
from perfx.render.flame.graph import ALL, SIGNS, FlameGraph, Row

_READABLE_COLUMNS = 6


class FlameView:
    def __init__(self, graph: FlameGraph) -> None:
        self.graph = graph
        self.columns = 0
        """The graph's width, which is not known before the first `resize`."""
        self.top = ALL
        """The frame that is zoomed to the full width."""
        self.cursor = ALL
        self.query = ""
        self.found: Mask = np.zeros(len(graph.tree.names), bool)
        """For each function, whether its name has the query's words."""
        self.found_weight = 0.0
        """Of the stacks that have such a function, each counted once."""
        self._zoom(ALL)

    @property
    def depth(self) -> int:
        return len(self.graph.path(self.cursor)) - 1

    @property
    def is_zoomed(self) -> bool:
        return bool(self.graph.totals[self.top] < self.graph.totals[ALL])

    def rows(self, count: int) -> list[Row]:
        """The first rows. Deeper ones are laid out only once they are asked for."""
        self._rows += islice(self._more_rows, max(0, count - len(self._rows)))
        return self._rows[:count]

    def resize(self, columns: int) -> None:
        """The first time, the cursor goes to the largest clear change, if there is one."""
        if columns == self.columns:
            return
        is_first, self.columns = not self.columns, columns
        self._zoom(self.top)
        self.go_to(self.cursor)
        changed = (one for one in self.graph.functions if one.verdict in SIGNS)
        if is_first and self.graph.compares and (function := next(changed, None)):
            self.show_function(function.number)

    def sideways(self, step: int) -> None:
        nodes = self.rows(self.depth + 1)[-1].nodes
        place = int(nodes.searchsorted(self.cursor)) + step
        self.cursor = int(nodes[max(0, min(place, len(nodes) - 1))])

    def up(self, count: int = 1) -> None:
        self.cursor = self.graph.path(self.cursor)[-count - 1 :][0]

    def down(self, count: int = 1) -> None:
        """Follow the widest callee, or the way to the zoomed frame. One too narrow to draw is zoomed to."""
        zoomed = self.graph.path(self.top)
        for _ in range(count):
            callees = self.graph.tree.children(self.cursor)
            totals = self.graph.totals[callees.start : callees.stop]
            if self.cursor in zoomed[:-1]:
                self.cursor = zoomed[zoomed.index(self.cursor) + 1]
            elif totals.any():
                self.go_to(callees[int(totals.argmax())])

    def zoom_in(self) -> None:
        self._zoom(self.cursor)

    def zoom_out(self) -> None:
        """To the nearest caller that is wider, so that the picture changes."""
        totals = self.graph.totals
        wider = [node for node in self.graph.path(self.top) if totals[node] > totals[self.top]]
        self._zoom_keeping_cursor(wider[-1] if wider else ALL)

    def zoom_off(self) -> None:
        self._zoom_keeping_cursor(ALL)

    def go_to(self, node: int) -> None:
        """Move the cursor, and if the frame is not drawn, zoom just enough that it can be read."""
        self.cursor = node
        if not self._is_drawn(self.graph.path(node)):
            self._frame_readably(node)

    def swap_sides(self) -> None:
        """Take the widths from the other side. A frame that it lacks gives way to its nearest caller."""
        graph = self.graph
        self.graph = replace(graph, side=0 if graph.side else -1)
        self.cursor, top = (self._nearest_present(node) for node in (self.cursor, self.top))
        self._zoom(top)
        self.go_to(self.cursor)
        self.find(self.query)

    def frames_of(self, function: int) -> Ints:
        """A function's frames on this side: first where it changed most, or else where it is widest."""
        graph = self.graph
        nodes = np.flatnonzero((graph.tree.function == function) & (graph.profile.totals > 0))
        keys = [-graph.totals[nodes]]
        if graph.compares and graph.verdict(function) in SIGNS:
            growth = graph.profiles[1].own[nodes] - graph.profiles[0].own[nodes]
            keys.append(-growth if graph.verdict(function) == "slower" else growth)
        return nodes[np.lexsort(keys)]

    def show_function(self, function: int) -> None:
        """Go to its first frame, on the other side if only that has the function."""
        if not len(self.frames_of(function)) and self.graph.compares:
            self.swap_sides()
        if len(frames := self.frames_of(function)):
            self._frame_readably(int(frames[0]))

    def next_frame(self, step: int) -> None:
        """Go to another frame of the cursor's function."""
        if self.cursor != ALL:
            frames = self.frames_of(int(self.graph.tree.function[self.cursor]))
            place = int((frames == self.cursor).argmax())
            self._frame_readably(int(frames[(place + step) % len(frames)]))

    def find(self, query: str) -> None:
        """Each of the words must be in the name, in any case. They are text, not patterns."""
        tree, words = self.graph.tree, query.casefold().split()
        self.query = query if words else ""
        self.found = np.full(len(tree.names), bool(words))
        for word in words:
            self.found &= np.array([word in name for name in self._folded_names], bool)
        if words:
            within = self.found[tree.function]
            for level in tree.levels[1:]:
                within[level] |= within[tree.parent[level]]
            self.found_weight = float(self.graph.profile.own[within].sum())

    def is_found(self, node: int) -> bool:
        return node != ALL and bool(self.found[self.graph.tree.function[node]])

    @cached_property
    def _folded_names(self) -> list[str]:
        return [name.casefold() for name in self.graph.tree.names]

    def _zoom(self, top: int) -> None:
        self.top = top
        self._rows: list[Row] = []
        self._more_rows = self.graph.rows(self.columns, top)

    def _frame_readably(self, node: int) -> None:
        """Put the cursor on a frame, with the least zoom at which it can be read."""
        totals = self.graph.totals
        widest = totals[node] * max(1, self.columns / _READABLE_COLUMNS)
        self._zoom(next(caller for caller in self.graph.path(node) if totals[caller] <= widest))
        self.cursor = node

    def _zoom_keeping_cursor(self, top: int) -> None:
        """If the cursor's frame becomes too narrow to draw, the cursor goes to a caller."""
        self._zoom(top)
        path = self.graph.path(self.cursor)
        while not self._is_drawn(path):
            path.pop()
        self.cursor = path[-1]

    def _is_drawn(self, path: list[int]) -> bool:
        rows = self.rows(len(path))
        return len(rows) == len(path) and path[-1] in rows[-1].nodes

    def _nearest_present(self, node: int) -> int:
        return next((caller for caller in reversed(self.graph.path(node)) if self.graph.totals[caller]), ALL)
