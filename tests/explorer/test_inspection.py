import numpy as np
import pytest
from textual.app import App

from perfx.core.experiment import View
from perfx.explorer.inspection import finding_lines, inspector_lines
from perfx.explorer.theme_colours import ThemeColours
from perfx.explorer.widgets.painter import Painter
from perfx.explorer.workspace import Place, Workspace
from perfx.storage.adding import add_dataset
from perfx.tables.groups import Grouping
from perfx.tables.headline import headline
from tests.builders import dataset, run

ODD = [
    run([0.0, 0.0], x=1, y="[bold]a\x1b[2J"),
    run([-1.0, 3.0], x=2, y="漢字" * 40),
    run([], status="timeout", x=3, y=None),
    run([1e-12, 1e12], "b", x=1, y=""),
]


@pytest.mark.parametrize(("width", "height"), [(10, 2), (36, 30), (120, 1)])
def test_every_row_can_be_inspected_and_no_figure_loses_its_doubt(samples, store, width, height):
    add_dataset(store, dataset(ODD))
    colours = ThemeColours(App())
    for name in store.names():
        opened = Workspace.load(store, name)
        first, *_, last = (*opened.experiment.parameter_names, "host")
        for view in (View(), View(group_by=(first,)), View(group_by=(first,), pivot=last)):
            opened.show(view)
            sheet = opened.sheet
            for row in sheet.rows[:: len(sheet.rows) // 4 + 1].tolist():
                lines = inspector_lines(sheet, row, width, height, colours)
                assert 0 < len(lines) <= height
                assert not any("\x1b" in line.plain for line in lines)
                point = int(sheet.frame.first[row]) if isinstance(sheet.frame, Grouping) else row
                if shown := finding_lines(sheet, point, width, height, colours):
                    text = " ".join(line.plain[3:].strip() for line in shown)
                    assert headline(sheet, point).doubt in text


def test_only_a_clear_change_is_coloured(store):
    noise = np.linspace(0.99, 1.01, 12)
    runs = [run(noise, started=1, x=x) for x in (1, 2, 3)]
    runs += [run(noise * factor, started=2, x=x) for x, factor in ((1, 0.5), (2, 1.005), (3, 2))]
    add_dataset(store, dataset(runs))
    opened, colours = Workspace.load(store, "demo", Place()), ThemeColours(App())
    painter = Painter(opened, colours, opened.sheet.rows, 200)
    place = opened.sheet.columns.index("change") + 1
    styles = [row[place].text[0].style for row in painter.paint(painter.slots(1)).rows]
    assert styles == [colours.good, colours.faint, colours.bad]
