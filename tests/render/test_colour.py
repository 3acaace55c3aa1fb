import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.style import Style

from perfx.core.experiment import View
from perfx.render.document import Answer, Grid, Paragraph, Preformatted, Results
from perfx.render.plots.terminal.draw import ANSI_COLOURS
from perfx.render.styled import Styled, painted, pieces_of, wrapped
from perfx.render.terminal import terminal_lines, terminal_text
from perfx.tables.sheet import make_sheet
from tests.builders import run, table

ESCAPE = re.compile(r"\x1b\[[\d;]*m")


def on_terminal(*words, columns=80, **variables):
    """What a command writes to a real terminal."""
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", "COLUMNS": str(columns), **variables}
    command = [sys.executable, "-m", "perfx", *words]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        output = b""
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    return output.decode().replace("\r\n", "\n")


def test_only_a_terminal_that_wants_colour_gets_it(perfx):
    perfx("samples")
    coloured, plain = on_terminal("table", "compress"), on_terminal("table", "compress", NO_COLOR="1")
    assert "\x1b[32m★" in coloured
    assert "\x1b" not in plain + perfx("table", "compress").out
    assert ESCAPE.sub("", coloured) == plain
    assert max(map(len, plain.split("\n"))) <= 80


def test_an_error_breaks_between_words_on_a_terminal(perfx):
    perfx("samples")
    shown = on_terminal("model", "7z-flags", "--train", "x", columns=40, NO_COLOR="1")
    assert shown.split() == perfx("model", "7z-flags", "--train", "x", status=2).err.split()
    assert max(map(len, shown.split("\n"))) <= 40


@pytest.mark.parametrize("colour", ["faint", "strong", "heading", "good", "warning", "bad", "0"])
def test_text_has_the_colours_of_the_plots(colour):
    shown = terminal_text(Answer(blocks=[Paragraph("x", colour)]), coloured=True)
    assert shown == Style.parse(ANSI_COLOURS[colour]).render("x")


@pytest.mark.parametrize("width", [None, 60, 30, 18])
def test_a_verdict_keeps_its_colour_however_the_grid_is_laid_out(width):
    rows = [["a rather long label", "+12.0%", painted("slower", "bad")], ["b", "+0.1%", "same"]]
    lines = terminal_lines([Grid.of(["", "change", "verdict"], rows, ["change"])], width)
    assert [text for line in lines for text, colour in line if colour == "bad"] == ["slower"]


def test_only_a_change_beyond_noise_is_coloured():
    old, noisy = [1.0, 1.01, 0.99, 1.0, 1.02, 0.98], [0.5, 1.6, 0.7, 1.5, 0.9, 1.2]
    runs = [run(old, started=1, x=x) for x in (1, 2, 3)]
    runs += [run([t * factor for t in old], started=2, x=x) for x, factor in ((1, 2), (2, 0.5))]
    lines = terminal_lines([Results(make_sheet(table([*runs, run(noisy, started=2, x=3)]), View()))], None)
    changes = {
        text.split()[0]: colour for line in lines for text, colour in line if re.match(r" *[-+]\d", text)
    }
    assert changes == {"+100.0%": "bad", "-50.0%": "good", "+5.0%": "faint"}


def test_a_long_word_moves_below_its_row_whole():
    path = "/opt/pkg/devel/cuda/7.0/include/cuda"
    text = terminal_text(Answer(blocks=[Grid.of(["", ""], [["optimization flags", f"-O2 {path}"]])]), 45)
    assert path in text
    assert max(map(len, text.split("\n"))) <= 45


def test_commands_stay_on_one_line_and_other_lines_hang():
    line = "  run: cc -O2 -fno-inline -o program program.c"
    assert terminal_text(Answer(blocks=[Preformatted([line])]), 30) == line
    shown = terminal_text(Answer(blocks=[Preformatted([line], wraps=True)]), 30)
    assert shown == "  run: cc -O2 -fno-inline -o\n    program program.c"


def test_styled_text_cannot_carry_an_escape_sequence():
    evil = painted("\x1b[2J", "bad")
    blocks = [Paragraph(evil), Preformatted([evil]), Grid.of(["x"], [[evil]])]
    assert "\x1b" not in ESCAPE.sub("", terminal_text(Answer(blocks=blocks), 80, coloured=True))


@given(st.lists(st.tuples(st.text("ab -é"), st.sampled_from(["plain", "good", "bad"]))), st.integers(1, 20))
def test_wrapping_keeps_every_letter_and_its_colour(pieces, width):
    def letters(pieces):
        return [(letter, colour) for text, colour in pieces for letter in text if letter != " "]

    lines = wrapped(Styled(*pieces), width)
    assert letters(piece for line in lines for piece in pieces_of(line)) == letters(pieces)
    assert all(len(line) <= width for line in lines)
