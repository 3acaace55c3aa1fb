"""The one way in which an answer is written in a markup. Markdown, LaTeX and HTML supply the pieces."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from perfx.core.text import printable
from perfx.core.texts import Spliced, Texts
from perfx.render.document import (
    Answer,
    Block,
    Grid,
    GridColumn,
    Paragraph,
    Picture,
    Preformatted,
    Results,
    Section,
)
from perfx.render.plots.figure import Colour, Figure
from perfx.render.printed import printed
from perfx.render.styled import Styled, pieces_of
from perfx.render.terminal import terminal_text


class Markup(ABC):
    """A table may be huge, so whatever may hold one is a list of texts, to be written end to end."""

    @abstractmethod
    def escape(self, text: str) -> str:
        """Return text that shows as it is, in a cell too."""

    @abstractmethod
    def bold(self, escaped: str) -> str: ...

    @abstractmethod
    def paragraph(self, block: Paragraph) -> str: ...

    @abstractmethod
    def verbatim(self, text: str) -> str:
        """Set printable lines in a fixed-width font."""

    @abstractmethod
    def table(self, columns: list[GridColumn]) -> list[str]:
        """Set the rows and dividers around cells that are already escaped."""

    def coloured(self, escaped: str, colour: Colour) -> str:
        """A markup without colours sets a verdict in bold."""
        return self.bold(escaped) if colour in ("strong", "good", "bad") else escaped

    def inline(self, text: str) -> str:
        """Escape a line, and mark its styled parts."""
        return "".join(self.coloured(self.escape(printable(part)), own) for part, own in pieces_of(text))

    def document(self, answer: Answer) -> list[str]:
        title = self.bold(self.escape(printable(answer.title))) if answer.title else ""
        return [*_spaced([[title], *map(self.block, answer.blocks)]), "\n"]

    def blocks(self, blocks: Sequence[Block]) -> str:
        return "".join(_spaced(map(self.block, blocks)))

    def block(self, block: Block) -> list[str]:
        match block:
            case Paragraph(text):
                return [self.paragraph(block)] if text else []
            case Grid(columns):
                return self.table([self._escaped(column) for column in columns]) if columns else []
            case Results(sheet):
                caption, columns, footnotes = printed(sheet)
                return self.captioned(caption, self.block(Grid(columns)), footnotes)
            case Section():
                return [self.section(block)]
            case Figure():
                return [self.figure(block)]
            case Picture():
                return [self.picture(block)]
            case Preformatted():
                return [self.verbatim(terminal_text(Answer(blocks=[block])))]

    def captioned(self, caption: str, table: list[str], footnotes: list[str]) -> list[str]:
        above, *below = ([self.paragraph(Paragraph(text, "faint"))] for text in (caption, *footnotes))
        return _spaced([above, table, *below])

    def section(self, section: Section) -> str:
        heading = self.bold(self.escape(printable(section.heading)))
        return "".join(_spaced([[heading], *map(self.block, section.blocks)]))

    def figure(self, figure: Figure) -> str:
        """A markup without images shows the figure as a terminal draws it."""
        return self.verbatim(terminal_text(Answer(figure.title, [figure])))

    def picture(self, picture: Picture) -> str:
        return self.blocks([Paragraph(picture.description, "faint")])

    def _escaped(self, column: GridColumn) -> GridColumn:
        cells = Spliced.of(column.cells).map_parts(self._escaped_part)
        return GridColumn(self._cell(column.heading), cells, column.numeric)

    def _escaped_part(self, part: Texts) -> Texts:
        """Most long columns, such as that of the UIDs, are letters and digits alone."""
        whole = "".join(part.levels)
        if whole.isascii() and whole.encode().isalnum() and Styled not in map(type, part.levels):
            return part
        return part.map(self._cell)

    def _cell(self, text: str) -> str:
        return self.inline(text) if isinstance(text, Styled) else self.escape(printable(text))


def _spaced(blocks: Iterable[list[str]]) -> list[str]:
    """Put an empty line between the blocks that have any text."""
    return [text for block in blocks if any(block) for text in ("\n\n", *block)][1:]
