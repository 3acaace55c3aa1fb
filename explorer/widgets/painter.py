"""One page of a sheet as styled cells. Only visible rows and columns are ever computed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from perfx.core.columns import Coded, Ints, as_text, numbers_of
from perfx.core.text import fit, printable
from perfx.explorer.theme_colours import ThemeColours
from perfx.explorer.widgets.strips import strips
from perfx.explorer.workspace import Workspace
from perfx.render.plots.terminal.lines import bar
from perfx.tables.cells import UNKNOWN, Cell, aligner, cells, is_numeric
from perfx.tables.frame import Frame
from perfx.tables.marks import marks

GUTTER = 3
_GAP = 2
_UID_DIGITS = 8
_BAR_WIDTH, _LEAST_STRIP, _MOST_STRIP = 8, 12, 24
_LEAST_TEXT, _ROOMY_TEXT, _MOST_TEXT = 14, 34, 90
_LEADING_COLUMNS = 6  # Text gives way so that this many fit.


class Slot(NamedTuple):
    number: int
    """The column's place among the sheet's columns."""
    left: int
    width: int


class Painted(NamedTuple):
    text: list[Segment]
    drawing: Sequence[Segment] = ()
    """A bar or a strip after the text. The cursor does not cover it."""


class Painting(NamedTuple):
    slots: list[Slot]
    header: list[Painted]
    rows: list[list[Painted]]
    """Per row, the gutter and then a cell per slot."""
    selected: list[bool]


# The widest parts seen so far, so that columns don't jump about while scrolling and sorting.
_widest: WeakKeyDictionary[Frame, dict[str, Cell]] = WeakKeyDictionary()


class Painter:
    def __init__(self, workspace: Workspace, colours: ThemeColours, rows: Ints, width: int) -> None:
        self.workspace, self.colours, self.rows, self.width = workspace, colours, rows, width
        self.sheet, self.frame = workspace.sheet, workspace.sheet.frame
        self._cells: dict[str, list[Cell]] = {}
        self._drawn: dict[str, int] = {}
        """The columns that have a bar or a strip, with its width."""
        self._widths: dict[str, int] = {}
        """The width of each column's cells, without a bar."""
        self._text_width = self._share_width()

    def _share_width(self) -> int:
        """Decide which columns get a drawing, and return the most that a column of text may take."""
        lead = self.sheet.columns[:_LEADING_COLUMNS]
        # Text does not give way to a column that would not fit even then.
        while len(lead) > 2 and self._spare(lead, _LEAST_TEXT) < 0:
            lead = lead[:-1]
        main = self.frame.main_metric
        # The strip says more than the default columns that come well after it.
        if main in lead and not self.sheet.view.columns and self.frame is self.sheet.table:
            shorter = lead[: lead.index("change" if "change" in lead else main) + 2]
            if self._spare(lead, _ROOMY_TEXT) <= _LEAST_STRIP < self._spare(shorter, _ROOMY_TEXT):
                lead = shorter
        # Drawings take only the room that text can spare.
        if main in lead and self._spare(lead, _ROOMY_TEXT) > _LEAST_STRIP:
            self._drawn[main] = max(_LEAST_STRIP, min(_MOST_STRIP, self.width // 7))
            self._drawn[main] += min(0, self._spare(lead, _ROOMY_TEXT))
        if "binary_size" in lead and main != "binary_size" and self._spare(lead, _MOST_TEXT) > _BAR_WIDTH:
            self._drawn["binary_size"] = _BAR_WIDTH
        texts = sorted((name for name in lead if self._is_text(name)), key=self._natural_width)
        room = self._spare(lead, 0)
        for placed, name in enumerate(texts[:-1]):
            room -= min(self._natural_width(name), max(_LEAST_TEXT, room // (len(texts) - placed)))
        return max(_LEAST_TEXT, min(room, _MOST_TEXT))

    def _spare(self, names: list[str], text_width: int) -> int:
        """The room that these columns leave, if no text is wider than `text_width`."""
        widths = (
            min(self._natural_width(name), text_width) if self._is_text(name) else self._natural_width(name)
            for name in names
        )
        return self.width - GUTTER - _GAP * (len(names) - 1) - sum(widths)

    def slots(self, first: int) -> list[Slot]:
        """The pinned column, then those from `first` on. The last may be cut."""
        slots, left = [], GUTTER
        for number in (0, *range(first, len(self.sheet.columns))):
            name = self.sheet.columns[number]
            width = self._natural_width(name)
            slots.append(Slot(number, left, min(width, self._text_width) if self._is_text(name) else width))
            left += slots[-1].width + _GAP
            if left >= self.width:
                break
        return slots

    def fits_to_the_end(self, first: int) -> bool:
        last = self.slots(first)[-1]
        return last.number == len(self.sheet.columns) - 1 and last.left + last.width <= self.width

    def paint(self, slots: list[Slot]) -> Painting:
        """A number that is cut would mislead, so one that does not fit is left out."""
        columns = self.sheet.columns
        last = slots[-1]
        if last.left + last.width > self.width:
            if self._is_text(columns[last.number]) and self.width - last.left > 5:
                slots = [*slots[:-1], last._replace(width=self.width - last.left)]
            elif len(slots) > 1:
                slots = slots[:-1]
        groups = self.workspace.groups
        selected = self.workspace.is_selected(groups.first[self.rows] if groups else self.rows).tolist()
        painted = [self._column(columns[slot.number], slot.width) for slot in slots]
        header, *rows = (list(row) for row in zip(self._gutter(selected), *painted, strict=True))
        return Painting(slots, header, rows, selected)

    def _is_text(self, name: str) -> bool:
        return name != "uid" and not is_numeric(self.frame, name)

    def _heading(self, name: str) -> str:
        frame, sort = self.frame, self.sheet.view.sort
        if not sort and frame.main_metric:
            higher = frame.dimension(frame.main_metric).better == "higher"
            sort = (f"-{frame.main_metric}" if higher else frame.main_metric,)
        for place, key in enumerate(sort, 1):
            if key in (name, f"-{name}"):
                return f"{printable(name)} {'▲' if key == name else '▼'}{place if len(sort) > 1 else ''}"
        return printable(name)

    def _page(self, name: str) -> list[Cell]:
        """A column's visible cells. They also widen the column if need be."""
        if name not in self._cells:
            self._cells[name] = cells(self.frame, name, self.rows)
            seen = _widest.setdefault(self.frame, {})
            spaced = np.arange(0, len(self.frame), len(self.frame) // 40 + 1)
            known = [seen[name]] if name in seen else cells(self.frame, name, spaced)
            parts = zip(Cell(""), *known, *self._cells[name], strict=True)
            seen[name] = Cell(*(max(part, key=cell_len) for part in parts))
        return self._cells[name]

    def _aligner(self, name: str) -> Callable[[Cell], str]:
        self._page(name)
        return aligner([_widest[self.frame][name]])

    def _natural_width(self, name: str) -> int:
        if name == "uid":
            return _UID_DIGITS
        if name not in self._widths:
            self._widths[name] = cell_len(self._aligner(name)(_widest[self.frame][name]))
        drawing = self._drawn[name] + 1 if name in self._drawn else 0
        return max(self._widths[name], cell_len(self._heading(name))) + drawing

    def _gutter(self, selected: list[bool]) -> list[Painted]:
        """The signs in front of each row, under an empty heading."""
        workspace, colours = self.workspace, self.colours
        signs = [""] * len(self.rows) if workspace.groups else marks(workspace.table, self.rows)
        return [
            Painted(
                [
                    Segment("●" if chosen else " ", colours.accent),
                    *(Segment(sign, colours.sign(sign)) for sign in text[:2].ljust(2)),
                ]
            )
            for chosen, text in zip([False, *selected], ["", *signs], strict=True)
        ]

    def _column(self, name: str, width: int) -> list[Painted]:
        """The heading, and then the cells."""
        drawings: list[list[Segment]] = [[]] * (len(self.rows) + 1)
        if name in self._drawn and not self._is_text(name):
            width -= self._drawn[name] + 1
            drawings = self._strips(name) or self._bars(name)
        heading = [Segment(fit(self._heading(name), width), self.colours.heading)]
        return list(map(Painted, [heading, *self._texts(name, width)], drawings))

    def _texts(self, name: str, width: int) -> list[list[Segment]]:
        page, faint = self._page(name), self.colours.faint
        if name == "uid":
            return [[Segment(cell.text[:width], faint)] for cell in page]
        if self._is_text(name):
            common = _common_words(self.frame, name)
            return [self._text(cell.text, common, width, self._text_style(name, cell.text)) for cell in page]
        align, widest = self._aligner(name), _widest[self.frame][name]
        split = len(widest.text) + (len(widest.unit) + 1 if widest.unit else 0)
        judged = self.frame.companions.get(name) == ["change_within_noise"]
        painted = []
        for cell in page:
            text, style = fit(align(cell), width), faint if cell.text == UNKNOWN else None
            if judged:
                style = self.colours.change(cell, self.frame.dimension(name).better)
            painted.append([Segment(text[:split], style), Segment(text[split:], faint)])
        return painted

    def _text_style(self, name: str, text: str) -> Style | None:
        if name == "status":
            return self.colours.status(text)
        return self.colours.warning if name == "stand_in" else None

    def _text(self, text: str, common: frozenset[str], width: int, style: Style | None) -> list[Segment]:
        """Words that every row has are dimmed, and give way first where there is no room."""
        if not common or text == UNKNOWN:
            return [Segment(fit(text, width), self.colours.faint if text == UNKNOWN else style)]
        words = text.split()
        if cell_len(text) > width and len(" ".join(common)) > 4 and not common.issuperset(words):
            words = ["…", *(word for word in words if word not in common)]
        shown = fit(" ".join(words), width).rstrip()
        parts = [
            Segment(f"{word} ", self.colours.faint if word in common else None) for word in shown.split(" ")
        ]
        return Segment.adjust_line_length(parts, width)

    def _strips(self, name: str) -> list[list[Segment]]:
        """The main metric's samples under their axis, if the rows are points and have several."""
        table, colours = self.workspace.table, self.colours
        if self.frame is not table or name != table.main_metric:
            return []
        if not (drawn := strips(table, name, self.rows, self._drawn[name])):
            return []
        line, dot = colours.plot["0"] + colours.faint, colours.plot["0"]
        return [
            [Segment(f" {drawn.axis}", colours.faint)],
            *([Segment(f" {a}", line), Segment(mark, dot), Segment(b, line)] for a, mark, b in drawn.rows),
        ]

    def _bars(self, name: str) -> list[list[Segment]]:
        """Bars on a scale from zero to the greatest value. A stand-in is another program, so gets none."""
        values, groups = self.frame.numbers(name), self.workspace.groups
        stand_in = self.workspace.table.rows.stand_in[groups.first if groups else slice(None)]
        longest = np.fmax.reduce(values[~stand_in] if stand_in.any() else values, initial=0)
        shares = np.nan_to_num(numbers_of(values[self.rows]) / (longest or 1))
        shares[stand_in[self.rows]] = 0
        style = self.colours.plot["0"]
        return [[Segment(f" {bar(share, self._drawn[name])}", style)] for share in [0, *shares.tolist()]]


_common: WeakKeyDictionary[Frame, dict[str, frozenset[str]]] = WeakKeyDictionary()


def _common_words(frame: Frame, name: str) -> frozenset[str]:
    known = _common.setdefault(frame, {})
    if name not in known:
        column = frame.take(name, np.zeros(0, int))
        texts = [as_text(level) for level in column.levels if level] if isinstance(column, Coded) else []
        words = set(texts[0].split()) if len(texts) > 1 else set()
        for text in texts:
            if not (words := words.intersection(text.split())):
                break
        known[name] = frozenset(map(printable, words))
    return known[name]
