"""The one way in which an answer is written in a markup. Markdown, LaTeX and HTML supply the pieces."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from perfx.core.text import printable
from perfx.core.texts import Texts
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
    def table(self, columns: list[GridColumn]) -> str:
        """Set the rows and dividers around cells that are already escaped."""

    def coloured(self, escaped: str, colour: Colour) -> str:
        """A markup without colours sets a verdict in bold."""
        return self.bold(escaped) if colour in ("strong", "good", "bad") else escaped

    def inline(self, text: str) -> str:
        """Escape a line, and mark its styled parts."""
        return "".join(self.coloured(self.escape(printable(part)), own) for part, own in pieces_of(text))

    def document(self, answer: Answer) -> str:
        title = self.bold(self.escape(printable(answer.title))) if answer.title else ""
        return self.joined([title, self.blocks(answer.blocks)]) + "\n"

    def blocks(self, blocks: Sequence[Block]) -> str:
        return self.joined([self.block(block) for block in blocks])

    def block(self, block: Block) -> str:
        match block:
            case Paragraph(text):
                return self.paragraph(block) if text else ""
            case Grid(columns):
                return self.table([self._escaped(column) for column in columns]) if columns else ""
            case Results(sheet):
                caption, columns, footnotes = printed(sheet)
                return self.captioned(caption, self.block(Grid(columns)), footnotes)
            case Section():
                return self.section(block)
            case Figure():
                return self.figure(block)
            case Picture():
                return self.picture(block)
            case Preformatted():
                return self.verbatim(terminal_text(Answer(blocks=[block])))

    def captioned(self, caption: str, table: str, footnotes: list[str]) -> str:
        above, *below = (self.paragraph(Paragraph(text, "faint")) for text in (caption, *footnotes))
        return self.joined([above, table, *below])

    def section(self, section: Section) -> str:
        return self.joined([self.bold(self.escape(printable(section.heading))), self.blocks(section.blocks)])

    def figure(self, figure: Figure) -> str:
        """A markup without images shows the figure as a terminal draws it."""
        return self.verbatim(terminal_text(Answer(figure.title, [figure])))

    def picture(self, picture: Picture) -> str:
        return self.block(Paragraph(picture.description, "faint"))

    def joined(self, parts: list[str]) -> str:
        return "\n\n".join(filter(None, parts))

    def _escaped(self, column: GridColumn) -> GridColumn:
        return GridColumn(self._cell(column.heading), Texts.of(column.cells).map(self._cell), column.numeric)

    def _cell(self, text: str) -> str:
        if isinstance(text, Styled):
            return self.inline(text)
        return text if text.isascii() and text.isalnum() else self.escape(printable(text))
