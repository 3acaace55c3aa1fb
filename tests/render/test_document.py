"""One answer in each markup, and what printing it costs."""

import subprocess
import sys

import click
import pytest
from rich.cells import cell_len

from perfx.cli.answering import print_answer
from perfx.render.document import Answer, Grid, Paragraph, Preformatted, Section
from perfx.render.formats import formatted
from perfx.render.styled import painted
from perfx.render.terminal import terminal_text

HEADINGS = ["", "baseline", "candidate", "change", "verdict"]
ROWS = [
    [
        "flags=-O2 -march=native -funroll-loops 速度",
        "12.50 ms (30)",
        "13.25 ms (30)",
        "+6.0%",
        painted("slower", "bad"),
    ],
    ["flags=-O0", "9.000 s (3)", "9.100 s (3)", "+1.1%", "unclear (needs about 40 more samples a side)"],
]
COMPARISON = Answer(blocks=[Grid.of(HEADINGS, ROWS, HEADINGS[1:4])])


def never():
    raise AssertionError("This form was not asked for.")


def test_only_the_form_that_is_printed_is_made(capsys):
    print_answer(Answer(blocks=never, data=lambda: [1]), as_json=True)
    print_answer(Answer(blocks=lambda: [Paragraph("text")], data=never))
    assert capsys.readouterr().out == "[\n  1\n]\ntext\n"


@pytest.mark.parametrize(("outcome", "status"), [("failed", 1), ("interrupted", 130)])
def test_messages_go_to_standard_error_and_the_outcome_is_the_status(capsys, outcome, status):
    with pytest.raises(click.exceptions.Exit) as raised:
        print_answer(Answer(messages=["why"], outcome=outcome))
    assert (raised.value.exit_code, *capsys.readouterr()) == (status, "", "why\n")


def test_text_needs_no_plotting_or_scientific_library():
    code = "import sys, perfx.render.terminal; print({'plotext', 'scipy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("width", [40, 50, 60, 80, 100, 140])
def test_a_grid_fits_a_narrow_terminal_and_loses_no_word(width):
    text = terminal_text(COMPARISON, width)
    assert max(map(cell_len, text.split("\n"))) <= width
    assert text.split() == terminal_text(COMPARISON).split()


def test_numbers_align_right_under_their_headings():
    heading, first, second = terminal_text(COMPARISON).split("\n")
    ends = [
        cell_len(line[: line.index(end) + len(end)])
        for line, end in [(heading, "change"), (first, "%"), (second, "%")]
    ]
    assert len(set(ends)) == 1


def test_a_strong_cell_is_bold():
    for format, bold in [
        ("markdown", "**slower**"),
        ("latex", r"\textbf{slower}"),
        ("html", '<strong class="bad">slower<'),
    ]:
        assert bold in formatted(COMPARISON, format)


def test_users_text_stays_text_in_every_block():
    text = "<b>\x1b[31m```\\input"
    blocks = [Paragraph(text), Preformatted([text]), Grid.of([text], [[text]])]
    answer = Answer(text, [Section(text, blocks)])
    markdown, latex, html = (formatted(answer, format) for format in ("markdown", "latex", "html"))
    assert "\x1b" not in terminal_text(answer) + markdown + latex + html
    assert "<b>" not in html
    assert "\\input" not in latex
    assert markdown.count("\n````\n") == 2
    assert markdown.count("<b>") == 1  # Within the fence.


def test_only_the_labels_go_above_their_figures():
    assert terminal_text(COMPARISON, 70).split("\n")[:3] == [
        "       baseline      candidate  change  verdict",
        ROWS[0][0],
        "  12.50 ms (30)  13.25 ms (30)   +6.0%  slower",
    ]
    rows = [["-funroll-loops", "60.0% (57.9–62.1)", "59.9% (57.8–62.0)", "absent", "tied to -O"]]
    texts = Answer(blocks=[Grid.of(["", "main", "total", "best on average", ""], rows)])
    assert terminal_text(texts, 60).split("\n")[1:] == [
        "-funroll-loops",
        "  60.0% (57.9–62.1)  59.9% (57.8–62.0)  absent",
        "    tied to -O",
    ]
