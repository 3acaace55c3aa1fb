"""LaTeX that needs no package."""

import re

from perfx.core.text import printable
from perfx.core.texts import Spliced
from perfx.render.document import GridColumn, Paragraph
from perfx.render.markup import Markup
from perfx.tables.marks import BEST, EXCLUDED, FAILED, FOLLOWS, OUTDATED, RUNNING, STAND_IN, TWIN

_END_OF_ROW = " \\\\\n"
_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": "$<$",
        ">": "$>$",
        "|": "$|$",
        "[": "{[}",
        "*": "{*}",
        "`": r"\`{}",
        "±": r"$\pm$",
        "µ": r"$\mu$",
        "μ": r"$\mu$",
        "·": r"$\cdot$",
        "†": r"\dag{}",
        "×": r"$\times$",
        BEST: r"$\star$",
        FAILED: r"$\times$",
        STAND_IN: r"$\diamond$",
        FOLLOWS: r"$\hookrightarrow$",
        OUTDATED: r"$\ll$",
        TWIN: r"$\equiv$",
        EXCLUDED: r"$\oslash$",
        RUNNING: r"\dots{}",
        "–": r"\textendash{}",
        "−": "$-$",
        "→": r"$\rightarrow$",
    }
)


class Latex(Markup):
    def escape(self, text: str) -> str:
        # TeX would join the hyphens of `--threads` into a dash.
        return re.sub("-(?=-)", "-{}", text.translate(_ESCAPES))

    def bold(self, escaped: str) -> str:
        return rf"\textbf{{{escaped}}}"

    def paragraph(self, block: Paragraph) -> str:
        text = self.escape(printable(block.text))
        return rf"\par{{\footnotesize {text}\par}}" if block.colour == "faint" else text

    def verbatim(self, text: str) -> str:
        # The text could close a `verbatim` environment, so each line is escaped instead.
        lines = (self.escape(line).replace(" ", "~") for line in text.split("\n"))
        return "\n".join(rf"\par\noindent\texttt{{{line}}}" for line in lines)

    def table(self, columns: list[GridColumn]) -> list[str]:
        headings = " & ".join(column.heading for column in columns)
        rows = Spliced.beside([column.cells for column in columns], " & ", end=_END_OF_ROW)
        alignment = "".join("r" if column.numeric else "l" for column in columns)
        above = f"\\begin{{tabular}}{{{alignment}}}\n\\hline\n{headings}{_END_OF_ROW}\\hline\n"
        return [above, *rows.end_to_end(), "\\hline\n\\end{tabular}"]

    def captioned(self, caption: str, table: list[str], footnotes: list[str]) -> list[str]:
        above = [r"\begin{table}", r"\centering", rf"\caption{{{self.escape(caption)}}}"]
        below = [self.paragraph(Paragraph(note, "faint")) for note in footnotes]
        return ["\n".join([*above, ""]), *table, "\n".join(["", *below, r"\end{table}"])]
