"""What an operation returns: a document for people, and the same result as JSON."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import msgspec

from perfx.render.plots.figure import Colour, Figure

if TYPE_CHECKING:
    from perfx.tables.sheet import Sheet


class Paragraph(NamedTuple):
    """A paragraph. `faint` is for notes, and `warning` for what the reader must not miss."""

    text: str
    colour: Colour = "plain"


class Preformatted(NamedTuple):
    """Lines that keep their spaces. A line may be `Styled`, as may a paragraph's text and a grid's cell."""

    lines: Sequence[str]
    wraps: bool = False
    """Whether a long line breaks between words. A command must not, so that it can be copied."""


class GridColumn(NamedTuple):
    heading: str
    cells: Sequence[str]
    numeric: bool = False


class Grid(NamedTuple):
    """A small table of texts. If all its headings are empty, a terminal shows no line of headings."""

    columns: list[GridColumn]

    @classmethod
    def of(
        cls, headings: Sequence[str], rows: Iterable[Sequence[str]], numeric: Iterable[str] = ()
    ) -> "Grid":
        """Make a grid from rows. `numeric` names the columns that align right. Empty columns are left out."""
        columns = zip(headings, zip(*rows, strict=True), strict=False)
        right = set(numeric)
        return cls([GridColumn(name, list(cells), name in right) for name, cells in columns if any(cells)])


class Results(NamedTuple):
    """A table of points, of any size, with its caption and footnotes."""

    sheet: "Sheet"


class Picture(NamedTuple):
    """An image that is already drawn and escaped. Where none can show, its description stands for it."""

    svg: str
    description: str


class Section(NamedTuple):
    """Blocks under a heading. On a page, the reader can open and close a section that has a `fold`."""

    heading: str
    blocks: "Sequence[Block]"
    fold: Literal["open", "closed"] | None = None


Block: TypeAlias = Paragraph | Preformatted | Grid | Results | Figure | Picture | Section
Outcome: TypeAlias = Literal["ok", "failed", "interrupted"]


class Answer:
    """The result of an operation. Its texts are raw: each renderer escapes them.

    `blocks` and `data` may be given as functions, which are called only if that form is asked for.
    `messages` are remarks that are no part of the result; a command sends them to standard error.
    `outcome` is `failed` where the work failed or a gate tripped.
    """

    only_text = False
    """Whether it is printed as text whatever format is asked for, as the commands of a dry run are."""

    def __init__(
        self,
        title: str = "",
        blocks: Sequence[Block] | Callable[[], Sequence[Block]] = (),
        data: object = None,
        messages: Iterable[str] = (),
        outcome: Outcome = "ok",
    ) -> None:
        self.title = title
        self.messages = list(messages)
        self.outcome = outcome
        self.doubt = ""
        """A few words on why work that succeeded may still mislead. The messages say more."""
        self._blocks = blocks
        self._data = data
        self._added: dict[str, object] = {}

    @cached_property
    def blocks(self) -> list[Block]:
        return list(self._blocks() if callable(self._blocks) else self._blocks)

    @cached_property
    def data(self) -> Any:
        """The result as `--json` prints it."""
        own: Any = self._data() if callable(self._data) else self._data
        return (own or {}) | self._added if self._added else own

    def json_parts(self) -> Iterable[str | bytes]:
        """Return the data as strict JSON, in parts: NaN and infinity become null."""
        if self.data is None:
            return []
        return [msgspec.json.format(msgspec.json.encode(self.data), indent=2), "\n"]

    def for_screen(self) -> "Answer":
        """Return what a person at a terminal is shown, which may be less than a pipe or a file gets."""
        return self

    def add_data(self, more: dict[str, object]) -> None:
        """Add keys to the JSON, without making it before it is asked for."""
        self._data = vars(self).pop("data", self._data)
        self._added |= more


def notes(texts: Iterable[str], colour: Colour = "faint") -> list[Block]:
    """Make a paragraph of each text that is not empty."""
    return [Paragraph(text, colour) for text in texts if text]
