"""A sheet as a LaTeX table that needs no package."""

import re

from perfx.render.printed import printed
from perfx.tables.marks import BEST, FAILED, FOLLOWS, RUNNING, STAND_IN
from perfx.tables.sheet import Sheet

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
        RUNNING: r"\dots{}",
        "–": r"\textendash{}",
        "−": "$-$",
        "→": r"$\rightarrow$",
    }
)


def latex_table(sheet: Sheet) -> str:
    table = printed(sheet)
    rows = [[column.heading for column in table.columns], *table.rows]
    header, *body = (" & ".join(map(_escaped, row)) + r" \\" for row in rows)
    alignment = "".join("r" if column.numeric else "l" for column in table.columns)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escaped(table.caption)}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\hline", header, r"\hline", *body, r"\hline"),
        r"\end{tabular}",
        *(rf"\par{{\footnotesize {_escaped(note)}\par}}" for note in table.footnotes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    """TeX would join the hyphens of `--threads` into a dash."""
    return re.sub("-(?=-)", "-{}", text.translate(_ESCAPES))
